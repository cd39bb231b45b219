"""Deciding which columns of a table may be features, and which one orders its rows in time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from stockboost.data.names import role_of
from stockboost.errors import notices
from stockboost.messages import quoted, some
from stockboost.tables.frames import TableError, columns_named, is_text

if TYPE_CHECKING:
    import pandas as pd

_FUTURE_LABEL = re.compile(r"_next_(\d{1,9})\Z", re.IGNORECASE)
_DATE_NAME = re.compile(r"date|date[ _]?time|time[ _]?stamp", re.IGNORECASE)
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|key|no\.?|nr\.?|#)|[\W_]number|^(index|idx|row|serial|unnamed: 0))\Z|[a-z]I[dD]\Z"
)
#: In a shorter table, a real measurement may well run 1, 2, 3, and a real category may never repeat.
_ROWS_TO_JUDGE = 20
_IDENTIFIES = "nearly every row differs, as with an identifier"


def label_horizon(name: str | None) -> int:
    """How many bars a label such as `direction_next_24` looks ahead; 0 for any other name."""
    match = _FUTURE_LABEL.search(name or "")
    return int(match[1]) if match else 0


def date_column(frame: pd.DataFrame, target: str | None, drop: Sequence[str]) -> str | None:
    """The column that dates the rows: one named so, or else the first that holds a date on most rows."""
    named = [name for name in frame.columns if _DATE_NAME.fullmatch(name)]
    typed = [name for name, dtype in frame.dtypes.items() if dtype.kind == "M"]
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


def feature_columns(
    frame: pd.DataFrame, target: str | None, date: str | None, use: Sequence[str], drop: Sequence[str]
) -> list[str]:
    """The columns in `use`, or else all that describe a row, less those in `drop`."""
    unwanted = {target, *columns_named(frame, drop)}
    barred = {name: why for name, dtype in frame.dtypes.items() if (why := _bar(name, dtype.kind, date))}
    if use:
        chosen = [name for name in dict.fromkeys(columns_named(frame, use)) if name not in unwanted]
        for name in barred.keys() & chosen:
            raise TableError(
                f"Column {name!r} cannot be a feature: it is {barred[name]}. Take it out of --use."
            )
    else:
        chosen = _informative(frame, [name for name in frame.columns if name not in unwanted], barred)
    if not chosen:
        raise TableError("No column is left to learn from. Add one, or name some with --use.")
    return chosen


def _bar(name: str, kind: str, date: str | None) -> str | None:
    if name == date or kind == "M":
        return "a date"
    return "a label from the future" if label_horizon(name) else None


def _informative(frame: pd.DataFrame, candidates: list[str], barred: dict[str, str]) -> list[str]:
    allowed = [name for name in candidates if name not in barred]
    counts, dtypes = frame.count().to_dict(), frame.dtypes.to_dict()
    useless = {name: "empty" for name in allowed if not counts[name]}
    useless |= {
        name: _IDENTIFIES for name in allowed if counts[name] and _identifies(frame, name, dtypes[name])
    }
    if (
        len(allowed) == 1
        and not _is_named_as_identifier(allowed[0], frame)
        and frame[allowed[0]].dtype.kind in "iu"
    ):
        useless = {}  # x = 1, 2, 3, ... with nothing beside it is the measurement
    reasons = {name: why for name in candidates if (why := barred.get(name) or useless.get(name))}
    if reasons:
        groups: dict[str, list[str]] = {}
        for name, why in reasons.items():
            groups.setdefault(why, []).append(name)
        left_out = "; ".join(f"{some(names, 12)} ({why})" for why, names in groups.items())
        notices.info(f"Not used as features: {left_out}.{' --use names the columns to use.' * bool(useless)}")
    return [name for name in candidates if name not in reasons]


def _is_named_as_identifier(name: str, frame: pd.DataFrame) -> bool:
    # pandas and R write their row names under an empty heading, which the reader calls column_1.
    return bool(_IDENTIFIER_NAME.search(name)) or (name == "column_1" and "column_2" not in frame.columns)


def _identifies(frame: pd.DataFrame, name: str, dtype: Any) -> bool:
    named_so = _is_named_as_identifier(name, frame)
    if dtype.kind == "f" and not named_so:
        return False
    present = frame[name].dropna()
    if is_text(dtype):
        return (named_so or len(present) >= _ROWS_TO_JUDGE) and present.nunique() > len(present) / 2
    if named_so:
        return bool((present % 1 == 0).all()) and present.nunique() > len(present) / 2
    return _is_serial(present)


def _is_serial(column: pd.Series) -> bool:
    """Whole numbers that never repeat, and that run on like row numbers or go by a name such as `userid`."""
    if column.dtype.kind not in "iu" or len(column) < _ROWS_TO_JUDGE:
        return False
    span = int(column.max()) - int(column.min()) + 1
    in_order = column.is_monotonic_increasing or column.is_monotonic_decreasing
    runs_on = span == len(column) or (in_order and span < 2 * len(column))
    return (runs_on or column.name.lower().endswith("id")) and column.is_unique
