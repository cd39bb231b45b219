"""The search for the stump that gets the most weight right.

Histograms give the score of every cut between two bins. On a large table those are all the cuts there are.
On a small one the search is exact: histograms also cap what a cut inside a bin could score, and the few
bins whose cap beats the best so far are walked row by row.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.binning import EXACT_ROWS, Bins, bin_columns, threshold_between
from stockboost.engine.compiler import inline, lean_kernel, signed, unsigned
from stockboost.engine.histograms import GROUP, Histograms, new_histograms, probe_rows, update
from stockboost.threads import core_count

#: Scores closer than this are tied, so that rounding never picks the winner. Weights sum to 1.
_TIE = 1e-11
_MOST_BINS = 255
#: With fewer additions in a round, waking another thread costs more than it saves.
_WORK_FOR_A_THREAD = 150_000

#: Feature, threshold, class above, class below, class if missing.
Rule = tuple[int, float, int, int, int]

#: The rows of a (5, classes) scratch array: weight in all, with a value, below a bin's end, and so on.
_TOTAL, _PRESENT, _BELOW, _WALKED, _BEST = range(5)


class _Table(NamedTuple):
    bins: Bins
    splits: Bools  #: (columns,): whether the column can tell any two rows apart
    classes: Ints  #: (rows,)
    order: Ints  #: (columns, rows) by ascending value; empty if the search is not exact
    ascending: Floats  #: the values in that order


class _Share(NamedTuple):
    """The columns that one thread looks after."""

    first: int
    histograms: Histograms
    by_column: Floats  #: the same sums, as (groups, 4, classes, bins)
    scratch: Floats


class StumpSearch:
    def __init__(self, features: Floats, classes: Ints, n_classes: int, jobs: int | None) -> None:
        rows, columns = features.shape
        self._table = table = _prepare(features, classes.astype(np.min_scalar_type(n_classes)), jobs)
        self.can_split = bool(table.splits.any())
        self._caps, self._predicted = np.empty(columns), table.classes

        groups, probes = -(-columns // GROUP), probe_rows(classes, n_classes)
        sums = np.zeros((groups, n_classes, (table.bins.used.max() + 1) * GROUP))
        self._by_column = sums.reshape(groups, n_classes, -1, GROUP).transpose(0, 3, 1, 2)
        threads = min(core_count(jobs), groups, 1 + (features.size // 5 + sums.size) // _WORK_FOR_A_THREAD)
        self._mine, *self._others = (
            _Share(
                a * GROUP,
                new_histograms(sums[a:b], probes, rows),
                self._by_column[a:b],
                np.empty((5, n_classes)),
            )
            for a, b in pairwise(-(-groups * n // threads) for n in range(threads + 1))
        )
        self._helpers = ThreadPoolExecutor(threads)  # starts no thread until it is given work

    def best(self, weights: Floats, factors: tuple[float, float] | None) -> tuple[Rule, Ints]:
        """The best stump, and its class for each row.

        `factors` are what the last stump's right and wrong rows were multiplied by, if nothing else changed.
        """
        (bins, splits, classes, order, _), (right, wrong) = self._table, factors or (0.0, 0.0)
        news = (
            bins.codes,
            classes,
            self._predicted,
            weights,
            right,
            wrong,
            bins.used,
            splits,
            order.size > 0,
            self._caps,
        )
        others = [self._helpers.submit(_update_and_cap, share, *news) for share in self._others]
        _update_and_cap(self._mine, *news)
        for other in others:
            other.result()
        self._predicted = np.empty_like(classes)
        return _choose(
            self._table, self._by_column, self._caps, weights, self._mine.scratch, self._predicted
        ), self._predicted


def _prepare(features: Floats, classes: Ints, jobs: int | None) -> _Table:
    rows, columns = features.shape
    exact = rows <= EXACT_ROWS
    # More bins make longer scans of every column, but tighter caps, and so shorter walks in a few of them.
    balanced = int(math.sqrt(rows) * max(5.5 / math.cbrt(columns), 1)) + 1
    bins = bin_columns(features, min(balanced, _MOST_BINS) if exact else _MOST_BINS, jobs)
    last = np.arange(columns), bins.used
    splits = (bins.used > 0) & ((bins.highest[last] > bins.lowest[:, 1]) | (bins.end[last] < rows))
    values = np.ascontiguousarray(features.T if exact else features.T[:, :0], dtype=float)
    return _Table(bins, splits, classes, values.argsort().astype(np.uint32), np.sort(values))


@lean_kernel
def _update_and_cap(
    share: _Share,
    codes: Ints,
    classes: Ints,
    predicted: Ints,
    weights: Floats,
    right: float,
    wrong: float,
    used: Ints,
    splits: Bools,
    exact: bool,
    caps: Floats,
) -> None:
    """Update the share's histograms, and set its columns' `caps` to a score that no stump there can beat."""
    first, histograms, by_column, scratch = share
    update(histograms, codes[first:], classes, predicted, weights, right, wrong)
    n_classes = _sum_classes(by_column[0, 0], scratch)
    for column in range(first, min(first + len(by_column) * GROUP, len(caps))):
        histogram = by_column[(column - first) // GROUP, column % GROUP]
        if not splits[column]:
            caps[column] = -np.inf
        elif n_classes == 2:  # the same code, but a constant lets the compiler keep the sums in registers
            caps[column] = _cap_column(histogram, used[column], exact, scratch, signed(2))
        else:
            caps[column] = _cap_column(histogram, used[column], exact, scratch, n_classes)


@inline
def _cap_column(histogram: Floats, bins: int, exact: bool, scratch: Floats, n_classes: int) -> float:
    missing_score = _start_scan(histogram, scratch, n_classes)
    below, present, cap = scratch[_BELOW], scratch[_PRESENT], 0.0
    for slot in range(unsigned(1), unsigned(bins + 1)):
        for label in range(n_classes):
            below[label] += histogram[label, slot]
        cap = _larger(cap, _score(below, present, histogram, slot, exact, n_classes))
    return cap + missing_score


@lean_kernel
def _choose(
    table: _Table, histograms: Floats, caps: Floats, weights: Floats, scratch: Floats, predicted: Ints
) -> Rule:
    """The best column, its threshold and its three classes. Fills `predicted`."""
    n_classes, bins = _sum_classes(histograms[0, 0], scratch), table.bins
    bar, column, slot, rows_below = -1.0, 0, 0, 0
    # A first look at the most promising column sets a bar that spares most of the others. Then all go in
    # order, and only a clear gain replaces the best, so that ties fall to the first.
    for turn in range(-1, len(caps)):
        tried = _largest(caps) if turn < 0 else turn
        bar -= 3 * _TIE if turn == 0 else 0.0
        if caps[tried] > bar - _TIE:
            histogram = histograms[tried // GROUP, tried % GROUP]
            if n_classes == 2:
                bar, at_slot, at_row = _raise_bar(table, tried, histogram, weights, scratch, bar, signed(2))
            else:
                bar, at_slot, at_row = _raise_bar(table, tried, histogram, weights, scratch, bar, n_classes)
            if at_slot:
                column, slot, rows_below = tried, at_slot, at_row

    histogram = histograms[column // GROUP, column % GROUP]
    _start_scan(histogram, scratch, n_classes)
    above, below, heavier = _best_pair(scratch[_BEST], scratch[_PRESENT])
    rows_present = bins.end[column, bins.used[column]]
    missing = _largest(histogram[:, 0]) if rows_present < len(weights) else heavier
    if rows_below < bins.end[column, slot]:
        lower, upper = table.ascending[column, rows_below - 1], table.ascending[column, rows_below]
    elif rows_below < rows_present:
        lower, upper = bins.highest[column, slot], bins.lowest[column, slot + 1]
    else:  # the stump only asks whether the value is missing
        lower = upper = bins.highest[column, slot]
        above = below

    codes, narrow = bins.codes[column], predicted.dtype.type  # narrow types fill more lanes
    for row in range(len(codes)):
        side = narrow(above) if codes[row] > np.uint8(slot) else narrow(below)
        predicted[row] = side if codes[row] else narrow(missing)
    for position in range(rows_below, bins.end[column, slot]):
        predicted[table.order[column, position]] = above
    return column, threshold_between(lower, upper), above, below, missing


@inline
def _raise_bar(
    table: _Table,
    column: int,
    histogram: Floats,
    weights: Floats,
    scratch: Floats,
    bar: float,
    n_classes: int,
) -> tuple[float, int, int]:
    """Seek a cut that beats `bar`. Return the new bar, the cut's bin (0 if none) and the rows below it."""
    exact, end, best_slot, best_rows = table.order.size > 0, table.bins.end[column], 0, 0
    order, ascending = table.order[column], table.ascending[column]
    below, walked, present = scratch[_BELOW], scratch[_WALKED], scratch[_PRESENT]
    missing_score = _start_scan(histogram, scratch, n_classes)
    for slot in range(1, table.bins.used[column] + 1):
        for label in range(n_classes):
            walked[label] = below[label]
            below[label] += histogram[label, slot]
        if _score(below, present, histogram, slot, exact, n_classes) + missing_score <= bar:
            continue
        mixed = exact and table.bins.lowest[column, slot] < table.bins.highest[column, slot]
        for rows_below in range(end[slot - 1] + 1 if mixed else end[slot], min(end[slot] + 1, len(weights))):
            if mixed:
                row = order[unsigned(rows_below - 1)]
                walked[table.classes[row]] += weights[row]
            side = walked if mixed else below
            score = _score(side, present, histogram, slot, False, n_classes) + missing_score
            if score > bar and not (mixed and ascending[rows_below - 1] == ascending[rows_below]):
                bar, best_slot, best_rows = score + _TIE, slot, rows_below
                for label in range(n_classes):
                    scratch[_BEST, label] = side[label]
    return bar, best_slot, best_rows


