"""What a date is: the forms that count as one, the order of day and month, and numbers that are dates."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.data.values.numbers import decimal_mark, number_in
from stockboost.data.values.spellings import shapes_of, spellings_of
from stockboost.data.values.zones import NO_OFFSET, ZONE, offsets_in
from stockboost.errors import StockboostError
from stockboost.messages import Origin, quoted

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)[.日일]?")
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.] ?(\d\d?)[-/.] ?({_YEAR})")
_PERIOD = re.compile(r"(\d{4})[- ]?([QqMm])(\d\d?)")
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_AM_PM = r"[ap]m\b"  # not the start of America/New_York
_CLOCK = re.compile(rf"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?{_AM_PM})?|\d\d?[- ]?{_AM_PM}", re.IGNORECASE)
#: Between a day and its time. In 2024-01-31-05:00, which has no seconds, the hyphen starts a zone.
_JOINT = r"(?:[T, ]{1,3}|[-:_](?=\d\d:\d\d:))"
# Left to itself the parser would make a date of "May" or "1.5", so only these forms reach it.
_STAMP = re.compile(
    r"\s*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    rf"(?P<day>\d{{8}}|{_YEAR_FIRST.pattern}|{_YEAR_LAST.pattern}|\d{{4}}-\d\d|{_MONTH}[- ]\d{{4}}"
    rf"|{_DAY}[-/ ]?{_MONTH}[-/, ]{{0,2}}{_YEAR}|{_MONTH}[- ]{_DAY}(?:, ?|[- ]){_YEAR}"
    rf"|\d{{4}}-{_MONTH}-\d\d?|\d{{4}}[- ]{_MONTH}|\d{{4}}[- ]?Q\d|\d{{4}}M\d\d)"
    rf"(?:{_JOINT}(?P<clock>{_CLOCK.pattern}|\d{{6}})(?: ?(?P<zone>{ZONE}))?)?\s*",
    re.IGNORECASE | re.ASCII,
)
_ISO = re.compile(r"\d{4}([-/.])(0\d|1[012])\1\d\d([T ]\d\d:\d\d(:\d\d)?(Z|[-+]\d\d:\d\d)?)?|\d{8} \d{6}")
#: Dates that are one number, such as 20240131, by their count of digits.
_DIGIT_FORMATS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
#: Unix time from 1973 to 2191 is of this size in seconds, and 1,000 times larger in each smaller unit.
_UNIX_SECONDS = (1e8, 7e9)
_UNITS_PER_SECOND = (1, 1e3, 1e6, 1e9)
#: A spreadsheet's count of days, from 1927 to 2119.
_SERIAL_DAYS = (10_000, 80_000)
_EARLIEST, _LATEST = np.datetime64("1700-01-01", "us"), np.datetime64("2200-01-01", "us")
_NO_DATE = np.datetime64("NaT", "us")


class Dates(NamedTuple):
    local: np.ndarray  #: as written; NaT where a cell is no date
    offsets: np.ndarray | None = None  #: from UTC, if any cell has a zone or is Unix time
    day_first: bool | None = None  #: the order that was used, if the dates have one


def is_date(cell: str) -> bool:
    return bool(_STAMP.fullmatch(_plain_spaces(cell)))


def is_iso(cell: str) -> bool:
    """Whether the cell is a date that pandas cannot misread, and so may parse by itself."""
    return bool(_ISO.fullmatch(cell))


def is_clock(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(_plain_spaces(cell).strip()))


def parse_dates(
    origin: Origin, cells: pd.Series, day_first: bool | None, clocks: pd.Series | None = None
) -> Dates:
    """A column of text, numbers or timestamps as dates. `clocks` is a column of their times of day."""
    if cells.dtype.kind == "M":
        dates = _from_timestamps(pd.DatetimeIndex(cells))
    elif cells.dtype.kind in "iuf":
        codes, numbers = pd.factorize(cells.to_numpy())
        dates = _from_numbers(numbers.astype(float), codes)
    else:
        dates = _from_text(origin, cells, day_first)
    if clocks is None or not clocks.count():
        return dates
    codes, spellings = spellings_of(clocks)
    times = np.append(_times_of_day(spellings), NO_OFFSET)[codes]
    return Dates(dates.local.astype("datetime64[D]") + times, None, dates.day_first)


def _from_timestamps(stamps: pd.DatetimeIndex) -> Dates:
    local = _plausible(stamps.tz_localize(None))
    return Dates(local, local - _plausible(stamps.tz_convert(None)) if stamps.tz else None)


def _from_text(origin: Origin, cells: pd.Series, day_first: bool | None) -> Dates:
    codes, spellings = spellings_of(cells)
    days, clocks, zones = _split(spellings)
    if not any(days):
        mark = decimal_mark(spellings[:1000]) or "."
        return _from_numbers(np.array([number_in(cell, mark) for cell in spellings]), codes)
    day_codes, days = pd.factorize(days)
    day_first = _is_day_first(origin, cells, days, day_first)
    clock_codes, clocks = pd.factorize(clocks)
    local = _by_row(_from_days(days, bool(day_first))[day_codes] + _times_of_day(clocks)[clock_codes], codes)
    return Dates(local, _offsets(local, zones, codes) if any(zones) else None, day_first)


def _plain_spaces(cell: str) -> str:
    return cell.replace("\xa0", " ").replace("\u202f", " ")


def _split(stamps: np.ndarray) -> list[np.ndarray]:
    """The stamps' days, clocks and zones. Millions of stamps have few of each, so each is parsed once."""
    shapes = shapes_of(stamps)
    matches = {shape: _STAMP.fullmatch(_plain_spaces(shape)) for shape in set(shapes)}
    parts = []
    for part in "day", "clock", "zone":
        spans = {shape: slice(*match.span(part)) if match else slice(0) for shape, match in matches.items()}
        texts = [stamp[spans[shape]] for stamp, shape in zip(stamps, shapes, strict=True)]
        parts.append(np.array(texts, dtype=object))
    return parts


