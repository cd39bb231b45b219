"""Walking forward: a learner is refitted as time passes, and only ever asked about dates it has not seen.

The rows may be of one instrument or of many. They are sorted by date, and every count here is of dates.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_number
from stockboost.errors import StockboostError, notices
from stockboost.learners.interface import Answers
from stockboost.learners.model import Model
from stockboost.learners.pipeline import fit_dataset
from stockboost.learners.recipe import Recipe
from stockboost.messages import counted
from stockboost.progress import progress
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import TableError
from stockboost.threads import core_count, in_parallel
from stockboost.trading.labels import BARRIERS

#: By default a model is refitted when its history has grown by this factor, when it is this old, or after
#: half its window, whichever comes first. No refit's date then depends on how many dates follow it.
GROWTH, OLDEST = 1.5, np.timedelta64(52, "W")
#: A fit on each thread uses the cores best, until the fits together would hold more cells than this.
_MAX_CELLS_FOR_PARALLEL_FITS = 50_000_000


@dataclass(frozen=True)
class Schedule:
    #: The dates that the first model learns from, and the most that any does.
    min_train: int = 250
    window: int | None = None
    refit_every: int | None = None
    #: Refit this many times, at equal steps.
    folds: int | None = None

    def __post_init__(self) -> None:
        for option, value, least in (
            ("--min-train", self.min_train, 10),
            ("--window", self.window, 10),
            ("--refit-every", self.refit_every, 1),
            ("--folds", self.folds, 1),
        ):
            if value is not None:
                check_number(option, value, least, 10**9, whole=True)
        if self.refit_every and self.folds:
            raise StockboostError("Give either --refit-every or --folds: both say when to refit.")


class Refit(NamedTuple):
    training_rows: int
    #: The date of the last of them.
    trained_to: np.datetime64
    #: The rows that it predicted.
    rows: slice
    #: Why nothing could be learned, if so. Its rows then have no prediction.
    idle: str | None


class Forecast(NamedTuple):
    #: (rows,) class numbers or values; NaN where there is no prediction.
    predicted: Floats
    #: (rows, classes); None for a quantity.
    probabilities: Floats | None
    #: (rows,) the probability of the predicted class, weighted as the model weighs the classes.
    confidences: Floats
    refits: list[Refit]
    #: The last that was fitted.
    model: Model

    @classmethod
    def of_one_model(cls, model: Model, features: pd.DataFrame, jobs: int | None = None) -> Forecast:
        answers = model.answer(features, jobs)
        return cls(answers.predicted, answers.probabilities, _confidences(answers, model), [], model)

    def describe(self, recipe: Recipe) -> str:
        learner = " then ".join(filter(None, [recipe.reduce, recipe.kind]))
        return f"{learner} in {counted(len(self.refits), 'walk-forward fold')}"


def walk_forward(
    dataset: Dataset,
    label_ends: np.ndarray,
    recipe: Recipe,
    schedule: Schedule = Schedule(),
    *,
    start: np.datetime64 | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Forecast:
    """Predict from the date `start` on, or from as soon after it as there is enough to learn from.

    `label_ends` is the last date that each row's label looks at, or NaT if it has no label. A model learns
    only from rows whose label ended before the first date that it predicts.
    """
    calendar = _Calendar(dataset, label_ends)
    first = 0 if start is None else int(calendar.dates.searchsorted(start))
    blocks = [block for block in pairwise(_refit_times(calendar, schedule, first)) if block[1] > first]
    in_threads = len(blocks) > 1 and dataset.frame.size * core_count(jobs) <= _MAX_CELLS_FOR_PARALLEL_FITS
    inner_jobs = 1 if in_threads else jobs
    if hasattr(recipe.settings, "tree_scores"):  # a fifth of a forest's time, and only `show` reports them
        recipe = recipe.varied({"tree_scores": False})

    def refit(block: tuple[int, int]) -> tuple[Refit, Model | None, Answers | None]:
        begin, end = block
        training = calendar.training_rows(begin, schedule.window)
        rows = slice(*calendar.first_rows[[max(begin, first), end]].tolist())
        record = Refit(len(training), calendar.dates[calendar.times[training[-1]]], rows, None)
        try:
            model = _fit(dataset.take(_as_slice_if_unbroken(training)), recipe, seed, inner_jobs)
        except StockboostError as error:
            return record._replace(idle=str(error)), None, None
        return record, model, model.answer(dataset.frame.iloc[rows], inner_jobs)

    predicted = np.full(len(dataset), np.nan)
    probabilities = np.full((len(dataset), len(dataset.classes)), np.nan)
    confidences, refits, latest = predicted.copy(), [], None
    fitted = in_parallel(refit, blocks, jobs if in_threads else 1)
    for record, model, answers in progress(fitted, "Walking forward", len(blocks)):
        refits.append(record)
        if model is None or answers is None:
            continue
        latest = model
        if answers.probabilities is None:
            predicted[record.rows] = answers.predicted
        else:  # a model knows only the classes that were among its training rows
            numbers = np.array([dataset.classes.index(label) for label in model.classes])
            predicted[record.rows], probabilities[record.rows] = numbers[answers.predicted], 0
            probabilities[record.rows, numbers] = answers.probabilities
            confidences[record.rows] = _confidences(answers, model)

    idle = [record.idle for record in refits if record.idle]
    if latest is None:
        raise TableError(idle[-1])
    if idle:
        notices.info(f"{len(idle):,} of {len(refits):,} folds give no signal. In the first: {idle[0]}")
    return Forecast(predicted, probabilities if dataset.classes else None, confidences, refits, latest)


def fit_latest(
    dataset: Dataset,
    label_ends: np.ndarray,
    recipe: Recipe,
    schedule: Schedule = Schedule(),
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> Model:
    """The model that a refit after the last date would give."""
    calendar = _Calendar(dataset, label_ends)
    return _fit(
        dataset.take(calendar.training_rows(len(calendar.dates), schedule.window)), recipe, seed, jobs
    )


def _as_slice_if_unbroken(rows: Ints) -> Ints | slice:
    """A slice of a table is not copied."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows


