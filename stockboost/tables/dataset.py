"""A table made ready for learning: features chosen, the target numbered, and dated rows oldest first."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_choice, names_in
from stockboost.errors import notices
from stockboost.tables.frames import (
    Label,
    TableError,
    as_numbers,
    columns_named,
    distinct_values,
    is_text,
)
from stockboost.tables.identifiers import repeated_identifiers
from stockboost.tables.roles import feature_columns, label_horizon
from stockboost.tables.target import Task, read_target
from stockboost.tables.time_order import date_column, period_column

if TYPE_CHECKING:
    import pandas as pd


def check_column_name(role: str, name: object) -> None:
    """Refuse an array of values, as scikit-learn would take, where a column's name is expected."""
    if not (name is None or np.isscalar(name)):
        raise TableError(
            f"{role} must be the name of a column, not a {type(name).__name__}. Put its values in the table, "
            f'as in frame.assign({role}=values), and pass {role}="{role}".'
        )


@dataclass(frozen=True)
class Roles:
    """The roles that the user gave to columns. Any that is left unset is inferred from the table."""

    use: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    #: "none" keeps any column from putting the rows in time order.
    date: str | None = None
    task: Task | None = None
    positive: Label | None = None
    #: "none" keeps a repeated identifier from grouping the rows.
    group: str | None = None
    weight: str | None = None

    def __post_init__(self) -> None:
        check_choice("--task", self.task, [None, "classify", "regress"])
        for role in ("date", "group", "weight"):
            check_column_name(role, getattr(self, role))
        object.__setattr__(self, "use", names_in(self.use))
        object.__setattr__(self, "drop", names_in(self.drop))


AUTOMATIC = Roles()


@dataclass(frozen=True)
class Dataset:
    frame: pd.DataFrame  # the feature columns
    target_name: str | None
    target: Any  # class numbers or floats; zeros when there is no target
    classes: tuple[Label, ...]  # empty for a quantity; of two, the second is the positive one
    dates: pd.Series | None
    weights: Floats | None = None  # all above 0
    groups: Ints | None = None  # codes from 0
    weight_name: str | None = None
    group_name: str | None = None
    positions: Ints | None = None  # each row's place in the user's table
    #: Dates that the user asked to skip between training and test rows. Even 0 puts the rows in time order.
    gap: int | None = None

    def __len__(self) -> int:
        return len(self.frame)

    def take(self, rows: Ints | slice) -> Dataset:
        dates = None if self.dates is None else self.dates.iloc[rows]
        by_row = {name: getattr(self, name) for name in ("target", "weights", "groups", "positions")}
        arrays = {name: array[rows] for name, array in by_row.items() if array is not None}
        return replace(self, frame=self.frame.iloc[rows], dates=dates, **arrays)

    @property
    def horizon(self) -> int:
        """How many dates the target looks ahead."""
        return max(label_horizon(self.target_name), self.gap or 0)

    @property
    def in_time_order(self) -> bool:
        return self.dates is not None or self.gap is not None or self.horizon > 0

    def times(self) -> Ints | None:
        """Each row's place among the distinct dates; or None, if the rows are not in time order."""
        if self.dates is None:
            return np.arange(len(self)) if self.in_time_order else None
        return np.unique(self.dates.to_numpy(), return_inverse=True)[1]

    def summary(self) -> dict[str, Any]:
        """What a model records of its training rows."""
        summary: dict[str, Any] = {"rows": len(self)}
        if self.group_name:
            summary["group_column"] = self.group_name
        if self.weight_name:
            summary["weight_column"] = self.weight_name
        if self.dates is not None and not (dates := self.dates.array).isna().all():
            first, last = (
                str(dates[at]).removesuffix(" 00:00:00") for at in (dates.argmin(), dates.argmax())
            )
            summary |= {"date_column": self.dates.name, "first": first, "last": last}
        return summary

    def previous_values(self) -> Floats | None:
        """For a quantity with one value a date, the latest that was known at each row."""
        if self.classes or self.dates is None or not self.dates.is_unique:
            return None
        order, lag = self.dates.to_numpy().argsort(), max(self.horizon, 1)
        return self.target[order][np.maximum(order.argsort() - lag, 0)]

    def without_absent_classes(self) -> Dataset:
        present = np.bincount(self.target, minlength=len(self.classes)) > 0 if self.classes else np.array([])
        if present.all():
            return self
        classes = tuple(label for label, kept in zip(self.classes, present, strict=True) if kept)
        return replace(self, target=(np.cumsum(present) - 1)[self.target], classes=classes)


