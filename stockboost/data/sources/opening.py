"""Choosing the reader for a file's content."""

from itertools import islice
from os import PathLike
from pathlib import Path

from stockboost.data.options import ReadOptions
from stockboost.data.sources.containers import File, size_allowed, unpack
from stockboost.data.sources.delimited import DelimitedTable
from stockboost.data.sources.encoding import as_utf8
from stockboost.data.sources.in_memory import FrameTable, as_pandas
from stockboost.data.sources.layout import find_layout
from stockboost.data.sources.parquet import is_parquet, read_parquet
from stockboost.data.sources.raw import Expectations, RawTable
from stockboost.data.sources.workbook import is_workbook, workbook_as_csv
from stockboost.errors import StockboostError
from stockboost.messages import Origin


def open_file(file: File, options: ReadOptions, expected: Expectations) -> RawTable:
    if is_parquet(file.content):
        return FrameTable(read_parquet(file), Origin(file.name, "row"), first_row=1)
    if is_workbook(file.content):
        # As CSV, a sheet is read by the same rules as a file. Its numbers are written with a point.
        text = File(file.name, workbook_as_csv(file.name, file.content, size_allowed(len(file.content))))
        layout = find_layout(text, options, expected, separator=",")
        return DelimitedTable(text, layout._replace(decimal="."))
    text = as_utf8(file, options.encoding, expected.encoding)
    layout = find_layout(text, options, expected, options.separator)
    return DelimitedTable(text, layout)


def open_table(table: object, options: ReadOptions, expected: Expectations, whole_index: bool) -> RawTable:
    """The one table of a file or a frame."""
    if isinstance(table, str | PathLike):
        return open_file(_only_file(Path(table)), options, expected)
    return FrameTable(as_pandas(table), whole_index=whole_index)


def _only_file(path: Path) -> File:
    first, *others = islice(unpack(path), 2)
    if others:
        raise StockboostError(f"{path} holds several files. Unpack it, and name the one with the table.")
    return first
