"""L-BFGS for the log-loss, steered by an estimate of the true curvature.

Plain L-BFGS crawls when columns are correlated or on different scales, and Newton's method pays for a full
Hessian at every step. Here a large table is first solved roughly on a sample of its rows, which gives a good
start and a Hessian. These only steer: the minimum found is that of the whole table.

Parameters are one (outputs, features + 1) array, intercepts last. Two classes have one output.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats
from stockboost.learners.base import Examples
from stockboost.learners.scatter import axes_of_covariance, near_origin, refuse_gaps

_REMEMBERED_STEPS = 10
#: With more columns, their correlations cost more to estimate than they save.
_MOST_COLUMNS_CORRELATED = 400
#: Stands in for no penalty, for each unit of variance, and keeps separable classes' coefficients finite.
_LEAST_PENALTY = 1e-12

#: Divides a gradient by the estimated Hessian.
Divide = Callable[[Floats], Floats]


class _Loss(NamedTuple):
    """The mean log-loss plus the penalty."""

    features: Floats
    truth: Floats  #: (outputs, rows) of 0 and 1
    shares: Floats  #: each row's part of the weight
    penalties: Floats  #: (features + 1,)

    def scores(self, parameters: Floats) -> Floats:
        scores = parameters[:, :-1] @ self.features.T
        scores += parameters[:, -1:]
        return scores

    def residuals(self, scores: Floats) -> Floats:
        residuals = _probabilities(scores)
        residuals -= self.truth
        residuals *= self.shares
        return residuals

    def gradient(self, parameters: Floats, residuals: Floats) -> Floats:
        sums = np.column_stack([residuals @ self.features, residuals.sum(axis=1)])
        refuse_gaps(sums)
        return sums + self.penalties * parameters


def minimise_log_loss(
    examples: Examples, penalty: float, most_steps: int, tolerance: float
) -> tuple[Floats, Floats, int]:
    """The coefficients, the intercepts, and the steps taken: more than `most_steps` if they fell short."""
    (features, offset), weights = near_origin(examples.features), examples.row_weights()
    rows, columns = features.shape
    stride = min(rows // max(8 * columns, 2000), 13)
    sampled = slice(None, None, stride if stride > 2 else 1)
    sample = np.ascontiguousarray(features[sampled])
    refuse_gaps(variances := sample.var(axis=0))
    unseen = variances == 0  # such as the mark of a rare category
    variances[unseen] = features[:, unseen].var(axis=0)

    labels = np.arange(examples.n_classes)[int(examples.n_classes == 2) :, np.newaxis]
    least = _LEAST_PENALTY * np.where(variances > 0, variances, 1)
    penalties = np.append(np.full(columns, penalty / weights.sum()) if penalty else least, 0)
    loss = _Loss(features, (examples.target == labels).astype(float), weights / weights.sum(), penalties)
    shares = weights[sampled] + 1e-12 * weights.mean()
    rough = _Loss(sample, loss.truth[:, sampled].copy(), shares / shares.sum(), penalties)

    def curvature(parameters: Floats) -> Divide:
        return _inverse_curvature(rough, parameters, variances * unseen)

    parameters = np.zeros((len(labels), columns + 1))
    if len(sample) < rows:
        firmer = rough._replace(penalties=penalties + np.append(variances / len(sample), 0))
        _descend(firmer, parameters, curvature, {0, 2}, most_steps=8, tolerance=0.03)
        steps = _descend(loss, parameters, curvature, {0, 8, 16, 32, 64, 128}, most_steps, tolerance)
    else:  # on a small table, more digits cost next to nothing
        steps = _descend(
            loss, parameters, curvature, {0, 2, 4, 8, 16, 32, 64, 128}, most_steps, tolerance / 1000
        )
    if len(parameters) > 1:
        parameters -= parameters.mean(axis=0)
    return parameters[:, :-1].copy(), parameters[:, -1] - parameters[:, :-1] @ offset, steps


def _descend(
    loss: _Loss,
    parameters: Floats,
    curvature: Callable[[Floats], Divide],
    fresh_looks: set[int],
    most_steps: int,
    tolerance: float,
) -> int:
    """Move `parameters` to the minimum, estimating the curvature anew at the steps in `fresh_looks`."""
    scores = loss.scores(parameters)
    gradient = loss.gradient(parameters, loss.residuals(scores))
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_REMEMBERED_STEPS)
    for step in range(most_steps):
        if step in fresh_looks:
            divide = curvature(parameters)
            history.clear()
        direction = -_steer(gradient, history, divide)
        slope = float(np.vdot(direction, gradient))
        if -slope <= tolerance**2 / 4 + 1e-26:
            parameters += direction
            return step + 1
        length, scores, residuals = _line_search(loss, parameters, scores, direction, slope)
        parameters += length * direction
        previous, gradient = gradient, loss.gradient(parameters, residuals)
        if np.vdot(direction, gradient - previous) > 0:
            history.append((length * direction, gradient - previous))
    return most_steps + 1


def _steer(gradient: Floats, history: deque[tuple[Floats, Floats]], divide: Divide) -> Floats:
    """L-BFGS's two loops: correct the estimated curvature by what the recent steps saw."""
    amounts = []
    for moved, turned in reversed(history):
        amounts.append(np.vdot(moved, gradient) / np.vdot(moved, turned))
        gradient = gradient - amounts[-1] * turned
    direction = divide(gradient)
    if history:
        moved, turned = history[-1]
        direction *= np.vdot(moved, turned) / np.vdot(turned, divide(turned))
    for (moved, turned), amount in zip(history, reversed(amounts), strict=True):
        direction += (amount - np.vdot(turned, direction) / np.vdot(moved, turned)) * moved
    return direction


