"""Detecting pairwise interactions, for an additive model.

Each column is turned into a few 0/1 indicators. For two centred indicators, a score test asks whether their
product explains the residuals. Two matrix products give that test's statistic for all pairs at once.
"""

from __future__ import annotations

import math

import numpy as np

from stockboost.arrays import Bools, Floats, Ints

_N_INDICATORS = 7
#: A column's indicators are correlated, so a pair of columns counts as only this many independent tests.
_DISTINCT_TESTS = 2
#: The 5% point of chi-squared with one degree of freedom. Once the strongest pair has passed the correction
#: for multiple testing, the others need only pass this.
_MIN_STRENGTH = 3.84


def strongest_pairs(features: Floats, by_set: Bools, residuals: Floats, most: int) -> tuple[Ints, Floats]:
    """Up to `most` (pairs, 2) column indices, strongest first, and their chi-squared statistics.

    Both are empty if no pair is significant. `residuals` are weighted, and shaped (outputs, rows).
    """
    columns = features.shape[1]
    indicators = np.hstack([_indicators(features[:, at], by_set[at]) for at in range(columns)])
    indicators -= indicators.mean(axis=0)
    squares, statistics = indicators**2, np.zeros((indicators.shape[1],) * 2)
    for residual in residuals:
        products = (indicators.T * residual) @ indicators
        variances = (squares.T * residual**2) @ squares
        statistics = np.maximum(statistics, products**2 / np.maximum(variances, 1e-300))
    first, second = np.triu_indices(columns, 1)
    by_column_pair = statistics.reshape(columns, _N_INDICATORS, columns, _N_INDICATORS).max(axis=(1, 3))
    strengths = by_column_pair[first, second]
    best = np.argsort(-strengths, kind="stable")[:most]
    # The largest of n chi-squared statistics is about 2 ln n by chance.
    by_chance = 2 * math.log(max(len(first), 1) * _DISTINCT_TESTS * len(residuals))
    any_real = strengths.max(initial=0) > by_chance
    best = best[any_real & (strengths[best] > _MIN_STRENGTH)]
    return np.column_stack([first[best], second[best]]), strengths[best]


def _indicators(values: Floats, by_set: bool) -> Floats:
    """(rows, indicators): whether the value exceeds each octile, or is each of the commonest categories."""
    present = values[~np.isnan(values)]
    if not len(present):
        return np.zeros((len(values), _N_INDICATORS))
    if by_set:
        counts = np.bincount(present.astype(np.intp), minlength=_N_INDICATORS)
        return (values[:, np.newaxis] == np.argsort(-counts, kind="stable")[:_N_INDICATORS]).astype(float)
    octiles = np.sort(present)[len(present) * np.arange(1, _N_INDICATORS + 1) // (_N_INDICATORS + 1)]
    # No value exceeds the maximum, so an octile that equals it is moved just below.
    octiles = np.minimum(octiles, np.nextafter(present.max(), -np.inf))
    return (values[:, np.newaxis] > octiles).astype(float)
