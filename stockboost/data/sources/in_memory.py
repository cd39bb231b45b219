"""A pandas or polars frame as a `RawTable`. The caller's frame is never changed."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from stockboost.data.sources.raw import Cells
from stockboost.data.values.kinds import Kind, kind_of, prevailing_kind
from stockboost.data.values.spellings import shapes_of
from stockboost.errors import StockboostError
from stockboost.messages import Origin

FRAME = Origin("the frame", "row")

_SAMPLE_ROWS = 60
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_DATES = ("date", "datetime", "datetime64", "period")


def as_pandas(table: Any) -> pd.DataFrame:
    """A frame, a series, a polars frame, a pyarrow table, an array, or a dict or list that pandas takes."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "get_columns"):  # polars, whose own `to_pandas` needs pyarrow
        return pd.DataFrame({column.name: _from_polars(column) for column in table.get_columns()})
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if isinstance(table, pd.DataFrame | pd.Series | np.ndarray | dict | list):
        try:
            return pd.DataFrame(table)
        except (ValueError, TypeError) as error:
            raise StockboostError(f"This {type(table).__name__} is no table: {error}.") from error
    raise StockboostError(f"A table must be a frame or a file's path, not {type(table).__name__}.")


def _from_polars(column: Any) -> Any:
    values = column.to_numpy()
    if zone := getattr(column.dtype, "time_zone", None):
        return pd.DatetimeIndex(values, tz="UTC").tz_convert(zone)
    return pd.Categorical(values) if str(column.dtype).startswith(("Categorical", "Enum")) else values


def holds_dates(level: pd.Index) -> bool:
    if (held := infer_dtype(level)) == "string":
        return all(kind_of(str(cell)) is Kind.DATE for cell in level[:_SAMPLE_ROWS])
    return level.dtype.kind == "M" or held in _DATES


def _level_name(index: pd.Index, level: int) -> str | None:
    """Without a name of its own, a level of dates is the date, and one of text beside it the ticker."""
    values = index.get_level_values(level)
    if values.name is not None:
        return str(values.name)
    if holds_dates(values):
        return "date"
    is_beside_dates = index.nlevels == 2 and holds_dates(index.get_level_values(1 - level))
    return "ticker" if is_beside_dates and infer_dtype(values) == "string" else None


class FrameTable:
    separator = decimal = None

    def __init__(
        self, frame: pd.DataFrame, origin: Origin = FRAME, *, first_row: int = 0, whole_index: bool = True
    ) -> None:
        """Index levels of dates become columns and, if `whole_index`, so do the others that have a name."""
        if frame.shape[1] == 0:
            raise StockboostError(f"{origin} has no columns.")
        self.origin = origin
        self.levels = [
            [str(name) for name in frame.columns.get_level_values(level)]
            for level in range(frame.columns.nlevels)
        ]
        self.frame = frame.copy(deep=False)
        self.frame.index = pd.RangeIndex(first_row, first_row + len(frame))
        for level in reversed(range(frame.index.nlevels)):
            values = frame.index.get_level_values(level)
            name = _level_name(frame.index, level)
            if name and name not in self.levels[0] and (whole_index or holds_dates(values)):
                self.frame.columns = pd.RangeIndex(1, self.frame.shape[1] + 1)
                self.frame.insert(0, 0, values.array)
                self.levels = [[name, *names] for names in self.levels]
        self.frame.columns = pd.RangeIndex(self.frame.shape[1])

    @property
    def names(self) -> list[str]:
        """Of several levels, such as yfinance's fields and tickers, the names joined."""
        return [" ".join(filter(None, dict.fromkeys(parts))) for parts in zip(*self.levels, strict=True)]

    @property
    def captions(self) -> dict[int, list[str]]:
        return {}

    @cached_property
    def kinds(self) -> list[Kind]:
        return [
            prevailing_kind([kind_of(shape) for shape in shapes_of(self.sample(at))]) for at in self.frame
        ]

    def sample(self, at: int) -> list[str]:
        first = self.frame[at].iloc[:_SAMPLE_ROWS]
        return _as_text(self.frame[at].dropna().iloc[:_SAMPLE_ROWS] if first.hasnans else first).tolist()

    def read(self, as_text: Collection[int]) -> Cells:
        converted = {
            at: _as_text(self.frame[at]) if at in as_text else _plain(self.frame[at])
            for at, dtype in enumerate(self.frame.dtypes)
            if at in as_text or not (isinstance(dtype, np.dtype) and dtype.kind in "biufM")
        }
        return Cells(
            pd.DataFrame(dict(self.frame.items()) | converted, copy=False) if converted else self.frame
        )


def _plain(column: pd.Series) -> pd.Series:
    """Any of pandas' types as numbers, booleans, timestamps, categories or text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        plain = infer_dtype(column.cat.categories) in ("string", "integer", "floating", "boolean")
        return column if plain else _plain(column.astype(object))
    if _is_text(column):
        return column
    if isinstance(column.dtype, pd.SparseDtype):
        return column.sparse.to_dense()
    kind = column.dtype.kind
    held = infer_dtype(column.dropna().to_numpy(object)) if kind == "O" else None
    if kind == "b" or held == "boolean":
        return column.astype("boolean" if column.hasnans else bool)
    if (kind in "iu" or held == "integer") and not column.hasnans and column.abs().max() < 2**63:
        return column.astype(np.int64)
    if kind in "iuf" or held in _NUMBERS:
        return pd.Series(column.to_numpy(float, na_value=np.nan), column.index)
    if kind == "m" or held == "timedelta":
        return pd.to_timedelta(column.astype(object)).dt.total_seconds()
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column
    if held == "period":
        return pd.Series(pd.PeriodIndex(column).to_timestamp(), column.index)
    return _as_text(column)  # dates among them, which print in a form that is read back exactly


def _is_text(column: pd.Series) -> bool:
    return column.dtype.kind == "O" and infer_dtype(column) == "string"


def _as_text(column: pd.Series) -> pd.Series:
    if _is_text(column):
        return column
    try:
        codes, values = column.factorize()
    except (TypeError, NotImplementedError):  # lists and dicts
        codes, values = column.astype(object).map(str, na_action="ignore").factorize()
    texts = [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in values]
    return pd.Series(np.array([*texts, np.nan], dtype=object)[codes], column.index, dtype=object)
