"""What every learner is given, and the checks and rules that they share."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_number
from stockboost.errors import StockboostError
from stockboost.learners.array_checks import (
    checked_categories,
    checked_codes,
    checked_features,
    checked_target,
    checked_weights,
    refuse_infinities,
)
from stockboost.tables.frames import TableError


@dataclass(frozen=True)
class Examples:
    """Rows to learn from. Constructing them checks and converts the arrays, since kernels check no bounds."""

    #: (rows, columns) of finite numbers, with NaN for a missing one.
    features: Floats
    #: (rows,) class numbers from 0, or the values to regress on. Empty for PCA, which needs none.
    target: np.ndarray
    #: 0 for regression.
    n_classes: int
    #: (rows,) how many times each row counts.
    weights: Floats | None = None
    #: (columns,) how many categories each column has, or 0 for numbers. Such a column holds codes from 0.
    categories: Ints | None = None
    #: (rows,) codes from 0. Rows of one group belong on one side of any split into training and test rows.
    groups: Ints | None = None
    #: (rows,) each row's place among the distinct dates, from 0, if the rows are in time order.
    times: Ints | None = None
    #: How many dates a row's label looks ahead.
    horizon: int = 0

    def __post_init__(self) -> None:
        check_number("n_classes", self.n_classes, 0, whole=True)
        check_number("horizon", self.horizon, 0, whole=True)
        features = checked_features(self.features)
        rows = len(features)
        vars(self).update(
            features=features,
            target=checked_target(self.target, rows, self.n_classes),
            n_classes=int(self.n_classes),
            weights=None if self.weights is None else checked_weights(self.weights, rows),
            categories=None if self.categories is None else checked_categories(self.categories, features),
            groups=None if self.groups is None else checked_codes(self.groups, rows, "groups"),
            times=None if self.times is None else checked_codes(self.times, rows, "times"),
        )

    def take(self, rows: np.ndarray) -> Examples:
        by_row = {name: getattr(self, name) for name in ("features", "target", "weights", "groups", "times")}
        return self._unchecked(**{name: array[rows] for name, array in by_row.items() if array is not None})

    def with_weights(self, weights: Floats | None) -> Examples:
        """The same rows with weights that a learner computed. Like `take`, this repeats no check."""
        return self._unchecked(weights=weights)

    def row_weights(self) -> Floats:
        return np.ones(len(self.features)) if self.weights is None else self.weights

    def learnable(self) -> Examples:
        """These examples less the rows of zero weight, or an error if no learner could fit them."""
        kept = self if self.weights is None or self.weights.all() else self.take(self.weights > 0)
        if kept.features.size == 0:
            raise StockboostError(
                "There is nothing to learn from: the training data has no rows or no columns."
            )
        if kept.target.size == 0:
            raise StockboostError("The target is empty. Give one value for each row of the features.")
        if kept.n_classes and (kept.target == kept.target[0]).all():
            raise StockboostError("The training rows hold only one class. Learning needs at least two.")
        refuse_infinities(self.features)
        return kept

    def of_classes(self, learner: str) -> Examples:
        if not self.n_classes:
            raise StockboostError(
                f"{learner} predicts classes, not numbers. Use boost, linear, a tree or a forest."
            )
        return self

    def _unchecked(self, **changes: np.ndarray | None) -> Examples:
        changed = copy(self)
        vars(changed).update(changes)
        return changed


class CannotBoostError(StockboostError):
    """No first model does better than chance on these rows."""


class NotFiniteError(TableError):
    """A stage computed NaN or infinity, from a missing value or an enormous one."""


def finite(results: np.ndarray) -> np.ndarray:
    if not np.isfinite(results).all():
        raise NotFiniteError("Some values are too large for this model to compute with. Check their units.")
    return results


def most_likely(probabilities: Floats, threshold: float = 0.5) -> Ints:
    """Each row's class. Of two classes, the second is chosen when its probability exceeds `threshold`."""
    if probabilities.shape[1] == 2:
        return (probabilities[:, 1] > threshold).astype(np.intp)
    return probabilities.argmax(axis=1)


def softmax(scores: Floats) -> Floats:
    """(classes, rows) scores to (rows, classes) probabilities, without overflow."""
    odds = np.exp(scores - scores.max(axis=0))
    return (odds / odds.sum(axis=0)).T


def as_shares(amounts: Floats) -> Floats:
    return amounts / total if (total := amounts.sum()) > 0 else amounts


def check_threshold(threshold: float, n_classes: int) -> None:
    if threshold != 0.5 and n_classes != 2:
        raise StockboostError("A threshold applies only to a target with two classes. Leave it out.")
