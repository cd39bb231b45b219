"""Slow, obvious versions of the searches, to hold the kernels against."""

from itertools import pairwise

import numpy as np


def cuts(values):
    """Masks of the rows above each threshold between two different values."""
    return [values > lower for lower, _ in pairwise(np.unique(values[~np.isnan(values)]))]


def least_stump_error(features, target, weights, n_classes):
    best = 0.0
    for values in features.T:
        gone = np.isnan(values)
        if gone.all():
            continue
        for_missing = np.bincount(target[gone], weights[gone], n_classes).max()
        for above in [*cuts(values), np.zeros_like(gone)]:
            high = np.bincount(target[above], weights[above], n_classes)
            low = np.bincount(target[~above & ~gone], weights[~above & ~gone], n_classes)
            best = max(best, high.max() + low.max() + for_missing)
    return weights.sum() - best


def impurity(target, weights, criterion):
    """Summed over the rows."""
    if criterion == "squared_error":
        return weights @ (target - np.average(target, weights=weights)) ** 2
    shares = np.bincount(target, weights) / weights.sum()
    shares = shares[shares > 0]
    return weights.sum() * (1 - shares @ shares if criterion == "gini" else -shares @ np.log(shares))


def split_impurity(right, target, weights, criterion):
    return sum(impurity(target[side], weights[side], criterion) for side in (right, ~right))


def least_split_impurity(features, target, weights, criterion, leaf_rows):
    """None if no split is allowed."""
    rights = []
    for values in features.T:
        gone = np.isnan(values)
        rights += [gone, *cuts(values), *(above | gone for above in cuts(values))]
    allowed = [right for right in rights if min(right.sum(), (~right).sum()) >= leaf_rows]
    return min((split_impurity(right, target, weights, criterion) for right in allowed), default=None)


def awkward_table(seed, rows, columns, n_classes):
    """Ties, gaps, a constant column and uneven weights, each in some of the seeds."""
    random = np.random.default_rng(seed)
    features = random.normal(size=(rows, columns))
    signal = features.sum(axis=1) + random.normal(size=rows)
    ranks = signal.argsort().argsort()
    target = ranks * n_classes // rows if n_classes else signal
    for values in features.T[1:]:
        values[:] = values.round(random.choice([0, 1, 9])) * (random.random() > 0.1)
        values[random.random(rows) < random.choice([0, 0, 0.3, 1])] = np.nan
    return features, target, random.exponential(size=rows) ** random.choice([0, 1, 4])
