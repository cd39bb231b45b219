"""The penalised log-loss, and the preconditioner with which L-BFGS minimises it.

Plain L-BFGS is slow when columns are correlated or on different scales, and Newton's method pays for a full
Hessian at every step. Here an approximate Hessian, from a sample of the rows, is computed again only when the
log-odds have moved far. It only chooses directions: the minimum is that of the whole table.

Parameters are one (outputs, features + 1) array, intercepts last. Two classes have one output.
"""

from functools import partial

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.learners.base import Examples, as_shares, softmax
from stockboost.learners.solvers.lbfgs import Preconditioner, minimise
from stockboost.learners.solvers.scatter import near_origin, refuse_gaps, row_blocks, weighted_rows
from stockboost.tables.preprocessing import varies

#: Stands in for no penalty, per unit of variance, and keeps the coefficients of separable classes finite.
_MIN_PENALTY = 1e-12
#: Up to this many rows times parameters, two more digits than were asked for cost a few milliseconds.
_SMALL_PROBLEM = 300_000

#: The Hessian's sample takes every k-th row, with k as large as these three allow.
_MIN_SAMPLE_ROWS, _MIN_SAMPLE_ROWS_PER_COLUMN, _MAX_STRIDE = 2000, 8, 13
#: A sample with this many rows per parameter has a minimum that is a good start for the whole table.
_WARM_START_ROWS_PER_PARAMETER = 30
#: With more columns, inverting their covariance costs more than it saves, and only variances are used.
_MAX_CORRELATED_COLUMNS = 400
#: The most multiplications that may go into a covariance for each class.
_MAX_SEPARATE_WORK = 20_000_000
#: The Hessian is computed again once the log-odds of the uncertain rows have moved by about this much.
_LOG_ODDS_RADIUS = 2.0


def minimise_log_loss(
    examples: Examples, penalty: float, max_iter: int, tolerance: float
) -> tuple[Floats, Floats, int]:
    """The coefficients, the intercepts, and the iterations used: more than `max_iter` if they fell short."""
    (features, offset), weights = near_origin(examples.features), examples.row_weights()
    sample = _Sample(features, examples.target, weights)
    penalties = penalty / weights.sum() if penalty else _MIN_PENALTY * sample.variances
    # A constant column's rounding errors must earn no coefficient, however weak the penalty.
    penalties = np.where(varies(sample.variances, offset), penalties, 1 + offset**2)

    start = np.zeros((1 if examples.n_classes == 2 else examples.n_classes, features.shape[1] + 1))
    if len(features) * start.size <= _SMALL_PROBLEM:
        tolerance /= 100
    elif _WARM_START_ROWS_PER_PARAMETER * start.size <= len(sample.target) < len(features):
        start = sample.minimum(penalties, start, max_iter)
    # At even odds, a move of the log-odds by m is worth m² / 8. Half the tolerance leaves a margin.
    least_gain = (tolerance / 2) ** 2 / 8
    loss = partial(_loss_and_gradient, features, examples.target, as_shares(weights), penalties)
    preconditioner = partial(sample.preconditioner, penalties)
    parameters, iterations = minimise(loss, preconditioner, start, max_iter, least_gain)
    coefficients = parameters[:, :-1].copy()
    return coefficients, parameters[:, -1] - coefficients @ offset, iterations


def class_probabilities(scores: Floats) -> Floats:
    """(outputs, rows) log-odds to (rows, classes) probabilities."""
    return softmax(np.vstack([np.zeros_like(scores), scores]) if len(scores) == 1 else scores)


def _scores(parameters: Floats, features: Floats) -> Floats:
    scores = parameters[:, :-1] @ features.T
    scores += parameters[:, -1:]
    return scores


def _loss_and_gradient(
    features: Floats, target: Ints, shares: Floats, penalties: Floats, parameters: Floats
) -> tuple[float, Floats]:
    """The mean log-loss plus the penalty. `shares` are row weights that sum to 1."""
    gradient = np.zeros_like(parameters)
    gradient[:, :-1] = penalties * parameters[:, :-1]
    loss = float(np.vdot(gradient, parameters)) / 2
    log_loss = _binary_log_loss if len(parameters) == 1 else _multinomial_log_loss
    for rows in row_blocks(len(features), max(parameters.shape)):
        block_loss, residuals = log_loss(_scores(parameters, features[rows]), target[rows], shares[rows])
        loss += block_loss
        gradient[:, :-1] += residuals @ features[rows]
        gradient[:, -1] += residuals.sum(axis=1)
    refuse_gaps(gradient)
    return loss, gradient


def _binary_log_loss(scores: Floats, target: Ints, shares: Floats) -> tuple[float, Floats]:
    """The rows' weighted loss, and its derivative by each score."""
    signs = 1.0 - 2.0 * target
    against = scores[0] * signs  # the log-odds against the true class
    losses = np.log1p(np.exp(-np.abs(against))) + np.maximum(against, 0)
    return shares @ losses, (np.exp(against - losses) * signs * shares)[np.newaxis]


