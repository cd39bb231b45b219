"""The search for the stump that gets the most weight right.

Histograms give the score of every cut between two bins. On a large table those are all the cuts there are.
On a small one the search is exact: histograms also cap what a cut inside a bin could score, and the few
bins whose cap beats the best so far are walked row by row.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.binning import EXACT_ROWS, bin_columns, threshold_between
from stockboost.engine.compiler import inline, kernel
from stockboost.engine.histograms import GROUP, find_changes, probe_rows, update_histograms
from stockboost.threads import core_count

#: Scores closer than this are tied, so that rounding never picks the winner. Weights sum to 1.
_TIE = 1e-11
_MOST_BINS = 255
#: Below this many additions in a round, waking another thread costs more than it saves.
_WORTH_THREADS = 250_000


class StumpSearch:
    def __init__(self, features: Floats, classes: Ints, n_classes: int, jobs: int | None) -> None:
        rows, columns = features.shape
        self._exact = rows <= EXACT_ROWS
        # More bins make longer scans but tighter caps; the two costs balance near the root of the rows.
        self._bins = bins = bin_columns(features, BINS(rows) if self._exact else _MOST_BINS, jobs)
        by_column = np.ascontiguousarray(features.T if self._exact else features.T[:, :0], dtype=float)
        self._order = by_column.argsort().astype(np.uint32)
        self._values = by_column
        self._classes = classes.astype(np.uint32)
        self._probes = probe_rows(classes, n_classes)

        groups = -(-columns // GROUP)
        self._histograms = np.zeros((groups * GROUP, n_classes, bins.count.max() + 1))
        self._weights = np.zeros(rows)  # what the histograms hold
        self._drift, self._scales = np.zeros(n_classes), np.zeros(n_classes)
        self._changed = np.empty(rows, np.uint32)
        self._caps = np.empty(columns)

        threads = min(core_count(jobs), groups)
        self._shares = list(pairwise(min(groups * n // threads * GROUP, columns) for n in range(threads + 1)))
        self._helpers = ThreadPoolExecutor(max(threads - 1, 1))  # starts no thread until it is given work

        ranges = bins.highest[np.arange(columns), bins.count] > bins.lowest[:, 1]
        has_gaps = bins.end[np.arange(columns), bins.count] < rows
        self._splits = (bins.count > 0) & (ranges | has_gaps)
        self.can_split = bool(self._splits.any())

    def best(self, weights: Floats) -> tuple[tuple[int, float, int, int, int], Ints]:
        """(feature, threshold, class above, class below, class if missing), and the class of each row.

        `weights` is kept until the next call, and must not be changed in place.
        """
        old, self._weights = self._weights, weights
        count = find_changes(
            old, weights, self._classes, self._probes, self._drift, self._scales, self._changed
        )
        changed, columns = self._changed[:count], len(self._caps)
        if count * columns + 4 * self._histograms.size < _WORTH_THREADS:
            self._score_columns(old, changed, 0, columns)
        else:
            others = [self._helpers.submit(self._score_columns, old, changed, *s) for s in self._shares[1:]]
            self._score_columns(old, changed, *self._shares[0])
            for other in others:
                other.result()

        predicted = np.empty(len(weights), np.int32)
        column, lower, upper, above, below, missing = _choose(
            self._histograms,
            self._caps,
            *self._bins,
            self._order,
            self._values,
            self._classes,
            weights,
            predicted,
        )
        return (column, threshold_between(lower, upper), above, below, missing), predicted

    def _score_columns(self, old: Floats, changed: Ints, first: int, stop: int) -> None:
        histograms, bins = self._histograms, self._bins
        update_histograms(
            histograms, bins.codes, self._classes, old, self._weights, self._scales, changed, first, stop
        )
        _cap_columns(histograms, bins.count, self._splits, self._exact, self._caps, first, stop)


BINS = lambda rows: max(int(1.5 * math.sqrt(rows)), 2)


@kernel
def _cap_columns(
    histograms: Floats, count: Ints, splits: Bools, exact: bool, caps: Floats, first: int, stop: int
) -> None:
    """Set `caps` to a score that no stump on each column can beat."""
    totals = _class_totals(histograms[first])
    n_classes = len(totals)
    below, present = np.empty(n_classes), np.empty(n_classes)
    for column in range(first, stop):
        histogram = histograms[column]
        if not splits[column]:
            caps[column] = -np.inf
        elif n_classes == 2:  # the same code, but a constant lets the compiler keep the sums in registers
            caps[column] = _cap(histogram, count[column], exact, totals, below, present, 2)
        else:
            caps[column] = _cap(histogram, count[column], exact, totals, below, present, n_classes)


@inline
def _cap(
    histogram: Floats, bins: int, exact: bool, totals: Floats, below: Floats, present: Floats, n_classes: int
) -> float:
    missing_score = _start_scan(histogram, totals, below, present, n_classes)
    cap = 0.0
    for slot in range(np.uintp(1), np.uintp(bins + 1)):
        for label in range(n_classes):
            below[label] += histogram[label, slot]
        cap = max(cap, _score(below, present, histogram, slot, exact, n_classes))
    return cap + missing_score


@kernel
def _choose(
    histograms: Floats,
    caps: Floats,
    codes: Ints,
    count: Ints,
    lowest: Floats,
    highest: Floats,
    end: Ints,
    order: Ints,
    values: Floats,
    classes: Ints,
    weights: Floats,
    predicted: Ints,
) -> tuple[int, float, float, int, int, int]:
    """The best column, the values either side of its cut, and its three classes. Fills `predicted`."""
    totals = _class_totals(histograms[0])
    n_classes, rows, exact = len(totals), len(classes), order.shape[1] > 0
    below, present, walked = np.empty(n_classes), np.empty(n_classes), np.empty(n_classes)
    best_below = np.empty(n_classes)
    bar, best_column, best_slot, best_rows = -1.0, 0, 0, 0

    # A first look at the most promising column sets a bar that spares most of the others. Then all go in
    # order, and only a clear gain replaces the best, so that ties fall to the first.
    for turn in range(-1, len(caps)):
        column = _largest(caps) if turn < 0 else turn
        if turn == 0:
            bar -= 3 * _TIE
        if caps[column] <= bar - _TIE:
            continue
        histogram = histograms[column]
        missing_score = _start_scan(histogram, totals, below, present, n_classes)
        for slot in range(1, count[column] + 1):
            for label in range(n_classes):
                walked[label] = below[label]
                below[label] += histogram[label, slot]
            if _score(below, present, histogram, slot, exact, n_classes) + missing_score <= bar:
                continue

            stop = end[column, slot]
            mixed = exact and lowest[column, slot] < highest[column, slot]
            for rows_below in range(end[column, slot - 1] + 1 if mixed else stop, min(stop + 1, rows)):
                if rows_below < stop:
                    row = order[column, rows_below - 1]
                    walked[classes[row]] += weights[row]
                    if values[column, row] == values[column, order[column, rows_below]]:
                        continue
                else:
                    _copy(below, walked)
                score = _score(walked, present, histogram, slot, False, n_classes) + missing_score
                if score > bar:
                    bar, best_column, best_slot, best_rows = score + _TIE, column, slot, rows_below
                    _copy(walked, best_below)

    column, slot = best_column, best_slot
    _start_scan(histograms[column], totals, below, present, n_classes)
    class_above, class_below, heavier_above = _best_pair(best_below, present)
    rows_present = end[column, count[column]]
    if best_rows < end[column, slot]:
        lower, upper = values[column, order[column, best_rows - 1]], values[column, order[column, best_rows]]
    elif best_rows < rows_present:
        lower, upper = highest[column, slot], lowest[column, slot + 1]
    else:  # the stump only asks whether the value is missing
        lower = upper = highest[column, slot]
        class_above = class_below
    class_missing = class_above if heavier_above else class_below
    if rows_present < rows:
        for label in range(n_classes):
            walked[label] = histograms[column, label, 0]
        class_missing = _largest(walked)

    column_codes = codes[column]
    for row in range(rows):
        code = column_codes[row]
        predicted[row] = class_missing if code == 0 else class_above if code > slot else class_below
    for position in range(best_rows, end[column, slot]):
        predicted[order[column, position]] = class_above
    return column, lower, upper, class_above, class_below, class_missing


@inline
def _start_scan(histogram: Floats, totals: Floats, below: Floats, present: Floats, n_classes: int) -> float:
    """Put the cut under every row that has a value. Return the weight that the other rows get right."""
    missing_score = 0.0
    for label in range(n_classes):
        below[label] = 0.0
        present[label] = totals[label] - histogram[label, 0]
        missing_score = max(missing_score, histogram[label, 0])
    return missing_score


@inline
def _score(
    below: Floats, present: Floats, histogram: Floats, slot: int, twice: bool, n_classes: int
) -> float:
    """The most weight that one class below the cut and another above it get right.

    Counting the last bin `twice`, on both sides, gives a score that no cut inside that bin can beat.
    """
    score = most_below = most_above = -np.inf
    for label in range(n_classes):
        above = present[label] - below[label] + (histogram[label, slot] if twice else 0.0)
        if label > 0:
            score = max(score, max(below[label] + most_above, above + most_below))
        most_below, most_above = max(most_below, below[label]), max(most_above, above)
    return score


@inline
def _best_pair(below: Floats, present: Floats) -> tuple[int, int, bool]:
    """The classes above and below that reach `_score`, and whether more weight lies above the cut."""
    best, class_above, class_below, balance = -1.0, 0, 0, 0.0
    for lower in range(len(below)):
        balance += present[lower] - 2 * below[lower]
        for upper in range(len(below)):
            score = below[lower] + present[upper] - below[upper]
            if lower != upper and score > best + _TIE:
                best, class_above, class_below = score, upper, lower
    return class_above, class_below, balance > _TIE


@inline
def _class_totals(histogram: Floats) -> Floats:
    totals = np.empty(len(histogram))
    for label in range(len(histogram)):
        total = 0.0
        for weight in histogram[label]:
            total += weight
        totals[label] = total
    return totals


@inline
def _largest(values: Floats) -> int:
    """Where the largest value first stands."""
    best = 0
    for at in range(len(values)):
        if values[at] > values[best] + _TIE:
            best = at
    return best


@inline
def _copy(source: Floats, into: Floats) -> None:
    """Slice assignment would do, but takes seconds to compile."""
    for at in range(len(source)):
        into[at] = source[at]
