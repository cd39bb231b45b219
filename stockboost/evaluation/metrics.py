"""Scores of predictions against the truth. Classes are numbers from 0; a score with no meaning is NaN.

A row of weight 2 counts as two rows.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints


class ClassScores(NamedTuple):
    """One entry a class. A share of no rows counts as 0."""

    precision: Floats
    recall: Floats
    specificity: Floats
    f1: Floats
    support: Ints


def accuracy(actual: Ints, predicted: Ints, weights: Floats | None = None) -> float:
    return float(np.average(actual == predicted, weights=weights))


def majority(actual: Ints) -> tuple[int, float]:
    """The commonest class, and the accuracy of always answering it."""
    counts = np.bincount(actual)
    return int(counts.argmax()), float(counts.max() / len(actual))


def minority_rows(actual: Ints) -> int:
    """How many rows lie outside the commonest class."""
    return int(len(actual) - np.bincount(actual).max())


def confusion_matrix(actual: Ints, predicted: Ints, n_classes: int, weights: Floats | None = None) -> Ints:
    """`counts[actual, predicted]`."""
    cells = np.asarray(actual, np.int64) * n_classes + predicted
    return np.bincount(cells, weights, n_classes**2).reshape(n_classes, n_classes)


def class_scores(confusion: Ints) -> ClassScores:
    hits, support, called = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    others = confusion.sum() - support
    return ClassScores(
        precision=_share(hits, called),
        recall=_share(hits, support),
        specificity=_share(others - (called - hits), others),
        f1=_share(2 * hits, support + called),
        support=support,
    )


def balanced_accuracy(actual: Ints, predicted: Ints, weights: Floats | None = None) -> float:
    """The plain mean of recall over the classes that occur, if there are several."""
    scores = class_scores(_confusion(actual, predicted, weights))
    return float(scores.recall[scores.support > 0].mean()) if np.ptp(actual) else math.nan


def f1(actual: Ints, predicted: Ints, weights: Floats | None = None) -> float:
    """Of the positive class."""
    return float(class_scores(_confusion(actual, predicted, weights)).f1[1])


def macro_f1(actual: Ints, predicted: Ints, weights: Floats | None = None) -> float:
    """The plain mean of F1 over the classes that occur or are predicted."""
    confusion = _confusion(actual, predicted, weights)
    return float(class_scores(confusion).f1[confusion.any(axis=0) | confusion.any(axis=1)].mean())


def log_loss(actual: Ints, probabilities: Floats, weights: Floats | None = None) -> float:
    """The mean of `-log p` of the true class, with `p` kept above 2e-16 so that one miss stays finite."""
    true_class = probabilities[np.arange(len(actual)), actual]
    return float(np.average(-np.log(np.maximum(true_class, np.finfo(float).eps)), weights=weights))


def brier(actual: Ints, probabilities: Floats, weights: Floats | None = None) -> float:
    """The squared error of the probabilities, summed over classes; of two classes, the positive one's."""
    errors = (probabilities**2).sum(axis=1) - 2 * probabilities[np.arange(len(actual)), actual] + 1
    return float(np.average(errors, weights=weights)) / (2 if probabilities.shape[1] == 2 else 1)


