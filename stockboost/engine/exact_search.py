"""The search for a split in trees and forests, whose many small nodes each draw their own features.

To score a feature, the node's rows are dropped into ordered slots, their weights summed by slot, and the
slots scanned. Nothing is sorted. On a large table a slot spans several bins, but slots cover only the node's
own range of the feature, so they get finer as the tree gets deeper.

Every criterion reads the same sums. Sum 0 of a slot is its weight. The others are the weight of each of the
node's classes but the first, or, in regression, the weighted distance from the node's mean.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import inline, signed, unsigned
from stockboost.engine.intrinsics import borrow
from stockboost.engine.sampling import draw
from stockboost.engine.splits import NO_BIN, BinnedTable, CategoryOrder, NodeSplit, rank_categories

#: A gain must beat the best by this part of the node's impurity, so that rounding never picks the winner.
_TIE_TOLERANCE = 1e-11
#: Once a node has under one row in this many, its rows share no cache lines in a column.
_SPARSE_NODE_RATIO = 16


class Criterion(NamedTuple):
    outputs: int  #: the number of classes, or 1 in regression
    entropy: bool  #: if not, Gini or squared error
    min_leaf_weight: float
    max_features: int  #: how many are drawn at each split
    shuffle: bool  #: try them in random order, not from the first
    max_slots: int


class ExactSplitSearch(NamedTuple):
    criterion: Criterion
    target: Floats
    weights: Floats
    columns: Ints  #: in the order in which they were last drawn
    # Scratch space by position among the node's rows.
    shares: Floats  #: of the node's weight
    amounts: Floats  #: what the row adds to its other sum
    sum_of_row: Ints
    slots: Ints
    # Scratch space by slot.
    sums: Floats  #: all zero between uses
    rows_up_to: Ints  #: the cumulative count of rows
    taken: Ints  #: a bit for each slot that holds a row
    taken_before: Ints  #: for each word of `taken`, the bits set in the words before it
    # Scratch space by sum.
    totals: Floats
    running: Floats
    sum_of_class: Ints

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


class _Node(NamedTuple):
    size: int
    impurity: float  #: in the units of gains, so also the most that a split can gain
    min_rows: int  #: that a child must get
    min_share: float  #: of the weight, likewise


@inline
def borrowed(search: ExactSplitSearch) -> ExactSplitSearch:
    """See `borrow`."""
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
    """Set `value` to the class shares or the mean. Return the weight, and whether the rows all agree."""
    for output in range(len(value)):
        value[output] = 0.0
    first, total, distance, pure = search.target[members[0]], 0.0, 0.0, True
    for at in range(len(members)):
        weight, answer = search.weights[members[at]], search.target[members[at]]
        search.shares[at], search.amounts[at] = weight, answer
        total, pure = total + weight, pure & (answer == first)
        if len(value) == 1:
            distance += weight * (answer - first)
        else:
            value[np.uint32(np.int32(answer))] += weight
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
    """Of the node that was summarised last. `order` is left as that of the split's column."""
    criterion, columns, slots = search.criterion, search.columns, search.slots
    n_sums, impurity = _assign_sums(search, len(members), weight, value)
    node = _Node(len(members), impurity, min_rows, criterion.min_leaf_weight / weight)
    codes = table.by_row.T if len(members) * _SPARSE_NODE_RATIO < len(table.by_row) else table.by_column
    to_beat, best_column, best_cut, best_missing_left = -1.0, -1, 0, False
    for turn in range(len(columns)):
        if to_beat >= impurity or (turn >= criterion.max_features and best_column >= 0):
            break
        seed, ahead = draw(seed, len(columns) - turn if criterion.shuffle else 1)
        columns[turn], columns[turn + ahead] = columns[turn + ahead], columns[turn]
        column = signed(columns[turn])

        for at in range(node.size):
            slots[at] = codes[unsigned(column), members[at]]
        if table.categorical[column]:
            _rank_slots(search, order, node.size, n_sums, table.used[column])
        last, low, shift, has_missing = _number_slots(search, node.size)
        if last + has_missing < 2:
            continue
        if n_sums == 2:  # the same code, but a constant lets the compiler drop the loops over the sums
            to_beat, slot, missing_left = _best_cut(search, node, signed(2), last, has_missing, to_beat)
        else:
            to_beat, slot, missing_left = _best_cut(search, node, n_sums, last, has_missing, to_beat)
        if slot:
            best_column, best_cut, best_missing_left = column, slot, missing_left
            if not table.categorical[column]:
                inside = unsigned(0)
                while slots[inside] != slot:
                    inside += unsigned(1)
                best_cut = low + ((codes[column, members[inside]] - low) | ((1 << shift) - 1))
    if best_column < 0:
        return NodeSplit(-1, 0, 0, False)

    for at in range(node.size):
        slots[at] = codes[unsigned(best_column), members[at]]
    if table.categorical[best_column]:
        _rank_slots(search, order, node.size, n_sums, table.used[best_column])
    below, above, cut = np.uint16(0), np.uint16(NO_BIN), np.uint16(best_cut)
    for at in range(node.size):
        below = max(below, slots[at] if slots[at] <= cut else np.uint16(0))
        above = min(above, slots[at] if slots[at] > cut else np.uint16(NO_BIN))
    return NodeSplit(best_column, signed(below), signed(above), best_missing_left)


