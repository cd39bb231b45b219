"""What a learner is: its settings, its fitted form, and the entry that joins them.

Commands, reports and model files ask a learner only what is declared here, so a new one needs no change
elsewhere.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.jsonio.fields import Field
from stockboost.tables.frames import Label

if TYPE_CHECKING:
    from stockboost.learners.base import Examples
    from stockboost.learners.description import Part
    from stockboost.learners.formulas import Formula
    from stockboost.learners.projection import Projection
    from stockboost.learners.tree import Tree


@dataclass(frozen=True)
class Settings:
    """A learner's settings are the fields of a subclass. It overrides what is true of it below."""

    @property
    def takes_missing(self) -> bool:
        """If not, missing values are filled with the training mean."""
        return False

    @property
    def takes_categories(self) -> bool:
        """If so, a text column is one feature of category codes. If not, it is one-hot encoded."""
        return False

    @property
    def wants_scaling(self) -> bool:
        return not self.takes_missing

    @property
    def has_stages(self) -> bool:
        """Whether `Fitted.staged` answers as fits with fewer `n_estimators` would, so that one serves all."""
        return False

    @property
    def readable(self) -> bool:
        """Whether a person can follow the whole model. `compare` says when such a one is as good as any."""
        return False

    @property
    def uses_stumps(self) -> bool:
        """If so, a poor score is checked against a full tree's, to tell the user of underfitting."""
        return False

    def needs_calibration(self, examples: Examples) -> bool:
        """Whether its probabilities, once it is trained on these rows, must be checked on held-out ones."""
        return False


class Answers(NamedTuple):
    #: (rows,) class numbers or values.
    predicted: np.ndarray
    #: (rows, classes); None for a quantity.
    probabilities: Floats | None

    def take(self, rows: slice) -> Answers:
        return Answers(self.predicted[rows], None if self.probabilities is None else self.probabilities[rows])


class Names:
    """The features that a learner reads and the classes that it answers, by number and by name."""

    def __init__(
        self, features: Sequence[str], classes: Sequence[Label], categories: Sequence[Sequence[str]] = ()
    ) -> None:
        self.features, self.classes = features, classes
        #: For each feature, the category that each code stands for. A number feature has none.
        self.categories = categories or [()] * len(features)
        self.feature_numbers = {name: at for at, name in enumerate(features)}
        self.class_numbers = {label: at for at, label in enumerate(classes)}


class Fitted(ABC):
    """A trained learner. `features` are always shaped (rows, features)."""

    __slots__ = ()

    #: The learner's name in the registry and in model files.
    kind: ClassVar[str]

    @abstractmethod
    def answer(self, features: Floats, jobs: int | None = None) -> Answers: ...

    @abstractmethod
    def to_json(self, names: Names) -> dict[str, Any]:
        """Plain values and numpy arrays."""

    @classmethod
    @abstractmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        """The inverse of `to_json`. The file is not trusted, and `Field` checks each value that is read."""

    @abstractmethod
    def summary(self) -> str:
        """The start of a sentence, such as "A forest of 100 trees"."""

    def predict(self, features: Floats) -> np.ndarray:
        return self.answer(features).predicted

    def probabilities(self, features: Floats) -> Floats:
        if (probabilities := self.answer(features).probabilities) is None:
            raise StockboostError("This model predicts a quantity, so it has no class probabilities.")
        return probabilities

    def describe(self) -> Iterator[Part]:
        """What `show` prints, the chief part first."""
        return iter(())

    def staged(self, features: Floats, sizes: Sequence[int], jobs: int | None = None) -> Iterator[Answers]:
        """The answers of the first `size` members, for each of the ascending sizes. See `has_stages`."""
        raise NotImplementedError(f"{self.kind} has no stages")

    def importances(self, n_features: int) -> Floats | None:
        """Each feature's share of what the learner gained in training, as scikit-learn defines it."""
        return None

    def out_of_bag(self, examples: Examples, jobs: int | None = None) -> Floats | None:
        """For the rows that it was just trained on, probabilities from the members that did not see them.

        A row that every member saw gets NaN. Without this, calibration fits the learner again.
        """
        return None

    def held_out_fit(self) -> tuple[Fitted, Ints] | None:
        """Just after training, a fit that it made without some of the rows, and the numbers of those rows.

        Their answers may have told that fit when to stop, and nothing else. `fit` scores a large table on
        them, where it would otherwise fit the learner again.
        """
        return None

    def formula(self) -> Formula:
        """How it computes its scores, for `predict --explain` and `export`."""
        raise StockboostError(f"A model of kind {self.kind} can be neither explained nor exported.")

    def member_trees(self) -> Sequence[Tree]:
        """The trees that `show --tree N` picks from."""
        return ()

    def projection(self) -> Projection | None:
        """The components that it finds on the way, as LDA does."""
        return None


@dataclass(frozen=True)
class Learner:
    settings: type[Settings]
    #: `fit(examples, settings, *, seed, jobs)`
    fit: Callable[..., Fitted]
    fitted: type[Fitted]
    classifies: bool = True
    regresses: bool = False
