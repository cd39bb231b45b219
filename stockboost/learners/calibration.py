"""Calibration: a map from a learner's own probabilities to ones that held-out rows bear out.

The map is `softmax(slope * log(p + smoothing) + intercepts)`. For two classes that is Platt's sigmoid of the
log-odds, and for more it is temperature scaling with a bias for each class.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_number
from stockboost.learners.base import softmax

#: The values of `smoothing` that are tried. Votes of 0 need a large one, and smooth scores a small one.
_SMOOTHINGS = (1e-9, 1e-3, 3e-2)
#: A slope above zero keeps the rows in the learner's order, however little that order is worth.
_MIN_SLOPE = 1e-6
_MAX_STEPS = 30


@dataclass(frozen=True)
class Calibration:
    slope: float
    #: One for each class.
    intercepts: tuple[float, ...]
    #: Added to each probability, so that one of 0 has a logarithm.
    smoothing: float

    def __post_init__(self) -> None:
        check_number("slope", self.slope, 0, 1e100)
        check_number("smoothing", self.smoothing, 1e-30, 1)
        for intercept in self.intercepts:
            check_number("An intercept", intercept, -1e100, 1e100)

    @classmethod
    def to_class_shares(cls, shares: Floats) -> Calibration:
        """Bayes' rule, for a learner that was trained as if all classes were equally common."""
        return cls(1.0, tuple(np.log(shares).tolist()), _SMOOTHINGS[-1])

    def apply(self, probabilities: Floats) -> Floats:
        """(rows, classes) to (rows, classes)."""
        scores = self.slope * np.log(probabilities + self.smoothing) + self.intercepts
        return softmax(np.ascontiguousarray(scores.T))


class HeldOut(NamedTuple):
    """A learner's probabilities for rows that it was not trained on."""

    probabilities: Floats
    target: Ints
    weights: Floats


def fit_calibration(held_out: HeldOut, class_shares: Floats, horizon: int = 0) -> Calibration:
    """The map of least log-loss, shrunk towards `class_shares` if the rows show little skill.

    Labels that look `horizon` rows ahead overlap, so that many rows count as one.
    """
    probabilities, target, weights = held_out
    # The training rows say how common each class is. The held-out rows say only what a probability is worth.
    weights = weights * class_shares[target] / np.bincount(target, weights)[target]
    weights = weights / weights.sum()
    trials = _effective_rows(weights) / max(horizon, 1)
    # Two imaginary rows of no skill, as in Laplace's rule, keep a flawless learner short of certainty.
    goals = np.tile(2 * class_shares / (trials + 2), (len(target), 1))
    goals[np.arange(len(target)), target] += trials / (trials + 2)

    log_shares = np.log(class_shares)
    fits = [
        (*_minimise_log_loss(np.log(probabilities + smoothing), goals, weights, log_shares), smoothing)
        for smoothing in _SMOOTHINGS
    ]
    loss, slope, intercepts, smoothing = min(fits, key=lambda fit: round(fit[0], 9))
    # The likelihood-ratio statistic averages 1 for a learner of no skill.
    statistic = 2 * trials * (-(weights @ goals) @ log_shares - loss)
    trust = 1 - 1 / statistic if slope > 0 and statistic > 1 else 0.0
    intercepts = trust * intercepts + (1 - trust) * log_shares
    return Calibration(max(trust * slope, _MIN_SLOPE), tuple(intercepts.tolist()), smoothing)


def is_improvement(calibration: Calibration, held_out: HeldOut) -> bool:
    """Whether it lowers the log-loss by more than its parameters would by chance, or removes a certainty."""
    probabilities, target, weights = held_out
    if not probabilities.all():
        return True
    own_class = np.arange(len(target)), target
    ratios = np.maximum(calibration.apply(probabilities)[own_class], 1e-300) / probabilities[own_class]
    statistic = 2 * _effective_rows(weights) * np.average(np.log(ratios), weights=weights)
    parameters = len(calibration.intercepts)
    return bool(statistic > parameters + 2 * math.sqrt(2 * parameters))


def _effective_rows(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def _minimise_log_loss(
    scores: Floats, goals: Floats, weights: Floats, intercepts: Floats
) -> tuple[float, float, Floats]:
    """Newton's method on `softmax(slope * scores + intercepts)`. Returns the loss, slope and intercepts."""
    scores = scores - scores.mean(axis=1, keepdims=True)
    spread = float(scores.std()) or 1.0
    # Shaped (classes, rows), which numpy sums over classes much faster.
    scores, goals = np.ascontiguousarray(scores.T) / spread, np.ascontiguousarray(goals.T)

    def evaluated(parameters: Floats) -> tuple[float, Floats]:
        fitted = softmax(parameters[0] * scores + parameters[1:, np.newaxis]).T
        return -float((goals * np.log(np.maximum(fitted, 1e-300))).sum(axis=0) @ weights), fitted

    parameters = np.append(0.0, intercepts)
    loss, fitted = evaluated(parameters)
    for _ in range(_MAX_STEPS):
        residuals, weighted = (fitted - goals) * weights, fitted * weights
        centred = scores - (fitted * scores).sum(axis=0)
        gradient = np.append((residuals * scores).sum(), residuals.sum(axis=1))
        hessian = np.diag(np.append((weighted * centred**2).sum(), weighted.sum(axis=1)) + 1e-9)
        hessian[0, 1:] = hessian[1:, 0] = (weighted * centred).sum(axis=1)
        hessian[1:, 1:] -= weighted @ fitted.T
        step = np.linalg.solve(hessian, gradient)
        while step @ gradient > 1e-6 and (trial := evaluated(parameters - step))[0] > loss:
            step /= 2
        if step @ gradient <= 1e-6:
            break
        parameters, (loss, fitted) = parameters - step, trial
    return loss, float(parameters[0] / spread), parameters[1:]
