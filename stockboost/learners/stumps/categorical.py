"""The stump for a column of categories: each category answers the class that weighs most in it.

A column of many categories can fit anything, noise included. So its rare categories are pooled, and it
competes with the other columns by its leave-one-out error, in which no row helps to answer itself.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.jsonio.fields import Field
from stockboost.learners.interface import Names
from stockboost.learners.stumps.fitted import BaseStump
from stockboost.learners.terms import Axis

#: Up to this many categories can be parted in about as many ways as a column of numbers has thresholds.
FEW_CATEGORIES = 8
#: Among more, a category needs this many rows for an answer of its own.
LEAST_ROWS = 10


@dataclass(frozen=True, slots=True)
class CategoryStump(BaseStump):
    feature: int
    answers: tuple[int, ...]  #: the class for each category's code
    missing: int  #: the class for a missing value or an unknown category
    n_classes: int = 2
    n_features: int | None = field(default=None, compare=False, repr=False)

    def classify(self, values: Floats) -> Ints:
        known = (values >= 0) & (values < len(self.answers))
        return np.array([*self.answers, self.missing])[np.where(known, values, -1).astype(np.intp)]

    @property
    def exceptions(self) -> dict[int, int]:
        """The class of each code whose class is not that of a missing value."""
        return {code: answer for code, answer in enumerate(self.answers) if answer != self.missing}

    def steps(self) -> tuple[Axis, list[int]]:
        classes, steps = np.unique(self.answers, return_inverse=True)
        return Axis(self.feature, None, steps), [*classes, self.missing]

    def to_json(self, names: Names) -> dict[str, Any]:
        categories = names.categories[self.feature]
        return {
            "feature": names.features[self.feature],
            "categories": {categories[code]: names.classes[at] for code, at in self.exceptions.items()},
            "else": names.classes[self.missing],
        }

    @classmethod
    def read(cls, saved: Field, names: Names) -> Self:
        feature, listed = saved["feature"].look_up(names.feature_numbers), saved["categories"]
        categories, otherwise = names.categories[feature], saved["else"].look_up(names.class_numbers)
        if not categories or not listed.mapping().keys() <= set(categories):
            listed.refuse("name only categories of the stump's feature")
        classes = {name: listed[name].look_up(names.class_numbers) for name in listed.mapping()}
        answers = tuple(classes.get(name, otherwise) for name in categories)
        return cls(feature, answers, otherwise, len(names.classes))


class CategoryColumn:
    """One column of category codes, ready to be searched under one weighting of the rows after another."""

    def __init__(
        self, feature: int, values: Floats, n_categories: int, classes: Ints, n_classes: int
    ) -> None:
        self._feature, self._classes, self._n_classes = feature, classes, n_classes
        codes = np.nan_to_num(values, nan=n_categories).astype(np.intp)
        counts = np.bincount(codes, minlength=n_categories + 1)[:-1]
        self._has_many = int(np.count_nonzero(counts)) > FEW_CATEGORIES
        has_own_group = counts >= (LEAST_ROWS if self._has_many else 1)
        #: Group 0 pools the missing values and the rare categories.
        self._group_of_code = np.where(has_own_group, has_own_group.cumsum(), 0)
        self._groups = np.append(self._group_of_code, 0)[codes].astype(np.uint32)
        self._answers = np.empty(has_own_group.sum() + 1, classes.dtype)

    def error(self, weights: Floats, tie: float) -> float:
        """Choose each group's class, and return the error by which this column competes."""
        from stockboost.engine.stump_search import answer_groups

        totals = np.zeros((len(self._answers), self._n_classes))
        return answer_groups(self._groups, self._classes, weights, totals, self._has_many, tie, self._answers)

    def stump(self) -> tuple[CategoryStump, Ints]:
        """The stump of the last call of `error`, and its class for each training row."""
        answers = tuple(self._answers[self._group_of_code].tolist())
        stump = CategoryStump(self._feature, answers, int(self._answers[0]), self._n_classes)
        return stump, self._answers[self._groups]
