"""Ranking a grid of settings by cross-validation, and scoring the winner on rows that did not choose it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats
from stockboost.errors import StockboostError, notices
from stockboost.evaluation.folds import Fold
from stockboost.evaluation.record import recorded, with_record
from stockboost.evaluation.scores import METRICS, Predictions, choose_metric
from stockboost.evaluation.splitting import Split, SplitPlan, in_time_order, split_rows
from stockboost.evaluation.validation import Evaluation, cross_validate, fit_fold, refuse_unscorable
from stockboost.evaluation.workers import run_tasks
from stockboost.learners.model import Model
from stockboost.learners.pipeline import fit_dataset
from stockboost.learners.recipe import Recipe
from stockboost.progress import progress
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import TableError

MAX_CANDIDATES = 10_000


class Candidate(NamedTuple):
    settings: Mapping[str, str]  # as typed
    recipe: Recipe


class Ranked(NamedTuple):
    candidate: Candidate
    #: Over the folds; NaN if it could not be fitted on one of them.
    mean: float
    deviation: float


@dataclass(frozen=True)
class Search:
    grid: Mapping[str, Sequence[str]]
    metric: str
    #: The best first. Ties keep the order of the grid.
    ranking: list[Ranked]
    #: How the candidates were compared, and how many fits that took.
    split: Split
    rows: int
    fits: int
    #: The winner, on rows that took no part in the search.
    held_out: Evaluation

    @property
    def best(self) -> Candidate:
        return self.ranking[0].candidate


def _expand(recipe: Recipe, grid: Mapping[str, Sequence[str]]) -> list[Candidate]:
    if (count := math.prod(map(len, grid.values()))) > MAX_CANDIDATES:
        raise StockboostError(
            f"The grid has {count:,} settings, and the limit is {MAX_CANDIDATES:,}. Trim it."
        )
    choices = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return [Candidate(settings, recipe.varied(settings)) for settings in choices]


def search(
    dataset: Dataset,
    recipe: Recipe,
    grid: Mapping[str, Sequence[str]],
    plan: SplitPlan,
    metric: str | None = None,
    *,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Search:
    """The result is the same on any number of cores, and on the Dask cluster at `scheduler`."""
    refuse_unscorable(recipe)
    candidates = _expand(recipe, grid)
    metric = choose_metric(metric, dataset.classes)
    gap = (plan.gap or 0) if in_time_order(dataset, plan) else None
    final = split_rows(dataset, replace(plan, split="holdout", gap=gap), seed)
    choosing = dataset.take(final.folds[0].train)
    split = split_rows(choosing, plan, seed)

    trials = _Trials(choosing, split.folds, _families(candidates), metric, seed)
    scores = _scores(trials, len(candidates), jobs, scheduler)
    means = scores.mean(axis=1)
    if np.isnan(means).all():
        raise TableError(f"No fold has the variety of answers that {metric} needs. Use fewer --folds.")
    order = np.argsort(means.round(12) * (1 if METRICS[metric].lower_is_better else -1), kind="stable")
    ranking = [Ranked(candidates[at], float(means[at]), float(scores[at].std())) for at in order]
    held_out = cross_validate(dataset, ranking[0].candidate.recipe, final, seed=seed, jobs=jobs)
    return Search(grid, metric, ranking, split, len(choosing), len(trials), held_out)


def fit_winner(
    dataset: Dataset, result: Search, sources: Sequence[Path] = (), *, seed: int = 0, jobs: int | None = None
) -> Model:
    """The best settings fitted on every row, with the held-out score on record."""
    model = fit_dataset(dataset, result.best.recipe, seed=seed, jobs=jobs)
    return with_record(model, sources, recorded(result.held_out.score, result.held_out.rows, unseen=True))


class _Family(NamedTuple):
    """Candidates that differ only in the size of their ensemble, so that one fit scores them all."""

    largest: Recipe
    #: The candidates' places in the grid, and their sizes, ascending. A size of 0 is no ensemble.
    places: tuple[int, ...]
    sizes: tuple[int, ...]


def _families(candidates: Sequence[Candidate]) -> list[_Family]:
    groups: dict[str, list[tuple[int, int]]] = {}
    for place, (_, recipe) in enumerate(candidates):
        size = recipe.settings.n_estimators if recipe.settings.has_stages else 0
        sizeless = replace(recipe, settings=replace(recipe.settings, n_estimators=1)) if size else recipe
        groups.setdefault(repr(sizeless), []).append((size, place))  # repr tells 1 feature from 1.0 of them
    ascending = (zip(*sorted(group), strict=True) for group in groups.values())
    return [_Family(candidates[places[-1]].recipe, places, sizes) for sizes, places in ascending]


@dataclass(frozen=True)
class _Trials:
    """Every fit of a search, by number: all that a worker needs."""

    dataset: Dataset
    folds: list[Fold]
    families: list[_Family]
    metric: str
    seed: int

    def __len__(self) -> int:
        return len(self.families) * len(self.folds)

    def __call__(self, number: int) -> list[float] | str:
        """The score of each member of one family on one fold, or why the family could not be fitted."""
        family, fold = self.families[number // len(self.folds)], self.folds[number % len(self.folds)]
        tested = self.dataset.take(fold.test)
        try:
            model = fit_fold(self.dataset, family.largest, fold, self.seed, jobs=1)
            if family.sizes[-1]:
                stages = list(model.staged(tested.frame, family.sizes, jobs=1))
            else:
                stages = [model.answer(tested.frame, jobs=1)] * len(family.sizes)
            return [
                METRICS[self.metric].of(
                    Predictions.renumbered(tested.classes, tested.target, model.classes, answers)
                )
                for answers in stages
            ]
        except StockboostError as error:
            return str(error)


def _scores(trials: _Trials, candidates: int, jobs: int | None, scheduler: str | None) -> Floats:
    """(candidates, folds), less any fold on which the metric has no meaning."""
    scores = np.full((candidates, len(trials.folds)), np.nan)
    failures: dict[int, str] = {}
    for number, outcome in enumerate(
        progress(run_tasks(trials, len(trials), jobs, scheduler), "Fits", len(trials))
    ):
        family, fold = divmod(number, len(trials.folds))
        if isinstance(outcome, str):
            failures |= dict.fromkeys(trials.families[family].places, outcome)
        else:
            scores[trials.families[family].places, fold] = outcome
    if len(failures) == candidates:
        raise TableError(failures[0])
    if failures:
        notices.info(
            f"{len(failures)} of {candidates} settings could not be fitted. {failures[min(failures)]}"
        )
    scores[list(failures)] = np.nan
    meaningful = ~np.isnan(scores).all(axis=0)
    return scores[:, meaningful] if meaningful.any() else scores
