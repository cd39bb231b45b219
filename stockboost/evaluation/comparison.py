"""Every learner that applies to a table, ranked on the same folds."""

import math
import time
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from stockboost.arrays import Ints
from stockboost.errors import StockboostError, notices
from stockboost.evaluation.folds import Fold
from stockboost.evaluation.intervals import fold_margin, folds_disagree, jackknife_margin
from stockboost.evaluation.leaks import find_leaks
from stockboost.evaluation.predictions import Predictions
from stockboost.evaluation.scores import METRICS, Metric, choose_metric, score_of
from stockboost.evaluation.splitting import Blocks, Split, blocks_of
from stockboost.evaluation.validation import fit_fold, predictions_for
from stockboost.evaluation.workers import run_tasks
from stockboost.learners.recipe import Recipe
from stockboost.learners.record import Score
from stockboost.learners.registry import DEFAULT_LEARNER, learner_named, learner_names, projector_named
from stockboost.progress import progress
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import TableError, is_text

#: Tried besides each learner at its defaults, as (learner, projection, settings). A projection helps a small
#: tree, which cannot cut across columns, and PCA steadies a linear learner.
_VARIANTS: list[tuple[str, str | None, dict[str, Any]]] = [
    ("tree", None, {"max_depth": 4}),
    ("tree", "lda", {"max_depth": 4}),
    ("tree", "pca", {"max_depth": 4, "n_components": 0.95}),
    ("logistic", "pca", {"n_components": 0.95}),
    ("linear", "pca", {"n_components": 0.95}),
]
#: A table with fewer number columns than this has nothing to project.
_MIN_PROJECTED_COLUMNS = 3
#: A single hold-out is cut into this many parts to score the choice of a winner.
_CHOICE_PARTS = 5


class Entrant(NamedTuple):
    recipe: Recipe
    #: Those that differ from the defaults.
    settings: dict[str, Any]

    @property
    def name(self) -> str:
        name = " + ".join(filter(None, [self.recipe.reduce, self.recipe.kind]))
        return f"{name} (depth {self.settings['max_depth']})" if "max_depth" in self.settings else name

    @property
    def options(self) -> str:
        """What to give `fit` for this model."""
        words = [f"--learner {self.recipe.kind}"]
        if self.recipe.reduce:
            words.append(f"--reduce {self.recipe.reduce}")
        return " ".join([*words, *(f"--set {key}={value}" for key, value in self.settings.items())])

    @property
    def readable(self) -> bool:
        return self.recipe.settings.readable and not self.recipe.reduce


class Standing(NamedTuple):
    entrant: Entrant
    score: Score
    #: Whether its gap to the best is more than noise.
    clearly_worse: bool
    #: Processor time of a fold: the median, as the first also loads the learner's code.
    seconds: float


@dataclass(frozen=True)
class Comparison:
    #: The best first.
    standings: list[Standing]
    #: Of choosing a winner in this way, on rows that took no part in the choice.
    score: Score
    split: Split
    leaks: tuple[str, ...]
    #: Why each learner that is not ranked could not be fitted.
    failures: dict[str, str]

    @property
    def winner(self) -> Entrant:
        return self.standings[0].entrant


