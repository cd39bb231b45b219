"""Turning a table's columns into a learner's features: encoding text, filling gaps and scaling.

Everything here is measured on training rows, stored in the model, and applied unchanged to later rows.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.errors import StockboostError, notices
from stockboost.messages import some
from stockboost.tables.frames import as_numbers, columns_named, distinct_values, is_text, positions_in

if TYPE_CHECKING:
    import pandas as pd

#: One-hot encoding makes about this many features at most, and fewer for a very short or very long table.
MAX_CATEGORIES = 1000
_MIN_ONE_HOT_WIDTH = 100
_ROWS_PER_ONE_HOT_FEATURE = 10
_MAX_ONE_HOT_CELLS = 2**25
#: However many text columns there are, each keeps this many of its commonest values.
_MIN_CATEGORIES = 12
#: Moments are measured on blocks of columns of about this many cells, so that the table is never copied.
_BLOCK_CELLS = 2**20
#: A standard deviation under this fraction of the mean is rounding error.
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Preprocessing:
    columns: tuple[str, ...]
    #: The known values of each text column. Every other column holds numbers.
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: By feature: what stands in for a missing value, then `(x - centre) / scale`. None skips the step.
    fills: Floats | None = None
    centres: Floats | None = None
    scales: Floats | None = None
    #: Whether a text column gives one 0/1 feature per category, or one feature of category codes.
    one_hot: bool = True

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        """A number column keeps its name; a one-hot text column gives features such as `Sex=male`."""
        return tuple(
            column if category is None else f"{column}={category}" for column, category in self.sources
        )

    @cached_property
    def sources(self) -> list[tuple[str, str | None]]:
        """Each feature's column, and the category that it marks, if any."""
        encoded = self.categories if self.one_hot else {}
        return [
            (column, category)
            for column in self.columns
            for category in (_marked(encoded[column]) if column in encoded else [None])
        ]

    @cached_property
    def coded_categories(self) -> list[tuple[str, ...]]:
        """For each feature, the category that each code stands for. A number or a 0/1 feature has none."""
        return [() if self.one_hot else self.categories.get(column, ()) for column, _ in self.sources]

    @property
    def category_counts(self) -> Ints | None:
        """How many codes each feature has, as `Examples` takes it. None if no feature is coded."""
        if self.one_hot or not self.categories:
            return None
        return np.array([len(known) for known in self.coded_categories])

    def apply(self, frame: pd.DataFrame) -> Floats:
        """The features of each row, shaped (rows, features). Columns are found by name."""
        return self.finish(self.encode(frame), overwrite=bool(self.categories))

    def finish(self, features: Floats, *, overwrite: bool = False) -> Floats:
        """Fill and scale features that are numbers already, in a copy unless they may be overwritten."""
        if self.fills is not None and (missing := np.isnan(features)).any():
            features, overwrite = features if overwrite else features.copy(order="K"), True
            np.copyto(features, self.fills, where=missing)
        if self.centres is not None and self.scales is not None:
            features = np.subtract(features, self.centres, out=features if overwrite else None)
            features /= self.scales
        return features

    def unseen_categories(self, frame: pd.DataFrame) -> dict[str, list[str]]:
        """The values of text columns for which the model has no feature."""
        unseen = {}
        for (name, known), found in zip(
            self.categories.items(), columns_named(frame, list(self.categories)), strict=True
        ):
            values = distinct_values(frame[found])[1]
            places = positions_in(known, values)
            unseen[name] = [str(value) for value, at in zip(values, places, strict=True) if at < 0]
        return {name: values for name, values in unseen.items() if values}

    def encode(self, frame: pd.DataFrame) -> Floats:
        """The features in the user's units, with NaN where one is missing.

        With text columns this is a new array. Without, it may be a view of the frame.
        """
        found = dict(zip(self.columns, columns_named(frame, self.columns), strict=True))
        wanted = [found[name] for name in self.columns if name not in self.categories]
        numbers = as_numbers(frame if wanted == frame.columns.tolist() else frame[wanted])
        if not self.categories:
            return numbers
        features = np.empty((len(frame), len(self.sources)), order="F")
        number_columns, start = iter(numbers.T), 0
        for name in self.columns:
            known = self.categories.get(name)
            width = len(_marked(known)) if known is not None and self.one_hot else 1
            if known is None:
                features[:, start] = next(number_columns)
            else:
                write = _write_indicators if self.one_hot else _write_codes
                write(frame[found[name]], known, features[:, start : start + width])
            start += width
        return features