def roc_curve(positive: np.ndarray, scores: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """False and true positive rates as the threshold falls past each distinct score."""
    false_alarms, hits = _counts_above_thresholds(positive, scores, weights)
    return np.append(0, false_alarms / false_alarms[-1]), np.append(0, hits / hits[-1])


def precision_recall_curve(
    positive: np.ndarray, scores: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Recall and precision as the threshold falls past each distinct score."""
    false_alarms, hits = _counts_above_thresholds(positive, scores, weights)
    return hits / hits[-1], hits / (hits + false_alarms)


def roc_auc(actual: Ints, probabilities: Floats, weights: Floats | None = None) -> float:
    """The area under the ROC curve; with more than two classes, the mean of each against the rest."""
    curves = (roc_curve(*pair, weights) for pair in _one_against_rest(actual, probabilities))
    return _mean([np.trapezoid(hits, false_alarms) for false_alarms, hits in curves])


def average_precision(actual: Ints, probabilities: Floats, weights: Floats | None = None) -> float:
    """The mean precision over the positive rows; with more classes, the mean of each against the rest."""
    curves = (precision_recall_curve(*pair, weights) for pair in _one_against_rest(actual, probabilities))
    return _mean([np.diff(recall, prepend=0) @ precision for recall, precision in curves])


def reliability_curve(
    happened: np.ndarray, probabilities: Floats, weights: Floats | None = None, bins: int = 10
) -> tuple[Floats, Floats, Ints]:
    """The mean probability, the share that happened and the row count, in bins of like probability.

    The bins hold about equal shares of the expected events, so a rare class gets more than one useful bin.
    """
    weights = np.ones(len(happened)) if weights is None else weights
    ordered = np.sort(probabilities)
    expected = np.cumsum(ordered + ordered.mean())
    edges = ordered[np.searchsorted(expected, expected[-1] * np.arange(1, bins) / bins)]
    _, bin_of, rows = np.unique(
        np.searchsorted(edges, probabilities), return_inverse=True, return_counts=True
    )
    totals = np.bincount(bin_of, weights)
    return (
        np.bincount(bin_of, weights * probabilities) / totals,
        np.bincount(bin_of, weights * happened) / totals,
        rows,
    )


def mean_absolute_error(actual: Floats, predicted: Floats, weights: Floats | None = None) -> float:
    return float(np.average(np.abs(actual - predicted), weights=weights))


def mean_squared_error(actual: Floats, predicted: Floats | float, weights: Floats | None = None) -> float:
    return float(np.average((actual - predicted) ** 2, weights=weights))


def root_mean_squared_error(actual: Floats, predicted: Floats, weights: Floats | None = None) -> float:
    return math.sqrt(mean_squared_error(actual, predicted, weights))


def r_squared(actual: Floats, predicted: Floats, weights: Floats | None = None) -> float:
    """The share of the variance explained: 1 is perfect, 0 is no better than answering the mean."""
    variance = mean_squared_error(actual, float(np.average(actual, weights=weights)), weights)
    if not (np.ptp(actual) and variance):
        return math.nan
    return 1 - mean_squared_error(actual, predicted, weights) / variance


def adjusted_r_squared(r2: float, rows: int, n_features: int) -> float:
    spare_rows = rows - n_features - 1
    return 1 - (1 - r2) * (rows - 1) / spare_rows if spare_rows > 0 else math.nan


def _confusion(actual: Ints, predicted: Ints, weights: Floats | None) -> Ints:
    return confusion_matrix(actual, predicted, int(max(actual.max(), predicted.max(), 1)) + 1, weights)


def _share(parts: np.ndarray, wholes: np.ndarray) -> Floats:
    return parts / np.where(wholes > 0, wholes, 1)


def _mean(values: list[Any]) -> float:
    return float(np.mean(values)) if values else math.nan


def _one_against_rest(actual: Ints, probabilities: Floats) -> list[tuple[np.ndarray, Floats]]:
    """Which rows are of a class, and its probabilities: for the positive class, or for each that occurs."""
    present = np.flatnonzero(np.bincount(actual))
    if len(present) < 2:
        return []
    return [(actual == at, probabilities[:, at]) for at in ([1] if probabilities.shape[1] == 2 else present)]


def _counts_above_thresholds(
    positive: np.ndarray, scores: Floats, weights: Floats | None
) -> tuple[Floats, Floats]:
    """The negative and the positive rows at or above each distinct score, from the highest down."""
    order = np.argsort(scores)[::-1]
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    counts = 1 if weights is None else weights[order]
    return np.cumsum(~positive[order] * counts)[ends], np.cumsum(positive[order] * counts)[ends]