def compare_learners(
    dataset: Dataset,
    split: Split,
    metric: str | None = None,
    *,
    balance: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    metric = choose_metric(metric, dataset, balance=balance)
    measure, blocks = METRICS[metric], blocks_of(dataset, split.tested)
    runs, failures = _run(
        _ComparisonTasks(dataset, split.folds, list(_entrants(dataset, balance)), seed), jobs, scheduler
    )
    scores = [score_of(run.pooled, metric, blocks, split.scored_rows, run.folds) for run in runs]
    if scores[0].value is None:
        raise TableError(f"The test rows lack the variety of answers that {metric} needs.")
    # Of learners that tie, a readable one comes first.
    order = sorted(
        range(len(runs)),
        key=lambda at: (-measure.sign * round(scores[at].value or 0, 12), not runs[at].entrant.readable),
    )
    best = runs[order[0]]
    standings = [
        Standing(
            runs[at].entrant, scores[at], _clearly_worse(runs[at], best, measure, blocks), runs[at].seconds
        )
        for at in order
    ]
    fold_of_row = np.repeat(np.arange(len(split.folds)), [len(fold.test) for fold in split.folds])
    parts = fold_of_row if len(split.folds) > 1 else blocks.of_row * _CHOICE_PARTS // blocks.total
    chosen = _chosen_on_other_rows(runs, measure, parts, dataset.in_time_order)
    by_fold = [chosen.take(fold_of_row == fold) for fold in range(len(split.folds))]
    score = score_of(chosen, metric, blocks, split.scored_rows, by_fold)
    # By luck the choice may score above its winner, and must not be quoted so.
    score = min(score, standings[0].score, key=lambda each: measure.sign * (each.value or 0))
    return Comparison(standings, score, split, find_leaks(dataset, best.pooled, {}), failures)


def _entrants(dataset: Dataset, balance: bool) -> Iterator[Entrant]:
    """The default learner first."""
    names = sorted(learner_names(), key=lambda name: name != DEFAULT_LEARNER)
    number_columns = sum(not is_text(dtype) for dtype in dataset.frame.dtypes)
    for kind, reduce, settings in [*((name, None, {}) for name in names), *_VARIANTS]:
        learner = learner_named(kind)
        if not (learner.classifies if dataset.classes else learner.regresses):
            continue
        if reduce and (
            number_columns < _MIN_PROJECTED_COLUMNS
            or (projector_named(reduce).supervised and not dataset.classes)
        ):
            continue
        recipe = Recipe(kind, reduce=reduce, balance=balance).varied(settings)
        recipe.check_classes(len(dataset.classes))
        yield Entrant(recipe, settings)


@dataclass(frozen=True)
class _ComparisonTasks:
    """Every fit of a comparison, by number: all that a worker needs."""

    dataset: Dataset
    folds: list[Fold]
    entrants: list[Entrant]
    seed: int

    def __len__(self) -> int:
        return len(self.entrants) * len(self.folds)

    def __call__(self, number: int) -> tuple[Predictions, float] | str:
        """One learner's predictions for one fold and the seconds that they took, or why it failed."""
        entrant, fold = self.entrants[number // len(self.folds)], self.folds[number % len(self.folds)]
        start = time.thread_time()
        try:
            model = fit_fold(self.dataset, entrant.recipe, fold, self.seed, jobs=1)
            return predictions_for(self.dataset, fold.test, model, jobs=1), time.thread_time() - start
        except StockboostError as error:
            return str(error)


class _Run(NamedTuple):
    entrant: Entrant
    folds: Sequence[Predictions]
    pooled: Predictions
    seconds: float


def _run(
    trials: _ComparisonTasks, jobs: int | None, scheduler: str | None
) -> tuple[list[_Run], dict[str, str]]:
    outcomes = list(progress(run_tasks(trials, len(trials), jobs, scheduler), "Fits", len(trials)))
    runs, failures, count = [], {}, len(trials.folds)
    for at, entrant in enumerate(trials.entrants):
        own = outcomes[at * count : (at + 1) * count]
        if reasons := [outcome for outcome in own if isinstance(outcome, str)]:
            failures[entrant.name] = reasons[0]
            continue
        folds, seconds = zip(*own, strict=True)
        runs.append(_Run(entrant, folds, Predictions.pooled(folds), float(np.median(seconds))))
    if not runs:
        raise TableError(next(iter(failures.values())))
    for name, reason in failures.items():
        notices.info(f"{name} is left out. {reason}")
    return runs, failures


def _clearly_worse(run: _Run, best: _Run, metric: Metric, blocks: Blocks) -> bool:
    """A paired test: both saw the same rows, so only the spread of their difference counts."""
    gap = metric.sign * (metric.of(best.pooled) - metric.of(run.pooled))
    margin = jackknife_margin(
        metric.without_each_block(best.pooled, blocks) - metric.without_each_block(run.pooled, blocks)
    )
    by_fold = np.array([metric.of(a) - metric.of(b) for a, b in zip(best.folds, run.folds, strict=True)])
    by_fold = metric.sign * by_fold[~np.isnan(by_fold)]
    if folds_disagree(by_fold, margin) and by_fold.min() <= 0:
        margin = fold_margin(by_fold)
    return bool(gap > margin + 1e-12)


def _chosen_on_other_rows(
    runs: Sequence[_Run], metric: Metric, parts: Ints, in_time_order: bool
) -> Predictions:
    """Each part as predicted by the learner that does best on the others, or in time on the earlier ones.

    With nothing to choose by, the first learner predicts.
    """
    predicted, probabilities = runs[0].pooled.predicted.copy(), copy(runs[0].pooled.probabilities)
    for part in np.unique(parts):
        own, others = parts == part, parts < part if in_time_order else parts != part
        if not others.any():
            continue
        merits = [metric.sign * metric.of(run.pooled.take(others)) for run in runs]
        chosen = runs[int(np.nan_to_num(merits, nan=-math.inf).argmax())].pooled
        predicted[own] = chosen.predicted[own]
        if probabilities is not None and chosen.probabilities is not None:
            probabilities[own] = chosen.probabilities[own]
    return replace(runs[0].pooled, predicted=predicted, probabilities=probabilities)
