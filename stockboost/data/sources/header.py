"""Which of a file's first rows is the header, and where the data starts. Every reader asks here."""

import re
from collections import Counter
from itertools import islice, pairwise, zip_longest
from typing import NamedTuple

from stockboost.data.names import given_names
from stockboost.data.options import ReadOptions
from stockboost.data.sources.raw import Expectations
from stockboost.data.values.dates import is_date
from stockboost.data.values.kinds import Kind, kind_of, prevailing_kind
from stockboost.errors import notices

#: So many evenly spaced numbers in a row are no accident.
_LONG_SERIES = 5
#: As Markdown and SQL consoles draw below the header.
_RULE = re.compile(r":?[-=+]{3,}:?")
_YEARS = range(1800, 2100)


class Row(NamedTuple):
    position: int  #: among the file's rows, from 0
    line: int  #: in the file, from 1
    cells: list[str]
    shapes: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def find_header(
    name: str, rows: list[Row], options: ReadOptions, expected: Expectations, cells_are_sure: bool
) -> tuple[Row | None, int, int]:
    """The header, the index in `rows` of the first row of data, and the number of columns.

    `cells_are_sure` says that no value is likely to have been split by a separator inside it.
    """
    several_cells = [row for row in rows if row.filled > 1]  # unlike most titles and remarks
    body = several_cells if len(several_cells) > max(1, len(rows) / 3) else rows
    later = body[len(body) * 2 // 3 :]  # below the header
    width = Counter(len(row.cells) for row in later).most_common(1)[0][0]
    # Only a column that is nearly all numbers can show that a word in it is no data.
    kinds = column_kinds([row for row in later if 2 * row.filled > width] or later, width, majority=0.85)
    header = None if options.header is False else _header(name, rows, kinds, options, expected)
    start = rows.index(header) + 1 if header else 0
    first_below = start
    while start < len(rows) and _is_caption(rows[start], rows[start + 1 :], kinds, start > first_below):
        start += 1
    if header and len(header.cells) == width - 1 and _start_with_row_names(rows[start:], cells_are_sure):
        notices.info(f"{name}, line {header.line}: one name is lacking, taken to be the first column's.")
        header = header._replace(cells=["", *header.cells], shapes=["", *header.shapes])
    return header, start, len(header.cells) if header else width


def column_kinds(rows: list[Row], width: int, majority: float = 0.5) -> list[Kind]:
    kinds = (map(kind_of, row.shapes) for row in rows)
    columns = zip_longest(*kinds, [Kind.EMPTY] * width, fillvalue=Kind.EMPTY)
    return [prevailing_kind(column, majority) for column in islice(columns, width)]


def _header(
    name: str, rows: list[Row], kinds: list[Kind], options: ReadOptions, expected: Expectations
) -> Row | None:
    """By the first that applies: known names, words above numbers, the user's word, the row's own cells."""
    used = sum(kind is not Kind.EMPTY for kind in kinds)
    first = next((row for row in rows if 2 * row.filled > used), rows[0])  # titles have fewer cells
    above_numbers = _rows_above_numbers(rows, kinds)

    named = max(above_numbers, key=lambda row: sum(map(expected.is_name, row.cells)), default=None)
    if named and sum(map(expected.is_name, named.cells)) > 1:
        return named
    if len(set(filter(expected.is_name, first.cells))) > 0.8 * first.filled:
        return first
    fullest = max(above_numbers, key=lambda row: (row.filled == len(kinds), row.filled), default=None)
    if fullest and 2 * fullest.filled > used:
        return fullest
    if (told := options.header or expected.has_header) is not None:
        return first if told else None

    below = rows[rows.index(first) + 1 :]
    if set(kinds) <= {Kind.WORD, Kind.EMPTY}:
        all_named = len(given_names(options.columns)[0]) >= max(used, 1)
        is_header, is_sure = _heads_text(first, below, all_named)
    else:
        is_header, is_sure = _heads_by_numbers(first, below), False
    if is_header and not is_sure:
        notices.info(f"{name}, line {first.line}: taken for the header. If it is data, pass --no-header.")
    return first if is_header else None


def _rows_above_numbers(rows: list[Row], kinds: list[Kind]) -> list[Row]:
    """The rows with words where the table has numbers or dates, down to the first full row of data."""
    found = []
    for row in rows:
        fitting, unfitting = _fit(row, kinds)
        if fitting > unfitting and 2 * row.filled > len(kinds):
            break
        is_broken_bar = fitting and is_date(row.cells[0])
        if unfitting > fitting and not is_broken_bar:
            found.append(row)
    return found


def _heads_text(row: Row, below: list[Row], all_named: bool) -> tuple[bool, bool]:
    """Whether the first row of a table of text is its header, and whether that is sure.

    A name does not come again in its own column, as a label does.
    """
    recurring = len(_recurring(row, below))
    if 2 * recurring > row.filled or (recurring and all_named):
        return False, True
    if not recurring and _foreign(row, below):
        return True, True
    return not all_named, not below


def _heads_by_numbers(row: Row, below: list[Row]) -> bool:
    """Whether a row that looks like data is a header such as 0,1,2 or Country,2019,2020."""
    numbers = _whole_numbers(row)
    series = list(numbers.values())
    if (
        not below
        or len(series) < 2
        or sum(kind_of(shape) is Kind.NUMBER for shape in row.shapes) > len(series)
    ):
        return False
    next_numbers = _whole_numbers(below[0])
    if len(series) >= _LONG_SERIES and _evenly_spaced(series):
        return next_numbers.keys() != numbers.keys() or not _evenly_spaced(list(next_numbers.values()))
    counts_from_zero = series == list(range(len(series)))
    if counts_from_zero and not row.cells[0] and below[0].cells[0] == "0":  # pandas' index has no name
        return True
    if _recurring(row, below):
        return False
    if all(number in _YEARS for number in series) and len(set(series)) == len(series):
        return not any(next_numbers.get(at) in _YEARS for at in numbers)
    return counts_from_zero and not any(numbers.keys() <= _whole_numbers(other).keys() for other in below)


def _is_caption(row: Row, below: list[Row], kinds: list[Kind], follows_caption: bool) -> bool:
    """Whether a row is a title, units or types: it has no number, and no value that the data has."""
    if all(map(_RULE.fullmatch, filter(None, row.cells))):
        return True
    fitting, unfitting = _fit(row, kinds)
    if fitting or not (unfitting or follows_caption):
        return False
    data = [other for other in below if _fit(other, kinds)[0]]
    if _recurring(row, data):
        return False
    texts = {
        at
        for at, (cell, kind) in enumerate(zip(row.cells, kinds, strict=False))
        if cell and kind is Kind.WORD
    }
    if not unfitting:  # a third line of a header, as Orange writes one, rather than a row of missing values
        return len(texts) == row.filled and texts <= _foreign(row, data)
    # One word for all its numbers, such as `unknown`, beside a new name, may well be data.
    words = {cell for at, cell in enumerate(row.cells) if cell and at not in texts}
    return len(words) > 1 or texts <= _foreign(row, data)


def _fit(row: Row, kinds: list[Kind]) -> tuple[int, int]:
    """Of the row's cells in columns of numbers, dates or times, how many are such and how many are not."""
    fits = [
        found is expected
        for found, expected in zip(map(kind_of, row.shapes), kinds, strict=False)
        if found is not Kind.EMPTY and expected not in (Kind.WORD, Kind.EMPTY)
    ]
    return fits.count(True), fits.count(False)


def _recurring(row: Row, below: list[Row]) -> set[int]:
    """The columns in which the row's value comes again."""
    others = [other.cells for other in below]
    if others[1:].count(row.cells) == 1 and row.filled > 1:  # the header of a second file, joined on
        others.remove(row.cells)
    return {
        at
        for cells in others
        for at, (cell, other) in enumerate(zip(row.cells, cells, strict=False))
        if cell == other and kind_of(row.shapes[at]) is not Kind.EMPTY
    }


def _foreign(row: Row, below: list[Row]) -> set[int]:
    """The columns that hold a few labels over and over, none of which is the row's."""
    columns = zip_longest(*(other.cells for other in below), fillvalue="")
    return {
        at
        for at, (cell, column) in enumerate(zip(row.cells, columns, strict=False))
        if cell not in column and 2 * len(set(column)) <= len(column)
    }


def _start_with_row_names(rows: list[Row], cells_are_sure: bool) -> bool:
    """Whether each row starts with a number or name of its own, which R and pandas give no heading."""
    names = [row.cells[0] for row in rows]
    if len({len(row.cells) for row in rows}) != 1 or not any(row.cells[-1] for row in rows):
        return False  # the extra cell is a stray or a trailing separator
    if len(rows) > 1 and names == [str(number) for number in range(1, len(rows) + 1)]:
        return True
    are_measurements = any(kind_of(name) is Kind.NUMBER and not name.isdecimal() for name in names)
    return cells_are_sure and not are_measurements and len(set(names)) == len(names)


def _whole_numbers(row: Row) -> dict[int, int]:
    return {at: int(cell) for at, cell in enumerate(row.cells) if cell.isdecimal() and len(cell) < 6}


def _evenly_spaced(numbers: list[int]) -> bool:
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    return len(steps) == 1 and steps != {0}
