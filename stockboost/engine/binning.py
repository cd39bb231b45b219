"""Binning: mapping each column's values to small integers in the same order. Done once per fit."""

import math
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.compiler import inline, kernel, signed, unsigned
from stockboost.threads import in_parallel

#: Up to this many rows, trees and forests consider every threshold there is.
EXACT_ROWS = 4096
#: The most categories in a column that is split by sets. Each has its own bin, which fits in a byte.
MAX_CATEGORIES = 255

_CELLS_PER_TASK = 200_000
_ROWS_PER_COPY = 4096
_ROWS_PER_SEARCH = 512


class Bins(NamedTuple):
    """Bin 0 holds a column's missing values. Bins 1 to `used` hold the rest, ascending; none is empty."""

    codes: Ints  #: (columns, rows): the bin of each value
    used: Ints  #: (columns,)
    lowest: Floats  #: (columns, bins + 1): the least value in each bin
    highest: Floats  #: (columns, bins + 1): the greatest


def bin_columns(features: Floats, max_bins: int, jobs: int | None, categorical: Bools | None = None) -> Bins:
    """Give each different value its own bin if `max_bins` allow; else make them finest in the tails."""
    rows, columns = features.shape
    limits = np.full(columns, max_bins)
    if categorical is not None:
        limits[categorical] = MAX_CATEGORIES
    slots = min(limits.max(), rows) + 1
    bins = Bins(
        codes=np.empty((columns, rows), np.uint8 if max_bins < 256 else np.uint16),
        used=np.empty(columns, np.int64),
        lowest=np.zeros((columns, slots)),
        highest=np.zeros((columns, slots)),
    )
    # Neighbouring columns share cache lines, so copy a few at once; but each is then in memory twice more.
    width = max(min(4, columns // 8), _CELLS_PER_TASK // rows, 1)

    def bin_some(first: int) -> None:
        some = Bins._make(array[first : first + width] for array in bins)
        values = np.empty(some.codes.shape)
        for start in range(0, rows, _ROWS_PER_COPY):
            block = slice(start, start + _ROWS_PER_COPY)
            values[:, block] = features[block, first : first + width].T
        _choose_bins(np.sort(values), limits[first : first + width], some.used, some.lowest, some.highest)
        _assign_bins(values, some.used, some.lowest, some.codes)

    list(in_parallel(bin_some, range(0, columns, width), jobs))
    return bins


@kernel
def _choose_bins(ascending: Floats, limits: Ints, count: Ints, lowest: Floats, highest: Floats) -> None:
    """From sorted (columns, rows) values, fill each column's bin `count` and each bin's range of values."""
    for column in range(len(ascending)):
        values, max_bins = ascending[column], limits[column]
        present = len(values)
        while present and values[present - 1] != values[present - 1]:  # NaN sorts last
            present -= 1
        distinct = 1
        for row in range(1, present):
            distinct += values[unsigned(row)] != values[unsigned(row - 1)]

        used = start = 0
        while start < present:
            size = 1 if distinct <= max_bins else _bin_size(start, present, max_bins - used)
            stop = start + size
            if stop < present and values[stop] == values[stop - 1]:
                # Equal values size a bin. A run longer than a bin gets its own, so that both ends are cuts.
                value, run_start = values[stop], stop - 1
                while run_start > start and values[run_start - 1] == value:
                    run_start -= 1
                while stop < present and values[stop] == value:
                    stop += 1
                if run_start > start and stop - run_start >= size:
                    stop = run_start
            used += 1
            lowest[column, used], highest[column, used] = values[start], values[stop - 1]
            start = stop
        count[column] = used


@inline
def _bin_size(start: int, rows: int, bins_left: int) -> int:
    """How many rows the bin that begins at `start` gets. Borders are evenly spaced on a half circle.

    That makes the middle bins half as large again as equal ones, and the outermost tiny. Boosting dwells on
    outliers, and equal bins cost AdaBoost.R2 four points of R² on heavy-tailed columns.
    """
    angle = math.acos(1 - 2 * start / rows)
    angle += (math.pi - angle) / bins_left
    return max(int(rows * (1 - math.cos(angle)) / 2 + 0.5) - start, 1)


@kernel
def _assign_bins(values: Floats, count: Ints, lowest: Floats, codes: Ints) -> None:
    """Fill `codes` with each value's bin, by a branchless binary search on a block of rows at a time."""
    found = np.empty(_ROWS_PER_SEARCH, np.uint64)
    for column in range(len(values)):
        edges, last = lowest[column], np.uint64(count[column])
        for start in range(0, values.shape[1], _ROWS_PER_SEARCH):
            block = values[column, start : start + _ROWS_PER_SEARCH]
            found[:] = 0  # where NaN stays, since it fails every comparison
            remaining = signed(last) + 1
            while remaining > 1:
                step = np.uint64(remaining // 2)
                for row in range(len(block)):
                    found[row] += step * np.uint64(edges[found[row] + step] <= block[row])
                remaining -= remaining // 2
            out = codes[column, start:]
            for row in range(len(block)):
                out[row] = found[row]


@inline
def threshold_between(lower: float, upper: float) -> float:
    """The midpoint, kept so that `lower <= threshold < upper` even for neighbouring floats."""
    middle = lower / 2 + upper / 2
    return middle if lower <= middle < upper else lower