def make_dataset(
    frame: pd.DataFrame, target: str | None, roles: Roles, *, prefer_classes: bool = False
) -> Dataset:
    """`prefer_classes` takes any whole numbers for classes, as suits a learner that cannot regress."""
    rows: Ints = np.arange(len(frame))
    if target is not None:
        [target] = columns_named(frame, [target])
        rows = labelled_rows(frame, target)
    # A panel is often indexed by person and year. An index may group or order the rows, but is no feature.
    if levels := [name for name in frame.index.names if isinstance(name, str) and name not in frame]:
        frame = frame.assign(**{name: frame.index.get_level_values(name) for name in levels})
    weight = _role_column(frame, roles.weight, "--weight", target)
    if weight:
        rows = weighted_rows(frame, weight, rows)
    if not (len(rows) and len(frame.columns)):
        raise TableError("There are no rows to learn from.")
    frame = frame if len(rows) == len(frame) else frame.iloc[rows]
    date = _date_column(frame, target, roles)
    reserved = {name: role for name, role in ((date, "a date"), (weight, "the weight")) if name}
    grouping = _grouping_columns(frame, target, reserved, roles, dated=bool(date)) if target else {}
    group = next(iter(grouping), None)
    # Unlike a date, a period stays a feature: a trend can be learned from it.
    if target and not (date or group or roles.date) and (date := period_column(frame, target)):
        notices.info(
            f"Column {date!r} puts the rows in time order, so models are tested on later rows than they "
            "learned from. --date names another column, or none."
        )
    if date and not frame[date].is_monotonic_increasing:
        order = _oldest_first(frame[date])
        frame, rows = frame.iloc[order], rows[order]
    names = feature_columns(
        frame.drop(columns=levels) if levels else frame, target, reserved | grouping, roles.use, roles.drop
    )
    # Copying joins the columns into one block, which every fold then slices at once.
    features = frame[names].copy()
    # As categories, text is hashed once rather than in every fold.
    if texts := [name for name, dtype in features.dtypes.items() if is_text(dtype)]:
        features = features.astype(dict.fromkeys(texts, "category"))
    values, classes = (
        read_target(frame[target], roles.task, roles.positive, prefer_classes=prefer_classes)
        if target
        else (np.zeros(len(frame)), ())
    )
    return Dataset(
        features,
        target,
        values,
        classes,
        frame[date] if date else None,
        weights=read_weights(frame[weight]) if weight else None,
        groups=read_groups(frame[group]) if group else None,
        weight_name=weight,
        group_name=group,
        positions=rows,
    )


def labelled_rows(frame: pd.DataFrame, target: str) -> Ints:
    labelled = frame[target].notna().to_numpy()
    if not labelled.any():
        raise TableError(f"Column {target!r} is empty. Name the column that holds the answers with --target.")
    if not labelled.all():
        notices.info(f"Rows with no {target} are left out: {(~labelled).sum():,} of {len(frame):,}.")
    return np.flatnonzero(labelled)


def weighted_rows(frame: pd.DataFrame, weight: str, rows: Ints) -> Ints:
    """Those of `rows` that weigh more than 0."""
    weights = as_numbers(frame[[weight]].iloc[rows])[:, 0]
    if (faults := np.flatnonzero(~(weights >= 0))).size:
        found = "no weight" if np.isnan(weights[faults[0]]) else f"a weight of {weights[faults[0]]:g}"
        raise TableError(
            f"Line {frame.index[rows[faults[0]]]} has {found} in column {weight!r}. Every row needs a "
            "weight of 0 or more."
        )
    if not weights.any():
        raise TableError(f"Every weight in column {weight!r} is 0. Check --weight.")
    if not weights.all():
        notices.info(f"Rows of weight 0 are left out: {(weights == 0).sum():,} of {len(rows):,}.")
    return rows[weights > 0]


def read_weights(column: pd.Series) -> Floats:
    """Scaled to a mean of 1, so that their unit changes no penalty."""
    weights = as_numbers(column.to_frame())[:, 0]
    weights = np.maximum(weights / weights.max(), np.finfo(float).eps)
    return weights / weights.mean()


def read_groups(column: pd.Series) -> Ints:
    """Codes from 0. A row with an empty cell is a group of its own."""
    codes, values = distinct_values(column)
    return np.where(codes < 0, len(values) + np.cumsum(codes < 0) - 1, codes)


def _role_column(frame: pd.DataFrame, name: str | None, option: str, target: str | None) -> str | None:
    if name is None:
        return None
    [found] = columns_named(frame, [name])
    if found == target:
        raise TableError(f"Column {found!r} is the target. Give {option} another column.")
    return found


def _is_turned_off(role: str | None, frame: pd.DataFrame) -> bool:
    return role == "none" and "none" not in frame.columns


def _date_column(frame: pd.DataFrame, target: str | None, roles: Roles) -> str | None:
    if not roles.date:
        return date_column(frame, target, roles.drop)
    if _is_turned_off(roles.date, frame):
        return None
    [date] = columns_named(frame, [roles.date])
    if is_text(frame[date].dtype):
        raise TableError(
            f"Column {date!r} holds text, so it cannot order the rows. Write dates as 2012-01-31."
        )
    return date


def _grouping_columns(
    frame: pd.DataFrame, target: str, reserved: dict[str, str], roles: Roles, *, dated: bool
) -> dict[str, str]:
    """The column that groups the rows, then any other repeated identifier, each with what it is."""
    if _is_turned_off(roles.group, frame):
        return {}
    if group := _role_column(frame, roles.group, "--group", target):
        return {group: "the group"}
    taken = {target, *reserved, *columns_named(frame, roles.use)}
    candidates = [name for name in frame.columns if name not in taken]
    found = repeated_identifiers(frame, candidates, dated=dated)
    if not found or (len(found) == len(candidates) and not roles.use):
        return {}
    notices.info(
        f"Column {found[0]!r} looks like a repeated identifier, so each of its {frame[found[0]].nunique():,} "
        "values keeps its rows on one side of every split. --group names another column, or none."
    )
    return dict.fromkeys(found, "a repeated identifier")


def _oldest_first(dates: pd.Series) -> Ints:
    # Reversed first, so that rows of one date also end up as they would in a file written oldest first.
    numbered = dates.reset_index(drop=True)
    oriented = numbered.iloc[::-1] if dates.is_monotonic_decreasing else numbered
    return oriented.sort_values(kind="stable").index.to_numpy()
