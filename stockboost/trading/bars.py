"""One instrument's bars, made ready for anything that spans several of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

import numpy as np
import pandas as pd

from stockboost.arrays import Ints
from stockboost.checks import check_number
from stockboost.tables.frames import TableError
from stockboost.trading.instrument import Instrument
from stockboost.trading.splits import split_scales
from stockboost.trading.timeframes import resampled


@dataclass(frozen=True)
class BarSettings:
    timeframe: int | None = None  #: seconds
    #: New shares for each old one, by day. 1 says that the day's move was real.
    splits: Mapping[date, float] = field(default_factory=dict)
    pip: float | None = None

    def __post_init__(self) -> None:
        if self.pip is not None:
            check_number("--pip", self.pip, 1e-12, 10**6)


def prepare_bars(
    traded: pd.DataFrame, settings: BarSettings = BarSettings()
) -> tuple[pd.DataFrame, Instrument]:
    """From what `read_bars` gives: `date`, the four prices, `scale` and perhaps `spread`.

    Prices are those of one share of the first bar. Divided by `scale`, they are the prices as traded.
    """
    instrument = Instrument(str(traded["ticker"].iloc[0]), float(traded["open"].iloc[0]), settings.pip)
    scales = split_scales(traded, settings.splits, can_split=not instrument.is_pair)
    prices = {
        role: traded[role].to_numpy() * scales
        for role in ("open", "high", "low", "close", "spread")
        if role in traded
    }
    # Vendors leave some opens and closes just outside the range. A stop there was reached all the same.
    prices["high"] = np.maximum.reduce([prices["high"], prices["open"], prices["close"]])
    prices["low"] = np.minimum.reduce([prices["low"], prices["open"], prices["close"]])
    bars = pd.DataFrame({"date": traded["date"].to_numpy(), **prices, "scale": scales})
    return resampled(bars, settings.timeframe) if settings.timeframe else bars, instrument


def bars_between(bars: pd.DataFrame, first: datetime | None, last: datetime | None) -> slice:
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
