"""Choosing the folds for a table: in time order if it is dated, else at random within each class."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from stockboost.arrays import Ints
from stockboost.checks import check_choice
from stockboost.errors import StockboostError, notices
from stockboost.evaluation.folds import Fold, in_periods, stratified_folds, stratified_holdout, walk_forward
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import TableError
from stockboost.tables.roles import label_horizon

Method = Literal["holdout", "folds", "walk-forward"]

_SHUFFLED_TIME = "Rows in time order were shuffled, so the models saw the future. Leave out --split folds."


@dataclass(frozen=True)
class SplitPlan:
    #: None is walk-forward for rows in time order, and folds for others.
    split: Method | None = None
    #: 5 unless given.
    folds: int | None = None
    #: The share of a hold-out: a quarter unless given.
    test_size: float | None = None
    #: Dates left out before each test block, or rows if there are no dates. The label's horizon is the least.
    gap: int | None = None

    def __post_init__(self) -> None:
        check_choice("--split", self.split, [None, *get_args(Method)])
        if self.test_size is not None and not 0 < self.test_size < 1:
            raise StockboostError(
                f"--test-size is a share between 0 and 1, such as 0.3, not {self.test_size:g}."
            )

    def for_one_split(self) -> SplitPlan:
        """Outside a search, which has both folds and a hold-out, a test size asks for a hold-out."""
        method = self.split or ("holdout" if self.test_size else None)
        if self.folds if method == "holdout" else self.test_size:
            raise StockboostError(
                "--test-size sizes a hold-out, and --folds counts folds. Give only one kind."
            )
        return replace(self, split=method)

    @property
    def fold_count(self) -> int:
        return self.folds or 5

    @property
    def share(self) -> float:
        return self.test_size or 0.25


@dataclass(frozen=True)
class Split:
    folds: list[Fold]
    #: Such as "5 stratified folds".
    description: str
    #: Why scores on these folds flatter a model, if they do.
    caveat: str | None = None


def in_time_order(dataset: Dataset, plan: SplitPlan) -> bool:
    asked = plan.split == "walk-forward" or plan.gap is not None
    return asked or dataset.dates is not None or label_horizon(dataset.target_name) > 0


def split_rows(dataset: Dataset, plan: SplitPlan, seed: int) -> Split:
    timed = in_time_order(dataset, plan)
    if timed and plan.split != "folds":
        return _split_in_time(dataset, plan)
    strata = dataset.target if dataset.classes else np.zeros(len(dataset), int)
    manner = "stratified" if dataset.classes else "random"
    if plan.split == "holdout":
        folds = [stratified_holdout(strata, plan.share, seed)]
        split = Split(folds, f"a {manner} hold-out of {plan.share:.0%}")
    else:
        _require(len(dataset) >= plan.fold_count, f"{len(dataset)} rows", f"{plan.fold_count} folds")
        caveat = _SHUFFLED_TIME if timed else None
        split = Split(
            stratified_folds(strata, plan.fold_count, seed), f"{plan.fold_count} {manner} folds", caveat
        )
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
    if plan.split == "holdout":
        blocks, step = 1, round(count * plan.share)
        description = f"a hold-out of the last {plan.share:.0%} of {unit}s"
    else:
        blocks, step = plan.fold_count, (count - gap) // (plan.fold_count + 1)
        description = f"{plan.fold_count} walk-forward folds"
    if gap:
        description += f" with a gap of {gap:,} {unit}{'s' * (gap > 1)}"
    first_test = count - blocks * step
    _require(step > 0 and first_test > gap, f"{count:,} {unit}s", description)
    return Split(in_periods(walk_forward(count, first_test, step, gap=gap), periods), description)


def _periods(dataset: Dataset) -> Ints:
    """Each row's place among the distinct dates, or -1 if it has none."""
    return np.arange(len(dataset)) if dataset.dates is None else dataset.dates.factorize(sort=True)[0]


def _require(enough: bool, supply: str, demand: str) -> None:
    if not enough:
        raise TableError(
            f"{supply} are too few for {demand}. Add rows, or change --folds, --test-size or --gap."
        )
