"""Dates as written, never moved to another zone. pandas parses them; this module settles day and month."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from stockboost.data.shapes import shapes_of
from stockboost.errors import StockboostError
from stockboost.messages import quoted

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)[.日일]?")
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.] ?(\d\d?)[-/.] ?({_YEAR})")
_CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?", re.IGNORECASE)
# Left to itself the parser would make a date of "May" or "1.5", so only these forms reach it.
_STAMP = re.compile(
    r"\s*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    rf"(?P<day>\d{{8}}|{_YEAR_FIRST.pattern}|{_YEAR_LAST.pattern}|\d{{4}}-\d\d|{_MONTH}[- ]\d{{4}}"
    rf"|\d\d?[-/ ]?{_MONTH}[-/, ]{{0,2}}{_YEAR}|{_MONTH}[- ]\d\d?(?:, ?|[- ]){_YEAR})"
    rf"(?:[T, ]{{1,3}}(?P<clock>{_CLOCK.pattern}|\d{{6}})"
    r"(?: ?(?:Z|UTC|GMT|[A-Z]{1,2}[SD]?T)?(?:[-+]\d\d:?(?:\d\d)?)?))?\s*",
    re.IGNORECASE | re.ASCII,
)
_ISO = re.compile(r"\d{4}([-/.])(0\d|1[012])\1\d\d([T ]\d\d:\d\d(:\d\d)?(Z|[-+]\d\d:\d\d)?)?|\d{8} \d{6}")
_EARLIEST, _LATEST = np.datetime64("1700-01-01", "us"), np.datetime64("2200-01-01", "us")
_NO_DATE = np.datetime64("NaT", "us")

# Dates that are counts: the range that each kind falls in, its unit and its zero.
_COUNTS = [(10_000, 80_000, "D", "1899-12-30"), (1e8, 7e9, "s", "unix"), (1e11, 7e12, "ms", "unix")]


def is_date(cell: str) -> bool:
    return bool(_STAMP.fullmatch(cell))


def is_clock(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(cell.strip()))


def is_iso(cell: str) -> bool:
    """Whether the cell is a date that pandas cannot misread."""
    return bool(_ISO.fullmatch(cell))


def parse_dates(name: str, cells: pd.Series, day_first: bool | None) -> np.ndarray:
    """A column as dates and times, NaT where a cell is neither."""
    if cells.dtype.kind == "M":
        return _plausible(pd.DatetimeIndex(cells).tz_localize(None))
    codes, spellings = pd.factorize(cells.to_numpy())
    if cells.dtype.kind in "iuf":
        return _spread(_from_numbers(spellings), codes)
    days, clocks = _days_and_clocks(spellings)
    day_codes, days = pd.factorize(days)
    dates = _spread(_from_days(days, _is_day_first(name, cells, days, day_first)), day_codes)
    return _spread(dates + parse_clocks(clocks), codes)


def parse_clocks(cells: np.ndarray) -> np.ndarray:
    """Times of day as spans since midnight: 09:30, 9:30 AM, 093000, or that as the number 93000."""
    codes, spellings = pd.factorize(cells)
    clocks = [cell.strip() or "00:00" for cell in spellings]
    digits = 6 if any(len(text) > 4 for text in clocks if text.isdigit()) else 4
    clocks = [":".join(re.findall("..", text.zfill(digits))) if text.isdigit() else text for text in clocks]
    stamps = [f"1970-01-01 {clock}" if is_clock(clock) else None for clock in clocks]
    times = _plausible(pd.to_datetime(stamps, format="mixed", errors="coerce"))
    return _spread(times, codes) - np.datetime64("1970-01-01")


def _days_and_clocks(stamps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut each stamp in two. Millions of stamps have few shapes, days and times, so each is parsed once."""
    shapes = shapes_of(stamps)
    cuts = {shape: _cuts(shape) for shape in set(shapes)}
    days = [stamp[cuts[shape][0]] for stamp, shape in zip(stamps, shapes, strict=True)]
    clocks = [stamp[cuts[shape][1]] for stamp, shape in zip(stamps, shapes, strict=True)]
    return np.array(days, dtype=object), np.array(clocks, dtype=object)


