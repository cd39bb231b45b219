"""Ways to split rows into those that train a model and those that test it."""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Ints


class Fold(NamedTuple):
    train: Ints
    test: Ints


def walk_forward(
    rows: int, first_test: int, step: int, *, gap: int = 0, window: int | None = None
) -> list[Fold]:
    """Test on each block of `step` rows from `first_test` on, training only on rows before it.

    The `gap` rows just before a block are left out, since their labels reach into it. Training takes
    the latest `window` rows, or all earlier ones.
    """
    folds = []
    for start in range(first_test, rows, step):
        end = max(start - gap, 0)
        train = np.arange(0 if window is None else max(end - window, 0), end)
        folds.append(Fold(train, np.arange(start, min(start + step, rows))))
    return folds


def in_periods(folds: list[Fold], periods: Ints) -> list[Fold]:
    """Turn folds over periods into folds over rows, so that rows of one date stay on one side."""
    return [Fold(*(np.flatnonzero(np.isin(periods, side)) for side in fold)) for fold in folds]


def stratified_folds(strata: Ints, count: int, seed: int) -> list[Fold]:
    """Stratified k-fold: each stratum's shuffled rows are assigned to the `count` folds in turn."""
    fold_of = np.empty(len(strata), int)
    fold_of[_shuffled_by_stratum(strata, seed)] = np.arange(len(strata)) % count
    return [Fold(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(count)]


def stratified_holdout(strata: Ints, share: float, seed: int) -> Fold:
    """Test on a random `share` of each stratum."""
    due = np.floor(np.arange(len(strata) + 1) * share + 0.5)
    tested = np.empty(len(strata), bool)
    tested[_shuffled_by_stratum(strata, seed)] = np.diff(due) > 0
    return Fold(np.flatnonzero(~tested), np.flatnonzero(tested))


def _shuffled_by_stratum(strata: Ints, seed: int) -> Ints:
    order = np.random.default_rng(seed).permutation(len(strata))
    return order[np.argsort(strata[order], kind="stable")]
