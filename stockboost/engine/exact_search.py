"""Split finding for decision trees and forests, whose many small nodes each draw their own features.

A feature is scored without sorting: the node's rows are bucketed into ordered *slots*, a histogram is summed
over the slots, and its cuts are scanned. Slot 0 holds missing values. On a small table each slot is one
distinct value, so the search is exact. On a large one a slot spans several bins, but the slots cover only the
node's own range of the feature, so they get finer as the tree gets deeper.

Every criterion uses the same `n_sums` sums per slot, with weights as fractions of the node's weight:

    sum 0          the weight of the slot's rows
    sums 1, 2...   classification: the weight of each class in the node, except the first
    sum 1          regression: the sum of weight * (target - the node's mean)
"""

import math
from typing import NamedTuple, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import inline, signed, unsigned
from stockboost.engine.intrinsics import borrow
from stockboost.engine.sampling import draw
from stockboost.engine.splits import NO_BIN, BinnedTable, CategoryOrder, NodeSplit, rank_categories

#: A gain must exceed the best by this fraction of the node's impurity, so that rounding never breaks a tie.
_TIE_TOLERANCE = 1e-11
#: A node with under 1/16 of the rows reads the row-major bins: within a column its rows share no cache line.
_SPARSE_NODE_RATIO = 16


class Criterion(NamedTuple):
    outputs: int  #: the number of classes, or 1 in regression
    entropy: bool  #: if not, Gini or squared error
    min_leaf_weight: float
    max_features: int  #: how many features are drawn at each split
    shuffle: bool  #: whether features are tried in random order
    max_slots: int  #: the most histogram slots for one feature, not counting slot 0