def _cuts(shape: str) -> tuple[slice, slice]:
    parts = _STAMP.fullmatch(shape)
    return (slice(*parts.span("day")), slice(*parts.span("clock"))) if parts else (slice(0), slice(0))


def _is_day_first(name: str, cells: pd.Series, days: np.ndarray, told: bool | None) -> bool:
    """One order for the whole column, shown by any number above 12."""
    pairs = {day: (int(m[1]), int(m[2])) for day in days if (m := _YEAR_LAST.fullmatch(day))}
    day_first = next((day for day, (first, second) in pairs.items() if first > 12 >= second), None)
    month_first = next((day for day, (first, second) in pairs.items() if second > 12 >= first), None)
    doubtful = next((day for day, (first, second) in pairs.items() if first != second), None)

    def place(day: str) -> str:
        return f"line {cells.str.contains(day, regex=False, na=False).idxmax()}: {quoted(day)}"

    if day_first and month_first:
        raise StockboostError(
            f"{name}, {place(day_first)} has the day first, but {place(month_first)} has the month first. "
            "Write all dates one way, best as 2024-01-31."
        )
    if day_first and told is None and _counts_up_at_the_end(list(pairs)):
        raise StockboostError(
            f"{name}, {place(day_first)} may have the year first. "
            "Write years with four digits, or if the day is first, pass --day-first."
        )
    if day_first or month_first:
        return bool(day_first)
    if doubtful and told is None:
        raise StockboostError(
            f"{name}, {place(doubtful)} may have the day or the month first, and no other date tells. "
            "Say which with --day-first or --month-first."
        )
    return bool(told)


def _counts_up_at_the_end(days: list[str]) -> bool:
    """As 24-01-15, 24-01-16 do: those are hardly the 24th of January in two years."""
    steps = [earlier[:-2] == later[:-2] and not earlier[-3].isdigit() for earlier, later in pairwise(days)]
    return 2 * sum(steps) > len(steps)


def _from_days(days: np.ndarray, day_first: bool) -> np.ndarray:
    # The parser's own `dayfirst` is only a preference, and it would also turn 2024-01-02 round.
    month_first = r"\2/\1/\3" if day_first else r"\1/\2/\3"
    texts = [
        _YEAR_FIRST.sub(r"\1-\2-\3", day) if _YEAR_FIRST.match(day) else _YEAR_LAST.sub(month_first, day)
        for day in days
    ]
    dates = pd.DatetimeIndex(_plausible(pd.to_datetime(texts, format="mixed", errors="coerce")))
    return _plausible(_with_centuries(dates, days))


def _with_centuries(dates: pd.DatetimeIndex, days: np.ndarray) -> pd.DatetimeIndex:
    """Correct the parser on years of two digits: it takes 69 for 2069, and 32/01/24 for a day of 2032."""
    written = np.array([-1 if re.search(r"\d{4}|^$", day) else int(day[-2:]) for day in days])
    if (written < 0).all():
        return dates
    dates = dates.where((written < 0) | (dates.year % 100 == written))
    too_late = (written >= 0) & (dates.year > pd.Timestamp.now().year + 10)
    return dates.where(~too_late, dates - pd.DateOffset(years=100))


def _from_numbers(numbers: np.ndarray) -> np.ndarray:
    """Read all as the kind that the middle one is: a spreadsheet's day count, Unix time, or 20240131."""
    middle = np.sort(numbers)[len(numbers) // 2] if len(numbers) else 0
    for low, high, unit, origin in _COUNTS:
        if low <= middle < high:
            counts = np.where((low <= numbers) & (numbers < high), numbers, np.nan)
            return _plausible(pd.to_datetime(counts, unit=unit, origin=origin).round("s"))
    digits = [f"{number:.0f}" if 1e7 < number < 1e8 else None for number in numbers.tolist()]
    return _plausible(pd.to_datetime(digits, format="%Y%m%d", errors="coerce"))


def _plausible(dates: pd.DatetimeIndex) -> np.ndarray:
    values = dates.to_numpy("datetime64[us]")
    plausible = (values >= _EARLIEST) & (values < _LATEST)
    return values if plausible.all() else np.where(plausible, values, _NO_DATE)


def _spread(dates: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """From one date a spelling to one a row. An empty cell has the code -1, and so takes the NaT."""
    return np.append(dates, _NO_DATE)[codes]
