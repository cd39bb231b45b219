"""Scores of predictions against the truth. Classes are numbers from 0; a score with no meaning is NaN."""

import math
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints


class ClassScores(NamedTuple):
    """One entry a class. A share of no rows counts as 0."""

    precision: Floats
    recall: Floats
    specificity: Floats
    f1: Floats
    support: Ints


def accuracy(actual: Ints, predicted: Ints) -> float:
    return float(np.mean(actual == predicted))


def majority(actual: Ints) -> tuple[int, float]:
    """The commonest class, and the accuracy of always answering it."""
    counts = np.bincount(actual)
    return int(counts.argmax()), float(counts.max() / len(actual))


def confusion_matrix(actual: Ints, predicted: Ints, n_classes: int) -> Ints:
    """`counts[actual, predicted]`."""
    cells = np.asarray(actual, np.int64) * n_classes + predicted
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def class_scores(confusion: Ints) -> ClassScores:
    hits, support, called = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    others = confusion.sum() - support
    return ClassScores(
        precision=hits / np.maximum(called, 1),
        recall=hits / np.maximum(support, 1),
        specificity=(others - (called - hits)) / np.maximum(others, 1),
        f1=2 * hits / np.maximum(support + called, 1),
        support=support,
    )


def macro_f1(actual: Ints, predicted: Ints) -> float:
    """The plain mean of F1 over the classes that occur or are predicted."""
    confusion = confusion_matrix(actual, predicted, int(max(actual.max(), predicted.max())) + 1)
    return float(class_scores(confusion).f1[confusion.any(axis=0) | confusion.any(axis=1)].mean())


def log_loss(actual: Ints, probabilities: Floats) -> float:
    """The mean of `-log p` of the true class, with `p` kept above 2e-16 so that one miss stays finite."""
    true_class = probabilities[np.arange(len(actual)), actual]
    return float(np.mean(-np.log(np.maximum(true_class, np.finfo(float).eps))))


def roc_curve(positive: np.ndarray, scores: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates as the threshold falls past each distinct score."""
    order = np.argsort(scores)[::-1]
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    hits = np.append(0, np.cumsum(positive[order])[ends])
    false_alarms = np.append(0, ends + 1) - hits
    return false_alarms / false_alarms[-1], hits / hits[-1]


def roc_auc(actual: Ints, probabilities: Floats) -> float:
    """The area under the ROC curve; with more than two classes, the mean of each against the rest."""
    present = np.flatnonzero(np.bincount(actual))
    if len(present) < 2:
        return math.nan
    positives = [1] if probabilities.shape[1] == 2 else present
    curves = (roc_curve(actual == positive, probabilities[:, positive]) for positive in positives)
    return float(np.mean([np.trapezoid(hits, false_alarms) for false_alarms, hits in curves]))


def mean_absolute_error(actual: Floats, predicted: Floats) -> float:
    return float(np.mean(np.abs(actual - predicted)))


def root_mean_squared_error(actual: Floats, predicted: Floats) -> float:
    return math.sqrt(np.mean((actual - predicted) ** 2))


def r_squared(actual: Floats, predicted: Floats) -> float:
    """The share of the variance explained: 1 is perfect, 0 is no better than answering the mean."""
    if not (np.ptp(actual) and np.var(actual)):
        return math.nan
    return float(1 - np.mean((actual - predicted) ** 2) / np.var(actual))


def adjusted_r_squared(r2: float, rows: int, n_features: int) -> float:
    spare_rows = rows - n_features - 1
    return 1 - (1 - r2) * (rows - 1) / spare_rows if spare_rows > 0 else math.nan
