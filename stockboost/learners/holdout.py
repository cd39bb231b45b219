"""Holding some of the training rows out of a fit, to stop it in time or to calibrate it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Ints
from stockboost.learners.base import Examples


class Holdout(NamedTuple):
    #: Ascending row numbers. Rows in the gap before a held-out period are in neither.
    train: Ints
    held_out: Ints


def holdouts(examples: Examples, count: int, fraction: float, seed: int) -> list[Holdout]:
    """`count` splits that each hold out about `fraction` of the rows; none if the rows cannot be split.

    Rows in time order give the same split each time: the latest are held out, after a gap of the horizon.
    Otherwise the splits hold out different folds, as long as there are any. See `assign_folds`.
    """
    if examples.times is not None:
        first = np.quantile(examples.times, 1 - fraction, method="higher")
        train, held_out = examples.times < first - examples.horizon, examples.times >= first
        splits = [Holdout(np.flatnonzero(train), np.flatnonzero(held_out))] * count
    else:
        n_folds, splits = max(round(1 / fraction), 2), []
        for repeat in range(math.ceil(count / n_folds)):
            folds = assign_folds(examples, n_folds, seed + repeat)
            splits += [
                Holdout(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
                for fold in range(min(n_folds, count - len(splits)))
            ]
    return [split for split in splits if len(split.train) and len(split.held_out)]


def assign_folds(examples: Examples, n_folds: int, seed: int) -> Ints:
    """Each row's fold, at random: by whole groups if there are any, else stratified by class.

    The only row of a class gets fold -1, so that it is always trained on.
    """
    random, rows = np.random.default_rng(seed), len(examples.target)
    if examples.groups is not None:
        _, group_of_row = np.unique(examples.groups, return_inverse=True)
        return random.permutation(group_of_row.max() + 1)[group_of_row] % n_folds
    order = random.permutation(rows)
    if examples.n_classes:
        order = order[examples.target[order].argsort(kind="stable")]
    folds = np.empty(rows, np.intp)
    folds[order] = np.arange(rows) % n_folds
    if examples.n_classes:
        folds[np.bincount(examples.target)[examples.target] == 1] = -1
    return folds
