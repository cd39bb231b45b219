"""Accounting for every line of a table: its number, and whether it is a row, empty, short or a remark."""

import io
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from stockboost.data import limits
from stockboost.data.layout import Kind, Layout, kind_of
from stockboost.data.parsing import parse_rows, too_many_cells
from stockboost.data.scanning import count
from stockboost.data.sources import Source
from stockboost.errors import StockboostError, notices
from stockboost.messages import lines


@dataclass(frozen=True)
class Cells:
    frame: pd.DataFrame  #: columns by position, rows by line number
    short: list[int]  #: lines with too few cells, some of which may therefore be under the wrong name


def read_cells(source: Source, layout: Layout, as_text: Collection[int]) -> Cells:
    """Every row that holds data. The columns at `as_text` stay text, even NA and 007."""
    line_count = _count_lines(source, layout)
    frame = parse_rows(source, layout, as_text)
    frame.index = _line_numbers(source.name, frame, layout.sample[0].line, line_count)
    frame = _without_surplus_columns(source.name, frame, layout.width)
    if not frame[layout.width - 1].hasnans:  # then no row is empty or short
        return Cells(frame, [])
    lines_read = len(frame)
    if frame[0].hasnans:
        frame = frame.dropna(how="all")
    frame = _without_footer(source.name, frame, layout)
    return Cells(frame, [] if _all_full(source, layout, lines_read) else _short_lines(source, frame, layout))


def _count_lines(source: Source, layout: Layout) -> int:
    total = count(source.content, "\n") + (not source.content.endswith(b"\n"))
    if total > limits.MAX_LINES:
        raise StockboostError(f"{source.name} has more than {limits.MAX_LINES:,} lines, the limit. Split it.")
    # A real cell takes a byte at least, whereas pandas would fill every empty line to the full width.
    if total * layout.widest > 4 * len(source.content) + 2**20:
        raise StockboostError(f"{source.name}: most lines are empty or lack most columns. Remove them.")
    return total


def _line_numbers(name: str, frame: pd.DataFrame, first: int, line_count: int) -> pd.Index:
    numbers = pd.RangeIndex(first, first + len(frame))
    if numbers.stop > line_count:
        return numbers
    breaks = np.zeros(len(frame), dtype=int)
    for _, cells in frame.select_dtypes(exclude="number").items():
        breaks += [cell.count("\n") if isinstance(cell, str) else 0 for cell in cells]
    numbers += np.cumsum(breaks) - breaks
    if breaks.any():  # two stray quotation marks would swallow the rows between them
        notices.info(f"{name}, {lines(numbers[breaks > 0])}: a quoted cell runs on over the next lines.")
    return numbers


def _without_surplus_columns(name: str, frame: pd.DataFrame, width: int) -> pd.DataFrame:
    if frame.shape[1] == width:
        return frame
    overfull = frame.iloc[:, width:].notna().any(axis=1)
    if overfull.any():
        raise too_many_cells(name, overfull.idxmax(), width)
    return frame.iloc[:, :width]


def _without_footer(name: str, frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Drop closing remarks, such as `Downloaded on ...`: one cell of words on a line of its own."""
    end = len(frame)
    while layout.width > 2 and end > max(1, len(frame) - 20) and _is_remark(frame.iloc[end - 1]):
        end -= 1
    if end < len(frame):
        notices.info(f"{name}, {lines(frame.index[end:])}: left out as a remark below the table.")
    return frame.iloc[:end]


def _is_remark(row: pd.Series) -> bool:
    first = row.iloc[0]
    is_words = isinstance(first, str) and kind_of(first) is Kind.WORD and not first[0].isdigit()
    return is_words and row.count() == 1


def _all_full(source: Source, layout: Layout, rows: int) -> bool:
    """A quick proof that no row is short, since none is too long."""
    heading = b"".join(islice(io.BytesIO(source.content), layout.sample[0].line - 1))
    separators = count(source.content, layout.separator) - count(heading, layout.separator)
    return separators == rows * (layout.widest - 1) and b'"' not in source.content


def _short_lines(source: Source, frame: pd.DataFrame, layout: Layout) -> list[int]:
    """pandas fills short rows with NaN, so only the text can tell them from rows with empty cells."""
    width = min(layout.width, max(len(row.cells) for row in layout.sample))
    suspects = frame.index[frame[width - 1].isna()]
    if suspects.empty:
        return []
    text, separator = source.content.split(b"\n"), layout.separator.encode()
    short = [
        line
        for line in suspects.tolist()
        if text[line - 1].count(separator) < width - 1 and text[line - 1].count(b'"') % 2 == 0
    ]
    if short and short[-1] == len(text):
        raise StockboostError(
            f"{source.name}, line {len(text)}: the file ends in the middle of a row. "
            "Complete the row, or download the file again."
        )
    return short