class ExactSplitSearch(NamedTuple):
    criterion: Criterion
    target: Floats  #: (rows,) class numbers or values
    weights: Floats  #: (rows,)
    columns: Ints  #: (columns,) a permutation, shuffled in place as features are drawn
    # Scratch space, indexed by position among the node's rows.
    shares: Floats  #: the row's fraction of the node's weight, which it adds to sum 0
    amounts: Floats  #: what the row adds to its one other sum
    sum_of_row: Ints  #: the index of that sum, if there are more than two
    slots: Ints  #: the row's slot for the current feature
    # Scratch space, indexed by slot.
    sums: Floats  #: the (slots, n_sums) histogram, flattened; all zero between uses
    rows_up_to: Ints  #: the cumulative count of rows
    taken: Ints  #: a bitset of the non-empty slots, in 64-bit words
    taken_before: Ints  #: for each word of `taken`, the bits set in the words before it
    # Scratch space, indexed by sum or by class.
    totals: Floats  #: each class's share of the node's weight
    running: Floats  #: the sums left of the current cut
    sum_of_class: Ints  #: the index of each class's sum

    @classmethod
    def create(cls, criterion: Criterion, target: Floats, weights: Floats, columns: int, rows: int) -> Self:
        """With scratch space for nodes of up to `rows` rows."""
        slots, n_sums = criterion.max_slots + 1, max(criterion.outputs, 2)
        return cls(
            criterion,
            target,
            weights,
            columns=np.arange(columns, dtype=np.uint32),
            shares=np.empty(rows),
            amounts=np.empty(rows),
            sum_of_row=np.empty(rows, np.uint32),
            slots=np.empty(rows, np.uint16),
            sums=np.zeros(slots * n_sums),
            rows_up_to=np.empty(slots, np.uint32),
            taken=np.zeros(slots // 64 + 1, np.uint64),
            taken_before=np.empty(slots // 64 + 1, np.uint64),
            totals=np.empty(n_sums),
            running=np.empty(n_sums),
            sum_of_class=np.empty(n_sums, np.uint32),
        )

    def for_branch(self, _position: int, rows: int, _positions: int) -> Self:
        """The same search with scratch space of its own, for another thread."""
        return self.create(self.criterion, self.target, self.weights, len(self.columns), rows)


class _NodeSummary(NamedTuple):
    size: int
    impurity: float  #: in the units of gains, so also the most that a split can gain
    min_rows: int  #: the fewest rows allowed in a child
    min_share: float  #: the smallest fraction of the node's weight allowed in a child


@inline
def borrowed(search: ExactSplitSearch) -> ExactSplitSearch:
    """The same search without reference counting. See `borrow`."""
    return ExactSplitSearch(
        criterion=search.criterion,
        target=borrow(search.target),
        weights=borrow(search.weights),
        columns=borrow(search.columns),
        shares=borrow(search.shares),
        amounts=borrow(search.amounts),
        sum_of_row=borrow(search.sum_of_row),
        slots=borrow(search.slots),
        sums=borrow(search.sums),
        rows_up_to=borrow(search.rows_up_to),
        taken=borrow(search.taken),
        taken_before=borrow(search.taken_before),
        totals=borrow(search.totals),
        running=borrow(search.running),
        sum_of_class=borrow(search.sum_of_class),
    )


@inline
def summarise(search: ExactSplitSearch, members: Ints, value: Floats) -> tuple[float, bool]:
    """Set `value` (outputs,) to the node's class shares or mean. Return its weight and whether it is pure.

    The rows' weights and targets are left in `search.shares` and `search.amounts`, for `best_split`.
    """
    for output in range(len(value)):
        value[output] = 0.0
    first, total, distance, pure = search.target[members[0]], 0.0, 0.0, True
    for at in range(len(members)):
        weight, target = search.weights[members[at]], search.target[members[at]]
        search.shares[at], search.amounts[at] = weight, target
        total, pure = total + weight, pure & (target == first)
        if len(value) == 1:
            distance += weight * (target - first)
        else:
            value[np.uint32(np.int32(target))] += weight
    for output in range(len(value)):
        value[output] = first + distance / total if len(value) == 1 else value[output] / total
    return total, pure


@inline
def best_split(
    table: BinnedTable,
    search: ExactSplitSearch,
    order: CategoryOrder,
    members: Ints,
    weight: float,
    value: Floats,
    min_rows: int,
    seed: int,
) -> NodeSplit:
    """The best split of the node last passed to `summarise`. Its column is -1 if there is none.

    More than `max_features` columns are tried if none of those can be split. If the split is categorical,
    `order` is left holding the ranks of its column.
    """
    criterion, columns, slots = search.criterion, search.columns, search.slots
    n_sums, impurity = _assign_sums(search, len(members), weight, value)
    node = _NodeSummary(len(members), impurity, min_rows, criterion.min_leaf_weight / weight)
    codes = table.by_row.T if len(members) * _SPARSE_NODE_RATIO < len(table.by_row) else table.by_column
    best_gain, best_column, best_cut, best_missing_left = -1.0, -1, 0, False
    for n_tried in range(len(columns)):
        if best_gain >= impurity or (n_tried >= criterion.max_features and best_column >= 0):
            break
        # One step of a Fisher-Yates shuffle draws the next column.
        seed, offset = draw(seed, len(columns) - n_tried if criterion.shuffle else 1)
        columns[n_tried], columns[n_tried + offset] = columns[n_tried + offset], columns[n_tried]
        column = signed(columns[n_tried])

        for at in range(node.size):
            slots[at] = codes[unsigned(column), members[at]]
        if table.categorical[column]:
            _rank_category_slots(search, order, node.size, n_sums, table.used[column])
        last, low, shift, has_missing = _bins_to_slots(search, node.size)
        if last + has_missing < 2:  # constant in this node
            continue
        if n_sums == 2:  # the same code, but a constant lets the compiler drop the loops over the sums
            best_gain, slot, missing_left = _best_cut(search, node, signed(2), last, has_missing, best_gain)
        else:
            best_gain, slot, missing_left = _best_cut(search, node, n_sums, last, has_missing, best_gain)
        if slot:
            best_column, best_cut, best_missing_left = column, slot, missing_left
            if not table.categorical[column]:
                # Convert the slot back to a bin: take any of its rows, and round up to the slot's last bin.
                row_in_slot = unsigned(0)
                while slots[row_in_slot] != slot:
                    row_in_slot += unsigned(1)
                best_cut = low + ((codes[column, members[row_in_slot]] - low) | ((1 << shift) - 1))
    if best_column < 0:
        return NodeSplit(-1, 0, 0, False)

    for at in range(node.size):
        slots[at] = codes[unsigned(best_column), members[at]]
    if table.categorical[best_column]:
        _rank_category_slots(search, order, node.size, n_sums, table.used[best_column])
    # The threshold will lie between the node's nearest bins on either side of the cut.
    below, above, cut = np.uint16(0), np.uint16(NO_BIN), np.uint16(best_cut)
    for at in range(node.size):
        below = max(below, slots[at] if slots[at] <= cut else np.uint16(0))
        above = min(above, slots[at] if slots[at] > cut else np.uint16(NO_BIN))
    return NodeSplit(best_column, signed(below), signed(above), best_missing_left)


@inline
def _assign_sums(search: ExactSplitSearch, size: int, weight: float, value: Floats) -> tuple[int, float]:
    """Convert the weights and targets from `summarise` to `shares`, `amounts` and `sum_of_row`, in place.

    Return the number of sums and the node's impurity. Only classes present in the node get a sum.
    """
    shares, amounts, sum_of_row = search.shares, search.amounts, search.sum_of_row
    n_sums, impurity, per_weight = 0, 0.0, 1 / weight
    if len(value) == 1:
        mean, search.totals[1] = value[0], 0.0
        for at in range(size):
            share, distance = shares[at] * per_weight, amounts[at] - mean
            shares[at], amounts[at] = share, share * distance
            impurity += 2 * share * distance * distance
        return 2, impurity

    first_class = 0.0
    for label in range(len(value)):
        search.sum_of_class[label], share = max(n_sums, 1), value[label]
        if share > 0:
            first_class = first_class if n_sums else float(label)
            search.totals[n_sums] = share
            n_sums += 1
            impurity += -_x_log_x(share) if search.criterion.entropy else share * (1 - share)
    for at in range(size):
        share = shares[at] * per_weight
        sum_of_row[at] = np.int32(amounts[at])
        shares[at], amounts[at] = share, 0.0 if amounts[at] == first_class else share
    if n_sums > 2:
        for at in range(size):
            sum_of_row[at] = search.sum_of_class[sum_of_row[at]]
    return n_sums, impurity if impurity > 1e-15 else -np.inf


@inline
def _rank_category_slots(
    search: ExactSplitSearch, order: CategoryOrder, size: int, n_sums: int, n_bins: int
) -> None:
    """Replace each row's bin by its category's rank in order of mean target.

    With more than two classes, the mean is the share of one class: the heaviest, not counting the first.
    """
    slots, means, weights, leading = search.slots, order.means, search.sums, 1
    for which in range(2, n_sums):
        leading = which if search.totals[which] > search.totals[leading] else leading
    for code in range(n_bins + 1):
        means[code] = 0.0
    for at in range(size):
        weights[slots[at]] += search.shares[at]
        means[slots[at]] += search.amounts[at] if n_sums == 2 or search.sum_of_row[at] == leading else 0.0
    for code in range(n_bins + 1):
        means[code], weights[code] = means[code] / weights[code] if weights[code] else np.nan, 0.0
    rank_categories(order, n_bins)
    for at in range(size):
        slots[at] = order.ranks[slots[at]]


@inline
def _bins_to_slots(search: ExactSplitSearch, size: int) -> tuple[int, int, int, int]:
    """Replace each row's bin by a slot: 0 if its value is missing, else ((bin - low) >> shift) + 1.

    Return the last slot, the lowest non-missing bin `low`, `shift`, and 1 if any value is missing, else 0.
    If most slots would be empty, they are renumbered without gaps.
    """
    slots = search.slots
    least, low_minus_one, high = np.uint16(NO_BIN), np.uint16(NO_BIN), np.uint16(0)
    for at in range(size):
        least, high = min(least, slots[at]), max(high, slots[at])
        low_minus_one = min(low_minus_one, np.uint16(slots[at] - 1))  # bin 0 wraps to 65535
    if least == high:
        return 0, 0, 0, 0
    low, shift = signed(low_minus_one) + 1, 0
    while (high - low) >> shift >= search.criterion.max_slots:
        shift += 1
    for at in range(size):
        slot = np.uint16(np.uint16(slots[at] - low) >> np.uint16(shift & 15)) + 1
        slots[at] = slot if slots[at] else 0
    last = ((signed(high) - low) >> shift) + 1
    return _drop_empty_slots(search, size, last) if last > 2 * size else last, low, shift, signed(least == 0)


@inline
def _drop_empty_slots(search: ExactSplitSearch, size: int, last: int) -> int:
    """Renumber the slots without gaps, keeping their order. Return the new last slot.

    A slot's new number is the count of set bits below it in the bitset `taken`:

        slot        0  1  2  3  4  5  6  7
        taken       1  1  0  0  1  0  0  1
        new slot    0  1        2        3

    Slot s is bit `s & 63` of word `s >> 6`, and `(1 << bit) - 1` masks the bits below it.
    """
    slots, taken, taken_before = search.slots, search.taken, search.taken_before
    one, words = np.uint64(1), unsigned(last // 64 + 1)
    taken[0] = one  # slot 0 keeps its place
    for at in range(size):
        slot = np.uint64(slots[at])
        taken[slot >> 6] |= one << (slot & 63)
    count = np.uint64(0)
    for word in range(words):
        taken_before[word] = count
        count += _popcount(taken[word])
    for at in range(size):
        slot = np.uint64(slots[at])
        slots[at] = taken_before[slot >> 6] + _popcount(taken[slot >> 6] & ((one << (slot & 63)) - one))
    for word in range(words):
        taken[word] = 0
    return signed(count) - 1


@inline
def _best_cut(
    search: ExactSplitSearch, node: _NodeSummary, n_sums: int, last: int, has_missing: int, best_gain: float
) -> tuple[float, int, bool]:
    """Build one feature's histogram, and scan it with missing values on the right, then on the left.

    Return the updated `best_gain`, the last slot left of the best cut (0 if no cut beat the gain passed in),
    and whether missing values go left. If the node has none, they go to the heavier child.
    """
    sums, rows_up_to, best, best_missing_left = search.sums, search.rows_up_to, 0, False
    for at in range(node.size):
        cell = search.slots[at] * unsigned(n_sums)
        other = cell + (unsigned(1) if n_sums == 2 else search.sum_of_row[at])
        sums[cell], sums[other] = sums[cell] + search.shares[at], sums[other] + search.amounts[at]
    if node.min_rows > 1:
        for slot in range(last + 1):
            rows_up_to[slot] = 0
        for at in range(node.size):
            rows_up_to[search.slots[at]] += 1
        for slot in range(last):
            rows_up_to[slot + 1] += rows_up_to[slot]
    for missing_left in range(1 + has_missing):
        # With missing values on the right, one more cut separates them from all the other rows.
        cuts = last - 1 + has_missing - missing_left
        best_gain, cut, left_share = _scan_cuts(search, node, n_sums, cuts, missing_left, best_gain)
        if cut:
            best, best_missing_left = (
                cut,
                missing_left > 0 if has_missing else left_share >= 0.5 - _TIE_TOLERANCE,
            )
    for cell in range(unsigned((last + 1) * n_sums)):
        sums[cell] = 0.0
    return best_gain, best, best_missing_left


@inline
def _scan_cuts(
    search: ExactSplitSearch, node: _NodeSummary, n_sums: int, cuts: int, missing_left: int, best_gain: float
) -> tuple[float, int, float]:
    """Scan the first `cuts` cuts of the histogram from left to right.

    Return the updated `best_gain`, the last slot left of the best cut (0 if no cut beat the gain passed in),
    and the share of the weight left of that cut.

    Let `w` be the share of the weight on the left, and `d` a class's weight there minus `w` times its total
    (its `excess`). The Gini gain is `Σd² / (w(1-w))`; the same formula gives twice the decrease in variance.
    The entropy gain is at most the Gini gain over the smallest class share, so most cuts need no logarithm.
    """
    sums, totals, running, rows_up_to = search.sums, search.totals, search.running, search.rows_up_to
    entropy, bound = search.criterion.entropy, 1.0
    if entropy:
        for which in range(n_sums):
            bound = min(bound, totals[which])
    left_weight, left_first = sums[0] * missing_left, sums[1] * missing_left
    for which in range(2, n_sums):
        running[which] = sums[which] * missing_left
    best, best_left, first_total, min_gini = 0, 0.0, totals[1], best_gain * bound
    for slot in range(unsigned(1), unsigned(cuts + 1)):
        cell = slot * unsigned(n_sums)
        if n_sums > 2 and sums[cell] == 0:
            continue
        left_weight, left_first = left_weight + sums[cell], left_first + sums[cell + unsigned(1)]
        excess = left_first - left_weight * first_total
        squares = excess * excess
        for which in range(unsigned(2), unsigned(n_sums)):
            running[which] += sums[cell + which]
            class_excess = running[which] - left_weight * totals[which]
            excess, squares = excess + class_excess, squares + class_excess * class_excess
        squares += excess * excess  # the first class's d is minus the sum of the others'
        balance = left_weight * (1 - left_weight)
        balance = balance if balance > 1e-14 else 1e-14
        if squares > min_gini * balance and sums[cell] > 0:
            n_left = signed(rows_up_to[slot]) - (0 if missing_left else signed(rows_up_to[0]))
            too_few = node.min_rows > 1 and min(n_left, node.size - n_left) < node.min_rows
            if too_few or min(left_weight, 1 - left_weight) < node.min_share - _TIE_TOLERANCE:
                continue
            running[0], running[1] = left_weight, left_first
            gain = node.impurity - _entropy_after(running, totals, n_sums) if entropy else squares / balance
            if gain > best_gain:
                best, best_left, best_gain = signed(slot), left_weight, gain + _TIE_TOLERANCE * node.impurity
                min_gini = best_gain * bound
    return best_gain, best, best_left


@inline
def _entropy_after(left: Floats, totals: Floats, n_sums: int) -> float:
    """The weighted mean entropy of the two children, given the left child's sums."""
    entropy, first_class = _x_log_x(left[0]) + _x_log_x(1 - left[0]), left[0]
    for which in range(1, n_sums):
        entropy -= _x_log_x(left[which]) + _x_log_x(totals[which] - left[which])
        first_class -= left[which]
    return entropy - _x_log_x(first_class) - _x_log_x(totals[0] - first_class)


@inline
def _popcount(word: np.uint64) -> np.uint64:
    """The number of set bits. LLVM recognises this idiom and emits the processor's popcount instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@inline
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0
