"""What every learner is given, and the checks and rules that they share."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, cast

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError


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

    def take(self, rows: np.ndarray) -> Examples:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, features=self.features[rows], target=self.target[rows], weights=weights)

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


def check_number(name: str, value: Any, least: float, most: float = math.inf, *, whole: bool = False) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral if whole else Real)
        or not least <= cast(float, value) <= most
    ):
        bounds = f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise StockboostError(f"{name} must be a {'whole ' if whole else ''}number {bounds}, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in choices:
        listed = ", ".join(str(choice).lower() for choice in choices)
        raise StockboostError(f"{name} must be one of {listed}, not {value!r}.")
