"""Turning a table's columns into a learner's features: encoding text, filling gaps and scaling.

Everything here is measured on training rows, stored in the model, and applied unchanged to later rows.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.tables.frames import as_numbers, columns_named, distinct_values, is_text, positions_in

if TYPE_CHECKING:
    import pandas as pd

#: One-hot encoding gives a text column a feature for its commonest values only, to bound the width.
MAX_CATEGORIES = 100


@dataclass(frozen=True)
class Preprocessing:
    columns: tuple[str, ...]
    #: The known values of each text column. Every other column holds numbers.
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: By feature: what stands in for a missing value, then `(x - centre) / scale`. None skips the step.
    fills: Floats | None = None
    centres: Floats | None = None
    scales: Floats | None = None
    #: A text column gives a 0/1 feature a category. If not, it is one feature of category codes.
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

    def apply(self, frame: pd.DataFrame) -> Floats:
        """The features of each row, shaped (rows, features). Columns are found by name."""
        return self.finish(self.encode(frame))

    def finish(self, features: Floats) -> Floats:
        """Fill and scale features that are numbers already."""
        if self.fills is not None and (missing := np.isnan(features)).any():
            features = np.where(missing, self.fills, features)
        if self.centres is not None and self.scales is not None:
            features = features - self.centres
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
        """The features in the user's units, with NaN where one is missing."""
        found = dict(zip(self.columns, columns_named(frame, self.columns), strict=True))
        wanted = [found[name] for name in self.columns if name not in self.categories]
        numbers = as_numbers(frame if wanted == frame.columns.tolist() else frame[wanted])
        if not self.categories:
            return numbers
        number_columns, encode_text = iter(numbers.T), _indicators if self.one_hot else _codes
        return np.column_stack(
            [
                encode_text(frame[found[name]], self.categories[name])
                if name in self.categories
                else next(number_columns)
                for name in self.columns
            ]
        )


def fit_preprocessing(
    frame: pd.DataFrame, *, fill: bool, scale: bool, one_hot: bool = True
) -> tuple[Preprocessing, Floats]:
    """Measure every column of `frame`, and return its features too. Gaps are filled with the mean."""
    most = MAX_CATEGORIES if one_hot else None
    categories = {
        name: _commonest(frame[name], most) for name, dtype in frame.dtypes.items() if is_text(dtype)
    }
    preprocessing = Preprocessing(tuple(frame.columns), categories, one_hot=one_hot)
    names = preprocessing.feature_names
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise StockboostError(f"Two features would be named {twice!r}. Rename one of their columns.")
    features = preprocessing.apply(frame)
    if not (fill or scale):
        return preprocessing, features
    means, deviations = _moments(features, names)
    preprocessing = replace(preprocessing, fills=means)
    if scale:
        # A column that varies only by rounding, such as 0.3 and 0.1 + 0.2, must not grow into a signal.
        constant = deviations <= 16 * np.finfo(float).eps * np.abs(means)
        preprocessing = replace(preprocessing, centres=means, scales=np.where(constant, 1.0, deviations))
    return preprocessing, preprocessing.finish(features)


def _moments(features: Floats, names: Sequence[str]) -> tuple[Floats, Floats]:
    """Each feature's mean, and its deviation once its gaps hold that mean."""
    with np.errstate(all="ignore"):
        means = features.mean(axis=0)
        gappy = np.flatnonzero(np.isnan(means))
        present = np.count_nonzero(~np.isnan(features[:, gappy]), axis=0)
        means[gappy] = np.nansum(features[:, gappy], axis=0) / np.maximum(present, 1)
        centred = features - means
        centred[:, gappy] = np.nan_to_num(centred[:, gappy])
        # What is left of the mean is the rounding of its long sum, which would pass for variance.
        drift = centred.mean(axis=0)
        variances = np.einsum("ij,ij->j", centred, centred) / len(features) - drift**2
    if not np.isfinite(variances).all():
        name = names[int(np.argmin(np.isfinite(variances)))]
        raise StockboostError(f"Column {name!r} holds numbers too large to square. Use a larger unit.")
    return means + drift, np.sqrt(np.maximum(variances, 0))


def _commonest(column: pd.Series, most: int | None) -> tuple[str, ...]:
    codes, values = distinct_values(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    ranked = sorted(zip(-counts, map(str, values), strict=True))
    return tuple(sorted({value for _, value in ranked[:most]}))


def _marked(categories: tuple[str, ...]) -> tuple[str, ...]:
    """One feature tells two categories apart."""
    return categories[1:] if len(categories) == 2 else categories


def _codes(column: pd.Series, categories: tuple[str, ...]) -> Floats:
    """Each value's place among the categories. An unknown value is missing."""
    codes, values = distinct_values(column)
    places = np.array([*positions_in(categories, values), -1])[codes]
    return np.where(places < 0, np.nan, places)


def _indicators(column: pd.Series, categories: tuple[str, ...]) -> Floats:
    """A 0/1 feature a category. An unknown value is none of them; of only two, it is missing."""
    codes, values = distinct_values(column)
    places: Ints = np.array([*positions_in(categories, values), -1])[codes]
    indicators = (places[:, None] == np.arange(len(categories))).astype(float)
    indicators[places < 0 if len(categories) == 2 else codes < 0] = np.nan
    return indicators[:, len(categories) - len(_marked(categories)) :]
