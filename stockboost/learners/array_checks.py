"""Checking and converting the arrays that a caller hands to a learner. Each error says how to fix them."""

from typing import Any

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.messages import counted

#: Sums of the squares of larger targets could overflow.
_LARGEST_TARGET = 1e140
#: If the largest weight lies outside this range, the weights are proportions, not counts of rows.
_COUNTING_WEIGHTS = (1e-15, 1e15)
_LARGEST_CODE = 2**31 - 1


def checked_features(features: Any, n_features: int | None = None) -> Floats:
    """`features` as a (rows, columns) array of float64. One that is so already is neither copied nor read.

    A fitted learner calls this before it predicts, with the number of columns that it was trained on.
    """
    array = _numbers(features, "features").astype(np.float64, copy=False)
    if array.ndim != 2:
        raise StockboostError(
            f"The features must be shaped (rows, columns), not {array.shape}. Use reshape(-1, 1) for one "
            "column, or reshape(1, -1) for one row."
        )
    if n_features is not None and array.shape[1] != n_features:
        raise StockboostError(
            f"This model was trained on {counted(n_features, 'column')}, but these rows have "
            f"{array.shape[1]}. Give it the same columns, in the same order."
        )
    return array


def refuse_infinities(features: Floats) -> None:
    if (infinite := np.isinf(features)).any():
        row, column = np.argwhere(infinite)[0]
        raise StockboostError(
            f"features[{row}, {column}] is infinite. Correct it, or mark it as missing with NaN."
        )


def checked_target(target: Any, rows: int, n_classes: int) -> np.ndarray:
    """Class numbers as intp, or a quantity as float64. An empty quantity means that there is no target."""
    if n_classes:
        advice = (
            f"With n_classes={n_classes}, classes are numbered from 0 to {n_classes - 1}: "
            "np.unique(labels, return_inverse=True)[1] numbers any labels so."
        )
        return _whole_numbers(_vector(target, rows, "target", advice), n_classes - 1, "target", advice)
    advice = "If it holds classes, number them from 0 and give n_classes."
    values = _numbers(target, "target", advice)
    values = _vector(values, rows if values.size else 0, "target").astype(np.float64)
    advice = f"Leave out the rows that have no finite target, and rescale one of over {_LARGEST_TARGET}."
    _require(np.abs(values) <= _LARGEST_TARGET, values, "target", advice)
    return values


def checked_weights(weights: Any, rows: int) -> Floats | None:
    """The weights as float64, or None if each is 1. Extreme ones are scaled to a mean of 1."""
    values = _vector(weights, rows, "weights").astype(np.float64)
    _require(
        (values >= 0) & (values < np.inf), values, "weights", "A weight must be finite and not negative."
    )
    if not values.any():
        raise StockboostError("The weights are all zero, so there is nothing to learn from.")
    if not _COUNTING_WEIGHTS[0] <= (largest := values.max()) <= _COUNTING_WEIGHTS[1]:
        values /= largest
        values /= values.mean()
    return None if (values == 1).all() else values


def checked_codes(codes: Any, rows: int, name: str) -> Ints:
    advice = "Number them from 0: np.unique(values, return_inverse=True)[1] does so."
    return _whole_numbers(_vector(codes, rows, name, advice), _LARGEST_CODE, name, advice)


def checked_categories(categories: Any, features: Floats) -> Ints:
    """Each column's count of categories, once the columns that have some are seen to hold their codes."""
    advice = "Give each column's count of categories, or 0 if it holds numbers."
    counts = _numbers(categories, "categories", advice)
    if counts.shape != features.shape[1:]:
        raise StockboostError(f"categories must be shaped {features.shape[1:]}, not {counts.shape}. {advice}")
    counts = _whole_numbers(counts, _LARGEST_CODE, "categories", advice)
    for column in np.flatnonzero(counts):
        codes, last = features[:, column], counts[column] - 1
        advice = f"This column's category codes run from 0 to {last}, with NaN for a missing one."
        _require(_is_whole(codes, last) | np.isnan(codes), codes, f"features[:, {column}]", advice)
    return counts


def _numbers(values: Any, name: str, advice: str = "") -> np.ndarray:
    """An array of booleans, integers or floats."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
        if array.dtype.kind in "biuf":
            return array
        found = "text" if array.dtype.kind in "SUT" else str(array.dtype)
    except (TypeError, ValueError):
        found = "text, rows of different lengths or other objects"
    raise StockboostError(f"The {name} must be a dense array of numbers, not {found}. {advice}".strip())


def _vector(values: Any, rows: int, name: str, advice: str = "") -> np.ndarray:
    array = _numbers(values, name, advice)
    if array.shape != (rows,):
        raise StockboostError(
            f"The {name} must be shaped ({rows},), one value for each row of the features, not {array.shape}."
        )
    return array


def _whole_numbers(values: np.ndarray, largest: int, name: str, advice: str) -> Ints:
    _require(_is_whole(values, largest), values, name, advice)
    return values.astype(np.intp)


def _is_whole(values: np.ndarray, largest: int) -> np.ndarray:
    in_range = (values >= 0) & (values <= largest)
    return in_range & (values == np.floor(values)) if values.dtype.kind == "f" else in_range


def _require(valid: np.ndarray, values: np.ndarray, name: str, advice: str) -> None:
    if not valid.all():
        first = int(valid.argmin())
        raise StockboostError(f"{name}[{first}] is {values[first]}. {advice}")
