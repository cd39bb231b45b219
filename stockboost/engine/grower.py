"""The one tree grower, behind trees, forests and boosted trees.

A node's rows are a stretch of one array, which each split rearranges in place:

    rows   [ 0 2 3 5 6 8 9 ]        split on a feature        [ 2 5 6 | 0 3 8 9 ]
             start     stop                                     left    right

To score a feature, the node's rows are dropped into ordered slots, their weights summed by slot, and the
slots scanned. Nothing is sorted. On a large table a slot spans several bins, but slots cover only the node's
own range of the feature, so they get finer as the tree gets deeper.

Every criterion reads the same sums. Sum 0 of a slot is its weight. The others are the weight of each of the
node's classes but the first, or, in regression, the weighted distance from the node's mean.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.binning import EXACT_ROWS, bin_columns, threshold_between
from stockboost.engine.compiler import inline, kernel

_SLOTS_ON_LARGE_TABLES = 256
#: A gain must beat the best by this part of the node's impurity, so that rounding never picks the winner.
_TIE = 1e-11
#: The kernel returns to Python after this many steps, a fraction of a second, so that Ctrl-C is heard.
_STEPS_A_CALL = 20_000_000
#: The threshold of a split that only asks whether the value is missing.
_ANY_VALUE = np.finfo(float).max


class Limits(NamedTuple):
    depth: int
    split_rows: int  #: a node with fewer rows is a leaf
    leaf_rows: int  #: no child may have fewer
    features: int  #: how many are drawn at each split


class Grower:
    def __init__(
        self,
        features: Floats,
        target: np.ndarray,
        n_classes: int,
        limits: Limits,
        entropy: bool,
        jobs: int | None,
    ) -> None:
        self._bins = bin_columns(features, EXACT_ROWS, jobs)
        self._target = target.astype(float)
        self._outputs = max(n_classes, 1)
        self._limits = limits
        self._entropy = entropy

    def grow(self, weights: Floats, seed: int) -> tuple[Ints, Floats, Ints, Bools, Floats, Floats]:
        """The node arrays (feature, threshold, left, missing_left, weight, value) of a new tree."""
        rows = weights.nonzero()[0].astype(np.uint32)
        most_nodes = min(2 * len(rows), 2 ** min(self._limits.depth + 1, 40))
        splits = np.empty((5, most_nodes), np.int32)  # feature, left, missing_left, bin below, bin above
        weight, value = np.empty(most_nodes), np.empty((most_nodes, self._outputs))
        pending = np.empty((min(self._limits.depth, len(rows)) + 2, 4), np.int64)  # node, start, stop, depth
        pending[0] = 0, 0, len(rows), 0
        codes, columns = self._bins.codes, np.arange(len(self._bins.codes))
        waiting = nodes = 1
        while waiting:
            waiting, nodes, seed = _grow(
                codes, self._target, weights, tuple(self._limits), self._entropy, rows, columns,
                pending, waiting, nodes, seed, splits, weight, value,
            )  # fmt: skip

        feature, left, missing_left, below, above = splits[:, :nodes]
        lower = self._bins.highest[feature, below]
        between = threshold_between(lower, self._bins.lowest[feature, above])
        between[above < below] = _ANY_VALUE
        return (
            feature.copy(),
            between,
            left.copy(),
            missing_left > 0,
            weight[:nodes].copy(),
            value[:nodes].copy(),
        )


@kernel
def bootstrap(weights: Floats, seed: int) -> Floats:
    """Each row's weight times how often it comes up in as many draws as there are rows."""
    drawn = np.zeros(len(weights))
    for _ in range(len(weights)):
        seed, row = _draw(seed, len(weights))
        drawn[row] += weights[row]
    return drawn


