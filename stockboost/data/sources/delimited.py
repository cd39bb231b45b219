"""A text file as a `RawTable`. Every line is accounted for: as a row, or as empty, short or a remark."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from stockboost.arrays import Bools, Ints
from stockboost.data import limits
from stockboost.data.sources.containers import File
from stockboost.data.sources.header import Row
from stockboost.data.sources.layout import Layout, spaced_evenly
from stockboost.data.sources.parsing import parse_rows, too_many_cells
from stockboost.data.sources.raw import Cells
from stockboost.data.values.kinds import Kind, kind_of
from stockboost.errors import StockboostError, notices
from stockboost.messages import Origin

_MOST_REMARKS = 20
_REMARK = re.compile(r"#+ |[*`]|.*:( |$)")  # as in `Source: the census`, but not the colour #fff


class DelimitedTable:
    def __init__(self, file: File, layout: Layout) -> None:
        self.file = File(file.name, spaced_evenly(file.content)) if layout.separator == " " else file
        self.layout = layout
        self.origin = Origin(file.name)
        self.separator, self.decimal, self.kinds = layout.separator, layout.decimal, layout.kinds
        self.names = self._as_names(layout.header) if layout.header else None
        self.captions = {row.line: self._as_names(row) for row in layout.captions}

    def sample(self, at: int) -> list[str]:
        return [row.cells[at] for row in self.layout.sample if at < len(row.cells)]

    def read(self, as_text: Collection[int]) -> Cells:
        line_count = self._count_lines()
        frame = parse_rows(self.file, self.layout, as_text)
        frame.index = self._line_numbers(frame, line_count)
        rows_read = len(frame)
        frame = self._without_repeated_headers(self._without_surplus_columns(frame))
        if self.layout.width > 1 and not frame[self.layout.width - 1].hasnans:  # no row is empty or short
            return Cells(frame, blank=self._blank_among(self._lines_before_data()))
        empty = self._empty_lines(frame)
        filled = frame.drop(empty) if empty else frame
        frame = self._without_remarks(filled)
        if len(frame) < len(filled):  # what lies between the table and its remarks is only spacing
            empty = [line for line in empty if line < frame.index[-1]]
        short = [] if self._all_full(rows_read) else self._short_lines(frame)
        return Cells(frame, short, self._blank_among([*self._lines_before_data(), *empty]))

    def _as_names(self, row: Row) -> list[str]:
        names = [unicodedata.normalize("NFC", " ".join(cell.split())) for cell in row.cells]
        return (names + [""] * self.layout.width)[: self.layout.width]

    def _is_line_end(self) -> Bools:
        return np.frombuffer(self.file.content, np.uint8) == ord("\n")

    @cached_property
    def _line_starts(self) -> Ints:
        ends = np.flatnonzero(self._is_line_end())
        return np.concatenate([[0], ends + 1, [len(self.file.content)]])

    def _text_on(self, line: int) -> str:
        start, end = self._line_starts[line - 1 : line + 1]
        return self.file.content[start:end].decode().rstrip("\r\n")

    def _cells_on(self, line: int) -> list[str] | None:
        """A line's cells as written, or None if a quoted cell runs on. pandas reads NA and nothing alike."""
        text = self._text_on(line)
        if '"' not in text:
            return text.split(self.layout.separator)
        if text.count('"') % 2 or len(text) > csv.field_size_limit():
            return None
        return next(csv.reader([text], delimiter=self.layout.separator, skipinitialspace=True))

    def _count_lines(self) -> int:
        content = self.file.content
        total = int(np.count_nonzero(self._is_line_end())) + (not content.endswith(b"\n"))
        if total > limits.MAX_LINES:
            raise StockboostError(
                f"{self.origin} has more than {limits.MAX_LINES:,} lines, the limit. Split it."
            )
        # A real cell takes a byte at least, whereas pandas would fill every empty line to the full width.
        if total * self.layout.widest > 4 * len(content) + 2**20:
            raise StockboostError(f"{self.origin}: most lines are empty or lack most columns. Remove them.")
        return total

    def _line_numbers(self, frame: pd.DataFrame, line_count: int) -> pd.Index:
        first = self.layout.sample[0].line
        numbers = pd.RangeIndex(first, first + len(frame))
        if numbers.stop > line_count:
            return numbers
        breaks = np.zeros(len(frame), dtype=int)
        for _, cells in frame.select_dtypes(exclude="number").items():
            breaks += [cell.count("\n") if isinstance(cell, str) else 0 for cell in cells]
        numbers += np.cumsum(breaks) - breaks
        if breaks.any():
            self._refuse_swallowed_rows(frame[breaks > 0], numbers[breaks > 0])
            notices.info(
                f"{self.origin.at(*numbers[breaks > 0])}: a quoted cell runs on over the next lines."
            )
        return numbers

    def _refuse_swallowed_rows(self, frame: pd.DataFrame, lines: pd.Index) -> None:
        """Two stray quotation marks make one cell of the rows between them. Prose has commas, but no tabs."""
        if self.separator != "\t":
            return
        for line, row in zip(lines, frame.itertuples(index=False), strict=True):
            later_lines = [text for cell in row if isinstance(cell, str) for text in cell.split("\n")[1:]]
            if later_lines and all("\t" in text.lstrip() for text in later_lines):
                raise StockboostError(
                    f"{self.origin.at(line)}: a quotation mark opens a cell that swallows the next rows. "
                    "Close it on its own line, or remove it."
                )

    def _without_surplus_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        width = self.layout.width
        if frame.shape[1] == width:
            return frame
        overfull = frame.iloc[:, width:].notna().any(axis=1)
        if overfull.any():
            raise too_many_cells(self.file.name, overfull.idxmax(), width)
        return frame.iloc[:, :width]

    def _without_repeated_headers(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Files that were joined end to end keep their headers, which turns every column into text."""
        header = self.layout.header
        named = {at: name for at, name in enumerate(header.cells) if name} if header else {}
        if len(named) < 2 or any(frame[at].dtype.kind != "O" for at in named):
            return frame
        repeats = np.arange(len(frame))
        for at, name in named.items():
            repeats = repeats[frame[at].array[repeats] == name]
        if len(repeats):
            notices.info(f"{self.origin.at(*frame.index[repeats])}: left out as a copy of the header.")
        return frame.drop(frame.index[repeats]) if len(repeats) else frame

    def _empty_lines(self, frame: pd.DataFrame) -> list[int]:
        """The lines with nothing in any cell. NA is something."""
        suspects = np.ones(len(frame), dtype=bool)
        for at in reversed(range(1, self.layout.width)):
            if not (suspects := suspects & frame[at].isna().to_numpy()).any():
                return []
        first = frame[0][suspects]
        blank = first.isna() | (first.str.isspace() if first.dtype.kind == "O" and first.count() else False)
        return [line for line in first.index[blank] if not "".join(self._cells_on(line) or ["?"]).strip()]

    def _lines_before_data(self) -> range:
        """Those below the header and any units, where a first row without values would be."""
        above = [row.line for row in (self.layout.header, *self.layout.captions) if row]
        return range(max(above, default=0) + 1, self.layout.sample[0].line)

    def _blank_among(self, lines: Iterable[int]) -> list[int]:
        """The lines that have a full row's cells, all empty. In a table of one column, that is `""`."""
        return [
            line
            for line in lines
            if (cells := self._cells_on(line))
            and len(cells) >= self.layout.width
            and not "".join(cells).strip()
            and (len(cells) > 1 or '"' in self._text_on(line))
        ]

    def _without_remarks(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Drop closing remarks, such as `Downloaded on ...`: one cell of words that cannot be a row."""
        last = frame.index[max(1, len(frame) - _MOST_REMARKS) :] if self.layout.width > 1 else []
        start = len(frame)
        for position, line in zip(reversed(range(len(frame))), reversed(last), strict=False):
            first, *rest = [cell.strip() for cell in self._cells_on(line) or [""]]
            if any(rest) or kind_of(first) is not Kind.WORD or first[0].isdigit():
                break
            is_set_apart = line - frame.index[position - 1] > 1
            lacks_separators = not rest and self.layout.width > 2
            if self.kinds[0] is not Kind.WORD or is_set_apart or lacks_separators or _REMARK.match(first):
                start = position
        if start < len(frame):
            notices.info(f"{self.origin.at(*frame.index[start:])}: left out as a remark below the table.")
        return frame.iloc[:start]

    def _all_full(self, rows: int) -> bool:
        """A quick proof that no row is short, since none is too long."""
        content, separator = self.file.content, self.layout.separator.encode()
        start = sum(map(len, islice(io.BytesIO(content), self.layout.sample[0].line - 1)))
        separators = content.count(separator, start)
        if b'"' in content:
            codes = np.frombuffer(content, np.uint8, offset=start)
            in_quotes = np.logical_xor.accumulate(codes == ord('"'))
            separators -= int(np.count_nonzero(codes[in_quotes] == ord(separator)))
        return separators == rows * (self.layout.widest - 1)

    def _short_lines(self, frame: pd.DataFrame) -> list[int]:
        """pandas fills short rows with NaN, so only the text can tell them from rows with empty cells."""
        width = min(self.layout.width, max(len(row.cells) for row in self.layout.sample))
        suspects = frame.index[frame[width - 1].isna()].tolist()
        short = [line for line in suspects if (cells := self._cells_on(line)) and len(cells) < width]
        if short and short[-1] == len(self._line_starts) - 1:
            raise StockboostError(
                f"{self.origin.at(short[-1])}: the file ends in the middle of a row. "
                "Complete the row, or download the file again."
            )
        return short
