"""Choosing the folds for a table: in time order if it is dated, by whole groups, or else at random."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from stockboost.arrays import Ints
from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError, notices
from stockboost.evaluation.folds import Fold, in_periods, stratified_folds, stratified_holdout, walk_forward
from stockboost.messages import counted
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import TableError
from stockboost.tables.roles import label_horizon

Method = Literal["holdout", "folds", "walk-forward"]

_DEFAULT_FOLDS = 5
_MAX_BLOCKS = 30
_SHUFFLED_TIME = "Rows in time order were shuffled, so the models saw the future. Leave out --split folds."


@dataclass(frozen=True)
class SplitPlan:
    #: None is walk-forward for rows in time order, and folds for others.
    split: Method | None = None
    #: 5 unless given, or as many as the rows, dates or groups allow.
    folds: int | None = None
    #: The share of a hold-out: a quarter unless given.
    test_size: float | None = None
    #: Dates left out before each test block, or rows if there are no dates. The label's horizon is the least.
    gap: int | None = None

    def __post_init__(self) -> None:
        check_choice("--split", self.split, [None, *get_args(Method)])
        if self.folds is not None:
            check_number("--folds", self.folds, 2, whole=True)
        if self.gap is not None:
            check_number("--gap", self.gap, 0, whole=True)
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

    def applied_to(self, dataset: Dataset) -> Dataset:
        """The dataset with this plan's time order and gap, which the splits within a fit must keep too."""
        asked = self.split == "walk-forward" or self.gap is not None
        return replace(dataset, gap=self.gap or 0) if asked else dataset

    def fold_count(self, most: int) -> int:
        """As given, or else the default, cut to the `most` that the table allows."""
        return self.folds or max(min(_DEFAULT_FOLDS, most), 1)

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

    @property
    def tested(self) -> Ints:
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def scored_rows(self) -> str:
        return f"{counted(len(self.tested), 'unseen row')} ({self.description})"


class Blocks(NamedTuple):
    """Scored rows in blocks that are about independent of each other, for intervals."""

    #: Each row's block, from 0 to `total - 1`.
    of_row: Ints
    total: int
    #: How many separate trials the rows amount to at most, as labels that look ahead overlap.
    independent_rows: float
    #: Whether the rows of a block may move together, as those of one group or one period do.
    dependent: bool


def split_rows(dataset: Dataset, plan: SplitPlan, seed: int) -> Split:
    dataset = plan.applied_to(dataset)
    timed = dataset.in_time_order and _periods(dataset).max() > 0
    if timed and plan.split != "folds":
        split = _split_in_time(dataset, plan, seed)
    else:
        shuffle = _split_rows_at_random if dataset.groups is None else _split_groups
        split = replace(shuffle(dataset, plan, seed), caveat=_SHUFFLED_TIME if timed else None)
    return _without_one_class_folds(split, dataset) if dataset.classes else split