@kernel
def _grow(
    codes: Ints,
    target: Floats,
    weights: Floats,
    limits: tuple[int, ...],
    entropy: bool,
    rows: Ints,
    columns: Ints,
    pending: Ints,
    waiting: int,
    nodes: int,
    seed: int,
    splits: Ints,
    weight: Floats,
    value: Floats,
) -> tuple[int, int, int]:
    """Split pending nodes, depth first, for a while. Return the new `waiting`, `nodes` and `seed`."""
    most_depth, split_rows, leaf_rows, features_drawn = limits
    most_slots = len(target) if len(target) <= EXACT_ROWS else _SLOTS_ON_LARGE_TABLES
    most_sums = max(value.shape[1], 2)
    # By position in the node: each row's share of the weight, and what it adds to which other sum.
    shares, amounts, sum_of_row = np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows), np.uint16)
    slots, spare_rows = np.empty(len(rows), np.uint16), np.empty(len(rows), np.uint32)
    sums, rows_up_to = np.zeros((most_slots + 1) * most_sums), np.empty(most_slots + 1, np.int64)
    totals, running, sum_of_class = np.empty(most_sums), np.empty(most_sums), np.empty(most_sums, np.uint16)
    taken, taken_before = np.zeros(most_slots // 64 + 1, np.uint64), np.empty(most_slots // 64 + 1, np.uint64)

    steps = 0
    while waiting and steps < _STEPS_A_CALL:
        waiting -= 1
        node, start, stop, depth = (
            pending[waiting, 0],
            pending[waiting, 1],
            pending[waiting, 2],
            pending[waiting, 3],
        )
        members, size = rows[start:stop], stop - start
        weight[node], pure = _summarise(members, target, weights, value[node])
        splits[0, node] = -1
        splits[1, node] = splits[2, node] = splits[3, node] = splits[4, node] = 0
        if pure or depth == most_depth or size < split_rows:
            continue
        if value.shape[1] == 1:
            n_sums, impurity = (
                2,
                _spread_numbers(
                    members,
                    target,
                    weights,
                    weight[node],
                    value[node, 0],
                    shares,
                    amounts,
                    sum_of_row,
                    totals,
                ),
            )
        else:
            n_sums, impurity = _spread_classes(
                members, target, weights, weight[node], value[node], entropy,
                shares, amounts, sum_of_row, totals, sum_of_class,
            )  # fmt: skip

        bar, best_column, best_row, best_shift, best_low, best_missing_left = -1.0, -1, 0, 0, 0, False
        for turn in range(len(columns)):
            if bar >= impurity or (turn >= features_drawn and best_column >= 0):
                break
            if features_drawn < len(columns):
                seed, other = _draw(seed, len(columns) - turn)
                columns[turn], columns[turn + other] = columns[turn + other], columns[turn]
            column = columns[turn]
            steps += size * n_sums
            last, low, shift, gaps = _find_slots(
                codes[column], members, most_slots, slots, taken, taken_before
            )
            if last + gaps < 2:
                continue

            width = np.uintp(n_sums)
            for at in range(size):
                cell = slots[at] * width
                sums[cell] += shares[at]
                sums[cell + sum_of_row[at]] += amounts[at]
            if leaf_rows > 1:
                _count_rows(slots[:size], last, rows_up_to)
            for missing_left in range(1 + gaps):
                cuts = last - 1 + gaps - missing_left  # one more cut parts the missing rows from all others
                for_leaves = (rows_up_to, leaf_rows, size)
                if n_sums == 2:  # the same code, but a constant lets the compiler drop the loops over sums
                    gain, cut = _scan(
                        sums, 2, cuts, missing_left, totals, running, entropy, bar, impurity, for_leaves
                    )
                else:
                    gain, cut = _scan(
                        sums, n_sums, cuts, missing_left, totals, running, entropy, bar, impurity, for_leaves
                    )
                if cut:
                    bar, best_column, best_low, best_shift, best_missing_left = (
                        gain,
                        column,
                        low,
                        shift,
                        missing_left > 0,
                    )
                    best_row = _first_in_slot(slots, cut)
            for cell in range(np.uintp((last + 1) * n_sums)):
                sums[cell] = 0.0
        if best_column < 0:
            continue

        column_codes = codes[best_column]
        top_of_slot = (
            best_low + ((((column_codes[members[best_row]] - best_low) >> best_shift) + 1) << best_shift) - 1
        )
        n_left, below, above, gaps, left_share = _partition(
            members, column_codes, top_of_slot, best_missing_left, shares, spare_rows
        )
        splits[0, node], splits[1, node] = best_column, nodes
        splits[2, node] = best_missing_left if gaps else left_share >= 0.5 - _TIE
        splits[3, node], splits[4, node] = below, above
        _push(pending[waiting], nodes + 1, start + n_left, stop, depth + 1)
        _push(pending[waiting + 1], nodes, start, start + n_left, depth + 1)
        waiting, nodes = waiting + 2, nodes + 2
    return waiting, nodes, seed


@inline
def _push(entry: Ints, node: int, start: int, stop: int, depth: int) -> None:
    entry[0], entry[1], entry[2], entry[3] = node, start, stop, depth


@inline
def _summarise(members: Ints, target: Floats, weights: Floats, value: Floats) -> tuple[float, bool]:
    """Set `value` to the class shares or the mean. Return the node's weight, and whether its rows all agree."""
    for output in range(len(value)):
        value[output] = 0.0
    first, total, distance, pure = target[members[0]], 0.0, 0.0, True
    for row in members:
        total += weights[row]
        pure &= target[row] == first
        if len(value) == 1:
            distance += weights[row] * (target[row] - first)
        else:
            value[np.uintp(target[row])] += weights[row]
    if len(value) == 1:
        value[0] = first + distance / total
    else:
        for output in range(len(value)):
            value[output] /= total
    return total, pure


@inline
def _spread_numbers(
    members: Ints,
    target: Floats,
    weights: Floats,
    total: float,
    mean: float,
    shares: Floats,
    amounts: Floats,
    sum_of_row: Ints,
    totals: Floats,
) -> float:
    """Lay out what each row adds to its slot. Return the impurity, in the units of `_scan`'s gains."""
    variance, per_weight = 0.0, 1 / total
    for at in range(len(members)):
        share, distance = weights[members[at]] * per_weight, target[members[at]] - mean
        shares[at], amounts[at], sum_of_row[at] = share, share * distance, 1
        variance += share * distance * distance
    totals[1] = 0.0
    return 2 * variance


@inline
def _spread_classes(
    members: Ints,
    target: Floats,
    weights: Floats,
    total: float,
    class_shares: Floats,
    entropy: bool,
    shares: Floats,
    amounts: Floats,
    sum_of_row: Ints,
    totals: Floats,
    sum_of_class: Ints,
) -> tuple[int, float]:
    """As `_spread_numbers`, and return the number of sums too: only the classes in the node get one."""
    n_sums, impurity, per_weight = 0, 0.0, 1 / total
    for label in range(len(class_shares)):
        share = class_shares[label]
        sum_of_class[label] = n_sums
        if share > 0:
            totals[n_sums] = share
            n_sums += 1
            impurity += -_x_log_x(share) if entropy else share * (1 - share)
    for at in range(len(members)):
        share, which = weights[members[at]] * per_weight, sum_of_class[np.uintp(target[members[at]])]
        shares[at], amounts[at], sum_of_row[at] = share, share * (which > 0), max(which, 1)
    return n_sums, impurity if impurity > 1e-15 else -np.inf


@inline
def _find_slots(
    codes: Ints, members: Ints, most_slots: int, slots: Ints, taken: Ints, taken_before: Ints
) -> tuple[int, int, int, int]:
    """Give each row a slot: 0 if its value is missing, else from 1 up, in the order of the values.

    Return the last slot, the lowest bin, log2 of the bins to a slot, and 1 if any value is missing.
    """
    size = len(members)
    under_low, high = np.uint16(0xFFFF), np.uint16(0)
    for at in range(size):
        code = codes[members[at]]
        slots[at] = code
        under_low, high = min(under_low, np.uint16(code - 1)), max(high, code)  # bin 0 wraps around
    if high == 0:
        return 0, 0, 0, 0
    low, shift, gaps = np.int64(under_low) + 1, 0, False
    while (high - low) >> shift >= most_slots:
        shift += 1
    for at in range(size):
        gaps |= slots[at] == 0
        slots[at] = 0 if slots[at] == 0 else np.uint16(np.uint16(slots[at] - low) >> np.uint16(shift)) + 1
    last = ((high - low) >> shift) + 1
    if last > 2 * size:
        last = _close_up(slots, size, last, taken, taken_before)
    return last, low, shift, np.int64(gaps)


@inline
def _close_up(slots: Ints, size: int, last: int, taken: Ints, taken_before: Ints) -> int:
    """Renumber the slots to leave none empty: a slot's new number is how many taken ones lie before it."""
    one, words = np.uint64(1), np.uintp(last // 64 + 1)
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
    return np.int64(count) - 1


@inline
def _count_rows(slots: Ints, last: int, rows_up_to: Ints) -> None:
    for slot in range(last + 1):
        rows_up_to[slot] = 0
    for slot in slots:
        rows_up_to[slot] += 1
    for slot in range(last):
        rows_up_to[slot + 1] += rows_up_to[slot]


@inline
def _scan(
    sums: Floats,
    n_sums: int,
    cuts: int,
    missing_left: int,
    totals: Floats,
    running: Floats,
    entropy: bool,
    bar: float,
    impurity: float,
    for_leaves: tuple[Ints, int, int],
) -> tuple[float, int]:
    """The best cut whose gain beats `bar`, as (the new bar, the last slot on its left); slot 0 if none does.

    With `w` of the weight on the left, where each class has `d` more than its due, Gini gains `Σd² / w(1-w)`.
    The same formula gives the fall in variance. It also bounds entropy's gain, which spares most logarithms.
    """
    rows_up_to, leaf_rows, size = for_leaves
    bound = 1.0
    if entropy:
        for which in range(n_sums):
            bound = min(bound, totals[which])
    left_weight, left_first = sums[0] * missing_left, sums[1] * missing_left
    for which in range(2, n_sums):
        running[which] = sums[which] * missing_left
    best, first_total, least_gini = 0, totals[1], bar * bound
    for slot in range(np.uintp(1), np.uintp(cuts + 1)):
        cell = slot * np.uintp(n_sums)
        left_weight += sums[cell]
        left_first += sums[cell + np.uintp(1)]
        excess = left_first - left_weight * first_total
        squares = excess * excess
        for which in range(np.uintp(2), np.uintp(n_sums)):
            running[which] += sums[cell + which]
            more = running[which] - left_weight * totals[which]
            excess, squares = excess + more, squares + more * more
        squares += excess * excess  # the first class lacks what the others have in excess
        balance = max(left_weight * (1 - left_weight), 1e-14)
        if squares > least_gini * balance and sums[cell] > 0:
            n_left = rows_up_to[slot] - (0 if missing_left else rows_up_to[0])
            if leaf_rows > 1 and min(n_left, size - n_left) < leaf_rows:
                continue
            running[1] = left_first
            gain = (
                impurity - _entropy_after(left_weight, running, totals, n_sums)
                if entropy
                else squares / balance
            )
            if gain > bar:
                best, bar = np.int64(slot), gain + _TIE * impurity
                least_gini = bar * bound
    return bar, best


@inline
def _entropy_after(left_weight: float, left: Floats, totals: Floats, n_sums: int) -> float:
    entropy, left[0] = _x_log_x(left_weight) + _x_log_x(1 - left_weight), left_weight
    for which in range(n_sums - 1, -1, -1):
        entropy -= _x_log_x(left[which]) + _x_log_x(totals[which] - left[which])
        left[0] -= left[which]
    return entropy


@inline
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@inline
def _first_in_slot(slots: Ints, slot: int) -> int:
    at = np.uintp(0)
    while slots[at] != slot:
        at += np.uintp(1)
    return np.int64(at)


@inline
def _partition(
    members: Ints, codes: Ints, cut: int, missing_left: bool, shares: Floats, spare: Ints
) -> tuple[int, int, int, bool, float]:
    """Move the rows in bins up to `cut` to the front, keeping the order on each side.

    Return their number, the bins either side of the cut, whether any value is missing, and their weight.
    """
    n_left = n_right = np.uintp(0)
    below, above, gaps, left_share = 0, 0xFFFF, False, 0.0
    for at in range(len(members)):
        row = members[at]
        code = np.int64(codes[row])
        right = (code > cut) | ((code == 0) & (not missing_left))
        members[n_left] = spare[n_right] = row  # write to both sides and advance one: no branch to mispredict
        n_left, n_right = n_left + np.uintp(not right), n_right + np.uintp(right)
        below, above = max(below, code * (code <= cut)), min(above, code | (0xFFFF * (code <= cut)))
        gaps |= code == 0
        left_share += shares[at] * (not right)
    for at in range(n_right):
        members[n_left + at] = spare[at]
    return np.int64(n_left), below, 0 if above == 0xFFFF else above, gaps, left_share


@inline
def _draw(seed: int, choices: int) -> tuple[int, int]:
    """The next seed and a number below `choices`, by SplitMix64."""
    state = bits = np.uint64(seed) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(state), np.int64(((bits >> np.uint64(32)) * np.uint64(choices)) >> np.uint64(32))


@intrinsic
def _count_bits(typing_context: Any, word: Any) -> Any:
    """The processor's own instruction, which numba does not expose."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])
