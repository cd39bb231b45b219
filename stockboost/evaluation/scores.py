"""The metrics by name, and the score that sums up some predictions, with its interval and its baseline."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats
from stockboost.errors import StockboostError
from stockboost.evaluation import metrics
from stockboost.evaluation.intervals import (
    Z_95,
    fold_margin,
    folds_disagree,
    jackknife_margin,
    r_squared_interval,
    wilson_interval,
)
from stockboost.evaluation.predictions import MEAN, Predictions
from stockboost.evaluation.splitting import Blocks
from stockboost.learners.record import Score
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import Label

#: If one class has more of the rows than this, accuracy says little about the others.
DOMINANT_SHARE = 0.8
#: The score of a smaller fold is too noisy to be compared with the others.
_MIN_FOLD_ROWS = 20


class Metric(NamedTuple):
    title: str
    measure: Callable[..., float]
    for_classes: bool = True
    needs_probabilities: bool = False
    lower_is_better: bool = False

    def of(self, predictions: Predictions) -> float:
        answers = predictions.probabilities if self.needs_probabilities else predictions.predicted
        return self.measure(predictions.actual, answers, predictions.weights)

    @property
    def sign(self) -> int:
        """Multiplying by this makes higher scores better."""
        return -1 if self.lower_is_better else 1

    @property
    def is_share(self) -> bool:
        """Whether it lies between 0 and 1."""
        return self.for_classes and not self.lower_is_better

    @property
    def judges_calibration(self) -> bool:
        """Whether the size of the probabilities counts, and not only their order."""
        return self.needs_probabilities and self.lower_is_better

    def baseline(self, predictions: Predictions) -> tuple[Label, float]:
        """The best answer that ignores the features, and its score."""
        scored = [(answer, self.of(baseline)) for answer, baseline in predictions.baselines()]
        return max(scored, key=lambda pair: self.sign * pair[1])

    def without_each_block(self, predictions: Predictions, blocks: Blocks) -> Floats:
        if blocks.total < 2:
            return np.array([])
        return np.array([self.of(predictions.take(blocks.of_row != block)) for block in range(blocks.total)])


METRICS = {
    "accuracy": Metric("accuracy", metrics.accuracy),
    "balanced_accuracy": Metric("balanced accuracy", metrics.balanced_accuracy),
    "f1": Metric("F1", metrics.f1),
    "macro_f1": Metric("macro F1", metrics.macro_f1),
    "log_loss": Metric("log-loss", metrics.log_loss, needs_probabilities=True, lower_is_better=True),
    "brier": Metric("Brier score", metrics.brier, needs_probabilities=True, lower_is_better=True),
    "roc_auc": Metric("ROC AUC", metrics.roc_auc, needs_probabilities=True),
    "average_precision": Metric("average precision", metrics.average_precision, needs_probabilities=True),
    "r2": Metric("R²", metrics.r_squared, for_classes=False),
    "mae": Metric("MAE", metrics.mean_absolute_error, for_classes=False, lower_is_better=True),
    "rmse": Metric("RMSE", metrics.root_mean_squared_error, for_classes=False, lower_is_better=True),
}


def metrics_for(classes: Sequence[Label]) -> dict[str, Metric]:
    """The metrics that suit the target."""
    return {
        name: metric
        for name, metric in METRICS.items()
        if metric.for_classes == bool(classes) and (name != "f1" or len(classes) == 2)
    }


def choose_metric(name: str | None, dataset: Dataset, *, balance: bool = False) -> str:
    """The metric that the user named, or else the one that suits the target."""
    if name:
        name, suitable = name.strip().lower().replace("-", "_"), metrics_for(dataset.classes)
        if name not in suitable:
            target = f"these {len(dataset.classes)} classes" if dataset.classes else "a quantity"
            fault = f"{name} cannot score {target}" if name in METRICS else f"There is no metric {name!r}"
            raise StockboostError(f"{fault}. Choose --metric from: {', '.join(suitable)}.")
        return name
    if not dataset.classes:
        return "r2"
    if balance:
        return "balanced_accuracy"
    totals = np.bincount(dataset.target, dataset.weights)
    if not DOMINANT_SHARE < totals.max() / totals.sum() < 1:
        return "accuracy"
    # Precision for a positive class that is the common one is near 1 for any model.
    return "roc_auc" if len(totals) == 2 and totals.argmax() == 1 else "average_precision"


def score_of(
    predictions: Predictions, metric: str, blocks: Blocks, on: str, folds: Sequence[Predictions] = ()
) -> Score:
    """`on` says which rows these are. `folds` are the same predictions, fold by fold."""
    measure = METRICS[metric]
    value, (answer, baseline) = measure.of(predictions), measure.baseline(predictions)
    low, high = _interval(predictions, metric, value, blocks)
    by_fold = np.array([measure.of(fold) for fold in folds])
    compared = (
        by_fold[~np.isnan(by_fold) & [len(fold) >= _MIN_FOLD_ROWS for fold in folds]] if folds else by_fold
    )
    odd_fold = None
    if folds_disagree(compared, (high - low) / 2):
        mean, margin = compared.mean(), fold_margin(compared)
        low, high = (
            min(low, max(mean - margin, compared.min())),
            max(high, min(mean + margin, compared.max())),
        )
        farthest = compared[np.abs(compared - np.median(compared)).argmax()]
        odd_fold = by_fold.tolist().index(farthest) + 1
    if not predictions.classes and answer == MEAN:
        answer = float(np.average(predictions.actual, weights=predictions.weights))
    return Score(
        metric,
        value=_number_or_none(value),
        low=_number_or_none(low),
        high=_number_or_none(high),
        baseline=_number_or_none(baseline),
        baseline_answer=answer,
        rows=len(predictions),
        on=on,
        folds=tuple(map(_number_or_none, by_fold)),
        odd_fold=odd_fold,
    )


def _interval(predictions: Predictions, metric: str, value: float, blocks: Blocks) -> tuple[float, float]:
    """The 95% interval for sampling error: by a formula where there is one, else by the jackknife."""
    if math.isnan(value):
        return math.nan, math.nan
    measure, rows = METRICS[metric], blocks.independent_rows
    simple_sample = not blocks.dependent and predictions.weights is None
    if metric == "accuracy" and simple_sample:
        return wilson_interval(value, rows)
    if metric == "r2" and simple_sample:
        return r_squared_interval(predictions.actual, predictions.predicted, rows)
    margin = jackknife_margin(measure.without_each_block(predictions, blocks))
    if measure.is_share:
        # Wilson's form stays between 0 and 1. It gets the number of rows that would give this margin.
        if margin > 1e-9 and 0 < value < 1:
            rows = min(rows, value * (1 - value) * (Z_95 / margin) ** 2)
        elif metric != "accuracy":
            rows = min(rows, max(metrics.minority_rows(predictions.actual), 1))
        return wilson_interval(min(value, 1), rows)
    # An error is skewed and above 0, so its interval is taken on the log scale.
    error = 1 - value if metric == "r2" else value
    factor = math.exp(min(margin / error, 100.0)) if error > 0 else 1
    return (1 - error * factor, 1 - error / factor) if metric == "r2" else (error / factor, error * factor)


def _number_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
