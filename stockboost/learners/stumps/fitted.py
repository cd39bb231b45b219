"""What stumps on numbers (`stump.py`) and on categories (`categorical.py`) share as fitted models."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.jsonio.fields import Field
from stockboost.learners.base import Examples, checked_features
from stockboost.learners.description import Part, StumpRule
from stockboost.learners.formulas import Formula, TermSum
from stockboost.learners.interface import Answers, Fitted, Names, Settings
from stockboost.learners.terms import Axis, Term


@dataclass(frozen=True)
class StumpSettings(Settings):
    """A stump has nothing to set."""

    takes_missing = True
    takes_categories = True
    readable = True
    uses_stumps = True

    def needs_calibration(self, examples: Examples) -> bool:
        return True


class BaseStump(Fitted):
    """A rule that reads one feature and answers a class. Subclasses are dataclasses with these fields."""

    __slots__ = ()
    kind = "stump"

    feature: int
    missing: int
    n_classes: int
    n_features: int | None

    @abstractmethod
    def classify(self, values: Floats) -> Ints:
        """The class for each value of the stump's own feature."""

    @abstractmethod
    def steps(self) -> tuple[Axis, list[int]]:
        """How the feature's values fall into steps, and each step's class."""

    @property
    def is_constant(self) -> bool:
        return False

    def as_model(self, n_features: int) -> Self:
        """A copy that refuses rows with any other number of columns."""
        return replace(cast(Any, self), n_features=n_features)

    def predict(self, features: Floats) -> Ints:
        return self.classify(checked_features(features, self.n_features)[:, self.feature])

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        """A stump does not hedge: its class gets a probability of 1."""
        predicted = self.predict(features)
        return Answers(predicted, np.eye(self.n_classes)[predicted])

    def importances(self, n_features: int) -> Floats:
        shares = np.zeros(n_features)
        shares[self.feature] = 0 if self.is_constant else 1
        return shares

    def summary(self) -> str:
        return "A stump"

    def describe(self) -> Iterator[Part]:
        yield StumpRule(self)

    def formula(self) -> Formula:
        one_hot = np.eye(self.n_classes)
        if self.is_constant:
            return TermSum([], one_hot[self.missing], "probability")
        axis, classes = self.steps()
        return TermSum([Term((axis,), one_hot[classes])], np.zeros(self.n_classes), "probability")

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        from stockboost.learners.stump import Stump
        from stockboost.learners.stumps.categorical import CategoryStump  # both subclass this class

        read = CategoryStump.read if field.optional("categories") else Stump.read
        return cast(Self, read(field, names).as_model(len(names.features)))
