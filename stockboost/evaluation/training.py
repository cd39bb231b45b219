"""Fitting a model on a whole table, with a record of how such a model does on unseen rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from stockboost.errors import StockboostError, notices
from stockboost.evaluation import metrics
from stockboost.evaluation.drift import distributions
from stockboost.evaluation.folds import Fold
from stockboost.evaluation.scores import choose_metric
from stockboost.evaluation.splitting import Split, SplitPlan, split_rows
from stockboost.evaluation.validation import Evaluation, cross_validate, score_folds
from stockboost.learners.model import Model
from stockboost.learners.pipeline import fit_dataset
from stockboost.learners.recipe import Recipe
from stockboost.learners.record import SourceFile
from stockboost.tables.dataset import Dataset

#: A table within either limit is scored on five folds, and a larger one on a single hold-out. Sizes decide
#: rather than a clock, so that a refit gives the same bytes.
_FOLDS_UP_TO_ROWS, _FOLDS_UP_TO_CELLS = 1000, 50_000
#: A hold-out says little if it is one period, a few groups, or few rows of a rare class. Such tables keep
#: their folds up to this size.
_NEEDED_FOLDS_UP_TO_CELLS = 1_000_000
_FEW_MINORITY_ROWS = 500
#: Choosing when to stop cannot noticeably flatter the score of this many rows.
_MIN_EARLY_STOPPING_ROWS = 5000


def train(
    dataset: Dataset,
    recipe: Recipe,
    sources: Sequence[Path] = (),
    metric: str | None = None,
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> Model:
    """A model of every row. Its score and importances are those of models of fewer rows, on the others."""
    metric = choose_metric(metric, dataset, balance=recipe.balance)
    model = fit_dataset(dataset, recipe, seed=seed, jobs=jobs)
    evaluation = None
    if recipe.kind:
        evaluation = _evaluate_held_out_fit(model, dataset, recipe, metric, seed, jobs)
        evaluation = evaluation or _evaluate_new_fits(dataset, recipe, metric, seed, jobs)
    return with_evaluation(model, dataset, sources, evaluation)


def with_evaluation(
    model: Model, dataset: Dataset, sources: Sequence[Path], evaluation: Evaluation | None
) -> Model:
    """Record the files, what each column holds, and what unseen rows showed."""
    record = replace(
        model.training, files=tuple(map(SourceFile.of, sources)), distributions=distributions(dataset.frame)
    )
    if evaluation:
        record = replace(
            record,
            score=evaluation.score,
            importances=evaluation.model.training.importances,
            reliability=evaluation.predictions.reliability(),
            leaks=evaluation.leaks,
            underfit=evaluation.underfit,
        )
    return replace(model, training=record)


def _evaluate_held_out_fit(
    model: Model, dataset: Dataset, recipe: Recipe, metric: str, seed: int, jobs: int | None
) -> Evaluation | None:
    """On the rows that the learner held out to stop early, if that is as good as a hold-out of our own."""
    # A projection and a calibration have seen those rows, and a few large groups count as few rows.
    if model.projection or model.calibration or dataset.groups is not None or dataset.weights is not None:
        return None
    if (held_out_fit := model.predictor.held_out_fit()) is None:
        return None
    learner, rows = held_out_fit
    if len(rows) < _MIN_EARLY_STOPPING_ROWS or _has_rare_classes(dataset.take(rows)):
        return None
    fold = Fold(np.delete(np.arange(len(dataset)), rows), rows)
    split, partial_model = Split([fold], "the hold-out for early stopping"), replace(model, learner=learner)
    return score_folds(
        dataset, recipe, split, lambda _fold, _jobs: partial_model, metric, seed=seed, jobs=jobs
    )


def _has_rare_classes(dataset: Dataset) -> bool:
    return bool(dataset.classes) and metrics.minority_rows(dataset.target) < _FEW_MINORITY_ROWS


def _evaluate_new_fits(
    dataset: Dataset, recipe: Recipe, metric: str, seed: int, jobs: int | None
) -> Evaluation | None:
    dependent = dataset.in_time_order or dataset.groups is not None
    most_cells = _NEEDED_FOLDS_UP_TO_CELLS if dependent or _has_rare_classes(dataset) else _FOLDS_UP_TO_CELLS
    small = len(dataset) <= _FOLDS_UP_TO_ROWS or dataset.frame.size <= most_cells
    for plan in [SplitPlan(), SplitPlan("holdout")] if small else [SplitPlan("holdout")]:
        try:
            return cross_validate(
                dataset, recipe, split_rows(dataset, plan, seed), metric, seed=seed, jobs=jobs
            )
        except StockboostError as error:  # a table can be large enough to fit, yet not to split
            reason = error
    notices.info(f"The model has no score, as no rows could be held out. {reason}")
    return None
