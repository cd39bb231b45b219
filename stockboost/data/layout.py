"""How a table lies in its file, judged by the first lines: separator, header, first row, decimal mark."""

import csv
import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import islice, zip_longest
from typing import NamedTuple

from stockboost.data import limits
from stockboost.data.dates import is_clock, is_date
from stockboost.data.numbers import NO_NUMBER, decimal_mark, is_number
from stockboost.data.options import ReadOptions
from stockboost.data.shapes import shapes_of
from stockboost.data.sources import Source
from stockboost.errors import NoTableError, StockboostError

_SAMPLE_ROWS = 60
_WIDE = 200  # columns, from which on fewer rows are judged
_SAMPLE_BYTES = 2**22
# In order of preference: a comma on every line may be a decimal mark, a tab or a semicolon hardly.
_SEPARATORS = "\t;,|"
_ALL_BUT_SEPARATORS = re.compile(rf'"[^"]*"|[^"\n{_SEPARATORS}]+|"')


class Kind(Enum):
    EMPTY = auto()
    NUMBER = auto()
    DATE = auto()
    CLOCK = auto()
    WORD = auto()


class Row(NamedTuple):
    position: int  #: among the file's rows, from 0
    line: int  #: in the file, from 1
    cells: list[str]
    shapes: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str | None
    above: list[Row]  #: titles, the header and units; no empty rows
    header: Row | None
    sample: list[Row]  #: the first rows of data
    kinds: list[Kind]  #: what each column mostly holds

    @property
    def width(self) -> int:
        return len(self.kinds)

    @property
    def widest(self) -> int:
        """The width with any separators that trail the rows."""
        return max(self.width, *(len(row.cells) for row in self.sample))

    @property
    def names(self) -> list[str]:
        return self.names_in(self.header) if self.header else [""] * self.width

    def names_in(self, row: Row) -> list[str]:
        """A row of the heading as one name a column."""
        names = [unicodedata.normalize("NFC", " ".join(cell.split())) for cell in row.cells]
        return (names + [""] * self.width)[: self.width]

    def shapes_in(self, at: int) -> set[str]:
        return {row.shapes[at] for row in self.sample if at < len(row.shapes)}


