"""Choosing which columns of categories are target encoded for the trees, and encoding them."""

from __future__ import annotations

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.learners.base import Examples
from stockboost.learners.holdout import assign_folds
from stockboost.learners.trees.categories import Categories

#: A column is split by sets if it has this few categories, or up to MAX_SET with enough rows for each.
SMALL_SET, MAX_SET, ROWS_PER_CATEGORY = 32, 255, 100
_FOLDS = 5
_POWER_ITERATIONS = 10


def columns_to_encode(examples: Examples) -> list[int]:
    if examples.categories is None:
        return []
    largest_set = np.clip(len(examples.features) // ROWS_PER_CATEGORY, SMALL_SET, MAX_SET)
    return np.flatnonzero(examples.categories > largest_set).tolist()


def encode_categories(examples: Examples, seed: int) -> tuple[Categories, Floats]:
    """The `Categories` of a fit, and the (rows, features) array to grow its trees on.

    In that array, a row's target encoding is out of fold: it is NaN if no other fold has the row's category.
    """
    columns, to_encode = examples.features.shape[1], columns_to_encode(examples)
    counts = np.zeros(columns, np.int64) if examples.categories is None else examples.categories
    if not to_encode:
        return Categories(counts), examples.features

    features, weights, encodings = np.array(examples.features), examples.row_weights(), {}
    if examples.times is None:
        folds = assign_folds(examples, _FOLDS, seed + 1) % _FOLDS
    else:  # contiguous folds, because the targets of neighbouring dates are correlated
        folds = (examples.times - examples.times.min()) * _FOLDS // (np.ptp(examples.times) + 1)
    for column in to_encode:
        present = np.flatnonzero(~np.isnan(features[:, column]))
        codes = features[present, column].astype(np.intp)
        count, own_weights = counts[column], weights[present]
        if not len(codes):
            encodings[column] = np.zeros(count)
            continue
        own_weights = own_weights / own_weights.mean()
        target = _numeric_target(examples.target[present], examples.n_classes, codes, own_weights)
        cells = folds[present] * count + codes
        totals, sums = (
            np.bincount(cells, amounts, _FOLDS * count).reshape(_FOLDS, count)
            for amounts in (own_weights, own_weights * target)
        )
        all_totals, all_sums = totals.sum(axis=0), sums.sum(axis=0)
        prior, error = _shrinkage(all_totals, all_sums)
        other_totals = all_totals - totals
        out_of_fold = np.where(other_totals > 0, (all_sums - sums) / (other_totals + prior), np.nan)
        # Round to the standard error: finer digits are noise, which deep trees would use to memorise rows.
        encodings[column] = np.round(all_sums / (all_totals + prior) / error) * error
        features[present, column] = (np.round(out_of_fold / error) * error).ravel()[cells]
    return Categories(counts, encodings), features


def _numeric_target(target: np.ndarray, n_classes: int, codes: Ints, weights: Floats) -> Floats:
    """The target as numbers with mean 0 and variance 1.

    More than two classes get the scores that the categories separate best: the first axis of a correspondence
    analysis, found by reciprocal averaging.
    """
    numbers = _standardised(target, weights)
    for _ in range(_POWER_ITERATIONS if n_classes > 2 else 0):
        numbers = _standardised(_group_means(target, _group_means(codes, numbers, weights), weights), weights)
    return numbers


def _group_means(groups: Ints, values: Floats, weights: Floats) -> Floats:
    """For each row, the mean of its group."""
    return np.bincount(groups, values * weights)[groups] / np.bincount(groups, weights)[groups]


def _standardised(values: np.ndarray, weights: Floats) -> Floats:
    centred = values / (np.abs(values).max() or 1.0)  # so that squares cannot underflow
    centred -= np.average(centred, weights=weights)
    return centred / (np.sqrt(np.average(centred**2, weights=weights)) or 1.0)


def _shrinkage(totals: Floats, sums: Floats) -> tuple[float, float]:
    """The weight of the prior, in rows, and the standard error of a typical row's encoding.

    `totals` and `sums` are each category's weight and weighted sum of the standardised target. The prior's
    weight is the variance within categories over that between them, by a one-way analysis of variance.
    """
    totals, sums = totals[totals > 0], sums[totals > 0]
    rows, explained = totals.sum(), (sums**2 / totals).sum()
    typical_rows = (totals**2).sum() / rows
    within = max((rows - explained) / max(rows - len(totals), 1), 1e-12)
    between = max((explained - (len(totals) - 1) * within) / max(rows - typical_rows, 1), 1e-9)
    prior = within / between
    return prior, np.sqrt(within / (typical_rows + prior))
