"""Histogram-based split finding, for gradient boosting.

A row's residual is the negative gradient of its loss. Residuals and hessians are scaled to integers (fixed
point), so their sums are exact in any order, and a child's histogram is its parent's minus its sibling's.

A histogram has a cell of two int64 for each bin. The row count is packed into the low bits of the second,
so that one vector addition updates all three sums:

    cell[RESIDUAL]   | sum of residuals                            |
    cell[HESSIAN]    | sum of hessians | row count (`count_bits`)  |

    hessian = cell[HESSIAN] >> count_bits        rows = cell[HESSIAN] & ((1 << count_bits) - 1)

So `cell[HESSIAN]` is 0 only for an empty bin. Bin 0 holds the missing values.
"""

from typing import NamedTuple, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import inline, signed, unsigned
from stockboost.engine.intrinsics import add_pair, prefetch
from stockboost.engine.sampling import draw
from stockboost.engine.splits import NO_BIN, BinnedTable, CategoryOrder, NodeSplit, rank_categories

RESIDUAL, HESSIAN = 0, 1
#: Rows are added to a histogram this many at a time, so that they stay in the cache for all the columns.
ROWS_PER_BLOCK = 2048
#: A split's score must exceed the best so far by this factor, so that rounding never breaks a tie.
_TIE_FACTOR = 1 + 1e-11
_CACHE_LINE_BYTES = 64


class Newton(NamedTuple):
    """The parameters of split scores and leaf values. Hessians and penalties are in fixed-point units."""

    count_bits: int  #: how many low bits of a cell's hessian hold its row count
    l2: float
    min_hessian: float  #: the smallest sum of hessians allowed in a child
    #: Added to a category's hessian when categories are sorted, which shrinks rare ones towards the middle.
    category_l2: float
    step_unit: float  #: converts a ratio of fixed-point sums, residual / hessian, to a real step
    max_step: float  #: the limit on a Newton step's absolute value, before the learning rate
    learning_rate: float
    #: Whether scores are stored as odds, not log-odds. That needs one exponential per leaf, not one per row.
    as_odds: bool
    #: A node tries about this many of a column's cuts, evenly spaced from a random start.
    cuts: int


class BinnedSplitSearch(NamedTuple):
    """The state of the search in one tree. A `position` is a node's index on the grower's stack."""

    newton: Newton
    pairs: Ints  #: (rows, 2) each row's residual and hessian, packed like a cell
    scores: Floats  #: (rows,) the current predictions, which each new leaf updates
    columns: Ints  #: the indices of the columns that this tree may use
    histograms: Ints  #: (positions, len(columns), bins, 2)
    totals: Ints  #: (positions, 2) the sum of `pairs` over each node's rows
    # Scratch space.
    block_pairs: Ints  #: (ROWS_PER_BLOCK, 2) the `pairs` of one block of rows, made contiguous
    ranked: Ints  #: (bins, 2) a categorical column's histogram, sorted by the categories' ranks

    def for_branch(self, position: int, _rows: int, positions: int) -> Self:
        """A search for another thread, whose stack starts with the node at `position`."""
        histograms = np.empty((positions, *self.histograms.shape[1:]), np.int64)
        totals = np.empty((positions, 2), np.int64)
        histograms[0], totals[0] = self.histograms[position], self.totals[position]
        block_pairs, ranked = np.empty_like(self.block_pairs), np.empty_like(self.ranked)
        return self._replace(histograms=histograms, totals=totals, block_pairs=block_pairs, ranked=ranked)


