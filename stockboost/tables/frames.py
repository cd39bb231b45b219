"""Getting columns and their values out of a frame, with errors that name the cell at fault."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.data.values.labels import positions_in
from stockboost.errors import StockboostError
from stockboost.messages import quoted, some

if TYPE_CHECKING:
    import pandas as pd

#: A class, as the user's table or array spells it.
Label = str | bool | int | float


class TableError(StockboostError):
    """A fault in a frame, whose file only the caller knows."""


@contextmanager
def naming_file(path: Path | None) -> Iterator[None]:
    """Put the file's name before the message of a `TableError`."""
    try:
        yield
    except TableError as error:
        if path is None:  # a frame has rows where a file has lines
            raise TableError(re.sub("^Line ", "Row ", str(error))) from None
        raise StockboostError(f"{'standard input' if str(path) == '-' else path}: {error}") from error


def columns_named(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The frame's own spelling of each name."""
    present = frame.columns.tolist()
    if present == list(names):
        return present
    places = positions_in(present, names)
    absent = [repr(name) for name, at in zip(names, places, strict=True) if at < 0]
    if absent:
        raise TableError(f"There is no column {some(absent)}. The columns are: {some(present, 30)}.")
    return [present[at] for at in places]


def is_text(dtype: Any) -> bool:
    return dtype.kind not in "biufM"


def distinct_values(column: pd.Series) -> tuple[Ints, list[Any]]:
    """The column's values, once each, and where each row's stands among them: -1 if it is missing."""
    codes, values = column.factorize()
    return codes, values.tolist()


def as_numbers(frame: pd.DataFrame) -> Floats:
    """The cells as floats, shaped (rows, columns), with NaN where one is missing."""
    dtypes = frame.dtypes.tolist()
    for at, dtype in enumerate(dtypes):
        if dtype.kind not in "biuf" and (strays := _non_numbers(frame.iloc[:, at])).size:
            raise _not_a_number(strays)
    all_floats = all(dtype == np.float64 for dtype in dtypes)  # whose gaps are NaN already
    numbers = frame.to_numpy() if all_floats else frame.to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(numbers).any():
        row, column = np.argwhere(np.isinf(numbers))[0]
        raise _not_a_number(frame.iloc[[row], column])
    return numbers


def _non_numbers(column: pd.Series) -> pd.Series:
    """The cells that hold something, but no number."""
    from pandas import to_numeric

    cells = column.dropna().astype(str)
    return cells[to_numeric(cells, errors="coerce").isna()]


def _not_a_number(cells: pd.Series) -> TableError:
    return TableError(
        f"Line {cells.index[0]} has {quoted(cells.iloc[0])} in column {cells.name!r}, where a finite "
        "number belongs. Correct the cell, or empty it to mark it as missing."
    )
