"""What every learner is given, and the checks and rules that they share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.messages import counted
from stockboost.tables.frames import TableError


@dataclass(frozen=True)
class Examples:
    """Rows to learn from."""

    #: (rows, columns) of finite numbers, with NaN for a missing one.
    features: Floats
    #: (rows,) class numbers from 0, or the values to regress on.
    target: np.ndarray
    #: 0 for regression.
    n_classes: int
    weights: Floats | None = None
    #: (columns,) how many categories each column has, or 0 for numbers. Such a column holds codes from 0.
    categories: Ints | None = None
    #: (rows,) codes from 0. Rows of one group belong on one side of any split into training and test rows.
    groups: Ints | None = None
    #: (rows,) each row's place among the distinct dates, from 0, if the rows are in time order.
    times: Ints | None = None
    #: How many dates a row's label looks ahead.
    horizon: int = 0

    def take(self, rows: np.ndarray) -> Examples:
        by_row = {name: getattr(self, name) for name in ("features", "target", "weights", "groups", "times")}
        return replace(self, **{name: array[rows] for name, array in by_row.items() if array is not None})

    def row_weights(self) -> Floats:
        return np.ones(len(self.target)) if self.weights is None else self.weights

    def learnable(self) -> Examples:
        """These examples less the rows of no weight, or a refusal if they can teach nothing."""
        kept = self if self.weights is None or self.weights.all() else self.take(self.weights > 0)
        if kept.features.size == 0:
            raise StockboostError(
                "There is nothing to learn from: the training data has no rows or no columns."
            )
        if kept.n_classes and (kept.target == kept.target[0]).all():
            raise StockboostError("The training rows hold only one class. Learning needs at least two.")
        return kept

    def of_classes(self, learner: str) -> Examples:
        if not self.n_classes:
            raise StockboostError(
                f"{learner} predicts classes, not numbers. Use a tree, a forest or AdaBoost."
            )
        return self


def checked_features(features: Any, n_features: int | None = None) -> Floats:
    """`features` as a (rows, columns) array of float64, or an error. It copies and reads no such array.

    A fitted learner calls this before it predicts, with the number of columns that it was trained on.
    """
    array = _as_floats(features, "features")
    if array.ndim != 2:
        raise StockboostError(
            f"The features must be shaped (rows, columns), not {array.shape}. Use reshape(-1, 1) for one "
            "column, or reshape(1, -1) for one row."
        )
    if n_features is not None and array.shape[1] != n_features:
        raise StockboostError(
            f"This model was trained on {counted(n_features, 'column')}, but these rows have "
            f"{array.shape[1]}. Give it the same columns, in the same order."
        )
    return array


def _as_floats(values: Any, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise StockboostError(f"The {name} must be an array of numbers: {error}.") from None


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
