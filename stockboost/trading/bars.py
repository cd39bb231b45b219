"""One instrument's bars, made ready for anything that spans several of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Ints
from stockboost.checks import check_number
from stockboost.data.names import PRICES
from stockboost.tables.frames import TableError
from stockboost.trading.cleaning import tradable_bars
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


class Loaded(NamedTuple):
    #: All of them, so that indicators warm up before `--from`.
    bars: pd.DataFrame
    instrument: Instrument
    #: The bars as they were read.
    traded: pd.DataFrame


def prepare_bars(
    traded: pd.DataFrame, settings: BarSettings = BarSettings(), findings: Findings | None = None
) -> tuple[pd.DataFrame, Instrument]:
    """From what `read_bars` gives: `date`, the four prices, `volume`, `atr`, `scale` and perhaps `spread`.

    Prices are the worth of one share of the first bar, with its dividends reinvested. Divided by `scale`,
    they are the prices as traded. If the bars tell of dividends, `dividend_factor` is their part of `scale`.
    `apparent_split`, if they have any, is for `as_seen_then`.
    What is found in the bars is reported at once, unless `findings` are given to gather it.
    """
    ticker, found = str(traded["ticker"].iloc[0]), findings or Findings()
    read = {role: traded[role].to_numpy() for role in _READ if role in traded}
    if "spread" in read and np.isnan(read["spread"]).all():  # only other instruments of its table have one
        del read["spread"]
    read = tradable_bars({"volume": np.full(len(traded), np.nan)} | read, ticker, found)
    instrument = Instrument(ticker, float(read["open"][0]), settings.pip)
    infer = settings.infer_splits and not instrument.is_pair
    by_splits, by_dividends, apparent_splits = find_adjustment(read, ticker, settings.splits, infer, found)
    if findings is None:
        found.report()

    scales = by_splits if by_dividends is None else by_splits * by_dividends
    columns = {"date": read["date"].copy()} | {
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
