"""A table from a file or a frame, with the schema by which it was read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from stockboost.data.numbers import MISSING
from stockboost.data.options import ReadOptions
from stockboost.data.table import read_table
from stockboost.tables.frames import Label, positions_in
from stockboost.tables.schema import Schema

TableLike: TypeAlias = pd.DataFrame | str | PathLike[str]


class LoadedTable(NamedTuple):
    frame: pd.DataFrame
    schema: Schema
    #: None for a frame.
    path: Path | None

    @property
    def name(self) -> str:
        return self.path.name if self.path else "the frame"


def load_table(table: TableLike, reading: ReadOptions) -> LoadedTable:
    """A table to learn from."""
    if isinstance(table, pd.DataFrame):
        return LoadedTable(table.rename(columns=str), Schema(), None)
    return LoadedTable(read_table(Path(table), reading), Schema(reading), Path(table))


def load_like(
    table: TableLike,
    reading: ReadOptions,
    schema: Schema,
    labels: Mapping[str, Sequence[Label]],
    as_written: Sequence[str] = (),
) -> LoadedTable:
    """A table to predict, read as the training table was. `labels` are each text column's known values."""
    loaded = load_table(table, replace(reading, text=(*(reading.text or ()), *labels, *as_written)))
    frame = loaded.frame
    for values, at in zip(labels.values(), positions_in(list(frame.columns), list(labels)), strict=True):
        if at >= 0 and (gaps := frame.iloc[:, at].isin(MISSING.difference(values))).any():
            frame.isetitem(at, frame.iloc[:, at].mask(gaps))
    return loaded._replace(schema=schema)
