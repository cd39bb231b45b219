"""Deciding which columns may be features."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from stockboost.errors import notices
from stockboost.messages import some
from stockboost.tables.frames import TableError, columns_named
from stockboost.tables.identifiers import identifies_rows, is_named_as_identifier

if TYPE_CHECKING:
    import pandas as pd

_FUTURE_LABEL = re.compile(r"_next_(\d{1,9})\Z", re.IGNORECASE)


def label_horizon(name: str | None) -> int:
    """How many bars a label such as `direction_next_24` looks ahead; 0 for any other name."""
    match = _FUTURE_LABEL.search(name or "")
    return int(match[1]) if match else 0


def feature_columns(
    frame: pd.DataFrame,
    target: str | None,
    reserved: Mapping[str, str],
    use: Sequence[str],
    drop: Sequence[str],
) -> list[str]:
    """The columns in `use`, or else all that describe a row, less those in `drop`.

    `reserved` says what each column is that has another role, such as "a date".
    """
    unwanted = {target, *columns_named(frame, drop)}
    barred = {name: why for name, dtype in frame.dtypes.items() if (why := _why_barred(name, dtype.kind))}
    barred |= reserved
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


def _why_barred(name: str, kind: str) -> str | None:
    if kind == "M":
        return "a date"
    return "a label from the future" if label_horizon(name) else None


def _informative(frame: pd.DataFrame, candidates: list[str], barred: dict[str, str]) -> list[str]:
    allowed = [name for name in candidates if name not in barred]
    counts = frame.count().to_dict()
    useless = {name: why for name in allowed if (why := _why_useless(frame, name, counts[name]))}
    if len(allowed) == 1 and _may_be_measured(frame, allowed[0]):
        useless = {}  # with nothing beside it, even x = 1, 2, 3, ... is the measurement
    reasons = {name: why for name in candidates if (why := barred.get(name) or useless.get(name))}
    if reasons:
        groups: dict[str, list[str]] = {}
        for name, why in reasons.items():
            groups.setdefault(why, []).append(name)
        left_out = "; ".join(f"{some(names, 12)} ({why})" for why, names in groups.items())
        hint = " --use names the columns to use." if useless else ""
        notices.info(f"Not used as features: {left_out}.{hint}")
    return [name for name in candidates if name not in reasons]


def _may_be_measured(frame: pd.DataFrame, name: str) -> bool:
    column = frame[name]
    return column.dtype.kind in "iuf" and column.count() > 0 and not is_named_as_identifier(name, frame)


def _differs_only_by_rounding(column: pd.Series) -> bool:
    """As 0.3 does from 0.1 + 0.2. A tree would split between them."""
    if column.dtype.kind != "f":
        return False
    low, high = column.min(), column.max()
    return bool(low != high) and math.isclose(low, high, rel_tol=1e-14)


def _why_useless(frame: pd.DataFrame, name: str, present: int) -> str | None:
    if not present:
        return "empty"
    if _differs_only_by_rounding(frame[name]):
        return "constant but for rounding errors"
    if not identifies_rows(frame, name):
        return None
    if present < len(frame) / 2:
        return f"{1 - present / len(frame):.0%} empty, and most of its values occur once"
    return "nearly every row differs, as with an identifier"
