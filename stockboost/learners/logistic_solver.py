"""L-BFGS for the log-loss, started at each step from an estimate of the true curvature.

Plain L-BFGS crawls when columns are correlated or on different scales, and Newton's method pays for a full
Hessian at every step. An estimate from a sample of the rows gives nearly Newton's steps for the price of
L-BFGS's, two passes over the table. The estimate only steers: the minimum found is the exact one.

Parameters are one (outputs, features + 1) array, intercepts last. Two classes have one output.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from stockboost.arrays import Floats
from stockboost.learners.base import Examples
from stockboost.learners.scatter import axes_of_covariance, near_origin, refuse_gaps

_REMEMBERED_STEPS = 10
_SAMPLE_ROWS_A_COLUMN = 100
#: With more columns, a full estimate of the curvature costs more than it saves.
_MOST_COLUMNS_CORRELATED = 400
#: The least penalty, for each unit of weight and variance. It keeps separable classes' coefficients finite.
_LEAST_PENALTY = 1e-12


class _Loss:
    """The mean log-loss plus the penalty, as a function of the parameters and of the scores that they give."""

    def __init__(self, examples: Examples, features: Floats, penalty: float) -> None:
        weights = examples.row_weights()
        self.features, self.shares = features, weights / weights.sum()
        labels = np.arange(examples.n_classes)[int(examples.n_classes == 2) :, np.newaxis]
        self.truth = (examples.target == labels).astype(float)
        self.stride = max(len(features) // (_SAMPLE_ROWS_A_COLUMN * (features.shape[1] + 10)), 1)
        sample = features[:: self.stride]
        refuse_gaps(variances := sample.var(axis=0))
        least = _LEAST_PENALTY * np.where(variances > 0, variances, 1) if penalty == 0 else 0
        self.penalties = np.append(np.zeros(len(variances)) + least + penalty / weights.sum(), 0)

    def scores(self, parameters: Floats) -> Floats:
        scores = parameters[:, :-1] @ self.features.T
        scores += parameters[:, -1:]
        return scores

    def probabilities(self, scores: Floats) -> Floats:
        if len(scores) == 1:
            odds_against = np.exp(np.minimum(-scores, 700))
            odds_against += 1
            return np.reciprocal(odds_against, out=odds_against)
        odds = scores - scores.max(axis=0)
        np.exp(odds, out=odds)
        odds /= odds.sum(axis=0)
        return odds

    def residuals(self, probabilities: Floats) -> Floats:
        residuals = probabilities - self.truth
        residuals *= self.shares
        return residuals

    def gradient(self, parameters: Floats, residuals: Floats) -> Floats:
        return (
            np.column_stack([residuals @ self.features, residuals.sum(axis=1)]) + self.penalties * parameters
        )

    def inverse_curvature(self, probabilities: Floats) -> Callable[[Floats], Floats]:
        """A function that divides by the Hessian, taken as (between classes) ⊗ (between features)."""
        sample, chances = self.features[:: self.stride], probabilities[:, :: self.stride]
        shares = (self.shares[:: self.stride] + 1e-12 / len(self.shares)) * self.stride
        bends = shares * ((chances * (1 - chances)).sum(axis=0) + 1e-12)
        total = bends.sum()
        mixing = axes_of_covariance((np.diag(chances @ shares) - (chances * shares) @ chances.T) / total)
        strengths = np.maximum(mixing.variances, 1e-3 / len(chances))[:, np.newaxis]
        if len(chances) > 1:
            strengths[-1] = strengths[
                0
            ]  # adding the same to every class changes nothing: do not stride there

        centre = bends @ sample / total
        centred = (sample - centre) * np.sqrt(bends)[:, np.newaxis]
        penalties = self.penalties[:-1]
        if sample.shape[1] <= _MOST_COLUMNS_CORRELATED:
            # In units of the penalty, one set of axes serves every class.
            units = 1 / np.sqrt(np.einsum("ij,ij->j", centred, centred) + penalties)
            spread = axes_of_covariance(centred.T @ centred * np.outer(units, units))
            axes = spread.directions * units
            curvatures = strengths * spread.variances + axes**2 @ penalties + 1e-12
        else:
            axes, curvatures = None, strengths * np.einsum("ij,ij->j", centred, centred) + penalties

        def divide(gradient: Floats) -> Floats:
            mixed = mixing.directions @ gradient
            slopes = mixed[:, :-1] - mixed[:, -1:] * centre
            slopes = slopes / curvatures if axes is None else (slopes @ axes.T / curvatures) @ axes
            intercepts = mixed[:, -1:] / (strengths * total) - slopes @ centre[:, np.newaxis]
            return mixing.directions.T @ np.hstack([slopes, intercepts])

        return divide


def minimise_log_loss(
    examples: Examples, penalty: float, most_steps: int, tolerance: float
) -> tuple[Floats, Floats, int]:
    """The coefficients, the intercepts, and the steps taken: more than `most_steps` if they did not suffice."""
    features, offset = near_origin(examples.features)
    loss = _Loss(examples, features, penalty)
    parameters = np.zeros((len(loss.truth), features.shape[1] + 1))
    scores = np.zeros_like(loss.truth)
    probabilities = loss.probabilities(scores)
    gradient = loss.gradient(parameters, loss.residuals(probabilities))
    refuse_gaps(gradient)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_REMEMBERED_STEPS)

    for step in range(most_steps):
        if step & (step - 1) == 0:  # the curvature settles, so look at it ever more rarely
            divide = loss.inverse_curvature(probabilities)
            if step <= 4:
                history.clear()
        direction = -_steer(gradient, history, divide)
        slope = np.vdot(direction, gradient)
        if -slope <= tolerance**2 / 4 + 1e-28:
            parameters += direction
            break
        length, scores, probabilities, residuals = _line_search(loss, parameters, scores, direction, slope)
        parameters += length * direction
        previous, gradient = gradient, loss.gradient(parameters, residuals)
        if np.vdot(direction, gradient - previous) > 0:
            history.append((length * direction, gradient - previous))
    else:
        step = most_steps

    if len(parameters) > 1:
        parameters -= parameters.mean(axis=0)
    return parameters[:, :-1].copy(), parameters[:, -1] - parameters[:, :-1] @ offset, step + 1


def _steer(
    gradient: Floats, history: deque[tuple[Floats, Floats]], divide: Callable[[Floats], Floats]
) -> Floats:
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
) -> tuple[float, Floats, Floats, Floats]:
    """A step length where the slope has nearly vanished. Scores are linear in it, so the table is read once."""
    shift, pull = loss.scores(direction), loss.penalties * direction
    short, long, length = (0.0, first_slope), None, 1.0
    for _ in range(40):
        tried, moved = length, scores + length * shift
        probabilities = loss.probabilities(moved)
        residuals = loss.residuals(probabilities)
        slope = np.einsum("ij,ij->", residuals, shift) + np.vdot(pull, parameters + length * direction)
        if 0.2 * first_slope <= slope <= -0.1 * first_slope:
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
    return tried, moved, probabilities, residuals
