"""Finding the column that puts a table's rows in time order."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from stockboost.data.names import role_of
from stockboost.messages import quoted
from stockboost.tables.frames import TableError, columns_named, is_text

if TYPE_CHECKING:
    import pandas as pd

_DATE_NAME = re.compile(r"date|date[ _]?time|time[ _]?stamp", re.IGNORECASE)
_BIRTH_NAME = re.compile(r"birth|^(dob|born)\Z", re.IGNORECASE)
_YEAR_NAME = re.compile(r"year|yr", re.IGNORECASE)
PERIOD_NAME = re.compile(r"year|yr|quarter|month|week|day|hour|period|time|t", re.IGNORECASE)

_MIN_SERIES_ROWS = 12
_MIN_PANEL_YEARS = 3
#: A series or a panel may have gaps, but holds at least this share of the rows that it could.
_MIN_COMPLETENESS = 0.8


def date_column(frame: pd.DataFrame, target: str | None, drop: Sequence[str]) -> str | None:
    """A column named as a date, or else the first that holds a date on most rows."""
    named = [name for name in frame.columns if _DATE_NAME.fullmatch(name)]
    typed = [
        name for name, dtype in frame.dtypes.items() if dtype.kind == "M" and not _BIRTH_NAME.search(name)
    ]
    for name in named + sorted(typed, key=lambda name: role_of(name) != "date"):
        column = frame[name]
        if name == target or column.count() <= len(column) / 2 or column.nunique() < 2:
            continue
        if not is_text(column.dtype):
            return name
        if name not in columns_named(frame, drop):
            raise TableError(
                f"Column {name!r} holds text, such as {quoted(column.dropna().iloc[0])}, that cannot put "
                f"the rows in time order. Write dates as 2012-01-31 or, if time is no matter, --drop {name}."
            )
    return None


def period_column(frame: pd.DataFrame, target: str) -> str | None:
    """A column of numbers, such as `year`, that makes the table a time series or a yearly panel.

    The name is not enough: the year in which a car was built, or the time that a patient lived, only
    describes its row.
    """
    periods = [
        name
        for name, dtype in frame.dtypes.items()
        if name != target and dtype.kind in "iuf" and PERIOD_NAME.fullmatch(name) and not frame[name].hasnans
    ]
    series = [name for name in periods if _is_series(frame[name])]
    panels = [name for name in periods if _YEAR_NAME.fullmatch(name) and _is_panel(frame, name, target)]
    return next(iter(series + panels), None)


def _is_series(column: pd.Series) -> bool:
    """Whether it has one row a period, mostly at equal steps."""
    if len(column) < _MIN_SERIES_ROWS or not column.is_unique:
        return False
    steps = np.diff(np.sort(column.to_numpy(float)))
    return bool(np.isclose(steps, np.median(steps), rtol=0.05, atol=0).mean() >= _MIN_COMPLETENESS)


def _is_panel(frame: pd.DataFrame, year: str, target: str) -> bool:
    """Whether each value of another column, such as a state or a month, has one row in most years."""
    years = frame[year].nunique()
    return years >= _MIN_PANEL_YEARS and any(
        _MIN_COMPLETENESS <= len(frame) / (years * max(frame[other].nunique(), 1)) <= 1
        and not frame.duplicated([year, other]).any()
        for other, dtype in frame.dtypes.items()
        if other not in (year, target) and dtype.kind != "f"
    )
