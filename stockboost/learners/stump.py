"""The decision stump: one feature, one threshold, and an answer for either side.

`search` finds the stump with the least weighted error. It tries every feature, every threshold between two
different values, and both directions. Ties go to the first feature, then to the lowest threshold.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.deferred import compiled_on_first_call
from stockboost.jsonio.fields import Field, finite_threshold
from stockboost.learners.base import Examples
from stockboost.learners.base_stump import BaseStump, StumpSettings
from stockboost.learners.interface import Learner, Names
from stockboost.learners.terms import Axis

#: Errors closer than this are tied, so that rounding never picks the winner.
TIE = 1e-11


@compiled_on_first_call
def search(
    order: Ints, thresholds: Floats, n_known: Ints, labels: Floats, weights: Floats
) -> tuple[int, float, int]:
    """The best stump's feature, its threshold, and its answer above that threshold: +1 or -1.

    `labels` are +1 or -1, and `weights` sum to 1. `order[feature]` lists the rows by ascending value, and
    `thresholds[feature, rank]` lies just above the row at that rank. See `ExactSearch`.
    """
    n_features, n_rows = order.shape
    signed_weights = labels * weights
    minus_weight = (1 - signed_weights.sum()) / 2  # of all the rows labelled -1

    # The stump to beat gives every row the heavier label.
    least_error = min(minus_weight, 1 - minus_weight)
    best = (0, -math.inf, +1 if minus_weight < 0.5 - TIE else -1)

    for feature in range(n_features):
        # `error` is that of the stump "+1 above the threshold, else -1". The threshold starts under every
        # value, so that stump is wrong on the rows labelled -1. Its mirror image, "-1 above, else +1", is
        # wrong wherever it is right, so the two errors add up to 1.
        error, error_of_both = minus_weight, 1.0

        # Rows that lack the feature, if any, come last. They get their own heavier label in either stump.
        lead = 0.0  # of +1 over -1 among them
        for rank in range(n_known[feature], n_rows):
            lead += signed_weights[order[feature, rank]]
        error += min(lead, 0.0)
        error_of_both -= abs(lead)

        # Sweep the threshold upwards. Each row that it passes is now answered -1: a +1 row turns wrong,
        # and a -1 row turns right. Keep the stump, or its mirror image, if it is the best so far.
        for rank in range(n_known[feature]):
            error += signed_weights[order[feature, rank]]
            if error < least_error - TIE or error > error_of_both - least_error + TIE:
                threshold, mirror_error = thresholds[feature, rank], error_of_both - error
                if not math.isnan(threshold):  # no threshold lies between equal values
                    least_error = min(error, mirror_error)
                    best = (feature, threshold, +1 if error < mirror_error else -1)
    return best


class ExactSearch:
    """Sorts each feature once, then finds the best stump under one weighting of the rows after another."""

    def __init__(self, features: Floats, classes: Ints) -> None:
        """`features` are (rows, features), NaN if missing. Classes 0 and 1 stand for the labels -1 and +1."""
        columns = np.ascontiguousarray(features.T, dtype=float)
        ascending = np.sort(columns)
        self.features = columns.T
        self.labels = np.where(classes == 1, +1.0, -1.0)
        self.order = np.argsort(columns).astype(np.uint32)
        self.thresholds = thresholds_between(ascending, np.roll(ascending, -1, axis=1))
        self.thresholds[:, -1] = math.inf
        self.n_known = np.count_nonzero(~np.isnan(columns), axis=1)

    def best(self, weights: Floats) -> tuple["Stump", Ints]:
        """The best stump, and its class for each training row."""
        feature, threshold, answer = search(self.order, self.thresholds, self.n_known, self.labels, weights)
        above, below = (1, 0) if answer > 0 else (0, 1)
        if threshold == -math.inf:
            return Stump.constant(above), np.full(len(weights), above, np.uint8)
        is_above = self.features[:, feature] > threshold
        classes = (is_above if above else ~is_above).astype(np.uint8)
        if self.n_known[feature] < len(weights):
            rows = self.order[feature, self.n_known[feature] :]
            classes[rows] = missing = int(weights[rows] @ self.labels[rows] > TIE)
        else:  # a value that is first missing when predicting goes with the side that held more weight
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
    from stockboost.learners.stump_searches import search_for  # which builds on this module

    examples = examples.learnable().of_classes("A stump")
    weights = examples.row_weights()
    stump, _ = search_for(examples, jobs).best(weights / weights.sum())
    return stump.as_model(examples.features.shape[1])


LEARNER = Learner(StumpSettings, fit_stump, Stump)
