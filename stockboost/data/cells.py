"""The rows of a table as pandas reads them: plain numbers as numbers, all else as text, none lost."""

import io
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from stockboost.data import limits
from stockboost.data.dates import is_iso
from stockboost.data.layout import Kind, Layout, kind_of
from stockboost.data.messages import lines
from stockboost.data.numbers import NO_NUMBER, PLAIN
from stockboost.data.sources import Source
from stockboost.errors import StockboostError, notices


@dataclass(frozen=True)
class Cells:
    frame: pd.DataFrame  #: columns by position, rows by line number
    short: list[int]  #: lines with too few cells, some of which may therefore be under the wrong name


def read_cells(source: Source, layout: Layout, as_text: Collection[int]) -> Cells:
    """Every row that holds data. The columns at `as_text` stay text, even NA and 007."""
    line_count = _count_lines(source, layout)
    frame = _read_typed(source, layout, as_text)
    frame.index = _line_numbers(source.name, frame, layout.sample[0].line, line_count)
    frame = _without_surplus_columns(source.name, frame, layout.width)
    if not frame[layout.width - 1].hasnans:  # then no row is empty or short
        return Cells(frame, [])
    lines_read = len(frame)
    if frame[0].hasnans:
        frame = frame.dropna(how="all")
    frame = _without_footer(source.name, frame, layout)
    return Cells(frame, [] if _all_full(source, layout, lines_read) else _short_lines(source, frame, layout))


def _count(content: bytes, character: str) -> int:
    """Five times as fast as `bytes.count`."""
    codes = np.frombuffer(content, np.uint8)
    blocks = (codes[start : start + 2**18] for start in range(0, len(codes), 2**18))
    return int(sum(np.count_nonzero(block == ord(character)) for block in blocks))


def _count_lines(source: Source, layout: Layout) -> int:
    count = _count(source.content, "\n")
    count += not source.content.endswith(b"\n")
    if count > limits.MAX_LINES:
        raise StockboostError(f"{source.name} has more than {limits.MAX_LINES:,} lines, the limit. Split it.")
    # A real cell takes a byte at least, whereas pandas would fill every empty line to the full width.
    if count * _widest(layout) > 4 * len(source.content) + 2**20:
        raise StockboostError(f"{source.name}: most lines are empty or lack most columns. Remove them.")
    return count


def _widest(layout: Layout) -> int:
    return max(layout.width, *(len(row.cells) for row in layout.sample))


def _read_typed(source: Source, layout: Layout, as_text: Collection[int]) -> pd.DataFrame:
    """Let pandas convert the columns that begin plainly, and read again if one does not go on so."""
    plain, first = PLAIN[layout.decimal or "."], layout.sample[0].cells
    odd_shapes = {
        at: {shape for shape in layout.shapes_in(at) if shape and not plain.fullmatch(shape)}
        for at in range(layout.width)
    }
    dates = {at for at, cell in enumerate(first[: layout.width]) if is_iso(cell) and at not in as_text}
    text = {at for at, odd in odd_shapes.items() if at in as_text or odd - NO_NUMBER} - dates
    worded_gaps = any(odd for at, odd in odd_shapes.items() if at not in text and at not in dates)
    while True:
        frame = _read_csv(source, layout, text, dates - text, worded_gaps)
        surprises = {at for at, dtype in frame.dtypes.items() if dtype.kind not in "iufM"} - text
        if not surprises:
            return frame
        text |= surprises if worded_gaps else surprises & dates
        worded_gaps = True


def _read_csv(
    source: Source, layout: Layout, text: set[int], dates: set[int], worded_gaps: bool
) -> pd.DataFrame:
    """With `worded_gaps`, NA and the like are missing outside text columns, which slows wide tables."""
    columns = range(_widest(layout))
    gaps = {at: [""] if at in text else NO_NUMBER for at in columns} if worded_gaps else [""]
    try:
        with warnings.catch_warnings(action="ignore"):  # of mixed columns, which are read again
            return pd.read_csv(
                source.path.absolute() if source.path else io.BytesIO(source.content),
                compression=None,
                sep=layout.separator,
                decimal=layout.decimal or ".",
                header=None,
                names=columns,
                skiprows=layout.sample[0].position,
                skip_blank_lines=False,  # they count as lines
                skipinitialspace=b" " in source.content,
                dtype=dict.fromkeys(text, object),
                parse_dates=sorted(dates) or False,
                keep_default_na=False,
                na_values=gaps,
            )
    except pd.errors.ParserError as error:
        if wide := re.search(r"in line (\d+), saw", str(error)):
            raise _too_many_cells(source.name, int(wide[1]), layout.width) from error
        if unclosed := re.search(r"inside string starting at row (\d+)", str(error)):
            raise StockboostError(
                f"{source.name}, line {int(unclosed[1]) + 1}: a quotation mark is never closed. "
                "Close it, or if the file is cut short, download it again."
            ) from error
        raise StockboostError(f"{source.name} is not a regular table: {str(error).strip()}") from error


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
        raise _too_many_cells(name, overfull.idxmax(), width)
    return frame.iloc[:, :width]


def _too_many_cells(name: str, line: int, width: int) -> StockboostError:
    return StockboostError(
        f"{name}, line {line}: more cells than the table's {width} columns. Put quotation marks around "
        "a value that holds the separator, or name the right one with --separator."
    )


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
    separators = _count(source.content, layout.separator) - _count(heading, layout.separator)
    return separators == rows * (_widest(layout) - 1) and b'"' not in source.content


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
