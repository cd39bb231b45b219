"""Signals from a learner that is retrained as time passes, and only ever asked about bars it has not seen."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_number
from stockboost.errors import StockboostError, notices
from stockboost.evaluation.folds import Fold, walk_forward
from stockboost.inputs.features import FeatureSettings
from stockboost.learners.model import Model
from stockboost.learners.pipeline import fit_dataset
from stockboost.learners.recipe import PREDICTS_NOTHING, Recipe
from stockboost.progress import progress
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import TableError
from stockboost.trading.features import feature_table, warm_up
from stockboost.trading.labels import SIGNALS, Labelling

#: By default a model is refitted whenever its history has grown by this factor. All fits together then cost
#: under three times one fit on every bar, and no refit's date depends on how many bars follow it.
GROWTH = 1.5


@dataclass(frozen=True)
class Strategy:
    recipe: Recipe
    features: FeatureSettings = field(default_factory=FeatureSettings)
    labelling: Labelling = field(default_factory=Labelling)
    #: The least probability of the predicted class on which to trade.
    confidence: float = 0.0
    #: The bars that the first model learns from, and the most that any does.
    min_train: int = 250
    window: int | None = None
    #: Refit this many times, at equal steps, instead of by `GROWTH`.
    folds: int | None = None

    def __post_init__(self) -> None:
        if self.recipe.kind is None:
            raise StockboostError(PREDICTS_NOTHING)
        check_number("--confidence", self.confidence, 0, 1)
        for option, value, least in (
            ("--min-train", self.min_train, 10),
            ("--window", self.window, 10),
            ("--folds", self.folds, 1),
        ):
            if value is not None:
                check_number(option, value, least, whole=True)


class Forecast(NamedTuple):
    #: One a bar; 0 outside the folds' test bars.
    signals: Ints
    folds: list[Fold]


def walk_forward_signals(
    bars: pd.DataFrame, strategy: Strategy, start: int = 0, *, seed: int = 0, jobs: int | None = None
) -> Forecast:
    """Signals from the bar `start` on, or from as soon after it as there is enough to learn from."""
    dataset, first_row = _dataset(bars, strategy)
    folds = list(_folds(len(bars), first_row, start, strategy))
    signals, idle = np.zeros(len(bars), np.int8), 0
    for train, test in progress(folds, "Walking forward", len(folds)):
        if np.ptp(dataset.target[train]):
            model = fit_dataset(dataset.take(train), strategy.recipe, seed=seed, jobs=jobs)
            signals[test] = signals_of(model, dataset.frame.iloc[test], strategy.confidence)[0]
        else:
            idle += 1
    if idle == len(folds):
        raise TableError(
            "Every training bar has the same label, so there is nothing to learn. Check --dead-zone."
        )
    if idle:
        notices.info(f"{idle} of {len(folds)} folds give no signal: all their training bars had one label.")
    return Forecast(signals, folds)


def fit_latest(bars: pd.DataFrame, strategy: Strategy, *, seed: int = 0, jobs: int | None = None) -> Model:
    """The model that a refit after the last bar would give."""
    dataset, first_row = _dataset(bars, strategy)
    rows = np.arange(first_row, len(bars) - strategy.labelling.horizon)[-(strategy.window or len(bars)) :]
    return fit_dataset(dataset.take(rows), strategy.recipe, seed=seed, jobs=jobs)


def signals_of(model: Model, features: pd.DataFrame, confidence: float) -> tuple[Ints, Ints, Floats]:
    """Each row's signal, its predicted class and the probabilities of all classes."""
    predicted, probabilities = model.answer(features)
    assert probabilities is not None  # the labels are classes
    sides = np.array([SIGNALS[str(label)] for label in model.classes])
    sure = probabilities[np.arange(len(predicted)), predicted] >= confidence
    return sides[predicted] * sure, predicted, probabilities


def _dataset(bars: pd.DataFrame, strategy: Strategy) -> tuple[Dataset, int]:
    """A row for every bar, and the first that has all its features. No fold trains on the unlabelled last."""
    features = feature_table(bars, strategy.features, None).drop(columns="date")
    labels = strategy.labelling.labels(bars)
    target = labels.codes.astype(np.intp)
    return Dataset(
        features, strategy.labelling.name, target, tuple(labels.categories), bars["date"]
    ), warm_up(features)


def _folds(bars: int, first_row: int, start: int, strategy: Strategy) -> Iterator[Fold]:
    rows, gap = bars - first_row, strategy.labelling.horizon
    earliest = strategy.min_train + gap
    if rows < earliest + 2:
        raise TableError(
            f"Learning needs at least {first_row + earliest + 2:,} bars, and there are {bars:,}: "
            f"{first_row} to warm up, {strategy.min_train:,} to train on, a gap of {gap:,} and 2 to trade. "
            "Give more bars, or a lower --min-train."
        )
    for begin, end in pairwise(_refits(rows, earliest, start - first_row, strategy.folds)):
        [(train, test)] = walk_forward(end, begin, end - begin, gap=gap, window=strategy.window)
        if end + first_row > start:
            yield Fold(train + first_row, test[test + first_row >= start] + first_row)


def _refits(rows: int, earliest: int, start: int, folds: int | None) -> list[int]:
    """The rows at which a new model takes over, and then the end."""
    if folds:
        first = max(earliest, start if start > 0 else rows // (folds + 1))
        return np.unique(np.linspace(first, rows, min(folds, rows) + 1).astype(int)).tolist()
    refits = [earliest]
    while refits[-1] < rows:
        refits.append(min(int(refits[-1] * GROWTH), rows))
    return refits
