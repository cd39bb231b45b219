"""Learning from any table: `fit`, `evaluate` and `tune`.

Each takes a frame or a file. `options` are those of the command: the columns' roles (`use`, `drop`, `date`,
`task`, `positive`), how rows are split (`split`, `folds`, `test_size`, `gap`), and how a file is read
(`columns`, `day_first`, `decimal`, `separator`, `encoding`, `text`).
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from stockboost.api.keywords import Keywords, paths_among
from stockboost.api.models import ModelLike, TrainedModel, as_trained
from stockboost.api.results import FilePath, Result
from stockboost.data.options import ReadOptions
from stockboost.errors import StockboostError
from stockboost.evaluation.applying import load_for, score_model
from stockboost.evaluation.search import fit_winner, search
from stockboost.evaluation.splitting import SplitPlan, split_rows
from stockboost.evaluation.training import train
from stockboost.evaluation.validation import cross_validate
from stockboost.files import refuse_overwriting
from stockboost.inputs import Columns
from stockboost.learners.recipe import Recipe
from stockboost.learners.registry import DEFAULT_LEARNER
from stockboost.report.tables.evaluation import evaluation_report
from stockboost.report.tables.search import search_report
from stockboost.tables.dataset import Roles
from stockboost.tables.frames import naming_file
from stockboost.tables.loading import TableLike, load_table


def fit(
    table: TableLike,
    target: str | None = None,
    *,
    learner: str | None = None,
    settings: Mapping[str, Any] | None = None,
    reduce: str | None = None,
    scale: bool | None = None,
    model: FilePath | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> TrainedModel:
    """Train a model on every row, score it on unseen ones, and save it if `model` names a file."""
    keywords = Keywords(options, Roles, ReadOptions)
    recipe = Recipe.parse(learner or DEFAULT_LEARNER, settings or {}, reduce, scale)
    refuse_overwriting(paths_among(table), paths_among(model))
    loaded = load_table(table, keywords[ReadOptions])
    with naming_file(loaded.path):
        dataset = recipe.dataset(loaded.frame, target, keywords[Roles])
        fitted = train(dataset, recipe, paths_among(loaded.path), seed=seed, jobs=jobs)
    trained = TrainedModel(replace(fitted, inputs=Columns(loaded.schema)), dataset)
    if model:
        trained.save(model)
    return trained


def evaluate(
    table: TableLike,
    target: str | None = None,
    *,
    learner: str | None = None,
    settings: Mapping[str, Any] | None = None,
    reduce: str | None = None,
    scale: bool | None = None,
    model: ModelLike | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> Result:
    """Score a learner on rows that it did not see, or score a trained `model` as it is."""
    keywords = Keywords(options, Roles, SplitPlan, ReadOptions)
    if model is None:
        recipe = Recipe.parse(learner or DEFAULT_LEARNER, settings or {}, reduce, scale)
        plan = keywords[SplitPlan].for_one_split()
        loaded = load_table(table, keywords[ReadOptions])
        with naming_file(loaded.path):
            dataset = recipe.dataset(loaded.frame, target, keywords[Roles])
            evaluation = cross_validate(
                dataset, recipe, split_rows(dataset, plan, seed), seed=seed, jobs=jobs
            )
    else:
        trains = learner or settings or reduce or scale is not None
        if trains or keywords[Roles] != Roles() or keywords[SplitPlan] != SplitPlan():
            raise StockboostError(
                "A saved model is scored as it is. Give either --model, or --learner and its options."
            )
        saved = as_trained(model).model
        loaded = load_for(saved, table, keywords[ReadOptions])
        with naming_file(loaded.path):
            evaluation, dataset = score_model(saved, loaded, target)
    return Result(lambda: evaluation_report(evaluation, dataset, loaded.name))


def tune(
    table: TableLike,
    target: str | None = None,
    *,
    grid: Mapping[str, Sequence[Any]],
    learner: str | None = None,
    settings: Mapping[str, Any] | None = None,
    reduce: str | None = None,
    scale: bool | None = None,
    metric: str | None = None,
    model: FilePath | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> Result:
    """Rank every combination in `grid`, and save the winner if `model` names a file."""
    keywords = Keywords(options, Roles, SplitPlan, ReadOptions)
    recipe = Recipe.parse(learner or DEFAULT_LEARNER, settings or {}, reduce, scale)
    refuse_overwriting(paths_among(table), paths_among(model))
    loaded = load_table(table, keywords[ReadOptions])
    values = {key: [str(value) for value in listed] for key, listed in grid.items()}
    with naming_file(loaded.path):
        dataset = recipe.dataset(loaded.frame, target, keywords[Roles])
        plan = keywords[SplitPlan]
        result = search(dataset, recipe, values, plan, metric, seed=seed, jobs=jobs, scheduler=scheduler)
        if model:
            winner = fit_winner(dataset, result, paths_among(loaded.path), seed=seed, jobs=jobs)
            TrainedModel(replace(winner, inputs=Columns(loaded.schema))).save(model)
    return Result(lambda: search_report(result, loaded.name))
