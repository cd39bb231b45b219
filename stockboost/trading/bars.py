"""One instrument's bars, made ready for anything that spans several of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from stockboost.arrays import Ints
from stockboost.checks import check_number
from stockboost.data.names import PRICES
from stockboost.tables.frames import TableError
from stockboost.trading.cleaning import BarArrays, tradable_bars
from stockboost.trading.findings import Findings
from stockboost.trading.indicators import average_true_range
from stockboost.trading.instrument import Instrument
from stockboost.trading.splits import find_adjustment
from stockboost.trading.timeframes import resampled

ATR_PERIOD = 14
_READ = ("date", *PRICES, "volume", "adjusted_close", "spread")


@dataclass(frozen=True)
class BarSettings:
    timeframe: int | None = None  #: seconds
    #: New shares for each old one, by day. 1 says that the day's move was real.
    splits: Mapping[date, float] = field(default_factory=dict)
    pip: float | None = None
    infer_splits: bool = True

    def __post_init__(self) -> None:
        if self.pip is not None:
            check_number("--pip", self.pip, 1e-12, 10**6)


@dataclass(frozen=True)
class Loaded:
    #: All of them, so that indicators warm up before `--from`.
    bars: pd.DataFrame
    instrument: Instrument
    #: What `read_prices` gave, perhaps of many instruments, and this one's rows in it.
    prices: pd.DataFrame
    rows: Ints

    @property
    def traded(self) -> pd.DataFrame:
        """The bars as they were read."""
        return self.prices.take(self.rows)


def prepare_market(prices: pd.DataFrame, settings_of: Callable[[str], BarSettings]) -> dict[str, Loaded]:
    """`prepare_bars` for each ticker, in alphabetical order, with one notice of each kind for them all."""
    columns, rows_by_ticker = _columns_of(prices), prices.groupby("ticker", observed=True).indices
    findings, market = Findings(of_many=len(rows_by_ticker) > 1), {}
    for ticker, rows in sorted(rows_by_ticker.items()):
        own = {role: column[rows] for role, column in columns.items()}
        market[ticker] = Loaded(*_prepared(own, ticker, settings_of(ticker), findings), prices, rows)
    findings.report()
    return market


def prepare_bars(
    traded: pd.DataFrame, settings: BarSettings = BarSettings()
) -> tuple[pd.DataFrame, Instrument]:
    """From what `read_bars` gives: `date`, the four prices, `volume`, `atr`, `scale` and perhaps `spread`.

    Prices are the worth of one share of the first bar, with its dividends reinvested. Divided by `scale`,
    they are the prices as traded. If the bars tell of dividends, `dividend_factor` is their part of `scale`.
    `apparent_split`, if they have any, is for `as_seen_then`.
    """
    [loaded] = prepare_market(traded, lambda _: settings).values()
    return loaded.bars, loaded.instrument


def _columns_of(prices: pd.DataFrame) -> BarArrays:
    columns = {role: prices[role].to_numpy() for role in _READ if role in prices}
    return columns if "volume" in columns else columns | {"volume": np.full(len(prices), np.nan)}


def _prepared(
    read: BarArrays, ticker: str, settings: BarSettings, findings: Findings
) -> tuple[pd.DataFrame, Instrument]:
    if "spread" in read and np.isnan(read["spread"]).all():  # only other instruments of its table have one
        del read["spread"]
    read = tradable_bars(read, ticker, findings)
    instrument = Instrument(ticker, float(read["open"][0]), settings.pip)
    infer = settings.infer_splits and not instrument.is_pair
    by_splits, by_dividends, apparent_splits = find_adjustment(read, ticker, settings.splits, infer, findings)

    scales = by_splits if by_dividends is None else by_splits * by_dividends
    columns = {"date": read["date"]} | {
        role: read[role] * scales for role in (*PRICES, "spread") if role in read
    }
    # Vendors leave some opens and closes just outside the range. A stop there was reached all the same.
    columns["high"] = np.maximum(columns["high"], np.maximum(columns["open"], columns["close"]))
    columns["low"] = np.minimum(columns["low"], np.minimum(columns["open"], columns["close"]))
    columns |= {"volume": read["volume"] / by_splits, "scale": scales}
    if by_dividends is not None:
        columns["dividend_factor"] = by_dividends
    if apparent_splits is not None:
        columns["apparent_split"] = apparent_splits
    if settings.timeframe:
        joined = resampled(pd.DataFrame(columns), settings.timeframe)
        columns = {name: column.to_numpy() for name, column in joined.items()}
    apparent = columns.get("apparent_split", 1.0)
    highs, lows, closes = (columns[role] * apparent for role in ("high", "low", "close"))
    columns["atr"] = average_true_range(highs, lows, closes, ATR_PERIOD) / apparent
    return pd.DataFrame(columns, copy=False), instrument


def as_seen_then(bars: pd.DataFrame) -> pd.DataFrame:
    """The bars as they appeared at each close: what looks like a split is one, until the price comes back.

    Money is counted with hindsight, but a learner that saw only the falls which get undone would buy them.
    """
    if "apparent_split" not in bars:
        return bars
    ratios = bars["apparent_split"]
    rescaled = {role: bars[role] * ratios for role in (*PRICES, "spread", "scale", "atr") if role in bars}
    return bars.assign(**rescaled, volume=bars["volume"] / ratios).drop(columns="apparent_split")


def counts_dividends(bars: pd.DataFrame) -> bool:
    return "dividend_factor" in bars


def bars_between(bars: pd.DataFrame, first: date | None, last: date | None) -> slice:
    """The places of the bars from the day `first` to the day `last`, both included."""
    days = bars["date"].to_numpy().astype("datetime64[D]")
    start = int(days.searchsorted(np.datetime64(first, "D"))) if first else 0
    stop = int(days.searchsorted(np.datetime64(last, "D"), "right")) if last else len(days)
    if start >= stop:
        raise TableError(f"No bar lies between --from and --to. The bars run from {days[0]} to {days[-1]}.")
    return slice(start, stop)


def date_texts(bars: pd.DataFrame, places: Sequence[int] | Ints) -> np.ndarray:
    """The dates of these bars, with their times unless every bar is at midnight."""
    dates = bars["date"].to_numpy("datetime64[s]")
    if (dates == dates.astype("datetime64[D]")).all():
        return np.datetime_as_string(dates[places], "D").astype(object)
    return np.array(
        [text.replace("T", " ") for text in np.datetime_as_string(dates[places]).tolist()], object
    )
