"""Time zones. A time is kept as its local clock shows it, with its offset from UTC beside it."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from stockboost.errors import notices

#: A zone as it follows a time: Z, +01:00, GMT-0500, -05:00[America/New_York], EST, US/Eastern.
ZONE = (
    r"(?:Z|UTC|GMT)? ?[-+]\d\d?(?::?\d\d)?(?: ?[\[(][^\])]{1,40}[\])]| [A-Z]{3,4})?"
    r"|Z|UTC|MSK|[A-Z]{1,3}T|[A-Z]+(?:/[\w-]+){1,2}"
)
NO_OFFSET = np.timedelta64("NaT", "us")

_OFFSET = re.compile(r"([-+])(\d\d?):?(\d\d)?")
# The usual meanings in price data. IST is left out: India, Ireland and Israel share it.
_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3}
_HOURS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_HOURS |= {"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}


def offsets_in(zone: str, local: np.ndarray) -> np.ndarray:
    """The zone's offset at each local time; NaT if the zone is unknown."""
    if (info := _zone_named(zone)) is None:
        return np.full(len(local), NO_OFFSET)
    # The hour that repeats in autumn is told apart by the order of the rows, oldest first.
    step = -1 if local[0] > local[-1] else 1
    times = pd.DatetimeIndex(local[::step])
    try:
        zoned = times.tz_localize(info, ambiguous="infer", nonexistent="shift_forward")
    except Exception:  # its class depends on the version of pandas
        zoned = times.tz_localize(info, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
    return (times - zoned.tz_convert(None)).to_numpy("timedelta64[us]")[::step]


def _zone_named(zone: str) -> tzinfo | None:
    try:
        if "/" not in zone[:12].partition("[")[0] and (offset := _OFFSET.search(zone)):
            size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(-size if offset[1] == "-" else size)
        if zone.upper() in _HOURS:
            return timezone(timedelta(hours=_HOURS[zone.upper()]))
        return ZoneInfo(_REGIONS.get(zone, zone))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def on_one_clock(name: str, local: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times and their offsets: as written if that keeps their true order, and otherwise in UTC."""
    known = ~np.isnat(offsets) & ~np.isnat(local)
    if not (known & (offsets != offsets[known.argmax()])).any():
        return local, offsets
    instants = (local - offsets)[known]
    order = np.argsort(instants, kind="stable")
    steps = [np.sign(np.diff(times[order]).astype(np.int64)) for times in (instants, local[known])]
    if np.array_equal(*steps):
        return local, offsets
    notices.info(f"{name}: times are given in UTC, since their local clocks would put them out of order.")
    return np.where(known, local - offsets, local), np.where(known, np.timedelta64(0, "us"), NO_OFFSET)


def on_clock_of(bars: pd.DataFrame, local: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times and their offsets on the bars' clock. Where either has no zone, they stay as written."""
    zoned = bars[["date", "utc_offset"]].dropna() if "utc_offset" in bars else bars.iloc[:0]
    if zoned.empty:
        return local, offsets
    bar_offsets = zoned["utc_offset"].to_numpy("timedelta64[us]")
    bar_instants, instants = zoned["date"].to_numpy() - bar_offsets, local - offsets
    latest_bar = np.maximum(np.searchsorted(bar_instants, instants, side="right") - 1, 0)
    known = ~np.isnat(instants)
    moved = np.where(known, bar_offsets[latest_bar], NO_OFFSET)
    return np.where(known, instants + moved, local), moved
