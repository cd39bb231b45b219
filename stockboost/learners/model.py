"""A trained model: typed inputs, preprocessing, a projection, a learner, its calibration, and a record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from stockboost.arrays import Floats
from stockboost.errors import StockboostError
from stockboost.inputs import Columns, Inputs
from stockboost.learners.base import NotFiniteError, finite, most_likely
from stockboost.learners.calibration import Calibration
from stockboost.learners.interface import Answers, Fitted, Names
from stockboost.learners.projection import Projection
from stockboost.learners.recipe import PREDICTS_NOTHING
from stockboost.learners.record import TrainingRecord
from stockboost.tables.frames import Label, TableError
from stockboost.tables.preprocessing import Preprocessing

if TYPE_CHECKING:
    import pandas as pd

#: Rows are encoded and predicted in blocks of about this many cells, to bound memory.
_BLOCK_CELLS = 4_000_000


@dataclass(frozen=True)
class Model:
    preprocessing: Preprocessing
    projection: Projection | None
    #: None if the model is only a projection.
    learner: Fitted | None
    target: str | None
    #: The user's label for each class number; empty for a quantity. Of two, the second is the positive one.
    classes: tuple[Label, ...]
    #: Where its columns come from.
    inputs: Inputs = field(default_factory=Columns)
    training: TrainingRecord = field(default_factory=TrainingRecord)
    #: None leaves the learner's probabilities as they are.
    calibration: Calibration | None = None
    #: Of two classes, the probability that the second must exceed. None leaves the choice to the learner
    #: or, once calibrated, to the larger probability.
    threshold: float | None = None
    #: Of more classes under `--balance`: the class with the largest probability times its weight is chosen.
    class_weights: tuple[float, ...] = ()

    @classmethod
    def over_columns(
        cls,
        learner: Fitted,
        columns: Sequence[str],
        target: str | None,
        classes: Sequence[Label],
        **rest: Any,
    ) -> Model:
        """Wrap a learner that was fitted on these number columns as they are."""
        return cls(Preprocessing(tuple(columns)), None, learner, target, tuple(classes), **rest)

    @property
    def kind(self) -> str:
        """The name of the last stage."""
        last = self.learner or self.projection
        assert last is not None
        return last.kind

    @property
    def predictor(self) -> Fitted:
        """The learner, or a refusal if the model is only a projection."""
        if self.learner is None:
            raise StockboostError(PREDICTS_NOTHING)
        return self.learner

    @property
    def output_projection(self) -> Projection | None:
        """The projection whose components `predict` prints: that of LDA as a learner, or of PCA alone."""
        return self.learner.projection() if self.learner else self.projection

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.preprocessing.feature_names

    @cached_property
    def names(self) -> Names:
        """What the learner reads (the features, or the projection's components) and what it answers."""
        if self.projection:
            return Names(self.projection.component_names, self.classes)
        return Names(self.feature_names, self.classes, self.preprocessing.coded_categories)

    def transform(self, frame: pd.DataFrame) -> Floats:
        """What the learner sees of each row, shaped (rows, features)."""
        with self._naming_missing_cell(frame):
            features = self.preprocessing.apply(frame)
            return self.projection.transform(features) if self.projection else features

    def answer(self, frame: pd.DataFrame, jobs: int | None = None) -> Answers:
        step = max(_BLOCK_CELLS // max(len(self.feature_names), len(self.classes)), 1)
        if len(frame) <= step:
            with self._naming_missing_cell(frame):
                return self.answer_features(self.transform(frame), jobs)
        predicted, probabilities = zip(
            *(self.answer(frame.iloc[at : at + step], jobs) for at in range(0, len(frame), step)), strict=True
        )
        return Answers(np.concatenate(predicted), np.concatenate(probabilities) if self.classes else None)

    def answer_features(self, features: Floats, jobs: int | None = None) -> Answers:
        """`answer` for rows that are transformed already."""
        with np.errstate(all="ignore"):
            answers = self.predictor.answer(features, jobs)
        finite(answers.predicted if answers.probabilities is None else answers.probabilities)
        return self.decide(answers)

    def decide(self, answers: Answers) -> Answers:
        """The model's answers, given the learner's own: calibrated, and then classed by the threshold."""
        probabilities = answers.probabilities
        if probabilities is None:
            return answers
        if self.calibration:
            probabilities = self.calibration.apply(probabilities)
        if self.threshold is not None:
            return Answers(most_likely(probabilities, self.threshold), probabilities)
        if self.class_weights:
            return Answers(most_likely(probabilities * self.class_weights), probabilities)
        return Answers(most_likely(probabilities), probabilities) if self.calibration else answers

    def staged(self, frame: pd.DataFrame, sizes: Sequence[int], jobs: int | None = None) -> Iterator[Answers]:
        """The learner's own answers when it is cut to each of the ascending sizes."""
        return self.predictor.staged(self.transform(frame), sizes, jobs)

    def components(self, frame: pd.DataFrame) -> dict[str, Floats]:
        """The columns of `output_projection`, if there is one."""
        if (projection := self.output_projection) is None:
            return {}
        with self._naming_missing_cell(frame):
            values = projection.transform(self.transform(frame)) if self.learner else self.transform(frame)
        return dict(zip(projection.component_names, values.T, strict=True))

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's class, by the user's own label, or its value."""
        predicted = self.answer(frame).predicted
        return np.array(self.classes)[predicted] if self.classes else predicted

    def probabilities(self, frame: pd.DataFrame) -> Floats:
        """(rows, classes), in the order of `classes`."""
        if (probabilities := self.answer(frame).probabilities) is None:
            raise StockboostError("This model predicts a quantity, so it has no class probabilities.")
        return probabilities

    @contextmanager
    def _naming_missing_cell(self, frame: pd.DataFrame) -> Iterator[None]:
        """A linear stage turns a missing value into NaN. Say which cell that came from."""
        with np.errstate(all="ignore"):
            try:
                yield
            except NotFiniteError:
                if not (gaps := np.argwhere(np.isnan(self.preprocessing.apply(frame)))).size:
                    raise
                row, feature = gaps[0]
                raise TableError(
                    f"Line {frame.index[row]} lacks {self.feature_names[feature]!r}, and this model has no "
                    "rule for missing values. Fill the cell, or train the model with `stockboost fit`."
                ) from None
