"""Choosing the stump search for a table, and the searches for missing values, bins and categories."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Protocol

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.learners.base import CannotBoostError, Examples
from stockboost.learners.stump import TIE, ExactSearch, Stump, thresholds_between
from stockboost.learners.stumps.categorical import CategoryColumn
from stockboost.learners.stumps.fitted import BaseStump
from stockboost.threads import core_count, in_parallel

#: Up to this many rows every threshold is tried: of two classes, and of more, which cost more for each.
EXACT_ROWS, EXACT_ROWS_OF_MANY_CLASSES = 1024, 512
MOST_BINS = 255
#: With fewer cells than this for each, starting threads in every round costs more than they save.
_MIN_CELLS_PER_THREAD = 3_000_000


class StumpSearch(Protocol):
    def best(self, weights: Floats) -> tuple[BaseStump, Ints]:
        """The best stump under `weights`, which sum to 1, and its class for each training row."""


def search_for(examples: Examples, jobs: int | None = None) -> StumpSearch:
    features = examples.features
    if not _any_feature_varies(features):
        raise CannotBoostError("Every feature is constant, so no stump can tell the rows apart.")
    if examples.categories is not None and examples.categories.any():
        return MixedSearch(examples, examples.categories, jobs)
    return _number_search(features, examples.target, examples.n_classes, jobs)


def _number_search(features: Floats, classes: Ints, n_classes: int, jobs: int | None) -> StumpSearch:
    n_rows = len(classes)
    if n_classes == 2 and n_rows <= EXACT_ROWS:
        return (SearchWithGaps if np.isnan(features).any() else ExactSearch)(features, classes)
    bins = n_rows if n_rows <= EXACT_ROWS_OF_MANY_CLASSES else MOST_BINS  # a bin for each value is exact too
    return BinnedSearch(features, classes, n_classes, bins, jobs)


def _any_feature_varies(features: Floats) -> bool:
    return any(not np.array_equal(values[1:], values[:-1], equal_nan=True) for values in features.T)


class SearchWithGaps:
    """The exact search, when values are missing.

    Of two classes, the missing rows answer as one side of the threshold or the other. So a feature with gaps
    is searched twice: with its gaps above every value, and with them below.
    """

    def __init__(self, features: Floats, classes: Ints) -> None:
        #: For each searched column: its feature, and what stands in its gaps, or None if it has none.
        self._columns = [
            (feature, filler)
            for feature, gaps in enumerate(np.count_nonzero(np.isnan(features), axis=0))
            for filler in ([math.inf, -math.inf] if gaps else [None])
        ]
        filled = [np.nan_to_num(features[:, feature], nan=filler or 0) for feature, filler in self._columns]
        self._search = ExactSearch(np.array(filled).T, classes)
        self._highest = np.fmax.reduce(features)

    def best(self, weights: Floats) -> tuple[Stump, Ints]:
        stump, answers = self._search.best(weights)
        if stump.is_constant:
            return stump, answers
        feature, filler = self._columns[stump.feature]
        missing = stump.missing if filler is None else stump.above if filler > 0 else stump.below
        # With only gaps above the threshold, the stump asks whether the value is missing.
        threshold = stump.threshold if stump.threshold < self._highest[feature] else math.inf
        return Stump(feature, threshold, stump.above, stump.below, missing), answers


class BinnedSearch:
    """Sums each class's weight in each bin of each feature, and tries the thresholds between bins."""

    def __init__(self, features: Floats, classes: Ints, n_classes: int, bins: int, jobs: int | None) -> None:
        from stockboost.engine.binning import bin_columns  # only fitting pays for importing numba
        from stockboost.engine.histograms import Histograms

        self._bins, self._jobs = bin_columns(features, bins, jobs), jobs
        self._classes = classes.astype(np.min_scalar_type(n_classes))
        self._histograms = Histograms(self._bins.codes, self._bins.used, self._classes, n_classes)
        self._thresholds = thresholds_between(self._bins.highest[:, :-1], self._bins.lowest[:, 1:])
        n_features = features.shape[1]
        threads = max(min(core_count(jobs), n_features, features.size // _MIN_CELLS_PER_THREAD), 1)
        borders = (n_features * thread // threads for thread in range(threads + 1))
        self._slices = [slice(start, stop) for start, stop in pairwise(borders)]

    def best(self, weights: Floats) -> tuple[Stump, Ints]:
        from stockboost.engine import stump_search as kernels

        sums, used = self._histograms.sums, self._bins.used
        n_classes = sums.shape[1]
        score_columns = kernels.score_columns_of_two_classes if n_classes == 2 else kernels.score_columns
        changes = self._histograms.changes_for(weights)

        def score(columns: slice) -> Floats:
            self._histograms.apply(changes, columns)
            return score_columns(sums[columns], used[columns])

        scores = np.concatenate(list(in_parallel(score, self._slices, self._jobs)))
        feature = int(np.argmax(scores > scores.max() - TIE))
        last_bin, above, below, missing = kernels.best_cut(sums[feature], used[feature], scores[feature], TIE)
        if above != below:
            threshold = float(self._thresholds[feature, last_bin])
            stump = Stump(feature, threshold, above, below, missing, n_classes)
        elif missing != below:  # the stump only asks whether the value is missing
            stump = Stump(feature, math.inf, missing, below, missing, n_classes)
        else:
            stump = Stump.constant(below, n_classes)
        answers = np.empty_like(self._classes)
        kernels.classify_bins(self._bins.codes[feature], last_bin, above, below, missing, answers)
        return stump, answers


class MixedSearch:
    """The better of the best stump on numbers and the best on categories. A tie goes to the numbers."""

    def __init__(self, examples: Examples, categories: Ints, jobs: int | None) -> None:
        features, n_classes = examples.features, examples.n_classes
        self._classes = classes = examples.target.astype(np.min_scalar_type(n_classes))
        self._numeric = np.flatnonzero(categories == 0)
        # With no column of numbers, a constant one still offers the constant stump.
        numbers = features[:, self._numeric] if self._numeric.size else np.zeros((len(classes), 1))
        self._number_search = _number_search(numbers, classes, n_classes, jobs)
        self._columns = [
            CategoryColumn(feature, features[:, feature], count, classes, n_classes)
            for feature, count in enumerate(categories)
            if count
        ]

    def best(self, weights: Floats) -> tuple[BaseStump, Ints]:
        stump, answers = self._number_search.best(weights)
        errors = np.array([column.error(weights, TIE) for column in self._columns])
        if errors.min() < (weights * (answers != self._classes)).sum() - TIE:
            return self._columns[np.argmax(errors < errors.min() + TIE)].stump()
        if isinstance(stump, Stump) and not stump.is_constant:
            stump = replace(stump, feature=int(self._numeric[stump.feature]))
        return stump, answers