def _multinomial_log_loss(scores: Floats, target: Ints, shares: Floats) -> tuple[float, Floats]:
    """As `_binary_log_loss`. It works in the memory of `scores`."""
    true_class = target, np.arange(len(target))
    scores -= scores.max(axis=0)
    true_scores = scores[true_class]
    residuals = np.exp(scores, out=scores)
    totals = residuals.sum(axis=0)
    residuals *= shares / totals
    residuals[true_class] -= shares
    return shares @ (np.log(totals) - true_scores), residuals


class _Sample:
    """The rows from which the Hessian and the starting point are estimated."""

    @np.errstate(over="ignore", invalid="ignore")  # refuse_gaps reports it
    def __init__(self, features: Floats, target: Ints, weights: Floats) -> None:
        rows, columns = features.shape
        wanted = max(_MIN_SAMPLE_ROWS, _MIN_SAMPLE_ROWS_PER_COLUMN * columns)
        stride = min(max(rows // wanted, 1), _MAX_STRIDE)
        self.features, self.target = np.ascontiguousarray(features[::stride]), target[::stride]
        self.shares = as_shares(weights[::stride] + 1e-12 * weights.mean())
        self.variances = self.features.var(axis=0)
        #: Columns that look constant here, as a rare category's may, take their variance from all the rows.
        self.missed = np.ptp(self.features, axis=0) == 0
        self.variances[self.missed] = features[:, self.missed].var(axis=0)
        refuse_gaps(self.variances)

    def minimum(self, penalties: Floats, start: Floats, max_iter: int) -> Floats:
        """The sample's own fit, found to within its sampling error. One row's worth of penalty bounds it."""
        rows = len(self.target)
        penalties = penalties + self.variances / rows
        loss = partial(_loss_and_gradient, self.features, self.target, self.shares, penalties)
        return minimise(loss, partial(self.preconditioner, penalties), start, max_iter, 1 / rows)[0]

    def preconditioner(self, penalties: Floats, parameters: Floats) -> Preconditioner:
        """A Hessian with one block per output, which for two classes is exact on the sample.

        Each block is the features' second moment under the row weights `p * (1 - p)`.
        """
        outputs = len(parameters)
        probabilities = class_probabilities(_scores(parameters, self.features)).T[-outputs:]
        curvatures = (probabilities * (1 - probabilities) + 1e-12) * self.shares
        totals = curvatures.sum(axis=1, keepdims=True)
        means = curvatures @ self.features / totals
        inverses = self._inverse_covariances(curvatures, means, penalties)

        def solve(gradient: Floats) -> Floats:
            slopes = (gradient[:, :-1] - gradient[:, -1:] * means) / totals
            slopes = slopes * inverses if inverses.ndim == 2 else (slopes[:, np.newaxis] @ inverses)[:, 0]
            intercepts = gradient[:, -1:] / totals - (slopes * means).sum(axis=1, keepdims=True)
            step = np.hstack([slopes, intercepts])
            # Adding the same to every class changes no probability, and the penalty wants a sum of zero.
            return step - step.mean(axis=0) if outputs > 1 else step

        def is_stale(later: Floats) -> bool:
            moves = _scores(later - parameters, self.features)
            return np.einsum("ij,ij,ij->", curvatures, moves, moves) / totals.sum() > _LOG_ODDS_RADIUS**2

        return Preconditioner(solve, is_stale)

    def _inverse_covariances(self, curvatures: Floats, means: Floats, penalties: Floats) -> Floats:
        """One for each output if that is cheap, and otherwise one that they all share."""
        outputs, columns = means.shape
        separate = outputs * self.features.size * columns <= _MAX_SEPARATE_WORK
        groups = [slice(at, at + 1) for at in range(outputs)] if separate else [slice(None)]
        return np.array([self._inverse_covariance(curvatures[g], means[g], penalties) for g in groups])

    def _inverse_covariance(self, curvatures: Floats, means: Floats, penalties: Floats) -> Floats:
        """Of the features around these outputs' means, with the penalty. If too wide, only its diagonal."""
        total = curvatures.sum()
        row_shares, output_shares = curvatures.sum(axis=0) / total, curvatures.sum(axis=1) / total
        centre = output_shares @ means
        overall = self.features - centre
        overall *= np.sqrt(row_shares)[:, np.newaxis]
        between = weighted_rows(means - centre, output_shares)
        # The factor keeps duplicate columns invertible.
        variances = np.einsum("ij,ij->j", overall, overall) * (1 + 1e-10) - (between**2).sum(axis=0)
        variances += penalties * len(means) / total + self.missed * self.variances
        if len(variances) > _MAX_CORRELATED_COLUMNS:
            return 1 / variances
        units = np.outer(variances**-0.5, variances**-0.5)
        correlations = (overall.T @ overall - between.T @ between) * units
        np.fill_diagonal(correlations, 1)
        return np.linalg.inv(correlations) * units
