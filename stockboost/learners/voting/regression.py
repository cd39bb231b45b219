"""AdaBoost for a quantity: Drucker's AdaBoost.R2.

A row is wrong by a fraction between 0 and 1, and the members' answers are joined by their weighted median.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from stockboost.arrays import Floats
from stockboost.learners.base import Examples, as_shares, checked_features
from stockboost.learners.interface import Answers
from stockboost.learners.voting.committee import Committee, Round
from stockboost.learners.voting.weak import LEAST_ERROR, LEAST_WEIGHT, AdaBoostSettings, WeakLearner

#: Predictions are made in blocks of about this many numbers.
_BLOCK = 2_000_000


def boost_regression(
    examples: Examples, fit_tree: WeakLearner, settings: AdaBoostSettings
) -> Iterator[Round]:
    weights = as_shares(examples.row_weights())
    for done in range(settings.n_estimators):
        tree, answers = fit_tree(weights)
        losses = _losses(answers, examples.target, settings.loss)
        error = float((weights * losses).sum())
        if error >= 0.5 - LEAST_ERROR:
            if done == 0:
                yield Round(tree, 1.0, error, answers, weights)  # a poor fit of numbers is still a fit
            return
        vote = settings.learning_rate * math.log((1 - error) / max(error, LEAST_ERROR))
        yield Round(tree, vote, error, answers, weights)
        if error == 0:
            return
        step = 2 * vote if settings.update == "literal" else vote
        weights = np.maximum(as_shares(weights * np.exp(step * (losses - losses.max()))), LEAST_WEIGHT)


def _losses(answers: Floats, target: Floats, loss: str) -> Floats:
    """How wrong each answer is, from 0 to 1."""
    misses = np.abs(answers - target)
    if (worst := misses.max()) <= 1e-14 * np.abs(answers).max():  # only rounding is left
        return np.zeros_like(misses)
    misses /= worst
    if loss == "exponential":
        return -np.expm1(-misses)
    return misses**2 if loss == "square" else misses


def staged_medians(model: Committee, features: Floats, sizes: Sequence[int]) -> Iterator[Answers]:
    """The weighted median of the first `size` members, for each of the ascending sizes."""
    features, votes = checked_features(features, model.n_features), np.array(model.votes)
    sizes_at_once = max(_BLOCK // max(len(features), 1), 1)
    for first in range(0, len(sizes), sizes_at_once):
        some_sizes = sizes[first : first + sizes_at_once]
        members = model.members[: some_sizes[-1]]
        medians, rows_at_once = np.empty((len(some_sizes), len(features))), max(_BLOCK // len(members), 1)
        for start in range(0, len(features), rows_at_once):
            block = slice(start, start + rows_at_once)
            answers = np.column_stack([member.predict(features[block]) for member in members])
            medians[:, block] = [weighted_median(answers[:, :size], votes[:size]) for size in some_sizes]
        yield from (Answers(median, None) for median in medians)


def weighted_median(answers: Floats, votes: Floats) -> Floats:
    """For each row of (rows, members) answers, the least that has half of the vote at or below it."""
    order = answers.argsort(axis=1)
    vote_so_far = votes[order].cumsum(axis=1)
    middle = (vote_so_far >= vote_so_far[:, -1:] / 2).argmax(axis=1)
    rows = np.arange(len(answers))
    return answers[rows, order[rows, middle]]
