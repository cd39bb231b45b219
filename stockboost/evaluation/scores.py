"""Predictions beside the truth, and the score that sums them up: with its interval and its baseline."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.evaluation import metrics
from stockboost.evaluation.intervals import r_squared_interval, wilson_interval
from stockboost.tables.frames import Label, positions_in

PREVIOUS = "the previous value"


@dataclass(frozen=True)
class Predictions:
    classes: tuple[Label, ...]  # empty for a quantity
    actual: np.ndarray
    predicted: np.ndarray
    probabilities: Floats | None
    #: Of a dated quantity, the value before each row's.
    previous: Floats | None = None

    @property
    def confusion(self) -> Ints:
        return metrics.confusion_matrix(self.actual, self.predicted, len(self.classes))

    def trivial(self) -> Predictions:
        """The best answers that ignore the features: the commonest class, the mean or the previous value."""
        rows = len(self.actual)
        if not self.classes:
            if self.previous is not None and metrics.r_squared(self.actual, self.previous) > 0:
                return replace(self, predicted=self.previous)
            return replace(self, predicted=np.full(rows, self.actual.mean()))
        shares = np.bincount(self.actual, minlength=len(self.classes)) / rows
        probabilities = np.broadcast_to(shares, (rows, len(shares)))
        return replace(self, predicted=np.full(rows, shares.argmax()), probabilities=probabilities)

    @classmethod
    def renumbered(
        cls,
        classes: tuple[Label, ...],
        actual: np.ndarray,
        known: tuple[Label, ...],
        answers: tuple[np.ndarray, Floats | None],
    ) -> Predictions:
        """Number a model's answers by `classes`, of which it may have met only those in `known`."""
        predicted, probabilities = answers
        if known == classes or probabilities is None:
            return cls(classes, actual, predicted, probabilities)
        places = np.array(positions_in(classes, known))
        widened = np.zeros((len(actual), len(classes)))
        widened[:, places] = probabilities
        return cls(classes, actual, places[predicted], widened)

    @classmethod
    def pooled(cls, parts: Sequence[Predictions]) -> Predictions:
        def joined(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            return None if any(array is None for array in arrays) else np.concatenate(arrays)

        return cls(parts[0].classes, *map(joined, ("actual", "predicted", "probabilities", "previous")))


class Score(NamedTuple):
    metric: str  # accuracy or r2
    value: float
    low: float
    high: float
    #: Of the best answer that ignores the features.
    baseline: float
    #: The commonest class of these rows; or their mean, or PREVIOUS.
    baseline_answer: Label
    rows: int


def score_of(predictions: Predictions, independent_rows: float | None = None) -> Score:
    actual, predicted = predictions.actual, predictions.predicted
    trials = independent_rows or len(actual)
    if not predictions.classes:
        r2, interval = metrics.r_squared(actual, predicted), r_squared_interval(actual, predicted, trials)
        trivial = predictions.trivial().predicted
        if trivial is predictions.previous:
            return Score("r2", r2, *interval, metrics.r_squared(actual, trivial), PREVIOUS, len(actual))
        return Score("r2", r2, *interval, 0.0, float(actual.mean()), len(actual))
    accuracy, (commonest, share) = metrics.accuracy(actual, predicted), metrics.majority(actual)
    interval = wilson_interval(accuracy, trials)
    return Score("accuracy", accuracy, *interval, share, predictions.classes[commonest], len(actual))


class Metric(NamedTuple):
    title: str
    measure: Callable[..., float]
    for_classes: bool
    needs_probabilities: bool = False
    lower_is_better: bool = False

    def of(self, predictions: Predictions) -> float:
        answers = predictions.probabilities if self.needs_probabilities else predictions.predicted
        return self.measure(predictions.actual, answers)


METRICS = {
    "accuracy": Metric("accuracy", metrics.accuracy, for_classes=True),
    "macro_f1": Metric("macro F1", metrics.macro_f1, for_classes=True),
    "log_loss": Metric("log-loss", metrics.log_loss, True, needs_probabilities=True, lower_is_better=True),
    "roc_auc": Metric("ROC AUC", metrics.roc_auc, for_classes=True, needs_probabilities=True),
    "r2": Metric("R²", metrics.r_squared, for_classes=False),
    "mae": Metric("MAE", metrics.mean_absolute_error, for_classes=False, lower_is_better=True),
    "rmse": Metric("RMSE", metrics.root_mean_squared_error, for_classes=False, lower_is_better=True),
}


def metrics_for(classes: Sequence[Label]) -> dict[str, Metric]:
    """The metrics that suit the target, the usual one first."""
    return {name: metric for name, metric in METRICS.items() if metric.for_classes == bool(classes)}


def choose_metric(name: str | None, classes: Sequence[Label]) -> str:
    suitable = list(metrics_for(classes))
    if name and name not in suitable:
        target = "classes" if classes else "a quantity"
        raise StockboostError(f"{name} cannot score {target}. Choose --metric from: {', '.join(suitable)}.")
    return name or suitable[0]
