"""A table from a file or a frame, with the schema by which it was read."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from stockboost.data.options import ReadOptions
from stockboost.data.schema import Schema
from stockboost.data.table import TableLike, read_with_schema, settle_schema
from stockboost.tables.frames import Label


class LoadedTable(NamedTuple):
    #: Text that repeats is held as categories. The index holds a file's line numbers, or is the frame's own.
    frame: pd.DataFrame
    schema: Schema
    #: None for a frame.
    path: Path | None

    @property
    def name(self) -> str:
        if self.path is None:
            return "the frame"
        return "standard input" if self.path == Path("-") else self.path.name


def load_table(table: TableLike, reading: ReadOptions) -> LoadedTable:
    """A table to learn from."""
    return LoadedTable(*settle_schema(table, reading), _path_of(table))


def load_like(
    table: TableLike,
    reading: ReadOptions,
    schema: Schema,
    labels: Mapping[str, Sequence[Label]],
    as_written: Sequence[str] = (),
    target: str | None = None,
) -> LoadedTable:
    """A table to predict, read as the training table was. `labels` are each text column's known values."""
    frame = read_with_schema(table, reading, schema, labels, as_written, target)
    return LoadedTable(frame, schema, _path_of(table))


def _path_of(table: TableLike) -> Path | None:
    return Path(table) if isinstance(table, str | PathLike) else None
