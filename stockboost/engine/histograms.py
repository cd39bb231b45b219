"""The weight of each class in each bin of each column, kept current as boosting changes the weights.

A round of boosting multiplies all rows of one class on one side of a stump by one factor. So each class's
histogram is scaled by the factor of its larger side, and only the rows that this leaves wrong are added
afresh: typically a fifth of them. Any other change of weights comes out right too, only slower.

Columns are summed four at a time, so histograms are (groups, classes, bins × 4), the four interleaved.
"""

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import inline, kernel, lean_kernel, signed, unsigned

GROUP = 4

_PROBES = 15
#: Scaling magnifies old rounding errors. Past this many roundings' worth, a class is summed from nothing.
_MOST_DRIFT = 1000.0
#: Few enough changed rows to stay in cache while every column reads them.
_BATCH = 16384


def probe_rows(classes: Ints, n_classes: int) -> Ints:
    """(classes, probes): rows spread through each class, whose weights show how most of the class changed."""
    probes = np.zeros((n_classes, _PROBES), np.uint32)
    for label in range(n_classes):
        rows = np.flatnonzero(classes == label)
        if len(rows):
            probes[label] = rows[np.arange(_PROBES) * len(rows) // _PROBES]
    return probes


@lean_kernel
def find_changes(
    old: Floats, new: Floats, classes: Ints, probes: Ints, drift: Floats, scales: Floats, changed: Ints
) -> int:
    """Fill `scales` with a factor for each class, and `changed` with the rows that it does not explain."""
    for label in range(len(scales)):
        scales[label] = _usual_ratio(old, new, probes[label])
        drift[label] = drift[label] * scales[label] + 1
        if not drift[label] < _MOST_DRIFT:
            scales[label] = drift[label] = 0.0
    count = unsigned(0)
    for row in range(len(new)):
        differs = _differ(new[row], scales[classes[row]] * old[row])
        changed[count] = row
        count += unsigned(differs)
    return signed(count)


@inline
def _usual_ratio(old: Floats, new: Floats, rows: Ints) -> float:
    """The ratio of new to old that most of `rows` share, by Boyer and Moore's majority vote."""
    leader, lead = 0.0, 0
    for at in range(len(rows)):
        ratio = new[rows[at]] / old[rows[at]] if old[rows[at]] > 0 else 0.0
        leader = ratio if lead == 0 else leader
        lead += -1 if _differ(ratio, leader) else 1
    return leader


@inline
def _differ(a: float, b: float) -> bool:
    return abs(a - b) > 2e-15 * a


@kernel
def update_histograms(
    histograms: Floats,
    codes: Ints,
    classes: Ints,
    old: Floats,
    new: Floats,
    scales: Floats,
    changed: Ints,
    first: int,
    stop: int,
) -> None:
    """Bring the histograms of groups `first` to `stop` from the `old` weights to the `new`."""
    size = min(len(changed), _BATCH)
    amounts, labels = np.empty(size), np.empty(size, np.uint32)
    for start in range(0, max(len(changed), 1), _BATCH):
        rows = changed[start : start + _BATCH]
        for at in range(len(rows)):
            row = rows[at]
            amounts[at] = new[row] - scales[classes[row]] * old[row]
            labels[at] = classes[row]
        for group in range(first, stop):
            if start == 0:
                _scale(histograms[group], scales)
            _add(histograms[group], codes[group * GROUP :], rows, labels, amounts)


@inline
def _scale(histogram: Floats, scales: Floats) -> None:
    for label in range(len(scales)):
        sums, scale = histogram[label], scales[label]
        for at in range(len(sums)):
            sums[at] *= scale


@inline
def _add(histogram: Floats, codes: Ints, rows: Ints, labels: Ints, amounts: Floats) -> None:
    last = len(codes) - 1  # a group that lacks columns repeats its last one
    a, b, c, d = codes[0], codes[min(1, last)], codes[min(2, last)], codes[min(3, last)]
    for at in range(len(rows)):
        row, sums, amount = rows[at], histogram[labels[at]], amounts[at]
        i, j, k, m = _cell(a[row], 0), _cell(b[row], 1), _cell(c[row], 2), _cell(d[row], 3)
        # All four loads come before any store, so that none waits to learn where a store goes.
        sums[i], sums[j], sums[k], sums[m] = (
            sums[i] + amount,
            sums[j] + amount,
            sums[k] + amount,
            sums[m] + amount,
        )


@inline
def _cell(code: int, lane: int) -> int:
    return unsigned(code * GROUP + lane)
