"""Fitting a model on a whole table, with as honest a score as can be had for little more."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from stockboost.errors import StockboostError
from stockboost.evaluation.intervals import wilson_interval
from stockboost.evaluation.record import recorded, with_record
from stockboost.evaluation.scores import Predictions, score_of
from stockboost.evaluation.splitting import SplitPlan, in_time_order, split_rows
from stockboost.evaluation.validation import cross_validate, predictions_for
from stockboost.learners.forest import Forest
from stockboost.learners.model import Model
from stockboost.learners.pipeline import fit_dataset
from stockboost.learners.recipe import Recipe
from stockboost.learners.record import RecordedScore
from stockboost.tables.dataset import Dataset


class _Budget(NamedTuple):
    """Sizes decide rather than a clock, so that a refit gives the same bytes."""

    cells: int
    cells_times_members: int


_FOR_FIVE_MORE_FITS = _Budget(50_000, 3_000_000)
_FOR_ONE_MORE_FIT = _Budget(1_000_000, 100_000_000)


def train(
    dataset: Dataset, recipe: Recipe, sources: Sequence[Path] = (), *, seed: int = 0, jobs: int | None = None
) -> Model:
    """A model of every row, which records its sources and its score."""
    final = recipe
    if recipe.kind == "forest" and recipe.settings.bootstrap and _out_of_bag_is_honest(dataset, recipe):
        final = replace(recipe, settings=replace(recipe.settings, oob_score=True))
    model = fit_dataset(dataset, final, seed=seed, jobs=jobs)
    score = None if recipe.kind is None else _score(dataset, recipe, model, seed, jobs)
    return with_record(model, sources, score)


def _out_of_bag_is_honest(dataset: Dataset, recipe: Recipe) -> bool:
    """Not if the other trees' rows come later in time, nor if a projection has seen every label."""
    return recipe.reduce != "lda" and not in_time_order(dataset, SplitPlan())


def _score(dataset: Dataset, recipe: Recipe, model: Model, seed: int, jobs: int | None) -> RecordedScore:
    cells, members = len(dataset) * len(model.feature_names), getattr(recipe.settings, "n_estimators", 1)

    def validated(plan: SplitPlan, budget: _Budget) -> RecordedScore | None:
        if cells > budget.cells or cells * members > budget.cells_times_members:
            return None
        try:
            evaluation = cross_validate(
                dataset, recipe, split_rows(dataset, plan, seed), seed=seed, jobs=jobs
            )
        except StockboostError:  # a table can be large enough to fit, yet not to split
            return None
        return recorded(evaluation.score, evaluation.rows, unseen=True)

    return (
        validated(SplitPlan(), _FOR_FIVE_MORE_FITS)
        or _out_of_bag_score(dataset, recipe, model)
        or validated(SplitPlan("holdout"), _FOR_ONE_MORE_FIT)
        or recorded(
            score_of(predictions_for(dataset, model, jobs)),
            f"its own {len(dataset):,} training rows",
            unseen=False,
        )
    )


def _out_of_bag_score(dataset: Dataset, recipe: Recipe, model: Model) -> RecordedScore | None:
    value = model.learner.oob_score if isinstance(model.learner, Forest) else None
    if value is None or not _out_of_bag_is_honest(dataset, recipe):
        return None
    flawless = score_of(Predictions(dataset.classes, dataset.target, dataset.target, None))
    low, high = wilson_interval(value, len(dataset)) if dataset.classes else (math.nan, math.nan)
    rows = f"{len(dataset):,} rows, each judged by the trees that never saw it"
    return recorded(flawless._replace(value=value, low=low, high=high), rows, unseen=True)