def fit_preprocessing(
    frame: pd.DataFrame, *, fill: bool, scale: bool, one_hot: bool = True
) -> tuple[Preprocessing, Floats]:
    """Measure every column of `frame`, and return its features too. Gaps are filled with the mean."""
    counts = {name: _value_counts(frame[name]) for name, dtype in frame.dtypes.items() if is_text(dtype)}
    kept = _without_rare_values(counts, len(frame)) if one_hot else counts
    categories = {name: tuple(sorted(values)) for name, values in kept.items()}
    preprocessing = Preprocessing(tuple(frame.columns), categories, one_hot=one_hot)
    names = preprocessing.feature_names
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise StockboostError(f"Two features would be named {repeated[0]!r}. Rename one of their columns.")
    features = preprocessing.encode(frame)
    if not (fill or scale):
        return preprocessing, features
    with np.errstate(over="ignore"):
        if not scale and np.isfinite(means := features.mean(axis=0)).all():  # there is no gap to fill
            return replace(preprocessing, fills=means), features

    means, deviations = _moments(features, names)
    preprocessing = replace(preprocessing, fills=means)
    if not scale:
        return preprocessing, preprocessing.finish(features, overwrite=bool(categories))
    constant = ~varies(deviations**2, means)
    # Scaling up a rare category's 0/1 feature would exempt it from a linear learner's penalty.
    indicators = np.array([category is not None for _, category in preprocessing.sources])
    scales = np.where(constant | indicators, 1.0, deviations)
    preprocessing = replace(preprocessing, centres=means, scales=scales)
    features = preprocessing.finish(features, overwrite=bool(categories))
    features[:, constant] = 0  # once centred, rounding errors would look like a signal in small units
    return preprocessing, features


def varies(variances: Floats, means: Floats) -> Bools:
    """False for a column that is constant, or differs only by rounding, like 0.3 and 0.1 + 0.2."""
    return np.sqrt(np.maximum(variances, 0)) > _ROUNDING * np.abs(means)


def _moments(features: Floats, names: Sequence[str]) -> tuple[Floats, Floats]:
    """Each feature's mean, and its standard deviation once its gaps hold that mean."""
    blocks = np.array_split(features, features.size // _BLOCK_CELLS + 1, axis=1)
    means, variances = np.hstack([_block_moments(block) for block in blocks])
    if not np.isfinite(variances).all():
        name = names[int(np.argmin(np.isfinite(variances)))]
        raise StockboostError(f"Column {name!r} holds numbers too large to square. Use a larger unit.")
    return means, np.sqrt(np.maximum(variances, 0))


@np.errstate(all="ignore")
def _block_moments(features: Floats) -> tuple[Floats, Floats]:
    means = features.mean(axis=0)
    gappy = np.flatnonzero(np.isnan(means))
    present = np.count_nonzero(~np.isnan(features[:, gappy]), axis=0)
    means[gappy] = np.nansum(features[:, gappy], axis=0) / np.maximum(present, 1)
    centred = features - means
    centred[:, gappy] = np.nan_to_num(centred[:, gappy])
    # What is left of the mean is the rounding error of its long sum, which would pass for variance.
    drift = centred.mean(axis=0)
    return means + drift, np.einsum("ij,ij->j", centred, centred) / len(features) - drift**2


def _value_counts(column: pd.Series) -> Counter[str]:
    codes, values = distinct_values(column)
    counts: Counter[str] = Counter()
    for value, count in zip(values, np.bincount(codes + 1, minlength=1)[1:].tolist(), strict=True):
        counts[str(value)] += count
    return counts


def _without_rare_values(counts: Mapping[str, Counter[str]], rows: int) -> dict[str, list[str]]:
    """The values that get a 0/1 feature: the commonest of all columns, up to a bound on the width.

    The other values of a column are pooled. Each is 0 in all of its features, as an unseen value is.
    """
    affordable = min(rows // _ROWS_PER_ONE_HOT_FEATURE, _MAX_ONE_HOT_CELLS // max(rows, 1), MAX_CATEGORIES)
    ranked = sorted((-count, value, name) for name in counts for value, count in counts[name].items())
    kept: dict[str, list[str]] = {name: [] for name in counts}
    for rank, (_, value, name) in enumerate(ranked):
        if rank < max(affordable, _MIN_ONE_HOT_WIDTH) or len(kept[name]) < _MIN_CATEGORIES:
            kept[name].append(value)
    if pooled := [repr(name) for name in counts if len(kept[name]) < len(counts[name])]:
        notices.info(
            f"There are too many values in {some(pooled)} to give each a 0/1 feature, so the rarest are "
            "pooled as one category. boost, additive, forest and tree tell them apart."
        )
    return kept


def _marked(categories: tuple[str, ...]) -> tuple[str, ...]:
    """The categories that have a 0/1 feature. One feature tells two categories apart."""
    return categories[1:] if len(categories) == 2 else categories


def _positions(column: pd.Series, categories: tuple[str, ...]) -> Floats:
    """Each cell's position among the categories: -1 for an unknown value, and NaN for a missing one."""
    codes, values = distinct_values(column)
    return np.array([*positions_in(categories, values), np.nan])[codes]


def _write_codes(column: pd.Series, categories: tuple[str, ...], out: Floats) -> None:
    """Write one column of category codes. An unknown value counts as missing."""
    positions = _positions(column, categories)
    out[:, 0] = np.where(positions < 0, np.nan, positions)


def _write_indicators(column: pd.Series, categories: tuple[str, ...], out: Floats) -> None:
    """Write the 0/1 features. An unknown value is 0 in each, but counts as missing if there are only two."""
    if len(categories) == 2:
        _write_codes(column, categories, out)
        return
    positions = _positions(column, categories)
    known = np.flatnonzero(positions >= 0)
    out[:] = 0
    out[known, positions[known].astype(np.intp)] = 1
    out[np.isnan(positions)] = np.nan
