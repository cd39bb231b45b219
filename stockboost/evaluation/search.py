"""Ranking a grid of settings by cross-validation, and scoring the winner on rows that did not choose it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np

from stockboost.arrays import Floats
from stockboost.errors import StockboostError, notices
from stockboost.evaluation.folds import Fold
from stockboost.evaluation.predictions import Predictions
from stockboost.evaluation.scores import METRICS, choose_metric
from stockboost.evaluation.splitting import Split, SplitPlan, split_rows
from stockboost.evaluation.validation import Evaluation, cross_validate, fit_fold, refuse_unscorable
from stockboost.evaluation.workers import run_tasks
from stockboost.learners.base import most_likely
from stockboost.learners.interface import Answers
from stockboost.learners.recipe import Recipe
from stockboost.progress import progress
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import TableError

MAX_CANDIDATES = 10_000
#: What `threshold=auto` tries. The usual one is first, so that it wins a tie.
AUTO_THRESHOLDS = sorted((percent / 100 for percent in range(1, 100)), key=lambda value: abs(value - 0.5))


class Candidate(NamedTuple):
    settings: Mapping[str, Any]  # as the user gave them
    recipe: Recipe


class RankedCandidate(NamedTuple):
    candidate: Candidate
    #: Over the folds; NaN if it could not be fitted on one of them.
    mean: float
    deviation: float


@dataclass(frozen=True)
class Search:
    grid: Mapping[str, Sequence[Any]]
    metric: str
    #: The best first. Ties keep the order of the grid.
    ranking: list[RankedCandidate]
    #: How the candidates were compared, and on how many rows.
    split: Split
    rows: int
    #: The winner, on rows that took no part in the search.
    held_out: Evaluation

    @property
    def best(self) -> Candidate:
        return self.ranking[0].candidate


def search(
    dataset: Dataset,
    recipe: Recipe,
    grid: Mapping[str, Any],
    plan: SplitPlan,
    metric: str | None = None,
    *,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Search:
    """The result is the same on any number of cores, and on the Dask cluster at `scheduler`."""
    refuse_unscorable(recipe)
    if not (isinstance(grid, Mapping) and grid):
        raise StockboostError("The grid must name a setting and its values, such as max_depth=3,6.")
    grid = {key: _values(key, values) for key, values in grid.items()}
    candidates = _expand(recipe, grid)
    for candidate in candidates:
        candidate.recipe.check_classes(len(dataset.classes))
    metric = _ranking_metric(metric, dataset, candidates)
    dataset = plan.applied_to(dataset)
    final = split_rows(dataset, replace(plan, split="holdout"), seed)
    choosing = dataset.take(final.folds[0].train)
    split = split_rows(choosing, plan, seed)

    trials = _SearchTasks(choosing, split.folds, _shared_fits(candidates, metric), metric, seed)
    scores = _scores(trials, len(candidates), jobs, scheduler)
    means = scores.mean(axis=1)
    if np.isnan(means).all():
        raise TableError(f"No fold has the variety of answers that {metric} needs. Use fewer --folds.")
    order = np.argsort(-METRICS[metric].sign * means.round(12), kind="stable")
    ranking = [RankedCandidate(candidates[at], float(means[at]), float(scores[at].std())) for at in order]
    held_out = cross_validate(dataset, ranking[0].candidate.recipe, final, metric, seed=seed, jobs=jobs)
    return Search(grid, metric, ranking, split, len(choosing), held_out)


def _values(key: str, given: Any) -> list[Any]:
    values = [given] if np.isscalar(given) or given is None else list(given)
    if not values:
        raise StockboostError(f"The grid lists no value of {key}. Give at least one.")
    return AUTO_THRESHOLDS if (key.strip().lower(), values) == ("threshold", ["auto"]) else values


def _expand(recipe: Recipe, grid: Mapping[str, Sequence[Any]]) -> list[Candidate]:
    if (count := math.prod(map(len, grid.values()))) > MAX_CANDIDATES:
        raise StockboostError(
            f"The grid has {count:,} settings, and the limit is {MAX_CANDIDATES:,}. Trim it."
        )
    choices = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return [Candidate(settings, recipe.varied(settings)) for settings in choices]


def _ranking_metric(name: str | None, dataset: Dataset, candidates: Sequence[Candidate]) -> str:
    """A threshold changes no probability, so only a metric of the predicted classes can choose one."""
    metric = choose_metric(name, dataset, balance=candidates[0].recipe.balance)
    if len({c.recipe.threshold for c in candidates}) == 1 or not METRICS[metric].needs_probabilities:
        return metric
    if name:
        raise StockboostError(
            f"Every threshold has the same {metric}. To choose one, use --metric f1, balanced_accuracy, "
            "macro_f1 or accuracy."
        )
    return "f1" if metric == "average_precision" else "macro_f1"


class _Variant(NamedTuple):
    #: The number of members, or 0 for a learner without stages.
    size: int
    #: The candidate's place in the grid.
    place: int
    threshold: float | None


class _SharedFit(NamedTuple):
    """Candidates that differ only in the size of their ensemble and in their threshold."""

    recipe: Recipe
    #: The smallest first.
    variants: list[_Variant]

    def of_size(self, size: int) -> Recipe:
        return (
            replace(self.recipe, settings=replace(self.recipe.settings, n_estimators=size))
            if size
            else self.recipe
        )


def _shared_fits(candidates: Sequence[Candidate], metric: str) -> list[_SharedFit]:
    fits: dict[str, _SharedFit] = {}
    for place, (_, recipe) in enumerate(candidates):
        variant = _Variant(
            recipe.settings.n_estimators if recipe.settings.has_stages else 0, place, recipe.threshold
        )
        uses_probabilities = (
            METRICS[metric].judges_calibration or recipe.balance or recipe.threshold is not None
        )
        if recipe.calibrate is None and not uses_probabilities:
            recipe = replace(recipe, calibrate=False)
        shared = _SharedFit(replace(recipe, threshold=None), [])
        key = repr(shared.of_size(min(variant.size, 1)))  # repr tells 1 feature from 1.0 of them
        fits.setdefault(key, shared).variants.append(variant)
    return [fit._replace(variants=sorted(fit.variants)) for fit in fits.values()]


@dataclass(frozen=True)
class _SearchTasks:
    """Every fit of a search, by number: all that a worker needs."""

    dataset: Dataset
    folds: list[Fold]
    fits: list[_SharedFit]
    metric: str
    seed: int

    def __len__(self) -> int:
        return len(self.fits) * len(self.folds)

    def __call__(self, number: int) -> list[float] | str:
        """The score of each variant of one fit on one fold, or why it could not be fitted."""
        fit, fold = self.fits[number // len(self.folds)], self.folds[number % len(self.folds)]
        try:
            by_size = dict(self._predictions_by_size(fit, fold))
        except StockboostError as error:
            return str(error)
        return [METRICS[self.metric].of(_at_threshold(by_size[v.size], v.threshold)) for v in fit.variants]

    def _predictions_by_size(self, fit: _SharedFit, fold: Fold) -> Iterator[tuple[int, Predictions]]:
        sizes, unseen = sorted({variant.size for variant in fit.variants}), self.dataset.take(fold.test)
        model = fit_fold(self.dataset, fit.of_size(sizes[-1]), fold, self.seed, jobs=1)
        stages: list[Answers]
        if len(sizes) > 1 and not model.training.calibration_rows and not model.calibration:
            stages = list(model.staged(unseen.frame, sizes, jobs=1))
        else:  # each size needs a calibration of its own
            smaller = (
                fit_fold(self.dataset, fit.of_size(size), fold, self.seed, jobs=1) for size in sizes[:-1]
            )
            stages = [each.answer(unseen.frame, jobs=1) for each in chain(smaller, [model])]
        for size, answers in zip(sizes, stages, strict=True):
            yield size, Predictions.of(unseen, answers, model.classes)


def _at_threshold(predictions: Predictions, threshold: float | None) -> Predictions:
    if threshold is None or predictions.probabilities is None:
        return predictions
    return replace(predictions, predicted=most_likely(predictions.probabilities, threshold))


def _scores(trials: _SearchTasks, candidates: int, jobs: int | None, scheduler: str | None) -> Floats:
    """(candidates, folds), less any fold on which the metric has no meaning."""
    scores = np.full((candidates, len(trials.folds)), np.nan)
    failures: dict[int, str] = {}
    outcomes = run_tasks(trials, len(trials), jobs, scheduler)
    for number, outcome in enumerate(progress(outcomes, "Fits", len(trials))):
        fit, fold = divmod(number, len(trials.folds))
        places = [variant.place for variant in trials.fits[fit].variants]
        if isinstance(outcome, str):
            failures |= dict.fromkeys(places, outcome)
        else:
            scores[places, fold] = outcome
    if len(failures) == candidates:
        raise TableError(failures[0])
    if failures:
        notices.info(
            f"{len(failures)} of {candidates} settings could not be fitted. {failures[min(failures)]}"
        )
    scores[list(failures)] = np.nan
    meaningful = ~np.isnan(scores).all(axis=0)
    return scores[:, meaningful] if meaningful.any() else scores
