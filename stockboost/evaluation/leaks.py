"""Finding columns that all but give the target away, whatever the learner."""

from collections.abc import Mapping

import numpy as np

from stockboost.arrays import Floats
from stockboost.evaluation import metrics
from stockboost.evaluation.predictions import Predictions
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import as_numbers, is_text

_SAMPLE_ROWS = 2000
_MIN_ROWS = 30
#: The share of the baseline's error that is left by a column that gives classes away, or a quantity.
_CLASS_ERROR, _QUANTITY_ERROR = 0.05, 0.01
_FORMULA_ERROR = 1e-4
_MAX_FORMULA_COLUMNS = 200
#: A flawless model that needs more columns than this has found no shortcut. Classes are often told apart
#: honestly, so the limit is lower for them.
_FEW_FOR_CLASSES, _FEW_FOR_QUANTITY = 2, 4


def find_leaks(dataset: Dataset, unseen: Predictions, importances: Mapping[str, float]) -> tuple[str, ...]:
    """Columns that do so alone; or else in a linear formula; or else in a model that is all but flawless."""
    if len(dataset) < _MIN_ROWS:
        return ()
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
    return tuple(
        [name for name, column in columns.items() if _decides_alone(column, sample)]
        or ([] if dataset.classes else [numbers[at] for at in _terms_of_formula(values, sample.target)])
        or _columns_of_flawless_model(unseen, importances)
    )


def _decides_alone(column: np.ndarray, sample: Dataset) -> bool:
    """Whether rows that are neighbours by this column agree far better than rows taken at random."""
    target = sample.target[np.argsort(column, kind="stable")]
    if not sample.classes:
        return bool(np.mean(np.diff(target) ** 2) < _QUANTITY_ERROR * 2 * target.var())
    counts = np.bincount(target)
    # Even a copy of the target changes class between one run and the next.
    unavoidable = np.count_nonzero(counts) - 1
    by_chance = len(target) - counts @ counts / len(target) - unavoidable
    changes = np.count_nonzero(np.diff(target)) - unavoidable
    return bool(by_chance >= 5 and changes < _CLASS_ERROR * by_chance)


def _terms_of_formula(values: Floats, target: Floats) -> list[int]:
    """The columns of a weighted sum that all but equals the target, if there is one."""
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
    noise = 10 * np.sqrt(error / len(target)) + 1e-6
    return usable[np.abs(slopes) > noise].tolist() if error < _FORMULA_ERROR else []


def _columns_of_flawless_model(unseen: Predictions, importances: Mapping[str, float]) -> list[str]:
    if unseen.classes:
        baseline_error = 1 - metrics.majority(unseen.actual)[1]
        flawless = 1 - metrics.accuracy(unseen.actual, unseen.predicted) < _CLASS_ERROR / 2 * baseline_error
    else:
        flawless = metrics.r_squared(unseen.actual, unseen.predicted) > 1 - _QUANTITY_ERROR
    largest = max(importances.values(), default=0)
    needed = [name for name, importance in importances.items() if importance > 0.02 * largest > 0]
    few = _FEW_FOR_CLASSES if unseen.classes else _FEW_FOR_QUANTITY
    return needed if flawless and len(needed) <= few else []
