"""The weight of each class in each bin of each column, kept current as boosting changes the weights.

A round of boosting multiplies the right rows by one factor and the wrong rows by another. So each class's
histogram is scaled by the factor that most of its rows got, and only its other rows are visited to make up
the difference: typically a fifth of the table.

Columns are summed four at a time, so histograms are (groups, classes, bins × 4), the four interleaved.
"""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import inline, signed, unsigned

GROUP = 4

_PROBES = 31
#: Scaling magnifies old rounding errors. Past this many roundings' worth, the sums start again from nothing.
_MOST_DRIFT = 1000.0
#: Few enough rows to visit that their list stays in cache while every column reads it.
_BATCH = 16384


class Histograms(NamedTuple):
    """The histograms of some neighbouring groups of columns, and one thread's room to update them."""

    sums: Floats
    probes: Ints  #: (classes, probes): rows spread through each class
    by_class: Floats  #: (3, classes), in the rows named below
    mostly_wrong: Ints  #: (classes,)
    rows: Ints
    amounts: Floats


_DRIFT, _SCALE, _MAKE_UP = range(3)


def probe_rows(classes: Ints, n_classes: int) -> Ints:
    probes = np.zeros((n_classes, _PROBES), np.uint32)
    for label in range(n_classes):
        if len(rows := np.flatnonzero(classes == label)):
            probes[label] = rows[np.arange(_PROBES) * len(rows) // _PROBES]
    return probes


def new_histograms(sums: Floats, probes: Ints, rows: int) -> Histograms:
    batch = min(rows, 2 * _BATCH)
    by_class, mostly_wrong = np.zeros((3, len(probes))), np.zeros(len(probes), np.uint8)
    return Histograms(sums, probes, by_class, mostly_wrong, np.empty(batch, np.uint32), np.empty(batch))


@inline
def update(
    state: Histograms,
    codes: Ints,
    classes: Ints,
    predicted: Ints,
    weights: Floats,
    right: float,
    wrong: float,
) -> None:
    """Catch up with `weights`, whose rows were multiplied by `right` or `wrong`. Zeros mean: start afresh."""
    afresh = _plan(state, classes, predicted, right, wrong)
    scales, make_up = state.by_class[_SCALE], state.by_class[_MAKE_UP]
    start = 0
    while start < len(weights):
        first_batch, count = start == 0, 0
        while start < len(weights) and count < _BATCH:
            stop = min(start + _BATCH, len(weights))
            count = _list_rows(state, classes, predicted, afresh, start, stop, count)
            start = stop
        rows = state.rows[:count]
        for at in range(count):
            state.amounts[at] = weights[rows[at]] * make_up[classes[rows[at]]]
        for group in range(len(state.sums)):
            if first_batch:
                _scale(state.sums[group], scales)
            _add(state.sums[group], codes[group * GROUP :], classes, rows, state.amounts)


@inline
def _plan(state: Histograms, classes: Ints, predicted: Ints, right: float, wrong: float) -> bool:
    """Choose each class's scale, and the part of a visited row's weight that scaling leaves out."""
    plan, afresh = state.by_class, not right * _MOST_DRIFT > wrong
    for label in range(len(state.probes)):
        misses = 0
        for probe in range(_PROBES):
            misses += predicted[state.probes[label, probe]] != label
        mostly_wrong = 2 * misses > _PROBES
        usual, other = (wrong, right) if mostly_wrong else (right, wrong)
        plan[_SCALE, label], plan[_MAKE_UP, label] = usual, 1 - usual / other
        state.mostly_wrong[label], plan[_DRIFT, label] = mostly_wrong, plan[_DRIFT, label] * usual + 1
        afresh |= plan[_DRIFT, label] > _MOST_DRIFT
    for label in range(len(state.probes) if afresh else 0):
        plan[_SCALE, label], plan[_MAKE_UP, label], plan[_DRIFT, label] = 0.0, 1.0, 0.0
    return afresh


@inline
def _list_rows(
    state: Histograms, classes: Ints, predicted: Ints, everyone: bool, start: int, stop: int, count: int
) -> int:
    """Append the rows that did not get their class's usual factor, and return the list's new length."""
    at = unsigned(count)
    for row in range(unsigned(start), unsigned(stop)):
        unusual = (predicted[row] != classes[row]) ^ state.mostly_wrong[classes[row]]
        state.rows[at] = row  # written in any case, and kept by moving on: no branch to mispredict
        at += unsigned(unusual | everyone)
    return signed(at)


@inline
def _scale(histogram: Floats, scales: Floats) -> None:
    for label in range(len(scales)):
        sums, scale = histogram[label], scales[label]
        for at in range(len(sums)):
            sums[at] *= scale


@inline
def _add(histogram: Floats, codes: Ints, classes: Ints, rows: Ints, amounts: Floats) -> None:
    last = len(codes) - 1  # a group that lacks columns repeats its last one
    a, b, c, d = codes[0], codes[min(1, last)], codes[min(2, last)], codes[min(3, last)]
    for at in range(len(rows)):
        row, more = rows[at], amounts[at]
        sums = histogram[classes[row]]
        i, j, k, m = _cell(a[row], 0), _cell(b[row], 1), _cell(c[row], 2), _cell(d[row], 3)
        # All four loads come before any store, so that none waits to learn where a store goes.
        sums[i], sums[j], sums[k], sums[m] = sums[i] + more, sums[j] + more, sums[k] + more, sums[m] + more


@inline
def _cell(code: int, lane: int) -> int:
    return unsigned(code * GROUP + lane)
