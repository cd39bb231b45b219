"""Scoring a recipe on rows that each of its models never saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Ints
from stockboost.errors import StockboostError, notices
from stockboost.evaluation import metrics
from stockboost.evaluation.folds import Fold
from stockboost.evaluation.importance import Losses, importances, shuffled_losses
from stockboost.evaluation.intervals import wilson_interval
from stockboost.evaluation.leaks import find_leaks
from stockboost.evaluation.predictions import Predictions
from stockboost.evaluation.scores import choose_metric, score_of
from stockboost.evaluation.splitting import Split, blocks_of
from stockboost.learners.model import Model
from stockboost.learners.pipeline import fit_dataset
from stockboost.learners.recipe import PREDICTS_NOTHING, Recipe
from stockboost.learners.record import Score, Underfit
from stockboost.messages import some
from stockboost.progress import progress
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import TableError
from stockboost.threads import in_parallel

#: A table of up to this many cells cannot keep several threads busy in one fit, so its folds run together.
_SMALL_TABLE_CELLS = 200_000
#: Stumps that leave more of the baseline's errors than this are compared with a full tree.
_POOR_FIT = 0.6
_MAX_TREE_ROWS = 5000


class FoldResult(NamedTuple):
    training_rows: int
    predictions: Predictions


@dataclass(frozen=True)
class Evaluation:
    predictions: Predictions
    #: The row of the dataset that each prediction is for.
    tested: Ints
    score: Score
    #: The model that was scored; of several folds, the last one's, with the importances of all on record.
    model: Model
    #: Why the score flatters the model, if it does.
    caveat: str | None = None
    folds: Sequence[FoldResult] = ()
    leaks: tuple[str, ...] = ()
    underfit: Underfit | None = None


def cross_validate(
    dataset: Dataset,
    recipe: Recipe,
    split: Split,
    metric: str | None = None,
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> Evaluation:
    """Fit every stage afresh on each fold's training rows, and score all the test rows together."""
    refuse_unscorable(recipe)
    metric = choose_metric(metric, dataset, balance=recipe.balance)

    def model_of(fold: Fold, jobs: int | None) -> Model:
        return fit_fold(dataset, recipe, fold, seed, jobs)

    return score_folds(dataset, recipe, split, model_of, metric, seed=seed, jobs=jobs)


def score_folds(
    dataset: Dataset,
    recipe: Recipe,
    split: Split,
    model_of: Callable[[Fold, int | None], Model],
    metric: str,
    *,
    seed: int,
    jobs: int | None,
) -> Evaluation:
    """`model_of(fold, jobs)` gives a model of that fold's training rows."""
    together = len(split.folds) > 1 and dataset.frame.size <= _SMALL_TABLE_CELLS
    fold_jobs = 1 if together else jobs

    def run(fold: Fold) -> tuple[Model, Predictions, Losses]:
        model, unseen = model_of(fold, fold_jobs), dataset.take(fold.test)
        predictions = predictions_for(dataset, fold.test, model, fold_jobs)
        return model, predictions, shuffled_losses(model, unseen, len(split.folds), seed, fold_jobs)

    parts, losses = [], []
    outcomes = in_parallel(run, split.folds, jobs if together else 1)
    for fold_model, predictions, fold_losses in progress(outcomes, "Folds", len(split.folds)):
        model = fold_model  # only the last is kept, as each may be large
        parts.append(predictions)
        losses.append(fold_losses)
    pooled, tested = Predictions.pooled(parts), split.tested
    by_column = importances(list(dataset.frame.columns), losses)
    if leaks := find_leaks(dataset, pooled, by_column):
        notices.warning(f"Possible leak of {dataset.target_name}: {some(leaks, 12)}.")
    return Evaluation(
        pooled,
        tested,
        score_of(pooled, metric, blocks_of(dataset, tested), split.scored_rows, parts),
        replace(model, training=replace(model.training, importances=by_column)),
        split.caveat,
        [FoldResult(len(fold.train), part) for fold, part in zip(split.folds, parts, strict=True)],
        leaks,
        _underfit(dataset, recipe, split.folds[-1], parts[-1], seed, jobs),
    )


def refuse_unscorable(recipe: Recipe) -> None:
    if recipe.kind is None:
        raise StockboostError(PREDICTS_NOTHING)


def fit_fold(dataset: Dataset, recipe: Recipe, fold: Fold, seed: int, jobs: int | None) -> Model:
    try:
        return fit_dataset(dataset.take(fold.train), recipe, seed=seed, jobs=jobs)
    except TableError:
        raise
    except StockboostError as error:
        raise TableError(f"In a fold that trains on {len(fold.train):,} rows: {error}") from error


def predictions_for(dataset: Dataset, rows: Ints, model: Model, jobs: int | None = None) -> Predictions:
    tested, previous = dataset.take(rows), dataset.previous_values()
    predictions = Predictions.of(tested, model.answer(tested.frame, jobs), model.classes)
    return predictions if previous is None else replace(predictions, previous=previous[rows])


def _underfit(
    dataset: Dataset, recipe: Recipe, fold: Fold, of_stumps: Predictions, seed: int, jobs: int | None
) -> Underfit | None:
    """Both accuracies on one fold, if stumps are clearly beaten there by a single full tree."""
    if (
        not (dataset.classes and recipe.settings.uses_stumps)
        or recipe.balance
        or recipe.threshold is not None
    ):
        return None
    accuracy = metrics.accuracy(of_stumps.actual, of_stumps.predicted)
    error_limit = min(_POOR_FIT * (1 - metrics.majority(of_stumps.actual)[1]), 0.2)
    if 1 - accuracy <= error_limit:
        return None
    sample = np.sort(np.random.default_rng(seed).permutation(fold.train)[:_MAX_TREE_ROWS])
    try:
        tree = fit_dataset(dataset.take(sample), Recipe("tree", calibrate=False), seed=seed, jobs=jobs)
    except StockboostError:  # the sample may hold one class
        return None
    of_tree = metrics.accuracy(of_stumps.actual, predictions_for(dataset, fold.test, tree, jobs).predicted)
    clearly = wilson_interval(of_tree, len(of_stumps))[0] > wilson_interval(accuracy, len(of_stumps))[1]
    return Underfit(accuracy, of_tree) if clearly else None
