"""Learning from any table: `fit`, `evaluate`, `tune` and `compare`.

Each takes a frame or a file. `options` are those of the command: the columns' roles (`use`, `drop`, `date`,
`group`, `weight`, `task`, `positive`), how rows are split (`split`, `folds`, `test_size`, `gap`), and how a
file is read (`columns`, `day_first`, `decimal`, `separator`, `encoding`, `text`).
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from stockboost.api.keywords import Keywords, paths_among
from stockboost.api.models import ModelLike, TrainedModel, as_trained
from stockboost.api.results import FilePath
from stockboost.api.table_results import ComparisonResult, EvaluationResult, SearchResult
from stockboost.checks import check_number
from stockboost.data.options import ReadOptions
from stockboost.errors import StockboostError, notices
from stockboost.evaluation.applying import load_for, score_model
from stockboost.evaluation.comparison import compare_learners
from stockboost.evaluation.search import search
from stockboost.evaluation.splitting import SplitPlan, split_rows
from stockboost.evaluation.training import train, with_evaluation
from stockboost.evaluation.validation import Evaluation, cross_validate
from stockboost.files import refuse_overwriting, write_atomically
from stockboost.inputs import Columns
from stockboost.learners.model import Model
from stockboost.learners.pipeline import fit_dataset
from stockboost.learners.recipe import Recipe
from stockboost.learners.registry import DEFAULT_LEARNER
from stockboost.report.spreadsheet import to_csv
from stockboost.tables.dataset import Dataset, Roles
from stockboost.tables.frames import naming_file
from stockboost.tables.loading import LoadedTable, TableLike, load_table


def fit(
    table: TableLike,
    target: str | None = None,
    *,
    learner: Any = None,
    settings: Mapping[str, Any] | None = None,
    reduce: str | None = None,
    scale: bool | None = None,
    balance: bool = False,
    metric: str | None = None,
    model: FilePath | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> TrainedModel:
    """Train a model on every row, score it on unseen ones, and save it if `model` names a file."""
    check_number("seed", seed, 0, whole=True)
    keywords = Keywords(options, Roles, ReadOptions)
    recipe = _recipe(learner, settings, reduce, scale, balance)
    refuse_overwriting(paths_among(table), paths_among(model))
    loaded = load_table(table, keywords[ReadOptions])
    with naming_file(loaded.path):
        dataset = recipe.dataset(loaded.frame, target, keywords[Roles])
        fitted = train(dataset, recipe, paths_among(loaded.path), metric, seed=seed, jobs=jobs)
    trained = _trained(fitted, dataset, loaded)
    if model:
        trained.save(model)
    return trained


def evaluate(
    table: TableLike,
    target: str | None = None,
    *,
    learner: Any = None,
    settings: Mapping[str, Any] | None = None,
    reduce: str | None = None,
    scale: bool | None = None,
    balance: bool = False,
    metric: str | None = None,
    model: ModelLike | None = None,
    predictions: FilePath | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> EvaluationResult:
    """Score a learner on rows that it did not see, or score a trained `model` as it is.

    The result's `predictions` are also written as CSV, if `predictions` names a file.
    """
    check_number("seed", seed, 0, whole=True)
    keywords = Keywords(options, Roles, SplitPlan, ReadOptions)
    roles, plan = keywords[Roles], keywords[SplitPlan]
    refuse_overwriting(paths_among(table, model), paths_among(predictions))
    if model is None:
        recipe, plan = _recipe(learner, settings, reduce, scale, balance), plan.for_one_split()
        loaded = load_table(table, keywords[ReadOptions])
        with naming_file(loaded.path):
            dataset = plan.applied_to(recipe.dataset(loaded.frame, target, roles))
            split = split_rows(dataset, plan, seed)
            evaluation = cross_validate(dataset, recipe, split, metric, seed=seed, jobs=jobs)
    else:
        trains = learner is not None or settings or reduce or scale is not None or balance
        if trains or roles != Roles(group=roles.group, weight=roles.weight) or plan != SplitPlan():
            raise StockboostError(
                "A saved model is scored as it is. Give either --model, or --learner and its options."
            )
        saved = as_trained(model).model
        loaded = load_for(saved, table, keywords[ReadOptions])
        with naming_file(loaded.path):
            evaluation, dataset = score_model(saved, loaded, target, metric, roles, jobs)
    result = EvaluationResult(evaluation, dataset, loaded)
    if predictions:
        if unscored := len(loaded.frame) - len(evaluation.tested):
            notices.info(f"Rows that were not scored are left empty in {predictions}: {unscored:,}.")
        write_atomically(Path(predictions), to_csv(result.predictions))
    return result


def tune(
    table: TableLike,
    target: str | None = None,
    *,
    grid: Mapping[str, Any],
    learner: Any = None,
    settings: Mapping[str, Any] | None = None,
    reduce: str | None = None,
    scale: bool | None = None,
    balance: bool = False,
    metric: str | None = None,
    model: FilePath | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> SearchResult:
    """Rank every combination of the values in `grid`, and save the winner if `model` names a file."""
    check_number("seed", seed, 0, whole=True)
    keywords = Keywords(options, Roles, SplitPlan, ReadOptions)
    recipe, plan = _recipe(learner, settings, reduce, scale, balance), keywords[SplitPlan]
    refuse_overwriting(paths_among(table), paths_among(model))
    loaded = load_table(table, keywords[ReadOptions])
    with naming_file(loaded.path):
        dataset = plan.applied_to(recipe.dataset(loaded.frame, target, keywords[Roles]))
        found = search(dataset, recipe, grid, plan, metric, seed=seed, jobs=jobs, scheduler=scheduler)

    def fit_winner() -> TrainedModel:
        return _fit_winner(loaded, dataset, found.best.recipe, found.held_out, seed, jobs)

    result = SearchResult(found, loaded.name, fit_winner)
    if model:
        result.model.save(model)
    return result


def compare(
    table: TableLike,
    target: str | None = None,
    *,
    balance: bool = False,
    metric: str | None = None,
    model: FilePath | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> ComparisonResult:
    """Rank every learner that applies on the same folds, and save the winner if `model` names a file."""
    check_number("seed", seed, 0, whole=True)
    keywords = Keywords(options, Roles, SplitPlan, ReadOptions)
    plan = keywords[SplitPlan].for_one_split()
    refuse_overwriting(paths_among(table), paths_among(model))
    loaded = load_table(table, keywords[ReadOptions])
    with naming_file(loaded.path):
        dataset = plan.applied_to(Recipe(DEFAULT_LEARNER).dataset(loaded.frame, target, keywords[Roles]))
        split = split_rows(dataset, plan, seed)
        comparison = compare_learners(
            dataset, split, metric, balance=balance, seed=seed, jobs=jobs, scheduler=scheduler
        )

    def fit_winner() -> TrainedModel:
        recipe, last_fold = comparison.winner.recipe, replace(split, folds=split.folds[-1:])
        with naming_file(loaded.path):  # for its importances
            evaluation = cross_validate(dataset, recipe, last_fold, seed=seed, jobs=jobs)
        return _fit_winner(loaded, dataset, recipe, replace(evaluation, score=comparison.score), seed, jobs)

    result = ComparisonResult(comparison, loaded.name, fit_winner)
    if model:
        result.model.save(model)
    return result


def _recipe(
    learner: Any, settings: Mapping[str, Any] | None, reduce: str | None, scale: bool | None, balance: bool
) -> Recipe:
    recipe = Recipe.parse(DEFAULT_LEARNER if learner is None else learner, settings or {}, reduce, scale)
    return replace(recipe, balance=balance)


def _fit_winner(
    table: LoadedTable, dataset: Dataset, recipe: Recipe, evaluation: Evaluation, seed: int, jobs: int | None
) -> TrainedModel:
    with naming_file(table.path):
        model = fit_dataset(dataset, recipe, seed=seed, jobs=jobs)
    return _trained(with_evaluation(model, dataset, paths_among(table.path), evaluation), dataset, table)


def _trained(model: Model, dataset: Dataset, table: LoadedTable) -> TrainedModel:
    return TrainedModel(replace(model, inputs=Columns(table.schema)), dataset)
