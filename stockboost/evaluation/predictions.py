"""A model's answers beside the truth, and the answers that ignore the features."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.evaluation import metrics
from stockboost.learners.interface import Answers
from stockboost.learners.record import ReliabilityBin
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import Label, positions_in

MEAN, MEDIAN, PREVIOUS = "the mean", "the median", "the previous value"

_BY_ROW = ("actual", "predicted", "probabilities", "previous", "weights")


@dataclass(frozen=True)
class Predictions:
    classes: tuple[Label, ...]  # empty for a quantity
    actual: np.ndarray
    predicted: np.ndarray
    probabilities: Floats | None
    #: Of a dated quantity, the latest value that was known at each row.
    previous: Floats | None = None
    weights: Floats | None = None

    @classmethod
    def of(cls, dataset: Dataset, answers: Answers, known: tuple[Label, ...]) -> Predictions:
        """Number the answers by the dataset's classes, of which the model may have met only the `known`."""
        predicted, probabilities = answers
        if known != dataset.classes and probabilities is not None:
            places = np.array(positions_in(dataset.classes, known))
            predicted, probabilities = places[predicted], np.zeros((len(dataset), len(dataset.classes)))
            probabilities[:, places] = answers.probabilities
        return cls(dataset.classes, dataset.target, predicted, probabilities, weights=dataset.weights)

    @classmethod
    def pooled(cls, parts: Sequence[Predictions]) -> Predictions:
        columns = ([getattr(part, name) for part in parts] for name in _BY_ROW)
        joined = (None if any(a is None for a in arrays) else np.concatenate(arrays) for arrays in columns)
        return cls(parts[0].classes, *joined)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.actual)

    def take(self, rows: np.ndarray) -> Predictions:
        arrays = {name: getattr(self, name) for name in _BY_ROW}
        return replace(self, **{name: array[rows] for name, array in arrays.items() if array is not None})

    @property
    def confusion(self) -> Ints:
        """Of rows, whatever their weights."""
        return metrics.confusion_matrix(self.actual, self.predicted, len(self.classes))

    def reliability(self) -> tuple[ReliabilityBin, ...]:
        """Of the positive class or, of more than two, of the predicted one. A quantity has none."""
        if self.probabilities is None:
            return ()
        classes = np.ones_like(self.predicted) if len(self.classes) == 2 else self.predicted
        stated = self.probabilities[np.arange(len(self)), classes]
        bins = zip(*metrics.reliability_curve(self.actual == classes, stated, self.weights), strict=True)
        return tuple(ReliabilityBin(round(float(p), 6), round(float(q), 6), int(n)) for p, q, n in bins)

    def baselines(self) -> Iterator[tuple[Label, Predictions]]:
        """The answers that ignore the features, by name, the usual one first."""
        if self.classes:
            totals = np.bincount(self.actual, self.weights, len(self.classes))
            shares = np.broadcast_to(totals / totals.sum(), (len(self), len(totals)))
            commonest = int(totals.argmax())
            for at in [commonest, 1] if len(totals) == 2 else [commonest]:
                yield self.classes[at], replace(self, predicted=np.full(len(self), at), probabilities=shares)
            return
        median = np.quantile(self.actual, 0.5, weights=self.weights, method="inverted_cdf")
        for name, value in ((MEAN, np.average(self.actual, weights=self.weights)), (MEDIAN, median)):
            yield name, replace(self, predicted=np.full(len(self), value))
        if self.previous is not None:
            yield PREVIOUS, replace(self, predicted=self.previous)