def _times_of_day(spellings: np.ndarray) -> np.ndarray:
    """Spans since midnight, from 09:30, 9:30 AM, 09-AM, 093000 (also as the number 93000), or hours alone."""
    clocks = [_plain_spaces(cell).strip() or "00:00" for cell in spellings]
    longest = max((len(text) for text in clocks if text.isdigit()), default=0)
    digits = longest + longest % 2  # HH, HHMM or HHMMSS
    clocks = [_with_colons(text.zfill(digits)) if text.isdigit() else text for text in clocks]
    stamps = [
        f"1970-01-01 {clock.replace('-', ' ')}" if _CLOCK.fullmatch(clock) else None for clock in clocks
    ]
    return _plausible(pd.to_datetime(stamps, format="mixed", errors="coerce")) - np.datetime64("1970-01-01")


def _with_colons(digits: str) -> str:
    return ":".join(re.findall("..", digits.ljust(4, "0")))


def _offsets(local: np.ndarray, zones: np.ndarray, codes: Ints) -> np.ndarray:
    zone_codes, names = pd.factorize(zones)
    zone_of_row, offsets = np.append(zone_codes, -1)[codes], np.full(len(local), NO_OFFSET)
    for code, rows in pd.Series(zone_of_row).groupby(zone_of_row).indices.items():
        if code >= 0 and names[code]:
            offsets[rows] = offsets_in(names[code], local[rows])
    return offsets


def _is_day_first(origin: Origin, cells: pd.Series, days: np.ndarray, told: bool | None) -> bool | None:
    """One order for the whole column, shown by any number above 12."""
    pairs = {day: (int(m[1]), int(m[2])) for day in days if (m := _YEAR_LAST.fullmatch(day))}
    day_first = next((day for day, (first, second) in pairs.items() if first > 12 >= second), None)
    month_first = next((day for day, (first, second) in pairs.items() if second > 12 >= first), None)
    doubtful = next((day for day, (first, second) in pairs.items() if first != second), None)

    def place(day: str) -> str:
        return f"{origin.unit} {cells.str.contains(day, regex=False, na=False).idxmax()}: {quoted(day)}"

    if day_first and month_first:
        raise StockboostError(
            f"{origin}, {place(day_first)} has the day first, but {place(month_first)} has the month first. "
            "Write all dates one way, best as 2024-01-31."
        )
    if day_first and told is None and _last_number_advances(list(pairs)):
        raise StockboostError(
            f"{origin}, {place(day_first)} may have the year first. "
            "Write years with four digits, or if the day is first, pass --day-first."
        )
    if day_first or month_first:
        return bool(day_first)
    if doubtful and told is None:
        raise StockboostError(
            f"{origin}, {place(doubtful)} may have the day or the month first, and no other date tells. "
            "Say which with --day-first or --month-first."
        )
    return told if pairs else None


