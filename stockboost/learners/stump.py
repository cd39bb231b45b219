"""The decision stump: one feature, one threshold, and an answer for either side.

`search` finds the stump with the least weighted error. It tries every feature, every threshold between two
different values, and both directions. Ties go to the first feature, then to the lowest threshold.

It finds every stump of `learn`. A table that is long, has gaps or has more than two classes is searched in
`stumps/searches.py`.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.deferred import compiled_on_first_call
from stockboost.jsonio.fields import Field, finite_threshold
from stockboost.learners.base import Examples
from stockboost.learners.interface import Learner, Names
from stockboost.learners.stumps.fitted import BaseStump, StumpSettings
from stockboost.learners.terms import Axis

#: Errors closer than this are tied, so that rounding never picks the winner.
TIE = 1e-11


@compiled_on_first_call
def search(order: Ints, thresholds: Floats, labels: Floats, weights: Floats) -> tuple[int, float, int]:
    """The best stump's feature, its threshold, and its answer above that threshold: +1 or -1.

    `labels` are +1 or -1, and `weights` sum to 1. `order[feature]` lists the rows by ascending value, and
    `thresholds[feature, rank]` lies between the row at that rank and the next.
    """
    n_features, n_rows = order.shape
    signed_weights = labels * weights
    weight_of_minus_rows = (1 - signed_weights.sum()) / 2

    # The stump to beat gives every row the heavier label.
    least_error = min(weight_of_minus_rows, 1 - weight_of_minus_rows)
    best = (0, -math.inf, +1 if weight_of_minus_rows < 0.5 - TIE else -1)

    for feature in range(n_features):
        # The weighted error of "+1 above the threshold, else -1". The threshold starts below every value,
        # so every row is answered +1, and the rows labelled -1 are the wrong ones.
        error = weight_of_minus_rows

        for rank in range(n_rows - 1):
            # Move the threshold past one row. It is now answered -1: a +1 row turns wrong, a -1 row right.
            error += signed_weights[order[feature, rank]]
            # The opposite stump, "-1 above the threshold, else +1", is wrong on all the other rows.
            opposite_error = 1 - error

            if error < least_error - TIE or opposite_error < least_error - TIE:
                threshold = thresholds[feature, rank]
                if not math.isnan(threshold):  # no threshold lies between equal values
                    least_error = min(error, opposite_error)
                    best = (feature, threshold, +1 if error < opposite_error else -1)
    return best


class ExactSearch:
    """Sorts each feature once, then finds the best stump under one weighting of the rows after another."""

    def __init__(self, features: Floats, classes: Ints) -> None:
        """`features` are (rows, features), none missing. Classes 0 and 1 stand for the labels -1 and +1."""
        self.columns = np.ascontiguousarray(features.T, dtype=float)
        self.labels = np.where(classes == 1, +1.0, -1.0)
        self.order = np.argsort(self.columns).astype(np.uint32)
        ascending = np.sort(self.columns)
        self.thresholds = thresholds_between(ascending[:, :-1], ascending[:, 1:])

    def best(self, weights: Floats) -> tuple["Stump", Ints]:
        """The best stump, and its class for each training row."""
        feature, threshold, answer = search(self.order, self.thresholds, self.labels, weights)
        above, below = (1, 0) if answer == +1 else (0, 1)
        is_above = self.columns[feature] > threshold
        classes = (is_above if above == 1 else ~is_above).astype(np.uint8)
        if threshold == -math.inf:
            return Stump.constant(above), classes
        # If a row to be predicted lacks this feature, it goes with the side that holds more weight.
        missing = above if weights.dot(is_above) > 0.5 + TIE else below
        return Stump(feature, threshold, above, below, missing), classes


def thresholds_between(lower: Floats, upper: Floats) -> Floats:
    """Midpoints. NaN between equal values, which no threshold parts, and infinity before a missing value."""
    middle = lower / 2 + upper / 2
    middle = np.where(middle < upper, middle, lower)  # neighbouring floats have nothing between them
    middle[lower == upper] = math.nan
    middle[np.isnan(upper)] = math.inf
    return middle


@dataclass(frozen=True, slots=True)
class Stump(BaseStump):
    """A fitted stump. `classify` is its whole rule; `BaseStump` only describes it for reports."""

    feature: int
    threshold: float
    above: int  #: the class when the feature exceeds the threshold
    below: int  #: the class when it does not
    missing: int  #: the class when it is missing
    n_classes: int = 2
    #: Of a stump that is a model by itself, how many columns it was trained on.
    n_features: int | None = field(default=None, compare=False, repr=False)

    def classify(self, values: Floats) -> Ints:
        classes = np.where(values > self.threshold, self.above, self.below)
        if self.missing != self.below:
            classes[np.isnan(values)] = self.missing
        return classes

    @classmethod
    def constant(cls, answer: int, n_classes: int = 2) -> Self:
        """The stump that votes one way on every row. It moves the point at which the whole vote tips."""
        return cls(0, math.inf, answer, answer, answer, n_classes)

    @property
    def is_constant(self) -> bool:
        return self.above == self.below == self.missing

    # The rest serves reports, model files and the registry.

    def steps(self) -> tuple[Axis, list[int]]:
        return Axis(self.feature, np.array([self.threshold])), [self.below, self.above, self.missing]

    def to_json(self, names: Names) -> dict[str, Any]:
        if self.is_constant:
            return {"always": names.classes[self.above]}
        return {
            "feature": names.features[self.feature],
            "above": finite_threshold(self.threshold),
            "then": names.classes[self.above],
            "else": names.classes[self.below],
            "missing": names.classes[self.missing],
        }

    @classmethod
    def read(cls, saved: Field, names: Names) -> Self:
        if always := saved.optional("always"):
            return cls.constant(always.look_up(names.class_numbers), len(names.classes))
        classes = (saved[key].look_up(names.class_numbers) for key in ("then", "else", "missing"))
        above, below, missing = classes
        feature = saved["feature"].look_up(names.feature_numbers)
        return cls(feature, saved["above"].number(), above, below, missing, len(names.classes))


def fit_stump(
    examples: Examples, settings: StumpSettings | None = None, *, seed: int = 0, jobs: int | None = None
) -> BaseStump:
    from stockboost.learners.stumps.searches import search_for  # which builds on this module

    examples = examples.learnable().of_classes("A stump")
    weights = examples.row_weights()
    stump, _ = search_for(examples, jobs).best(weights / weights.sum())
    return stump.as_model(examples.features.shape[1])


LEARNER = Learner(StumpSettings, fit_stump, Stump)
