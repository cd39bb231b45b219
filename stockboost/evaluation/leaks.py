"""Detecting target leakage: columns that almost determine the target, whatever the learner."""

import math
from collections.abc import Mapping

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.evaluation import metrics
from stockboost.evaluation.predictions import Predictions
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import as_numbers, is_text

_SAMPLE_ROWS = 2000
_MIN_ROWS = 30
#: A class so rare that random rows would change class fewer times than this cannot be judged.
_MIN_CHANGES = 5
#: The share of the baseline's error that is left by a column that gives classes away, or a quantity.
_CLASS_ERROR, _QUANTITY_ERROR = 0.05, 0.01
_FORMULA_ERROR, _FLAWLESS_CLASS_ERROR = 1e-4, 0.015
_MAX_FORMULA_COLUMNS = 200
#: In a series that moves slowly, any column with a trend tracks the target. One that gives it away leaves at
#: most this share of the error of answering with the row before.
_SERIES_ERROR = 0.25
#: A flawless model that needs more columns than this has found no shortcut. Classes are often told apart
#: honestly, so the limit is lower for them.
_FEW_FOR_CLASSES, _FEW_FOR_QUANTITY = 2, 4


def find_leaks(dataset: Dataset, unseen: Predictions, importances: Mapping[str, float]) -> tuple[str, ...]:
    """Columns that determine the target: alone, or else in a linear formula, or in a near-perfect model."""
    if len(dataset) < _MIN_ROWS:
        return ()
    if dataset.in_time_order:
        sample = dataset.take(slice(-_SAMPLE_ROWS, None))
    else:
        sample = dataset.take(np.random.default_rng(0).permutation(len(dataset))[:_SAMPLE_ROWS])
    if not np.ptp(sample.target):
        return ()
    dtypes = sample.frame.dtypes
    texts = [name for name, dtype in dtypes.items() if is_text(dtype)]
    numbers = [name for name, dtype in dtypes.items() if not is_text(dtype)]
    values = as_numbers(sample.frame[numbers])
    # Differences of rounding, as between 0.3 and 0.1 + 0.2, are no information.
    mantissas, exponents = np.frexp(values)
    values = np.ldexp(mantissas.round(13), exponents)
    columns = dict(zip(numbers, values.T, strict=True))
    columns |= {name: sample.frame[name].factorize()[0] for name in texts}

    ceiling = math.inf
    if sample.in_time_order:
        ceiling = _SERIES_ERROR * _neighbour_error(sample, np.arange(len(sample)))
    limit = min(_CLASS_ERROR if sample.classes else _QUANTITY_ERROR, ceiling)
    # Rows with equal values are shuffled, or in a series they would be neighbours in time too.
    shuffled = np.random.default_rng(0).permutation(len(sample))
    leaks = [
        name
        for name, column in columns.items()
        if _neighbour_error(sample, shuffled[column[shuffled].argsort(kind="stable")]) < limit
    ]
    if not (leaks or sample.classes):
        leaks = [numbers[at] for at in _terms_of_formula(values, sample.target, min(_FORMULA_ERROR, ceiling))]
    return tuple(leaks or _columns_of_flawless_model(unseen, importances, ceiling))


def _neighbour_error(sample: Dataset, order: Ints) -> float:
    """How much rows that are neighbours in this order differ, as a share of how much random rows do."""
    target = sample.target[order]
    if not sample.classes:
        target = target / np.ptp(target)  # the squares of tiny numbers would be 0
        return float(np.mean(np.diff(target) ** 2) / (2 * target.var()))
    counts = np.bincount(target)
    # Even a copy of the target changes class between one run and the next.
    unavoidable = np.count_nonzero(counts) - 1
    by_chance = len(target) - counts @ counts / len(target) - unavoidable
    changes = np.count_nonzero(np.diff(target)) - unavoidable
    return float(changes / by_chance) if by_chance >= _MIN_CHANGES else 1.0


def _terms_of_formula(values: Floats, target: Floats, limit: float) -> list[int]:
    """The columns of a weighted sum that leaves under `limit` of the target's variance, if there is one."""
    usable = np.flatnonzero(np.isnan(values).mean(axis=0) < 0.2)[:_MAX_FORMULA_COLUMNS]
    complete = ~np.isnan(values[:, usable]).any(axis=1)
    values, target = values[complete][:, usable], target[complete]
    if not usable.size or len(target) < max(3 * len(usable), _MIN_ROWS) or not np.ptp(target):
        return []
    with np.errstate(all="ignore"):
        values = np.nan_to_num((values - values.mean(axis=0)) / values.std(axis=0), posinf=0, neginf=0)
    target = (target - target.mean()) / target.std()
    slopes = np.linalg.lstsq(values.T @ values, values.T @ target, rcond=1e-12)[0]
    error = np.mean((target - values @ slopes) ** 2)
    # A term must add clearly more than the sum leaves unexplained.
    return usable[np.abs(slopes) > 3 * np.sqrt(error) + 1e-6].tolist() if error < limit else []


def _columns_of_flawless_model(
    unseen: Predictions, importances: Mapping[str, float], ceiling: float
) -> list[str]:
    if unseen.classes:
        baseline_error = 1 - metrics.majority(unseen.actual)[1]
        limit = min(_FLAWLESS_CLASS_ERROR, ceiling) * baseline_error
        flawless = 1 - metrics.accuracy(unseen.actual, unseen.predicted) < limit
    else:
        flawless = 1 - metrics.r_squared(unseen.actual, unseen.predicted) < min(_QUANTITY_ERROR, ceiling)
    largest = max(importances.values(), default=0)
    needed = [name for name, importance in importances.items() if importance > 0.02 * largest > 0]
    few = _FEW_FOR_CLASSES if unseen.classes else _FEW_FOR_QUANTITY
    return needed if flawless and len(needed) <= few else []
