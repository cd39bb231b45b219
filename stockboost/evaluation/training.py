"""Fitting a model on a whole table, with as honest a score as can be had for little more."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from stockboost.errors import StockboostError
from stockboost.evaluation.intervals import wilson_interval
from stockboost.evaluation.record import Claim, with_record
from stockboost.evaluation.scores import Predictions, score_of
from stockboost.evaluation.splitting import SplitPlan, in_time_order, split_rows
from stockboost.evaluation.validation import cross_validate, predictions_for
from stockboost.learners.dataset import Dataset
from stockboost.learners.forest import Forest
from stockboost.learners.pipeline import Model, Recipe, fit_dataset

#: Five more fits pass unnoticed up to so many cells, and so many cells times members of an ensemble.
#: Sizes decide rather than a clock, so that a refit gives the same bytes.
_CHEAP_CELLS = 50_000
_CHEAP_WORK = 3_000_000


def train(
    dataset: Dataset, recipe: Recipe, sources: Sequence[Path] = (), *, seed: int = 0, jobs: int | None = None
) -> Model:
    """A model of every row, which records its sources and its score."""
    if recipe.kind == "forest" and recipe.settings.bootstrap and _out_of_bag_is_honest(dataset, recipe):
        recipe_fitted = replace(recipe, settings=replace(recipe.settings, oob_score=True))
    else:
        recipe_fitted = recipe
    model = fit_dataset(dataset, recipe_fitted, seed=seed, jobs=jobs)
    claim = None if recipe.kind == "pca" else _claim(dataset, recipe, model, seed, jobs)
    return with_record(model, sources, claim)


def _out_of_bag_is_honest(dataset: Dataset, recipe: Recipe) -> bool:
    """Not if the other trees' rows come later in time, nor if a projection has seen every label."""
    return recipe.reduce != "lda" and not in_time_order(dataset, SplitPlan())


def _claim(dataset: Dataset, recipe: Recipe, model: Model, seed: int, jobs: int | None) -> Claim:
    cells = len(dataset) * len(model.feature_names)
    if cells <= _CHEAP_CELLS and cells * getattr(recipe.settings, "n_estimators", 1) <= _CHEAP_WORK:
        with contextlib.suppress(StockboostError):  # a table can be large enough to fit, yet not to split
            split = split_rows(dataset, SplitPlan(), seed)
            evaluation = cross_validate(dataset, recipe, split, seed=seed, jobs=jobs)
            return Claim(evaluation.score, evaluation.rows, unseen=True)
    forest = model.learner
    if isinstance(forest, Forest) and forest.oob_score is not None and _out_of_bag_is_honest(dataset, recipe):
        return _out_of_bag_claim(dataset, forest.oob_score)
    score = score_of(predictions_for(dataset, model))
    return Claim(score, f"its own {len(dataset):,} training rows", unseen=False)


def _out_of_bag_claim(dataset: Dataset, value: float) -> Claim:
    flawless = score_of(Predictions(dataset.classes, dataset.target, np.asarray(dataset.target), None))
    low, high = wilson_interval(value, len(dataset)) if dataset.classes else (math.nan, math.nan)
    rows = f"{len(dataset):,} rows, each judged by the trees that never saw it"
    return Claim(flawless._replace(value=value, low=low, high=high), rows, unseen=True)
