"""The weight of each class in each bin of each column, kept current as boosting changes the weights.

A round of boosting multiplies all rows of one class on one side of a stump by one factor. So each class's
histogram is scaled by the factor of its larger side, and only the rows that this leaves wrong are added
afresh: typically a fifth of them. Any other change of weights comes out right too, only slower.
"""

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import inline, kernel

#: Columns summed in one pass over the rows; histograms are allocated in whole groups.
GROUP = 4

_PROBES = 15
#: Scaling magnifies old rounding errors. Past this many roundings' worth, a class is summed from nothing.
_MOST_DRIFT = 1000.0


def probe_rows(classes: Ints, n_classes: int) -> Ints:
    """(classes, probes): rows spread through each class, whose weights show how most of the class changed."""
    probes = np.zeros((n_classes, _PROBES), np.int64)
    for label in range(n_classes):
        rows = np.flatnonzero(classes == label)
        if len(rows):
            probes[label] = rows[np.arange(_PROBES) * len(rows) // _PROBES]
    return probes


@kernel
def find_changes(
    old: Floats, new: Floats, classes: Ints, probes: Ints, drift: Floats, scales: Floats, changed: Ints
) -> int:
    """Fill `scales` with a factor for each class, and `changed` with the rows that it does not explain."""
    for label in range(len(scales)):
        scales[label] = _usual_ratio(old, new, probes[label])
        drift[label] = drift[label] * scales[label] + 1
        if not drift[label] < _MOST_DRIFT:
            scales[label] = drift[label] = 0.0
    count = np.uintp(0)
    for row in range(len(new)):
        changed[count] = row
        count += np.uintp(_differ(new[row], scales[classes[row]] * old[row]))
    return np.int64(count)


@inline
def _usual_ratio(old: Floats, new: Floats, rows: Ints) -> float:
    """The ratio of new to old that most of `rows` share, by Boyer and Moore's majority vote."""
    leader, lead = 0.0, 0
    for row in rows:
        ratio = new[row] / old[row] if old[row] > 0 else 0.0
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
    """Bring columns `first` to `stop` of the (columns, classes, bins) histograms from `old` weights to `new`."""
    n_classes, slots = histograms.shape[1:]
    for column in range(first, stop):
        for label in range(n_classes):
            scale = scales[label]
            for slot in range(slots):
                histograms[column, label, slot] *= scale

    batch = min(len(changed), 16384)  # short enough to stay in cache while every column reads it
    amounts, offsets = np.empty(batch), np.empty(batch, np.uint32)
    flat, last = histograms.reshape(len(histograms), n_classes * slots), len(codes) - 1
    for start in range(0, len(changed), max(batch, 1)):
        rows = changed[start : start + batch]
        for at in range(len(rows)):
            row = rows[at]
            amounts[at] = new[row] - scales[classes[row]] * old[row]
            offsets[at] = classes[row] * slots
        for column in range(first, stop, GROUP):
            codes_a, codes_b = codes[column], codes[min(column + 1, last)]
            codes_c, codes_d = codes[min(column + 2, last)], codes[min(column + 3, last)]
            sums_a, sums_b, sums_c, sums_d = (
                flat[column],
                flat[column + 1],
                flat[column + 2],
                flat[column + 3],
            )
            for at in range(len(rows)):
                row, offset, amount = rows[at], offsets[at], amounts[at]
                sums_a[offset + codes_a[row]] += amount
                sums_b[offset + codes_b[row]] += amount
                sums_c[offset + codes_c[row]] += amount
                sums_d[offset + codes_d[row]] += amount
