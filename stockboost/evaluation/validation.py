"""Scoring a recipe on rows that each of its models never saw."""

from dataclasses import dataclass, replace

import numpy as np

from stockboost.errors import StockboostError
from stockboost.evaluation.folds import Fold
from stockboost.evaluation.scores import Predictions, Score, score_of
from stockboost.evaluation.splitting import Split, independent_rows
from stockboost.learners.model import Model
from stockboost.learners.pipeline import fit_dataset
from stockboost.learners.recipe import PREDICTS_NOTHING, Recipe
from stockboost.progress import progress
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import TableError


@dataclass(frozen=True)
class Evaluation:
    predictions: Predictions
    score: Score
    #: Which rows were scored, such as "891 unseen rows (5 stratified folds)".
    rows: str
    #: The model that was scored; of several folds, the last one's.
    model: Model
    #: Why the score flatters the model, if it does.
    caveat: str | None = None
    #: Each fold's training rows and its own score.
    folds: tuple[tuple[int, Score], ...] = ()


def cross_validate(
    dataset: Dataset, recipe: Recipe, split: Split, *, seed: int = 0, jobs: int | None = None
) -> Evaluation:
    """Fit every stage afresh on each fold's training rows, and score all the test rows together."""
    refuse_unscorable(recipe)
    parts = []
    for fold in progress(split.folds, "Folds", len(split.folds)):
        model = fit_fold(dataset, recipe, fold, seed, jobs)
        parts.append(predictions_for(dataset.take(fold.test), model, jobs))
    pooled, tested = Predictions.pooled(parts), np.concatenate([fold.test for fold in split.folds])
    return Evaluation(
        pooled,
        score_of(pooled, independent_rows(dataset, tested)),
        f"{len(tested):,} unseen rows ({split.description})",
        model,
        split.caveat,
        tuple((len(fold.train), score_of(part)) for fold, part in zip(split.folds, parts, strict=True)),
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


def predictions_for(dataset: Dataset, model: Model, jobs: int | None = None) -> Predictions:
    answers = model.answer(dataset.frame, jobs)
    predictions = Predictions.renumbered(dataset.classes, dataset.target, model.classes, answers)
    return replace(predictions, previous=dataset.previous_values())