def _line_search(
    loss: _Loss, parameters: Floats, scores: Floats, direction: Floats, first_slope: float
) -> tuple[float, Floats, Floats]:
    """A step length where the slope has mostly gone, with its scores and residuals. Reads the table once."""
    shift, pull = loss.scores(direction), loss.penalties * direction
    short, long, length = (0.0, first_slope), None, 1.0
    for _ in range(60):
        tried, moved = length, shift * length
        moved += scores
        residuals = loss.residuals(moved)
        slope = np.einsum("ij,ij->", residuals, shift) + np.vdot(pull, parameters + length * direction)
        if 0.4 * first_slope <= slope <= -0.3 * first_slope:
            break
        if slope < 0:
            short = length, slope
        else:
            long = length, slope
        if long is None:
            length *= 2
        else:
            fraction = short[1] / (short[1] - long[1])
            length = short[0] + (long[0] - short[0]) * min(max(fraction, 0.1), 0.9)
    return tried, moved, residuals


def _probabilities(scores: Floats) -> Floats:
    if len(scores) == 1:
        halves = np.tanh(scores / 2)
        halves *= 0.5
        halves += 0.5
        return halves
    odds = scores - scores.max(axis=0)
    np.exp(odds, out=odds)
    odds *= 1 / odds.sum(axis=0)
    return odds


def _inverse_curvature(loss: _Loss, parameters: Floats, unseen_variances: Floats) -> Divide:
    """The Hessian is taken as (between classes) ⊗ (between features), which for two classes is exact."""
    chances = _probabilities(loss.scores(parameters))
    bends = loss.shares * ((chances * (1 - chances)).sum(axis=0) + 1e-12)
    total = bends.sum()
    weighted = chances * loss.shares
    mixing = axes_of_covariance((np.diag(weighted.sum(axis=1)) - weighted @ chances.T) / total)
    strengths = np.maximum(mixing.variances, 1e-3 / len(chances))[:, np.newaxis]
    strengths[-1] = strengths[0]  # adding the same to every class changes nothing: do not stride that way

    centre = bends @ loss.features / total
    centred = loss.features - centre
    centred *= np.sqrt(bends)[:, np.newaxis]
    spreads = np.einsum("ij,ij->j", centred, centred) + total * unseen_variances
    units, inverses = 1 / np.sqrt(strengths * spreads + loss.penalties[:-1]), None
    if len(centre) <= _MOST_COLUMNS_CORRELATED:
        correlations = (strengths * units)[:, :, np.newaxis] * (centred.T @ centred) * units[:, np.newaxis]
        np.einsum("kii->ki", correlations)[:] = 1 + 1e-11  # a little over 1, for twin columns
        inverses = np.linalg.inv(correlations)

    def divide(gradient: Floats) -> Floats:
        mixed = mixing.directions @ gradient
        slopes = (mixed[:, :-1] - mixed[:, -1:] * centre) * units
        slopes = units * (slopes if inverses is None else (inverses @ slopes[:, :, np.newaxis])[:, :, 0])
        intercepts = mixed[:, -1:] / (strengths * total) - slopes @ centre[:, np.newaxis]
        return mixing.directions.T @ np.hstack([slopes, intercepts])

    return divide
