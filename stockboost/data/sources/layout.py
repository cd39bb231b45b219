"""How a table lies in a text file, judged by its first lines: separator, header, decimal mark."""

import csv
import io
import re
from collections import Counter
from itertools import islice, pairwise
from typing import NamedTuple

from stockboost.data import limits
from stockboost.data.options import ReadOptions
from stockboost.data.sources.containers import File
from stockboost.data.sources.header import Row, column_kinds, find_header
from stockboost.data.sources.raw import Expectations
from stockboost.data.values.kinds import Kind, kind_of
from stockboost.data.values.numbers import decimal_mark, is_number
from stockboost.data.values.spellings import shapes_of
from stockboost.errors import NoTableError, StockboostError

_SAMPLE_ROWS = 60
_WIDE = 200  # columns, from which on fewer rows are judged
_SAMPLE_BYTES = 2**22
# In order of preference: a comma on every line may be a decimal mark, a tab or a semicolon hardly.
_SEPARATORS = "\t;,|"
_QUOTED = re.compile(r'"[^"]*"')
_WORDS = re.compile(r'"[^"]*"|\S+')


class Layout(NamedTuple):
    separator: str  #: a space stands for any run of spaces and tabs
    decimal: str | None
    header: Row | None
    captions: list[Row]  #: titles and units; no empty rows
    sample: list[Row]  #: the first rows of data
    kinds: list[Kind]

    @property
    def width(self) -> int:
        return len(self.kinds)

    @property
    def widest(self) -> int:
        """The width with any separators that trail the rows."""
        return max(self.width, *(len(row.cells) for row in self.sample))


def find_layout(file: File, options: ReadOptions, expected: Expectations, separator: str | None) -> Layout:
    head = _head(file)
    separator = separator or _separator(head.decode(), expected)
    rows = _rows(file.name, (spaced_evenly(head) if separator == " " else head).decode(), separator)
    cells_are_sure = separator in " \t" or all(line.startswith(b'"') for line in head.splitlines())
    header, start, width = find_header(file.name, rows, options, expected, cells_are_sure)
    if start == len(rows):
        raise NoTableError(f"{file.name} has no rows of data. Download or save it again.")
    sample = rows[start:]
    shown = decimal_mark({shape for row in sample for shape in row.shapes})
    captions = [row for row in rows[:start] if not header or row.line != header.line]
    # A file that has changed to commas between its cells has hardly kept them in its numbers.
    remembered = None if separator == expected.decimal != expected.separator else expected.decimal
    decimal = shown or options.decimal or remembered
    return Layout(separator, decimal, header, captions, sample, column_kinds(sample, width))


def spaced_evenly(content: bytes) -> bytes:
    """Columns that are aligned with spaces and tabs, as cells with one space between them.

    The # that numpy writes before a header is no cell.
    """
    return b"\n".join(b" ".join(line.removeprefix(b"# ").split()) for line in content.split(b"\n"))


def _head(file: File) -> bytes:
    """Whole lines from the start of the file, enough for the sample even if some are empty."""
    end = 0
    for line in islice(io.BytesIO(file.content), 4 * _SAMPLE_ROWS):
        end += len(line)
        if end > _SAMPLE_BYTES:
            break
    if end > 2 * _SAMPLE_BYTES:
        raise NoTableError(f"{file.name} has a line of over {_SAMPLE_BYTES // 2**20} MB: it is no table.")
    return file.content[:end]


def _separator(head: str, expected: Expectations) -> str:
    head = head[: 2**16]
    lines = [line for line in head.split("\n")[:30] if line.strip()]
    if lines and expected.separator:
        names_found = {
            mark: sum(expected.is_name(cell.strip('" \r')) for cell in lines[0].split(mark))
            for mark in expected.separator + _SEPARATORS
        }
        if any(names_found.values()):
            return max(names_found, key=lambda mark: names_found[mark])
        if expected.separator not in f"{_SEPARATORS} " and expected.separator in lines[0]:
            return expected.separator
    if _is_one_column_with_decimal_commas(lines):
        return ";"
    found = _commonest_separator(head)
    if found in (None, "\t") and _is_aligned([line for line in lines if not line.startswith("#")]):
        return " "
    return found or (" " if expected.separator == " " else ",")


def _is_one_column_with_decimal_commas(lines: list[str]) -> bool:
    """A single name above 1,5 and 2,25 heads one column rather than two."""
    has_one_name = len(lines) > 1 and "," not in lines[0] and not is_number(lines[0])
    return has_one_name and all(map(is_number, lines[1:])) and decimal_mark(lines[1:]) == ","


def _commonest_separator(head: str) -> str | None:
    """The mark that most often divides a line as it does the next. Text in quotation marks does not count."""
    lines = [line for line in _QUOTED.sub('""', head).split("\n")[:30] if line.strip()]
    counts = {mark: [line.count(mark) for line in lines] for mark in _SEPARATORS}
    present = [mark for mark in _SEPARATORS if 4 * sum(map(bool, counts[mark])) > len(lines)]
    return max(
        present, key=lambda mark: sum(0 < one == other for one, other in pairwise(counts[mark])), default=None
    )


def _is_aligned(lines: list[str]) -> bool:
    """Whether runs of spaces and tabs, rather than tabs alone, divide the lines into columns."""
    widths = [len(_WORDS.findall(line)) for line in lines]
    below_titles = Counter(widths[len(widths) // 3 :])
    if not lines or below_titles.most_common(1)[0][1] < 0.8 * below_titles.total():
        return False
    first_cell = lines[-1].partition("\t")[0].strip()
    if kind_of(first_cell) is Kind.WORD and sum(map(is_number, _WORDS.findall(first_cell))) > 1:
        return True
    all_alike, tab_counts = len(set(widths)) == 1 and widths[0] > 1, {line.count("\t") for line in lines}
    if tab_counts == {0}:
        are_names = widths[0] == 2 and all(map(str.istitle, lines[1:])) and not re.search(r'[\d"]', lines[-1])
        if are_names or len(lines) < 3:  # Ann Lee and New York are one cell each
            return False
        has_row_names = set(widths[1:]) == {widths[0] + 1} and all(line[0] == '"' for line in lines)
        return (all_alike or has_row_names) and (kind_of(first_cell) is Kind.WORD or is_number(lines[0]))
    return all_alike and len(tab_counts) > 1 and all(map(is_number, lines[-1].split()))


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