@inline
def _assign_sums(search: ExactSplitSearch, size: int, weight: float, value: Floats) -> tuple[int, float]:
    """Turn the gathered weights and targets into what each row adds to which sum.

    Return the number of sums and the impurity. Only the classes in the node get a sum.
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
def _rank_slots(search: ExactSplitSearch, order: CategoryOrder, size: int, n_sums: int, n_bins: int) -> None:
    """Replace each row's bin by its category's rank. Of many classes, the largest sum's gives the order."""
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
def _number_slots(search: ExactSplitSearch, size: int) -> tuple[int, int, int, int]:
    """Replace each row's bin by a slot: 0 if its value is missing, else from 1 up, in the bins' order.

    Return the last slot, the lowest bin, log2 of the bins to a slot, and 1 if any value is missing.
    """
    slots = search.slots
    least, under_low, high = np.uint16(NO_BIN), np.uint16(NO_BIN), np.uint16(0)
    for at in range(size):
        least, high = min(least, slots[at]), max(high, slots[at])
        under_low = min(under_low, np.uint16(slots[at] - 1))  # bin 0 wraps around
    if least == high:
        return 0, 0, 0, 0
    low, shift = signed(under_low) + 1, 0
    while (high - low) >> shift >= search.criterion.max_slots:
        shift += 1
    for at in range(size):
        slot = np.uint16(np.uint16(slots[at] - low) >> np.uint16(shift & 15)) + 1
        slots[at] = slot if slots[at] else 0
    last = ((signed(high) - low) >> shift) + 1
    return _drop_empty_slots(search, size, last) if last > 2 * size else last, low, shift, signed(least == 0)


