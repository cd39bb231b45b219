"""Joining short bars into longer ones."""

import re

import numpy as np
import pandas as pd

from stockboost.errors import StockboostError, notices
from stockboost.messages import quoted
from stockboost.tables.frames import TableError

#: In seconds, as every length of a bar is.
DAY = 86_400
_SECONDS = {"d": DAY, "h": 3600, "m": 60, "s": 1}
_LONGEST_HOLIDAY = np.timedelta64(14, "D")
_TIMEFRAME = re.compile(r"(?P<count>\d{1,4}) ?(?P<unit>[mhd])(?:in)?|(?P<mt_unit>[mhd])(?P<mt_count>\d{1,4})")
_JOINED = {
    "open": "first",
    "high": "max",
    "low": "min",
    "close": "last",
    "volume": "sum",
    "spread": "first",
    "scale": "last",
    "dividend_factor": "last",
    "apparent_split": "last",
}


def parse_timeframe(text: str) -> int:
    """Seconds, from `4h` or MetaTrader's `H4`."""
    match = _TIMEFRAME.fullmatch(text.strip().lower())
    seconds = match and int(match["count"] or match["mt_count"]) * _SECONDS[match["unit"] or match["mt_unit"]]
    if not seconds or seconds > DAY:
        raise StockboostError(f"--timeframe {quoted(text)} is not a length of up to a day: 15m, 4h, 1d.")
    return seconds


def timeframe_name(seconds: int) -> str:
    return next(f"{seconds // length}{unit}" for unit, length in _SECONDS.items() if seconds % length == 0)


def bar_seconds(bars: pd.DataFrame) -> int:
    """The commonest step from one bar to the next, which passes over nights and weekends."""
    return _commonest(_steps(bars["date"].to_numpy()))


def after_gaps(dates: np.ndarray) -> np.ndarray:
    """Whether each bar comes after a break that is longer than any holiday, and than a few bars."""
    if (is_long := np.diff(dates) > _LONGEST_HOLIDAY).any():
        is_long &= _steps(dates) > 5 * _commonest(_steps(dates))
    return np.append(False, is_long)


def _steps(dates: np.ndarray) -> np.ndarray:
    return np.diff(dates) // np.timedelta64(1, "s")


def _commonest(steps: np.ndarray) -> int:
    distinct, counts = np.unique(steps, return_counts=True)
    return int(distinct[counts.argmax()]) if len(distinct) else 0


def resampled(bars: pd.DataFrame, seconds: int) -> pd.DataFrame:
    """Bars of `seconds`, counted from each midnight and dated by their start."""
    own = bar_seconds(bars)
    if own and seconds % own:
        raise TableError(
            f"Bars of {timeframe_name(own)} cannot be joined into bars of {timeframe_name(seconds)}. "
            "Give a --timeframe that is a multiple of theirs."
        )
    into_bar = (bars["date"] - bars["date"].dt.normalize()) % pd.Timedelta(seconds=seconds)
    groups = bars.assign(reached=into_bar).groupby(bars["date"] - into_bar)
    joined = groups.agg({role: how for role, how in _JOINED.items() if role in bars} | {"reached": "last"})
    if bars["volume"].isna().all():
        joined["volume"] = np.nan
    reached = joined.pop("reached").to_numpy()
    # Markets close early on some days, so a last bar is unfinished only if it stops short of ten others.
    if len(joined) > 1 and reached[-1] < reached[-11:-1].min():
        notices.info(f"The last bar, of {joined.index[-1]}, is unfinished and left out.")
        joined = joined.iloc[:-1]
    return joined.reset_index()
