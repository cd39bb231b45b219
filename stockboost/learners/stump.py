"""The decision stump: one feature, one threshold, and a class for either side.

The best stump is the one with the least weighted error, over every feature, every threshold between two
different values, and both directions. Ties go to the first feature, then to the lowest threshold.

Rows that lack the feature form a third branch, which votes for their own weighted majority. If no training
row lacked it, that branch votes with the side that held more weight.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.jsonio.fields import Field, finite_threshold
from stockboost.learners.base import Examples
from stockboost.learners.description import (
    Part,
    StumpRule,
)
from stockboost.learners.formulas import Formula, TermSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names, Settings
from stockboost.learners.terms import Axis, Term


@dataclass(frozen=True, slots=True)
class Stump(Fitted):
    kind = "stump"

    feature: int
    threshold: float
    above: int  #: the class when the feature exceeds the threshold
    below: int  #: the class when it does not
    missing: int  #: the class when it is missing
    n_classes: int = 2

    def predict(self, features: Floats) -> Ints:
        values = features[:, self.feature]
        classes = self.below + (self.above - self.below) * (values > self.threshold)
        classes[np.isnan(values)] = self.missing
        return classes

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        """A stump does not hedge: its class gets a probability of 1."""
        predicted = self.predict(features)
        return Answers(predicted, np.eye(self.n_classes)[predicted])

    def importances(self, n_features: int) -> Floats:
        return (np.arange(n_features) == self.feature).astype(float)

    def summary(self) -> str:
        return "A stump"

    def describe(self) -> Iterator[Part]:
        yield StumpRule(self)

    def formula(self) -> Formula:
        axis = Axis(self.feature, np.array([self.threshold]))
        ballots = np.eye(self.n_classes)[[self.below, self.above, self.missing]]
        return TermSum([Term((axis,), ballots)], np.zeros(self.n_classes), "probability")

    def to_json(self, names: Names) -> dict[str, Any]:
        return {
            "feature": names.features[self.feature],
            "above": finite_threshold(self.threshold),
            "then": names.classes[self.above],
            "else": names.classes[self.below],
            "missing": names.classes[self.missing],
        }

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        above, below, missing = (
            field[key].look_up(names.class_numbers) for key in ("then", "else", "missing")
        )
        feature = field["feature"].look_up(names.feature_numbers)
        return cls(feature, field["above"].number(), above, below, missing, len(names.classes))


class StumpLearner:
    """Finds the best stump for one weighting of the rows after another. The columns are sorted only once."""

    def __init__(self, examples: Examples, jobs: int | None = None) -> None:
        from stockboost.engine.stump_search import StumpSearch  # only fitting pays for importing numba

        self._n_classes = examples.n_classes
        self._search = StumpSearch(examples.features, examples.target, examples.n_classes, jobs)
        if not self._search.can_split:
            raise StockboostError("Every feature is constant, so no stump can tell the rows apart.")

    def fit(self, weights: Floats, factors: tuple[float, float] | None = None) -> tuple[Stump, Ints]:
        """The best stump under `weights`, which sum to 1, and its class for each training row.

        Told the `factors` by which the last stump's right and wrong rows were reweighed, it works faster.
        """
        (feature, threshold, above, below, missing), predicted = self._search.best(weights, factors)
        return Stump(feature, threshold, above, below, missing, self._n_classes), predicted


@dataclass(frozen=True)
class StumpSettings(Settings):
    """A stump has nothing to set."""

    takes_missing = True


def fit_stump(
    examples: Examples, settings: StumpSettings = StumpSettings(), *, seed: int = 0, jobs: int | None = None
) -> Stump:
    examples = examples.learnable().of_classes("A stump")
    weights = examples.row_weights()
    return StumpLearner(examples, jobs).fit(weights / weights.sum())[0]


LEARNER = Learner(StumpSettings, fit_stump, Stump)