@inline
def fill_histogram(table: BinnedTable, search: BinnedSplitSearch, members: Ints, position: int) -> None:
    """Build the histogram and the totals at `position` from the rows whose indices are `members`."""
    codes, columns, block_pairs, pairs = table.by_row, search.columns, search.block_pairs, search.pairs
    histogram = search.histograms[position]
    for at in range(len(columns)):
        for code in range(unsigned(table.used[columns[at]] + 1)):
            histogram[at, code, RESIDUAL] = histogram[at, code, HESSIAN] = 0
    stride, row_bytes = unsigned(histogram.shape[1]), unsigned(codes.shape[1])
    residual_total = hessian_total = 0
    for start in range(0, len(members), ROWS_PER_BLOCK):
        block = members[start : start + ROWS_PER_BLOCK]
        for at in range(len(block)):
            row = block[at]
            prefetch(codes, row * row_bytes)
            prefetch(codes, row * row_bytes + min(row_bytes - unsigned(1), unsigned(_CACHE_LINE_BYTES)))
            residual, hessian = pairs[row, RESIDUAL], pairs[row, HESSIAN]
            block_pairs[at, RESIDUAL], block_pairs[at, HESSIAN] = residual, hessian
            residual_total, hessian_total = residual_total + residual, hessian_total + hessian
        # Four columns at a time: their histograms fit the first-level cache together.
        in_fours = len(columns) // 4 * 4
        for first in range(0, in_fours, 4):
            a, b, c, d = columns[first], columns[first + 1], columns[first + 2], columns[first + 3]
            cells = unsigned(first) * stride
            for at in range(len(block)):
                row, residual, hessian = block[at], block_pairs[at, RESIDUAL], block_pairs[at, HESSIAN]
                add_pair(histogram, cells + codes[row, a], residual, hessian)
                add_pair(histogram, cells + stride + codes[row, b], residual, hessian)
                add_pair(histogram, cells + stride + stride + codes[row, c], residual, hessian)
                add_pair(histogram, cells + stride + stride + stride + codes[row, d], residual, hessian)
        for rest in range(in_fours, len(columns)):
            column, cells = columns[rest], unsigned(rest) * stride
            for at in range(len(block)):
                residual, hessian = block_pairs[at, RESIDUAL], block_pairs[at, HESSIAN]
                add_pair(histogram, cells + codes[block[at], column], residual, hessian)
    search.totals[position, RESIDUAL], search.totals[position, HESSIAN] = residual_total, hessian_total


@inline
def hand_down(
    table: BinnedTable, search: BinnedSplitSearch, smaller: Ints, position: int, will_split: bool
) -> None:
    """Compute both children's histograms and totals, by histogram subtraction.

    `smaller` is the rows of the smaller child, which is summed into `position + 1`. Subtracting it from the
    parent leaves the larger child at `position`. Unless the children `will_split`, only totals are needed,
    and `best_split` has already stored the smaller child's.
    """
    totals, histograms = search.totals, search.histograms
    if will_split:
        fill_histogram(table, search, smaller, position + 1)
        for at in range(len(search.columns)):
            larger, sibling = histograms[position, at].ravel(), histograms[position + 1, at].ravel()
            for cell in range(unsigned(2 * table.used[search.columns[at]] + 2)):
                larger[cell] -= sibling[cell]
    totals[position, RESIDUAL] -= totals[position + 1, RESIDUAL]
    totals[position, HESSIAN] -= totals[position + 1, HESSIAN]


@inline
def node_value(search: BinnedSplitSearch, position: int) -> float:
    """The Newton step, residual / (hessian + l2), clipped and multiplied by the learning rate."""
    newton, totals = search.newton, search.totals
    hessian = max((totals[position, HESSIAN] >> newton.count_bits) + newton.l2, 1.0)
    step = newton.step_unit * totals[position, RESIDUAL] / hessian
    return newton.learning_rate * min(max(step, -newton.max_step), newton.max_step)


@inline
def add_to_scores(search: BinnedSplitSearch, members: Ints, value: float) -> None:
    """Add a leaf's value to its rows' scores. Odds are multiplied by its exponential instead."""
    scores = search.scores
    factor, addend = (np.exp(value), 0.0) if search.newton.as_odds else (1.0, value)
    for at in range(len(members)):
        scores[members[at]] = scores[members[at]] * factor + addend


