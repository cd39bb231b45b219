"""The search for a split in gradient boosting: histograms of residuals and hessians, scanned bin by bin.

A row's residual is the negative gradient of its loss. Sums are whole numbers, so that they are exact in any
order, and one child's histogram is its parent's less its sibling's. A cell is a pair: the sum of residuals,
and the sum of hessians with the number of rows in its lowest bits. One instruction adds a row to both.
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
#: A gain must beat the best by this factor, so that rounding never picks the winner.
_BETTER = 1 + 1e-11
_CACHE_LINE = 64


class Newton(NamedTuple):
    """How sums become gains and values. Hessians are in the histograms' whole units."""

    count_bits: int
    l2: float
    min_hessian: float  #: of a child
    #: Added to a category's hessian when categories are ordered, which keeps rare ones from the ends.
    category_l2: float
    step_unit: float  #: a residual's unit over a hessian's
    max_step: float
    learning_rate: float
    #: The scores are kept as odds, which a leaf multiplies. That spares an exponential for each row.
    as_odds: bool
    #: A node tries about this many of a column's cuts, evenly spaced from a random start.
    cuts: int


class BinnedSplitSearch(NamedTuple):
    """Histograms and totals are kept by a node's position on the grower's stack."""

    newton: Newton
    pairs: Ints  #: (rows, 2) what each row adds to a cell
    scores: Floats  #: (rows,)
    columns: Ints  #: those that this tree may use
    histograms: Ints  #: (positions, len(columns), bins, 2)
    totals: Ints  #: (positions, 2)
    # Scratch space.
    block_pairs: Ints  #: (ROWS_PER_BLOCK, 2)
    ranked: Ints  #: (bins, 2) a histogram of categories, by rank

    def for_branch(self, position: int, _rows: int, positions: int) -> Self:
        """A search for another thread, whose stack starts with the node at `position`."""
        histograms = np.empty((positions, *self.histograms.shape[1:]), np.int64)
        totals = np.empty((positions, 2), np.int64)
        histograms[0], totals[0] = self.histograms[position], self.totals[position]
        block_pairs, ranked = np.empty_like(self.block_pairs), np.empty_like(self.ranked)
        return self._replace(histograms=histograms, totals=totals, block_pairs=block_pairs, ranked=ranked)


@inline
def fill_histogram(table: BinnedTable, search: BinnedSplitSearch, members: Ints, position: int) -> None:
    """Sum these rows into the histogram and the totals at `position`."""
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
            prefetch(codes, row * row_bytes + min(row_bytes - unsigned(1), unsigned(_CACHE_LINE)))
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
    """Give the larger child its parent's `position`, and the child of the `smaller` rows the next.

    Children that will not be split need only their totals, which `best_split` has left at the next position.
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
    """A shrunken Newton step."""
    newton, totals = search.newton, search.totals
    hessian = max((totals[position, HESSIAN] >> newton.count_bits) + newton.l2, 1.0)
    step = newton.step_unit * totals[position, RESIDUAL] / hessian
    return newton.learning_rate * min(max(step, -newton.max_step), newton.max_step)


@inline
def add_to_scores(search: BinnedSplitSearch, members: Ints, value: float) -> None:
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
    """The split of greatest gain.

    It leaves `order` as that of the split's column, and the smaller child's totals at the next position.
    """
    newton, histogram, totals = search.newton, search.histograms[position], search.totals
    residual, hessian = totals[position, RESIDUAL], totals[position, HESSIAN]
    count_mask = (1 << newton.count_bits) - 1
    to_beat = _BETTER * float(residual) ** 2 / max((hessian >> newton.count_bits) + newton.l2, 1.0)
    best, best_cut, best_missing_left = -1, 0, False
    for at in range(len(search.columns)):
        cells, last = _in_order(table, search, order, histogram[at], search.columns[at])
        spacing = 1 if table.categorical[search.columns[at]] else max(last // newton.cuts, 1)
        seed, offset = draw(seed, spacing)
        for missing_left in range(1 + (cells[0, HESSIAN] > 0)):
            to_beat, cut = _scan(
                cells, last, offset + 1, spacing, missing_left, residual, hessian, newton, min_rows, to_beat
            )
            if cut:
                best, best_cut, best_missing_left = at, cut, missing_left > 0
    if best < 0:
        return NodeSplit(-1, 0, 0, False)

    column = signed(search.columns[best])
    cells, last = _in_order(table, search, order, histogram[best], column)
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
    missing_goes_left = best_missing_left if cells[0, HESSIAN] else not left_is_smaller
    if above > last:
        return NodeSplit(column, last, NO_BIN, missing_goes_left)
    middle = (below + above - 1) // 2  # of the bins between, which hold none of this node's rows
    return NodeSplit(column, middle, middle + 1, missing_goes_left)


@inline
def _in_order(
    table: BinnedTable, search: BinnedSplitSearch, order: CategoryOrder, cells: Ints, column: int
) -> tuple[Ints, int]:
    """A column's histogram in the order in which it is cut, and its last bin."""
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
def _scan(
    cells: Ints,
    last: int,
    first_cut: int,
    spacing: int,
    missing_left: int,
    residual: int,
    hessian: int,
    newton: Newton,
    min_rows: int,
    to_beat: float,
) -> tuple[float, int]:
    """The best sum over both children of R² / (H + l2), and the last bin left of a cut that beat it, or 0."""
    bits, l2, count_mask = newton.count_bits, newton.l2, (1 << newton.count_bits) - 1
    left_residual, left_hessian = cells[0, RESIDUAL] * missing_left, cells[0, HESSIAN] * missing_left
    max_rows, best, next_cut = (hessian & count_mask) - min_rows, 0, first_cut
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
        if numerator > to_beat * denominator and min(left_weight, right_weight) >= l2 + newton.min_hessian:
            to_beat, best = _BETTER * numerator / denominator, signed(code)
    return to_beat, best
