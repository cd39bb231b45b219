"""Finding the best split of one node of a tree.

To score a feature, the node's rows are dropped into ordered slots, their weights summed by slot, and the
slots scanned. Nothing is sorted. On a large table a slot spans several bins, but slots cover only the node's
own range of the feature, so they get finer as the tree gets deeper.

Every criterion reads the same sums. Sum 0 of a slot is its weight. The others are the weight of each of the
node's classes but the first, or, in regression, the weighted distance from the node's mean.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic, register_jitable

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import inline, signed, unsigned
from stockboost.engine.sampling import draw

#: A gain must beat the best by this part of the node's impurity, so that rounding never picks the winner.
_TIE = 1e-11
NO_BIN = 0xFFFF


class Rules(NamedTuple):
    depth: int
    split_rows: int  #: a node with fewer rows is a leaf
    leaf_rows: int  #: no child may have fewer
    leaf_weight: float  #: nor less weight
    features: int  #: how many are drawn at each split
    shuffle: bool  #: try them in random order, not from the first
    slots: int  #: the most that a feature is scored in
    entropy: bool


class Work(NamedTuple):
    # By position among the node's rows.
    shares: Floats  #: of the node's weight
    amounts: Floats  #: what the row adds to its other sum
    sum_of_row: Ints
    slots: Ints
    spare_rows: Ints
    # By slot.
    sums: Floats
    rows_up_to: Ints
    taken: Ints  #: a bit for each
    taken_before: Ints
    # By sum.
    totals: Floats
    running: Floats
    sum_of_class: Ints
    # By column.
    columns: Ints


class Node(NamedTuple):
    size: int
    impurity: float  #: in the units of gains, so also the most that a split can gain
    least_share: float  #: of its weight that a child must get


@register_jitable
def new_work(rows: int, columns: int, slots: int, n_sums: int) -> Work:
    return Work(
        shares=np.empty(rows),
        amounts=np.empty(rows),
        sum_of_row=np.empty(rows, np.uint32),
        slots=np.empty(rows, np.uint16),
        spare_rows=np.empty(rows, np.uint32),
        sums=np.zeros(slots * n_sums),
        rows_up_to=np.empty(slots, np.uint32),
        taken=np.zeros(slots // 64 + 1, np.uint64),
        taken_before=np.zeros(slots // 64 + 1, np.uint64),
        totals=np.empty(n_sums),
        running=np.empty(n_sums),
        sum_of_class=np.empty(n_sums, np.uint32),
        columns=np.empty(columns, np.uint32),
    )


@inline
def lay_out(size: int, total: float, value: Floats, entropy: bool, work: Work) -> tuple[int, float]:
    """Turn the weights and targets that are gathered in `work` into what each row adds to which sum.

    Return the number of sums and the impurity. Only the classes in the node get a sum.
    """
    n_sums, impurity, per_weight = 0, 0.0, 1 / total
    if len(value) == 1:
        mean, work.totals[1] = value[0], 0.0
        for at in range(size):
            share, distance = work.shares[at] * per_weight, work.amounts[at] - mean
            work.shares[at], work.amounts[at] = share, share * distance
            impurity += 2 * share * distance * distance
        return 2, impurity

    first_class = 0.0
    for label in range(len(value)):
        work.sum_of_class[label] = max(n_sums, 1)
        if value[label] > 0:
            first_class = first_class if n_sums else float(label)
            work.totals[n_sums] = value[label]
            n_sums += 1
            impurity += -_x_log_x(value[label]) if entropy else value[label] * (1 - value[label])
    for at in range(size):
        share = work.shares[at] * per_weight
        work.sum_of_row[at] = np.int32(work.amounts[at])
        work.shares[at], work.amounts[at] = share, 0.0 if work.amounts[at] == first_class else share
    if n_sums > 2:
        for at in range(size):
            work.sum_of_row[at] = work.sum_of_class[work.sum_of_row[at]]
    return n_sums, impurity if impurity > 1e-15 else -np.inf


@inline
def best_split(
    codes: Ints, members: Ints, node: Node, n_sums: int, rules: Rules, seed: int, work: Work
) -> tuple[int, int, bool]:
    """The column (-1 if there is no split), the last bin on its left, and whether missing values go left."""
    bar, best_column, best_bin, best_missing_left, columns = -1.0, -1, 0, False, work.columns
    for turn in range(len(columns)):
        if bar >= node.impurity or (turn >= rules.features and best_column >= 0):
            break
        seed, ahead = draw(seed, len(columns) - turn if rules.shuffle else 1)
        columns[turn], columns[turn + ahead] = columns[turn + ahead], columns[turn]
        column = signed(columns[turn])

        last, low, shift, gaps = _find_slots(codes[column], members, rules.slots, work)
        if last + gaps < 2:
            continue
        if n_sums == 2:  # the same code, but a constant lets the compiler drop the loops over the sums
            bar, slot, missing_left = _best_cut(node, signed(2), last, gaps, rules, bar, work)
        else:
            bar, slot, missing_left = _best_cut(node, n_sums, last, gaps, rules, bar, work)
        if slot:
            at = unsigned(0)
            while work.slots[at] != slot:
                at += unsigned(1)
            best_bin = low + ((codes[column, members[at]] - low) | ((1 << shift) - 1))
            best_column, best_missing_left = column, missing_left
    return best_column, best_bin, best_missing_left


@inline
def _find_slots(codes: Ints, members: Ints, most_slots: int, work: Work) -> tuple[int, int, int, int]:
    """Give each row a slot: 0 if its value is missing, else from 1 up, in the order of the values.

    Return the last slot, the lowest bin, log2 of the bins to a slot, and 1 if any value is missing.
    """
    size, slots = len(members), work.slots
    for at in range(size):
        slots[at] = codes[members[at]]
    least, under_low, high = np.uint16(NO_BIN), np.uint16(NO_BIN), np.uint16(0)
    for at in range(size):
        least, high = min(least, slots[at]), max(high, slots[at])
        under_low = min(under_low, np.uint16(slots[at] - 1))  # bin 0 wraps around
    if least == high:
        return 0, 0, 0, 0
    low, shift = signed(under_low) + 1, 0
    while (high - low) >> shift >= most_slots:
        shift += 1
    for at in range(size):
        slot = np.uint16(np.uint16(slots[at] - low) >> np.uint16(shift & 15)) + 1
        slots[at] = slot if slots[at] else 0
    last = ((signed(high) - low) >> shift) + 1
    return _close_up(size, last, work) if last > 2 * size else last, low, shift, signed(least == 0)


@inline
def _close_up(size: int, last: int, work: Work) -> int:
    """Renumber the slots to leave none empty: a slot's new number is how many taken ones lie before it."""
    slots, taken, one, words = work.slots, work.taken, np.uint64(1), unsigned(last // 64 + 1)
    taken[0] = one  # slot 0 keeps its place
    for at in range(size):
        slot = np.uint64(slots[at])
        taken[slot >> 6] |= one << (slot & 63)
    count = np.uint64(0)
    for word in range(words):
        work.taken_before[word] = count
        count += _count_bits(taken[word])
    for at in range(size):
        slot = np.uint64(slots[at])
        slots[at] = work.taken_before[slot >> 6] + _count_bits(
            taken[slot >> 6] & ((one << (slot & 63)) - one)
        )
    for word in range(words):
        taken[word] = 0
    return signed(count) - 1


@inline
def _best_cut(
    node: Node, n_sums: int, last: int, gaps: int, rules: Rules, bar: float, work: Work
) -> tuple[float, int, bool]:
    """The new bar, the last slot left of a cut that beat the old one (or 0), and where missing values go."""
    sums, best, best_missing_left = work.sums, 0, False
    for at in range(node.size):
        cell = work.slots[at] * unsigned(n_sums)
        other = cell + (unsigned(1) if n_sums == 2 else work.sum_of_row[at])
        sums[cell], sums[other] = sums[cell] + work.shares[at], sums[other] + work.amounts[at]
    if rules.leaf_rows > 1:
        _count_rows(work.slots[: node.size], work.rows_up_to[: last + 1])
    for missing_left in range(1 + gaps):
        cuts = last - 1 + gaps - missing_left  # one more cut parts the missing rows from all the others
        bar, slot, left_share = _scan(node, n_sums, cuts, missing_left, rules, bar, work)
        if slot:
            best, best_missing_left = slot, missing_left > 0 if gaps else left_share >= 0.5 - _TIE
    for cell in range(unsigned((last + 1) * n_sums)):
        sums[cell] = 0.0
    return bar, best, best_missing_left


@inline
def _count_rows(slots: Ints, rows_up_to: Ints) -> None:
    for slot in range(len(rows_up_to)):
        rows_up_to[slot] = 0
    for at in range(len(slots)):
        rows_up_to[slots[at]] += 1
    for slot in range(len(rows_up_to) - 1):
        rows_up_to[slot + 1] += rows_up_to[slot]


@inline
def _scan(
    node: Node, n_sums: int, cuts: int, missing_left: int, rules: Rules, bar: float, work: Work
) -> tuple[float, int, float]:
    """The new bar, the slot after which a cut beat the old one (or 0), and the weight left of that cut.

    With `w` of the weight on the left, where each class has `d` more than its due, Gini gains `Σd² / w(1-w)`.
    The same formula gives the fall in variance. It also bounds entropy's gain, which spares most logarithms.
    """
    sums, totals, running, bound = work.sums, work.totals, work.running, 1.0
    if rules.entropy:
        for which in range(n_sums):
            bound = min(bound, totals[which])
    left_weight, left_first = sums[0] * missing_left, sums[1] * missing_left
    for which in range(2, n_sums):
        running[which] = sums[which] * missing_left
    best, best_left, first_total, least_gini = 0, 0.0, totals[1], bar * bound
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
        if squares > least_gini * balance and sums[cell] > 0:
            n_left = signed(work.rows_up_to[slot]) - (0 if missing_left else signed(work.rows_up_to[0]))
            too_few = rules.leaf_rows > 1 and min(n_left, node.size - n_left) < rules.leaf_rows
            if too_few or min(left_weight, 1 - left_weight) < node.least_share - _TIE:
                continue
            running[0], running[1] = left_weight, left_first
            gain = (
                node.impurity - _entropy_after(running, totals, n_sums)
                if rules.entropy
                else squares / balance
            )
            if gain > bar:
                best, best_left, bar = signed(slot), left_weight, gain + _TIE * node.impurity
                least_gini = bar * bound
    return bar, best, best_left


@inline
def _entropy_after(left: Floats, totals: Floats, n_sums: int) -> float:
    entropy, first_class = _x_log_x(left[0]) + _x_log_x(1 - left[0]), left[0]
    for which in range(1, n_sums):
        entropy -= _x_log_x(left[which]) + _x_log_x(totals[which] - left[which])
        first_class -= left[which]
    return entropy - _x_log_x(first_class) - _x_log_x(totals[0] - first_class)


@inline
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@intrinsic
def _count_bits(typing_context: Any, word: Any) -> Any:
    """The processor's own instruction, which numba does not expose."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])