def _fit(training: Dataset, recipe: Recipe, seed: int, jobs: int | None) -> Model:
    if not np.ptp(training.target):
        raise TableError(
            "Every training bar has the same label, so there is nothing to learn."
            + (" Check --dead-zone." if "hold" in training.classes else "")
        )
    model = fit_dataset(training, recipe, seed=seed, jobs=jobs)
    return _with_even_barriers(model, training, jobs) if training.classes == BARRIERS else model


def _with_even_barriers(model: Model, training: Dataset, jobs: int | None) -> Model:
    """The nearer barrier is met more often, which is no reason to trade towards it.

    So the stop and the target are weighted to be equally probable on the average training row.
    """
    probabilities = model.answer(training.frame, jobs).probabilities
    assert probabilities is not None
    usual = dict(zip(model.classes, probabilities.mean(axis=0).tolist(), strict=True))
    if not (usual.get("stop") and usual.get("target")):
        return model
    even = (usual["stop"] + usual["target"]) / 2
    weights = [1.0 if label == "time" else even / usual[label] for label in model.classes]
    return replace(model, class_weights=tuple(weights))


def _confidences(answers: Answers, model: Model) -> Floats:
    if answers.probabilities is None:
        return np.full(len(answers.predicted), np.nan)
    probabilities = answers.probabilities
    if model.class_weights:
        probabilities = probabilities * model.class_weights
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities[np.arange(len(probabilities)), answers.predicted]


class _Calendar:
    """A *time* is a date's place among the distinct dates."""

    def __init__(self, dataset: Dataset, label_ends: np.ndarray) -> None:
        assert dataset.dates is not None
        row_dates, label_ends = dataset.dates.to_numpy(), np.asarray(label_ends)
        self.dates, first_rows, self.times = np.unique(row_dates, return_index=True, return_inverse=True)
        self.first_rows = np.append(first_rows, len(row_dates))
        never = len(self.dates) + 1
        #: The first time at which a model may learn from each row, and from any row of each date.
        self._row_ready = np.where(np.isnat(label_ends), never, self.dates.searchsorted(label_ends, "right"))
        self._date_ready = np.minimum.reduceat(self._row_ready, first_rows)
        #: The same for each date with all those before it, which bounds the search for a window.
        self._all_ready = np.maximum.accumulate(self._date_ready)

    def time_with_labels_of(self, count: int) -> int:
        """The first time at which `count` dates can be learned from, or a time past the end."""
        return int(np.sort(self._date_ready)[count - 1]) if count <= len(self.dates) else len(self.dates)

    def training_rows(self, time: int, window: int | None) -> Ints:
        first = 0
        if window:
            oldest = max(int(self._all_ready.searchsorted(time, "right")) - window, 0)
            ready = oldest + np.flatnonzero(self._date_ready[oldest:time] <= time)
            first = self.first_rows[ready[-window:][0]]
        return first + np.flatnonzero(self._row_ready[first : self.first_rows[time]] <= time)


def _refit_times(calendar: _Calendar, schedule: Schedule, first: int) -> list[int]:
    """The times at which a new model takes over, and then the end."""
    dates, earliest = calendar.dates, calendar.time_with_labels_of(schedule.min_train)
    if first and len(dates) < first + 2:
        raise TableError("Fewer than 2 bars are left to trade. Give an earlier --from.")
    if len(dates) < earliest + 2:
        raise TableError(
            f"There are too few bars: after the indicators' warm-up, {schedule.min_train:,} must be labelled "
            f"to train on and 2 be left to trade, and there are {len(dates):,}. Give more bars, or a lower "
            "--min-train."
        )
    if schedule.folds:
        begin = max(earliest, first or len(dates) // (schedule.folds + 1))
        steps = min(schedule.folds, len(dates))
        return np.unique(np.linspace(begin, len(dates), steps + 1).astype(int)).tolist()
    if schedule.refit_every:
        return [*range(earliest, len(dates), schedule.refit_every), len(dates)]
    times = [earliest]
    while (time := times[-1]) < len(dates):
        too_old = int(dates.searchsorted(dates[time] + OLDEST))
        times.append(min(int(time * GROWTH), too_old, time + (schedule.window or 2 * time) // 2))
    return times
