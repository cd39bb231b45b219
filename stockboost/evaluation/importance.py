"""Permutation importance: what unseen rows lose when one of the user's columns is shuffled among them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats
from stockboost.evaluation import metrics
from stockboost.evaluation.predictions import Predictions
from stockboost.evaluation.scores import DOMINANT_SHARE
from stockboost.learners.model import Model
from stockboost.tables.dataset import Dataset

#: Each column is shuffled over the test rows of all folds, up to the first number. Fewer than the second are
#: used several times.
_MAX_ROWS, _REPEAT_UP_TO_ROWS = 2000, 1000
_MAX_ROWS_IF_RARE = 8000
#: A very wide table gets fewer rows, so that about this many cells are predicted, but not under the least.
_MAX_CELLS, _MIN_ROWS = 200_000_000, 100
_BATCH_CELLS = 2_000_000
#: One certain and wrong answer must not decide the ranking.
_MIN_PROBABILITY = 1e-3


class Losses(NamedTuple):
    """On the test rows of one fold."""

    baseline: float
    #: How much the model's loss grows when each column is shuffled.
    growth: Floats


def shuffled_losses(model: Model, unseen: Dataset, n_folds: int, seed: int, jobs: int | None) -> Losses:
    random, columns = np.random.default_rng(seed), _features_by_column(model)
    affordable = _MAX_CELLS // (len(model.feature_names) * max(len(columns), 1))
    rare = unseen.classes and metrics.majority(unseen.target)[1] > DOMINANT_SHARE
    wanted = min(max(len(unseen) * n_folds, _REPEAT_UP_TO_ROWS), _MAX_ROWS_IF_RARE if rare else _MAX_ROWS)
    count = max(max(min(wanted, affordable), _MIN_ROWS) // n_folds, 2)
    sample = unseen.take(np.resize(random.permutation(len(unseen)), count))
    features = model.preprocessing.apply(sample.frame)

    def predict(table: Floats) -> list[Predictions]:
        answers = model.answer_features(
            model.projection.transform(table) if model.projection else table, jobs
        )
        parts = (slice(start, start + count) for start in range(0, len(table), count))
        return [Predictions.of(sample, answers.take(part), model.classes) for part in parts]

    [intact] = predict(features)
    growth, names = np.zeros(len(model.preprocessing.columns)), list(columns)
    step = max(_BATCH_CELLS // (count * max(features.shape[1], len(model.classes))), 1)
    for batch in (names[start : start + step] for start in range(0, len(names), step)):
        copies = np.tile(features, (len(batch), 1, 1))
        for copy, column in zip(copies, batch, strict=True):
            copy[:, columns[column]] = features[:, columns[column]][random.permutation(count)]
        growth[batch] = [_loss(shuffled) for shuffled in predict(copies.reshape(-1, features.shape[1]))]
        growth[batch] -= _loss(intact)
    return Losses(_loss(next(intact.baselines())[1]), growth)


def importances(columns: Sequence[str], folds: Sequence[Losses]) -> dict[str, float]:
    """Each column's growth in loss as a share of the baseline's loss, the largest first."""
    baseline, growth = sum(fold.baseline for fold in folds), np.sum([fold.growth for fold in folds], axis=0)
    shares = np.round(growth / baseline, 6) + 0.0 if baseline > 0 else np.zeros(len(columns))
    return {columns[at]: float(shares[at]) for at in np.argsort(-shares, kind="stable")}


def _features_by_column(model: Model) -> dict[int, list[int]]:
    """The features of each column that the learner may use, by number."""
    steps = model.preprocessing
    with np.errstate(all="ignore"):
        gains = None if model.projection else model.predictor.importances(len(steps.sources))
    numbers = {column: at for at, column in enumerate(steps.columns)}
    features: dict[int, list[int]] = {}
    for feature, (column, _) in enumerate(steps.sources):
        features.setdefault(numbers[column], []).append(feature)
    if gains is None or not gains.any():
        return features
    return {column: own for column, own in features.items() if gains[own].any()}


def _loss(predictions: Predictions) -> float:
    actual, weights = predictions.actual, predictions.weights
    if predictions.probabilities is None:
        return metrics.mean_squared_error(actual, predictions.predicted, weights)
    return metrics.log_loss(actual, np.maximum(predictions.probabilities, _MIN_PROBABILITY), weights)
