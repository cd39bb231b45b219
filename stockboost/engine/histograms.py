"""The weight of each class in each bin of each column, kept current as boosting changes the weights.

A round of boosting multiplies the right rows by one factor and the wrong rows by another. So each class's
histogram is scaled by the factor that most of its rows got, and only its other rows are visited to make up
the difference: typically a fifth of the table.
"""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import kernel, signed, unsigned

#: A row whose weight is within this fraction of what the histograms hold for it is not visited.
_WEIGHT_TOLERANCE = 1e-13
#: Scaling magnifies old rounding errors. Past this many roundings' worth, a class is summed afresh.
_MAX_DRIFT = 1000.0
#: How many rows are sampled to find the factor that most rows of each class got.
_SAMPLE_ROWS = 200


class Changes(NamedTuple):
    scales: Floats  #: (classes,)
    rows: Ints  #: the rows whose weight scaling does not bring up to date
    starts: Ints  #: where each of those rows' class begins in a column's flattened histogram
    amounts: Floats  #: the weight to add for each of those rows


class Histograms:
    def __init__(self, codes: Ints, used: Ints, classes: Ints, n_classes: int) -> None:
        """`codes` are (columns, rows) bins, and `used` is each column's last bin."""
        self._codes, self._classes = codes, classes
        self.sums = np.zeros((len(codes), n_classes, used.max() + 1))
        self._held, self._drift = np.zeros(len(classes)), np.zeros(n_classes)
        self._rows, self._starts = np.empty((2, len(classes)), np.uint32)
        self._amounts = np.empty(len(classes))

    def changes_for(self, weights: Floats) -> Changes:
        """What brings the sums to `weights`. Apply it to every column before asking again."""
        scales = _majority_factors(self._held, weights, self._classes, self._drift)
        lists, width = (self._rows, self._starts, self._amounts), self.sums.shape[2]
        count = _list_changes(self._held, weights, self._classes, scales, width, *lists)
        return Changes(scales, self._rows[:count], self._starts[:count], self._amounts[:count])

    def apply(self, changes: Changes, columns: slice) -> None:
        sums = self.sums[columns]
        sums *= changes.scales[:, np.newaxis]
        _add(sums.reshape(len(sums), -1), self._codes[columns], changes.rows, changes.starts, changes.amounts)


@kernel
def _majority_factors(held: Floats, weights: Floats, classes: Ints, drift: Floats) -> Floats:
    """For each class, the factor by which most of its rows changed, or 0 to sum it afresh.

    This is the Boyer-Moore majority vote. A wrong guess costs only time.
    """
    factors, lead = np.zeros(len(drift)), np.zeros(len(drift))
    for row in range(0, len(held), len(held) // _SAMPLE_ROWS + 1):
        label, factor = classes[row], weights[row] / held[row]
        if lead[label] == 0:
            factors[label] = factor
        lead[label] += 1 if abs(factor - factors[label]) <= 1e-9 * factor else -1
    for label in range(len(drift)):
        drift[label] = drift[label] * factors[label] + 1
        if not drift[label] * max(factors[label], 1.0) < _MAX_DRIFT:  # NaN and infinity fail this too
            factors[label], drift[label] = 0.0, 1.0
    return factors


@kernel
def _list_changes(
    held: Floats,
    weights: Floats,
    classes: Ints,
    scales: Floats,
    width: int,
    rows: Ints,
    starts: Ints,
    amounts: Floats,
) -> int:
    """List the rows that scaling leaves wrong, and return how many. `held` is brought up to date."""
    count = unsigned(0)
    for row in range(len(weights)):
        label, weight = signed(classes[row]), weights[row]
        scaled = held[row] * scales[label]
        differs = abs(weight - scaled) > _WEIGHT_TOLERANCE * weight
        held[row] = weight if differs else scaled
        # Branchless: always write, and advance only if the row differs.
        rows[count], starts[count], amounts[count] = row, label * width, weight - scaled
        count += unsigned(differs)
    return count


@kernel
def _add(sums: Floats, codes: Ints, rows: Ints, starts: Ints, amounts: Floats) -> None:
    """Two columns at a time, which halves the reading of the lists."""
    for a in range(0, len(sums) - 1, 2):
        b = a + 1
        for at in range(len(rows)):
            row, start, amount = rows[at], starts[at], amounts[at]
            i, j = unsigned(start + codes[a, row]), unsigned(start + codes[b, row])
            sums[a, i], sums[b, j] = sums[a, i] + amount, sums[b, j] + amount
    if len(sums) % 2:
        last = len(sums) - 1
        for at in range(len(rows)):
            sums[last, unsigned(starts[at] + codes[last, rows[at]])] += amounts[at]