def blocks_of(dataset: Dataset, rows: Ints) -> Blocks:
    """Blocks for the jackknife: runs of dates, or else whole groups, or else stratified folds."""
    independent_rows = float(len(rows))
    if dataset.in_time_order and np.ptp(periods := _ranks(_periods(dataset)[rows])):
        dates, horizon = int(periods.max()) + 1, label_horizon(dataset.target_name)
        if horizon:
            independent_rows = max(dates / horizon, 1)
        count = min(max(dates // (2 * horizon or 1), 2), _MAX_BLOCKS)
        if horizon or dates >= _MAX_BLOCKS:
            return Blocks(periods * count // dates, count, independent_rows, dependent=True)
    if dataset.groups is not None:
        groups = _ranks(dataset.groups[rows])
        count = min(int(groups.max()) + 1, _MAX_BLOCKS)
        return Blocks(groups % count, count, independent_rows, dependent=True)
    count = min(len(rows), _MAX_BLOCKS)
    of_row = np.empty(len(rows), int)
    for block, fold in enumerate(stratified_folds(_strata(dataset)[rows], count, seed=0)):
        of_row[fold.test] = block
    return Blocks(of_row, count, independent_rows, dependent=False)


def _without_one_class_folds(split: Split, dataset: Dataset) -> Split:
    """Nothing can be learned from one class, as in the dates before a rare event first happens."""
    folds = [fold for fold in split.folds if np.ptp(dataset.target[fold.train])]
    if not folds:
        raise TableError(
            f"In {split.description}, the training rows hold only one class. Add rows of another class, or "
            "change --split."
        )
    if skipped := len(split.folds) - len(folds):
        description = f"{split.description}, less {skipped} whose training rows hold one class"
        return replace(split, folds=folds, description=description)
    return split


def _split_rows_at_random(dataset: Dataset, plan: SplitPlan, seed: int) -> Split:
    manner = "stratified" if dataset.classes else "random"
    if plan.split == "holdout":
        folds = [stratified_holdout(_strata(dataset), plan.share, seed)]
        description = f"a {manner} hold-out of {plan.share:.0%}"
    else:
        count = max(plan.fold_count(len(dataset)), 2)
        _require(len(dataset) >= count, counted(len(dataset), "row"), f"{count} folds")
        folds, description = stratified_folds(_strata(dataset), count, seed), f"{count} {manner} folds"
    _require(all(map(len, folds[0])), counted(len(dataset), "row"), description)
    return Split(folds, description)


def _split_groups(dataset: Dataset, plan: SplitPlan, seed: int) -> Split:
    """Groups are stratified by the mean of their target, to the nearest tenth of its range."""
    assert dataset.groups is not None
    groups = _ranks(dataset.groups)
    means = np.bincount(groups, dataset.target) / np.bincount(groups)
    strata = np.round(10 * (means - means.min()) / (np.ptp(means) or 1)).astype(int)
    supply = f"{counted(len(strata), 'group')} of {dataset.group_name}"
    if plan.split == "holdout":
        folds = [stratified_holdout(strata, plan.share, seed)]
        description = f"a hold-out of {plan.share:.0%}, grouped by {dataset.group_name}"
    else:
        count = max(plan.fold_count(len(strata)), 2)
        _require(len(strata) >= count, supply, f"{count} folds")
        folds = stratified_folds(strata, count, seed)
        description = f"{count} folds, grouped by {dataset.group_name}"
    _require(all(map(len, folds[0])), supply, description)
    return Split(in_periods(folds, groups), description)


def _split_in_time(dataset: Dataset, plan: SplitPlan, seed: int) -> Split:
    periods = _periods(dataset)
    if undated := np.count_nonzero(periods < 0):
        notices.info(f"Rows with no date cannot be placed in time, and are not scored: {undated:,}.")
    count, gap = int(periods.max()) + 1, dataset.horizon
    unit = "row" if dataset.dates is None else "date"
    if plan.split == "holdout":
        blocks, step = 1, max(round(count * plan.share), 1)
        description = f"a hold-out of the last {step / count:.0%} of {unit}s"
    else:
        blocks = plan.fold_count(count - gap - 1)
        step, description = (count - gap) // (blocks + 1), counted(blocks, "walk-forward fold")
    if gap:
        description += f" with a gap of {counted(gap, unit)}"
    first_test = count - blocks * step
    _require(step > 0 and first_test > gap, counted(count, unit), description)
    folds = in_periods(walk_forward(count, first_test, step, gap=gap), periods)
    if dataset.groups is None:
        return Split(folds, description)
    folds = [_with_groups_apart(fold, dataset.groups, seed + number) for number, fold in enumerate(folds)]
    description += f", grouped by {dataset.group_name}"
    _require(all(len(side) for fold in folds for side in fold), "The groups", description)
    return Split(folds, description)


def _with_groups_apart(fold: Fold, groups: Ints, seed: int) -> Fold:
    """Leave each group on one side only. The training rows give up a quarter of their groups at most."""
    trained, tested = groups[fold.train], groups[fold.test]
    shared = np.random.default_rng(seed).permutation(np.intersect1d(trained, tested))
    to_test, to_train = np.split(shared, [max(len(np.unique(trained)) // 4, 1)])
    return Fold(fold.train[~np.isin(trained, to_test)], fold.test[~np.isin(tested, to_train)])


def _strata(dataset: Dataset) -> Ints:
    return dataset.target if dataset.classes else np.zeros(len(dataset), int)


def _periods(dataset: Dataset) -> Ints:
    """Each row's place among the distinct dates, or -1 if it has none."""
    return np.arange(len(dataset)) if dataset.dates is None else dataset.dates.factorize(sort=True)[0]


def _ranks(codes: Ints) -> Ints:
    """The same order, numbered from 0 without gaps."""
    return np.unique(codes, return_inverse=True)[1]


def _require(enough: bool, supply: str, demand: str) -> None:
    if not enough:
        raise TableError(
            f"{supply} are too few for {demand}. Add rows, or change --folds, --test-size, --gap or --group."
        )
