"""Choosing the folds for a table: in time order if it is dated, else at random within each class."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from stockboost.arrays import Ints
from stockboost.errors import notices
from stockboost.evaluation.folds import Fold, in_periods, stratified_folds, stratified_holdout, walk_forward
from stockboost.learners.cells import TableError
from stockboost.learners.columns import label_horizon
from stockboost.learners.dataset import Dataset

Method = Literal["holdout", "folds", "walk-forward"]


@dataclass(frozen=True)
class SplitPlan:
    #: None is walk-forward for rows in time order, and folds for others.
    method: Method | None = None
    folds: int = 5
    test_size: float = 0.25
    #: Dates left out before each test block, or rows if there are no dates. The label's horizon is the least.
    gap: int | None = None


@dataclass(frozen=True)
class Split:
    folds: list[Fold]
    #: Such as "5 stratified folds".
    description: str
    #: Rows in time order were shuffled, so that models saw the future.
    sees_future: bool = False


def in_time_order(dataset: Dataset, plan: SplitPlan) -> bool:
    asked = plan.method == "walk-forward" or plan.gap is not None
    return asked or dataset.dates is not None or label_horizon(dataset.target_name) > 0


def split_rows(dataset: Dataset, plan: SplitPlan, seed: int) -> Split:
    timed = in_time_order(dataset, plan)
    if timed and plan.method != "folds":
        return _split_in_time(dataset, plan)
    strata = dataset.target if dataset.classes else np.zeros(len(dataset), int)
    manner = "stratified" if dataset.classes else "random"
    if plan.method == "holdout":
        folds = [stratified_holdout(strata, plan.test_size, seed)]
        split = Split(folds, f"a {manner} hold-out of {plan.test_size:.0%}")
    else:
        _require(len(dataset) >= plan.folds, f"{len(dataset)} rows", f"{plan.folds} folds")
        split = Split(stratified_folds(strata, plan.folds, seed), f"{plan.folds} {manner} folds", timed)
    _require(all(len(side) for side in split.folds[0]), f"{len(dataset)} rows", split.description)
    return split


def independent_rows(dataset: Dataset, rows: Ints) -> float:
    """How many separate trials these rows amount to, as labels that look ahead overlap."""
    horizon = label_horizon(dataset.target_name)
    return max(len(np.unique(_periods(dataset)[rows])) / horizon, 1) if horizon else len(rows)


def _split_in_time(dataset: Dataset, plan: SplitPlan) -> Split:
    periods = _periods(dataset)
    if undated := np.count_nonzero(periods < 0):
        notices.info(f"Rows with no date cannot be placed in time, and are not scored: {undated:,}.")
    count, unit = int(periods.max()) + 1, "row" if dataset.dates is None else "date"
    gap = max(plan.gap or 0, label_horizon(dataset.target_name))
    if plan.method == "holdout":
        blocks, step = 1, round(count * plan.test_size)
        description = f"a hold-out of the last {plan.test_size:.0%} of {unit}s"
    else:
        blocks, step = plan.folds, (count - gap) // (plan.folds + 1)
        description = f"{plan.folds} walk-forward folds"
    if gap:
        description += f" with a gap of {gap:,} {unit}{'s' * (gap > 1)}"
    first_test = count - blocks * step
    _require(step > 0 and first_test > gap, f"{count:,} {unit}s", description)
    return Split(in_periods(walk_forward(count, first_test, step, gap=gap), periods), description)


def _periods(dataset: Dataset) -> Ints:
    """Each row's place among the distinct dates, or -1 if it has none."""
    return np.arange(len(dataset)) if dataset.dates is None else dataset.dates.factorize()[0]


def _require(enough: bool, supply: str, demand: str) -> None:
    if not enough:
        raise TableError(
            f"{supply} are too few for {demand}. Add rows, or change --folds, --test-size or --gap."
        )