def find_layout(source: Source, options: ReadOptions) -> Layout:
    head = _head(source)
    separator = options.separator or _separator(head)
    rows = _rows(source.name, head, separator)
    later = rows[len(rows) * 2 // 3 :]  # past the heading
    width = Counter(len(row.cells) for row in later).most_common(1)[0][0]
    # Only a column that is nearly all numbers can show that a word in it belongs to the heading.
    kinds = _column_kinds([row for row in later if 2 * row.filled > width] or later, width, majority=0.85)
    header = _header(rows, kinds)
    below = rows[rows.index(header) + 1 :] if header else rows
    first = next((row for row in below if not _is_caption(row, kinds)), None)
    if first is None or (len(rows) == 1 and set(kinds) <= {Kind.WORD, Kind.EMPTY}):
        raise NoTableError(f"{source.name} has no rows of data. Download or save it again.")
    start = rows.index(first)
    sample = rows[start:]
    width = len(header.cells) if header else width
    decimal = decimal_mark({shape for row in sample for shape in row.shapes}) or options.decimal
    kinds = _column_kinds(sample, width, majority=0.5)
    return Layout(separator, decimal, rows[:start], header, sample, kinds)


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    if cell in NO_NUMBER:
        return Kind.EMPTY
    if is_number(cell):
        return Kind.NUMBER
    if is_date(cell):
        return Kind.DATE
    return Kind.CLOCK if is_clock(cell) else Kind.WORD


def _head(source: Source) -> str:
    """Whole lines from the start of the file, enough for the sample even if some are empty."""
    end = 0
    for line in islice(io.BytesIO(source.content), 4 * _SAMPLE_ROWS):
        end += len(line)
        if end > _SAMPLE_BYTES:
            break
    if end > 2 * _SAMPLE_BYTES:
        raise NoTableError(f"{source.name} has a line of over {_SAMPLE_BYTES // 2**20} MB: it is no table.")
    head = source.content[:end].decode()
    if re.match(r"\s*(<!doctype|<html|<\?xml|%PDF|\{\s*\"|\[\s*[\[{])", head, re.IGNORECASE):
        raise NoTableError(
            f"{source.name} is a web page, JSON or a document, not a table. "
            "If a download failed, it may say why; else export the data as CSV."
        )
    return head


def _separator(head: str) -> str:
    # The sniffer wants lines that agree, so it is shown the separators of the longer half: no titles.
    lines = sorted(filter(None, _ALL_BUT_SEPARATORS.sub("", head[: 2**16]).split("\n")[:30]), key=len)
    return _sniff("\n".join(lines[len(lines) // 2 :]))


@lru_cache(maxsize=16)  # a folder's files look alike
def _sniff(sample: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(sample, _SEPARATORS).delimiter
    except csv.Error:  # a single column
        return ","


def _rows(name: str, head: str, separator: str) -> list[Row]:
    """The first rows that are not empty."""
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for position, cells in enumerate(reader):
            if len(cells) > limits.MAX_COLUMNS:
                raise StockboostError(
                    f"{name}, line {line}: more than {limits.MAX_COLUMNS:,} columns, the limit. Keep fewer."
                )
            cells = list(map(str.strip, cells))
            if any(cells):
                rows.append(Row(position, line, cells, shapes_of(cells)))
            if len(rows) >= (_SAMPLE_ROWS if len(cells) < _WIDE else _SAMPLE_ROWS // 5):
                break
            line = reader.line_num + 1
    except csv.Error as error:
        raise StockboostError(f"{name}, line {line}: a cell has no end. Close its quotation mark.") from error
    if not rows:
        raise NoTableError(f"{name} is empty. Download or save it again.")
    return rows


def _column_kinds(rows: list[Row], width: int, majority: float) -> list[Kind]:
    """A column holds words, unless the `majority` of its filled cells are of one other kind."""
    kinds = (map(kind_of, row.shapes) for row in rows)
    columns = zip_longest(*kinds, [Kind.EMPTY] * width, fillvalue=Kind.EMPTY)
    return [_prevailing(column, majority) for column in islice(columns, width)]


def _prevailing(kinds: tuple[Kind, ...], majority: float) -> Kind:
    filled = len(kinds) - kinds.count(Kind.EMPTY)
    if not filled:
        return Kind.EMPTY
    commonest = max(Kind.NUMBER, Kind.DATE, Kind.CLOCK, key=kinds.count)
    return commonest if kinds.count(commonest) >= majority * filled else Kind.WORD


def _header(rows: list[Row], kinds: list[Kind]) -> Row | None:
    """The fullest row above the first full row of data. Titles and group names have fewer cells."""
    only_text = set(kinds) <= {Kind.WORD, Kind.EMPTY}
    candidates = []
    for row in rows:
        fitting, unfitting = _fit(row, kinds)
        if fitting > unfitting and 2 * row.filled > len(kinds):
            break
        is_broken_bar = fitting and is_date(row.cells[0])
        if only_text or (unfitting > fitting and not is_broken_bar):
            candidates.append(row)
    named = sum(kind is not Kind.EMPTY for kind in kinds)
    fullest = max(candidates, key=lambda row: row.filled, default=None)
    return fullest if fullest and 2 * fullest.filled > named else None


def _is_caption(row: Row, kinds: list[Kind]) -> bool:
    """Words where the table has numbers, and no numbers: a title, units, or a header's second row."""
    fitting, unfitting = _fit(row, kinds)
    return unfitting > 0 and fitting == 0


def _fit(row: Row, kinds: list[Kind]) -> tuple[int, int]:
    """Of the row's cells in columns of numbers, dates or times, how many are such and how many are not."""
    fits = [
        found is expected
        for found, expected in zip(map(kind_of, row.shapes), kinds, strict=False)
        if found is not Kind.EMPTY and expected not in (Kind.WORD, Kind.EMPTY)
    ]
    return fits.count(True), fits.count(False)
