"""Finding the pairs of columns that act together, for an additive model.

Each column is turned into a few yes/no questions. For two questions, less their means, the score test asks
whether their product explains the residuals. Two matrix products give that test for all pairs at once.
"""

from __future__ import annotations

import math

import numpy as np

from stockboost.arrays import Bools, Floats, Ints

_QUESTIONS, _DISTINCT_TESTS = 7, 2
#: Once one pair is beyond chance, weaker ones are likely real too. This is the usual 5% level.
_MIN_STRENGTH = 3.84


def strongest_pairs(features: Floats, by_set: Bools, residuals: Floats, most: int) -> tuple[Ints, Floats]:
    """Up to `most` pairs of columns, the strongest first, and their strengths. None if chance explains all.

    `residuals` are weighted, and shaped (outputs, rows).
    """
    columns = features.shape[1]
    answers = np.hstack([_questions(features[:, at], by_set[at]) for at in range(columns)])
    answers -= answers.mean(axis=0)
    squares, statistics = answers**2, np.zeros((answers.shape[1],) * 2)
    for residual in residuals:
        products = (answers.T * residual) @ answers
        variances = (squares.T * residual**2) @ squares
        statistics = np.maximum(statistics, products**2 / np.maximum(variances, 1e-300))
    first, second = np.triu_indices(columns, 1)
    strengths = statistics.reshape(columns, _QUESTIONS, columns, _QUESTIONS).max(axis=(1, 3))[first, second]
    best = np.argsort(-strengths, kind="stable")[:most]
    # The largest of n chi-squared numbers is about 2 ln n. Neighbouring questions count as one.
    by_chance = 2 * math.log(max(len(first), 1) * _DISTINCT_TESTS * len(residuals))
    any_real = strengths.max(initial=0) > by_chance
    best = best[any_real & (strengths[best] > _MIN_STRENGTH)]
    return np.column_stack([first[best], second[best]]), strengths[best]


def _questions(values: Floats, by_set: bool) -> Floats:
    """(rows, questions): is the value over each octile, or is it each of the commonest categories?"""
    present = values[~np.isnan(values)]
    if not len(present):
        return np.zeros((len(values), _QUESTIONS))
    if by_set:
        counts = np.bincount(present.astype(np.intp), minlength=_QUESTIONS)
        return (values[:, np.newaxis] == np.argsort(-counts, kind="stable")[:_QUESTIONS]).astype(float)
    octiles = np.sort(present)[len(present) * np.arange(1, _QUESTIONS + 1) // (_QUESTIONS + 1)]
    # At the top value nothing is over, so ask what reaches it.
    octiles = np.minimum(octiles, np.nextafter(present.max(), -np.inf))
    return (values[:, np.newaxis] > octiles).astype(float)