def _last_number_advances(days: list[str]) -> bool:
    """As 24-01-15, 24-01-16 do: those are hardly the 24th of January in two years."""
    steps = [earlier[:-2] == later[:-2] and not earlier[-3].isdigit() for earlier, later in pairwise(days)]
    return 2 * sum(steps) > len(steps)


def _from_days(days: np.ndarray, day_first: bool) -> np.ndarray:
    # The parser's own `dayfirst` is only a preference, and it would also turn 2024-01-02 round.
    month_first = r"\2/\1/\3" if day_first else r"\1/\2/\3"
    texts = [
        _YEAR_FIRST.sub(r"\1-\2-\3", day) if _YEAR_FIRST.match(day) else _YEAR_LAST.sub(month_first, day)
        for day in map(_period_as_month, days)
    ]
    dates = pd.DatetimeIndex(_plausible(pd.to_datetime(texts, format="mixed", errors="coerce")))
    return _plausible(_with_centuries(dates, days))


def _period_as_month(day: str) -> str:
    """1998 Q2 and 1998M04 as 1998-04-01."""
    if not (period := _PERIOD.fullmatch(day)):
        return day
    year, unit, number = period.groups()
    return f"{year}-{3 * int(number) - 2 if unit in 'Qq' else int(number):02}-01"


def _with_centuries(dates: pd.DatetimeIndex, days: np.ndarray) -> pd.DatetimeIndex:
    """Correct the parser on years of two digits: it takes 69 for 2069, and 32/01/24 for a day of 2032."""
    written = np.array([-1 if re.search(r"\d{4}|^$", day) else int(day[-2:]) for day in days])
    if (written < 0).all():
        return dates
    dates = dates.where((written < 0) | (dates.year % 100 == written))
    too_late = (written >= 0) & (dates.year > pd.Timestamp.now().year + 10)
    return dates.where(~too_late, dates - pd.DateOffset(years=100))


def _from_numbers(numbers: Floats, codes: Ints) -> Dates:
    """The middle number tells the kind: digits such as 20240131, a spreadsheet's days, or Unix time."""
    sizes = np.sort(np.abs(numbers[np.isfinite(numbers)]))
    middle = sizes[len(sizes) // 2] if len(sizes) else 0
    if _SERIAL_DAYS[0] <= middle < _SERIAL_DAYS[1]:
        days = np.where((_SERIAL_DAYS[0] <= numbers) & (numbers < _SERIAL_DAYS[1]), numbers, np.nan)
        return Dates(_by_row(_after("1899-12-30", np.round(days * 86400)), codes))
    digits = f"{middle:.0f}"
    # Longer numbers may be Unix time, which starts with 17 or 18 from 2023 to 2030.
    if len(digits) == 8 or (len(digits) in _DIGIT_FORMATS and digits[:2] in ("19", "20")):
        texts = [f"{number:.0f}" if 0.5 < number / middle < 2 else None for number in numbers.tolist()]
        dates = _plausible(pd.to_datetime(texts, format=_DIGIT_FORMATS[len(digits)], errors="coerce"))
        if len(digits) == 8 or np.isnat(dates).mean() < 0.1:
            return Dates(_by_row(dates, codes))
    local = _by_row(_after("1970-01-01", _unix_seconds(numbers, middle)), codes)
    return Dates(local, np.zeros(len(local), "timedelta64[us]"))


def _unix_seconds(numbers: Floats, middle: float) -> Floats:
    """Each number's size tells its unit. Times near 1970 are too small to, and take the middle one's."""
    seconds, (least, most) = np.full(len(numbers), np.nan), _UNIX_SECONDS
    for per_second in _UNITS_PER_SECOND:
        scaled = numbers / per_second
        size = np.abs(scaled)
        fits = (least <= size) & (size < most)
        if least <= middle / per_second < most:
            fits |= np.isnan(seconds) & (size >= 3600) & (size < least)
        seconds[fits] = scaled[fits]
    return seconds


def _after(origin: str, seconds: Floats) -> np.ndarray:
    """To the millisecond, which a float holds exactly. NaN becomes NaT."""
    return np.datetime64(origin, "us") + np.round(seconds * 1000).astype("timedelta64[ms]")


def _plausible(dates: pd.DatetimeIndex) -> np.ndarray:
    values = dates.to_numpy("datetime64[us]")
    plausible = (values >= _EARLIEST) & (values < _LATEST)
    return values if plausible.all() else np.where(plausible, values, _NO_DATE)


def _by_row(dates: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """From one date a spelling to one a row. An empty cell has the code -1, and so takes the NaT."""
    return np.append(dates, _NO_DATE)[codes]