@inline
def best_split(
    table: BinnedTable,
    search: BinnedSplitSearch,
    order: CategoryOrder,
    position: int,
    min_rows: int,
    seed: int,
) -> NodeSplit:
    """The split with the greatest gain for the node at `position`. Its column is -1 if no split gains.

    Side effects: `order` holds the ranks of the split's column if that is categorical, and
    `search.totals[position + 1]` holds the smaller child's totals.
    """
    newton, histogram, totals = search.newton, search.histograms[position], search.totals
    residual, hessian = totals[position, RESIDUAL], totals[position, HESSIAN]
    count_mask = (1 << newton.count_bits) - 1
    # A split must beat the score of the unsplit node.
    best_score = _TIE_FACTOR * float(residual) ** 2 / max((hessian >> newton.count_bits) + newton.l2, 1.0)
    best_at, best_cut, best_missing_left = -1, 0, False
    for at in range(len(search.columns)):
        cells, last = _ordered_histogram(table, search, order, histogram[at], search.columns[at])
        spacing = 1 if table.categorical[search.columns[at]] else max(last // newton.cuts, 1)
        seed, offset = draw(seed, spacing)
        # Try missing values on the right and then, if the node has any, on the left.
        for missing_left in range(1 + (cells[0, HESSIAN] > 0)):
            best_score, cut = _scan_cuts(
                cells,
                last,
                offset + 1,
                spacing,
                missing_left,
                residual,
                hessian,
                newton,
                min_rows,
                best_score,
            )
            if cut:
                best_at, best_cut, best_missing_left = at, cut, missing_left > 0
    if best_at < 0:
        return NodeSplit(-1, 0, 0, False)

    # Sum the left child, and find the nearest non-empty bins `below` and `above` the cut.
    column = signed(search.columns[best_at])
    cells, last = _ordered_histogram(table, search, order, histogram[best_at], column)
    left_residual = left_hessian = 0
    below = 1
    for code in range(0 if best_missing_left else 1, best_cut + 1):
        left_residual, left_hessian = (
            left_residual + cells[code, RESIDUAL],
            left_hessian + cells[code, HESSIAN],
        )
        below = code if code and cells[code, HESSIAN] else below
    above = best_cut + 1
    while above <= last and not cells[above, HESSIAN]:
        above += 1
    left_is_smaller = 2 * (left_hessian & count_mask) < hessian & count_mask
    totals[position + 1, RESIDUAL] = left_residual if left_is_smaller else residual - left_residual
    totals[position + 1, HESSIAN] = left_hessian if left_is_smaller else hessian - left_hessian
    # If the node has no missing values, those met in prediction go to the larger child.
    missing_goes_left = best_missing_left if cells[0, HESSIAN] else not left_is_smaller
    if above > last:
        return NodeSplit(column, last, NO_BIN, missing_goes_left)
    middle = (below + above - 1) // 2  # cut halfway through the empty bins between the children
    return NodeSplit(column, middle, middle + 1, missing_goes_left)


@inline
def _ordered_histogram(
    table: BinnedTable, search: BinnedSplitSearch, order: CategoryOrder, cells: Ints, column: int
) -> tuple[Ints, int]:
    """A column's (bins, 2) histogram in scanning order, and the index of its last bin.

    A numeric column's is `cells` itself. Categories are sorted by residual / hessian.
    """
    last, newton, ranked = table.used[column], search.newton, search.ranked
    if not table.categorical[column]:
        return cells, last
    for code in range(1, last + 1):
        hessian = (cells[code, HESSIAN] >> newton.count_bits) + newton.category_l2
        order.means[code] = cells[code, RESIDUAL] / hessian if cells[code, HESSIAN] else np.nan
    last = rank_categories(order, last)
    for rank in range(last + 1):
        code = order.bins[rank]
        ranked[rank, RESIDUAL], ranked[rank, HESSIAN] = cells[code, RESIDUAL], cells[code, HESSIAN]
    return ranked, last


@inline
def _scan_cuts(
    cells: Ints,
    last: int,
    first_cut: int,
    spacing: int,
    missing_left: int,
    residual: int,
    hessian: int,
    newton: Newton,
    min_rows: int,
    best_score: float,
) -> tuple[float, int]:
    """Scan one column's cuts from left to right, trying every `spacing`-th from `first_cut`, and the last.

    `residual` and `hessian` are the node's totals. A cut's score is the sum over both children of
    R² / (H + l2). Return the updated `best_score` and the last bin left of the best cut, or 0 for that bin
    if no cut beat the score passed in.
    """
    bits, l2, count_mask = newton.count_bits, newton.l2, (1 << newton.count_bits) - 1
    left_residual, left_hessian = cells[0, RESIDUAL] * missing_left, cells[0, HESSIAN] * missing_left
    max_rows, best_cut, next_cut = (hessian & count_mask) - min_rows, 0, first_cut
    for code in range(unsigned(1), unsigned(last + 1)):
        left_residual, left_hessian = (
            left_residual + cells[code, RESIDUAL],
            left_hessian + cells[code, HESSIAN],
        )
        if signed(code) < next_cut and signed(code) < last:
            continue
        next_cut += spacing
        if left_hessian & count_mask < min_rows:
            continue
        if left_hessian & count_mask > max_rows:
            break
        left, right = float(left_residual), float(residual - left_residual)
        left_weight, right_weight = (left_hessian >> bits) + l2, ((hessian - left_hessian) >> bits) + l2
        # Multiplied out, so that only a cut that wins needs a division.
        numerator = left * left * right_weight + right * right * left_weight
        denominator = left_weight * right_weight
        if numerator > best_score * denominator and min(left_weight, right_weight) >= l2 + newton.min_hessian:
            best_score, best_cut = _TIE_FACTOR * numerator / denominator, signed(code)
    return best_score, best_cut