@inline
def _drop_empty_slots(search: ExactSplitSearch, size: int, last: int) -> int:
    """A slot's new number is how many taken ones lie before it. Return the new last slot."""
    slots, taken, taken_before = search.slots, search.taken, search.taken_before
    one, words = np.uint64(1), unsigned(last // 64 + 1)
    taken[0] = one  # slot 0 keeps its place
    for at in range(size):
        slot = np.uint64(slots[at])
        taken[slot >> 6] |= one << (slot & 63)
    count = np.uint64(0)
    for word in range(words):
        taken_before[word] = count
        count += _count_bits(taken[word])
    for at in range(size):
        slot = np.uint64(slots[at])
        slots[at] = taken_before[slot >> 6] + _count_bits(taken[slot >> 6] & ((one << (slot & 63)) - one))
    for word in range(words):
        taken[word] = 0
    return signed(count) - 1


@inline
def _best_cut(
    search: ExactSplitSearch, node: _Node, n_sums: int, last: int, has_missing: int, to_beat: float
) -> tuple[float, int, bool]:
    """The new gain to beat, the last slot left of a cut that beat the old (or 0), and `missing_left`."""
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
        # One more cut parts the missing rows from all the others.
        cuts = last - 1 + has_missing - missing_left
        to_beat, cut, left_share = _scan(search, node, n_sums, cuts, missing_left, to_beat)
        if cut:
            best, best_missing_left = (
                cut,
                missing_left > 0 if has_missing else left_share >= 0.5 - _TIE_TOLERANCE,
            )
    for cell in range(unsigned((last + 1) * n_sums)):
        sums[cell] = 0.0
    return to_beat, best, best_missing_left


@inline
def _scan(
    search: ExactSplitSearch, node: _Node, n_sums: int, cuts: int, missing_left: int, to_beat: float
) -> tuple[float, int, float]:
    """The new gain to beat, the slot after which a cut beat the old (or 0), and the weight left of it.

    Let `w` be the share of the weight on the left, and `d` a class's weight there less `w` times its total.
    Gini gains `Σd² / w(1-w)`, and the same formula gives the fall in variance. It also bounds entropy's gain,
    which spares most logarithms.
    """
    sums, totals, running, rows_up_to = search.sums, search.totals, search.running, search.rows_up_to
    entropy, bound = search.criterion.entropy, 1.0
    if entropy:
        for which in range(n_sums):
            bound = min(bound, totals[which])
    left_weight, left_first = sums[0] * missing_left, sums[1] * missing_left
    for which in range(2, n_sums):
        running[which] = sums[which] * missing_left
    best, best_left, first_total, min_gini = 0, 0.0, totals[1], to_beat * bound
    for slot in range(unsigned(1), unsigned(cuts + 1)):
        cell = slot * unsigned(n_sums)
        if n_sums > 2 and sums[cell] == 0:
            continue
        left_weight, left_first = left_weight + sums[cell], left_first + sums[cell + unsigned(1)]
        excess = left_first - left_weight * first_total
        squares = excess * excess
        for which in range(unsigned(2), unsigned(n_sums)):
            running[which] += sums[cell + which]
            more = running[which] - left_weight * totals[which]
            excess, squares = excess + more, squares + more * more
        squares += excess * excess  # the first class lacks what the others have in excess
        balance = left_weight * (1 - left_weight)
        balance = balance if balance > 1e-14 else 1e-14
        if squares > min_gini * balance and sums[cell] > 0:
            n_left = signed(rows_up_to[slot]) - (0 if missing_left else signed(rows_up_to[0]))
            too_few = node.min_rows > 1 and min(n_left, node.size - n_left) < node.min_rows
            if too_few or min(left_weight, 1 - left_weight) < node.min_share - _TIE_TOLERANCE:
                continue
            running[0], running[1] = left_weight, left_first
            gain = node.impurity - _entropy_after(running, totals, n_sums) if entropy else squares / balance
            if gain > to_beat:
                best, best_left, to_beat = signed(slot), left_weight, gain + _TIE_TOLERANCE * node.impurity
                min_gini = to_beat * bound
    return to_beat, best, best_left


@inline
def _entropy_after(left: Floats, totals: Floats, n_sums: int) -> float:
    entropy, first_class = _x_log_x(left[0]) + _x_log_x(1 - left[0]), left[0]
    for which in range(1, n_sums):
        entropy -= _x_log_x(left[which]) + _x_log_x(totals[which] - left[which])
        first_class -= left[which]
    return entropy - _x_log_x(first_class) - _x_log_x(totals[0] - first_class)


@inline
def _count_bits(word: np.uint64) -> np.uint64:
    """The compiler knows this idiom, and uses the processor's own instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@inline
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0