@inline
def _sum_classes(histogram: Floats, scratch: Floats) -> int:
    """Note each class's whole weight, and return the number of classes."""
    for label in range(len(histogram)):
        total = 0.0
        for slot in range(histogram.shape[1]):
            total += histogram[label, slot]
        scratch[_TOTAL, label] = total
    return len(histogram)


@inline
def _start_scan(histogram: Floats, scratch: Floats, n_classes: int) -> float:
    """Put the cut under every row that has a value. Return the weight that the other rows get right."""
    missing_score = 0.0
    for label in range(n_classes):
        scratch[_BELOW, label] = 0.0
        scratch[_PRESENT, label] = scratch[_TOTAL, label] - histogram[label, 0]
        missing_score = max(missing_score, histogram[label, 0])
    return missing_score


@inline
def _score(
    below: Floats, present: Floats, histogram: Floats, slot: int, twice: bool, n_classes: int
) -> float:
    """The most weight that one class below the cut and another above it get right.

    Counting the last bin `twice`, on both sides, gives a score that no cut inside that bin can beat.
    """
    score, most_below = 0.0, below[0]
    most_above = present[0] - below[0] + (histogram[0, slot] if twice else 0.0)
    for label in range(1, n_classes):
        above = present[label] - below[label] + (histogram[label, slot] if twice else 0.0)
        score = _larger(score, _larger(below[label] + most_above, above + most_below))
        most_below, most_above = _larger(most_below, below[label]), _larger(most_above, above)
    return score


@inline
def _larger(a: float, b: float) -> float:
    """One instruction, where `max` takes several to mind NaN."""
    return a if a > b else b


@inline
def _best_pair(below: Floats, present: Floats) -> tuple[int, int, int]:
    """The classes above and below that reach `_score`, and the one whose side holds more weight."""
    best, class_above, class_below, balance = -1.0, 0, 0, 0.0
    for lower in range(len(below)):
        balance += present[lower] - 2 * below[lower]
        for upper in range(len(below)):
            score = below[lower] + present[upper] - below[upper]
            if lower != upper and score > best + _TIE:
                best, class_above, class_below = score, upper, lower
    return class_above, class_below, class_above if balance > _TIE else class_below


@inline
def _largest(values: Floats) -> int:
    """Where the largest value first stands."""
    best, bar = 0, -np.inf
    for at in range(len(values)):
        if values[at] > bar:
            best, bar = at, values[at] + _TIE
    return best
