"""The kernel that grows a tree, depth first.

A node's rows are a stretch of one array, which each split rearranges in place:

    rows  [ 0 2 3 5 6 8 9 ]      a split sends 2, 5 and 6 left      [ 2 5 6 | 0 3 8 9 ]
"""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.binning import threshold_between
from stockboost.engine.compiler import inline, kernel, signed, unsigned
from stockboost.engine.sampling import scramble
from stockboost.engine.splitting import NO_BIN, Node, Rules, Work, best_split, lay_out, new_work

#: The threshold of a split that only asks whether the value is missing.
_ANY_VALUE = float(np.finfo(float).max)
#: Once a node has under one row in this many, its rows share no cache lines in a column.
_SPARSE = 16


class Table(NamedTuple):
    by_column: Ints  #: (columns, rows) of bins
    by_row: Ints  #: the same, as (rows, columns)
    lowest: Floats
    highest: Floats
    target: Floats


class Nodes(NamedTuple):
    feature: Ints
    threshold: Floats
    left: Ints
    missing_left: Bools
    weight: Floats
    value: Floats


@kernel
def grow(
    table: Table,
    weights: Floats,
    rules: Rules,
    rows: Ints,
    nodes: Nodes,
    pending: Ints,
    counts: Ints,
    steps: int,
) -> None:
    """Work through the `pending` stack of (node, start, stop, depth, seed) for about `steps` steps.

    `counts` holds the entries on the stack and the next free node.
    """
    work = new_work(len(rows), len(table.by_column), rules.slots + 1, max(nodes.value.shape[1], 2))
    _work_through(table, weights, rules, rows, nodes, pending, counts, steps, work)


@inline
def _work_through(
    table: Table,
    weights: Floats,
    rules: Rules,
    rows: Ints,
    nodes: Nodes,
    pending: Ints,
    counts: Ints,
    steps: int,
    work: Work,
) -> None:
    for column in range(len(work.columns)):
        work.columns[column] = column
    waiting, free = counts[0], counts[1]
    while waiting and steps > 0:
        waiting -= 1
        entry = pending[waiting]
        at, start, stop, depth, seed = entry[0], entry[1], entry[2], entry[3], entry[4]
        members, value = rows[start:stop], nodes.value[at]
        steps -= len(members) * rules.features * len(value)
        nodes.weight[at], pure = _summarise(members, table.target, weights, value, work)
        nodes.feature[at], nodes.threshold[at], nodes.left[at], nodes.missing_left[at] = -1, 0.0, 0, False
        if pure or depth == rules.depth or len(members) < rules.split_rows:
            continue

        n_sums, impurity = lay_out(len(members), nodes.weight[at], value, rules.entropy, work)
        node = Node(len(members), impurity, rules.leaf_weight / nodes.weight[at])
        codes = table.by_row.T if len(members) * _SPARSE < len(weights) else table.by_column
        column, cut, missing_left = best_split(codes, members, node, n_sums, rules, seed, work)
        if column < 0:
            continue
        n_left, below, above = _partition(members, codes[column], cut, missing_left, work)
        nodes.feature[at], nodes.left[at], nodes.missing_left[at] = column, free, missing_left
        nodes.threshold[at] = (
            _ANY_VALUE
            if above == NO_BIN
            else threshold_between(table.highest[column, below], table.lowest[column, above])
        )
        _push(pending[waiting], free + 1, start + n_left, stop, depth + 1, scramble(seed + 1))
        _push(pending[waiting + 1], free, start, start + n_left, depth + 1, scramble(seed + 2))
        waiting, free = waiting + 2, free + 2
    counts[0], counts[1] = waiting, free


@inline
def _push(entry: Ints, node: int, start: int, stop: int, depth: int, seed: int) -> None:
    entry[0], entry[1], entry[2], entry[3], entry[4] = node, start, stop, depth, seed


@inline
def _summarise(
    members: Ints, target: Floats, weights: Floats, value: Floats, work: Work
) -> tuple[float, bool]:
    """Set `value` to the class shares or the mean. Return the weight, and whether the rows all agree."""
    for output in range(len(value)):
        value[output] = 0.0
    first, total, distance, pure = target[members[0]], 0.0, 0.0, True
    for at in range(len(members)):
        work.shares[at], work.amounts[at] = weight, answer = weights[members[at]], target[members[at]]
        total, pure = total + weight, pure & (answer == first)
        if len(value) == 1:
            distance += weight * (answer - first)
        else:
            value[np.uint32(np.int32(answer))] += weight
    for output in range(len(value)):
        value[output] = first + distance / total if len(value) == 1 else value[output] / total
    return total, pure


@inline
def _partition(members: Ints, codes: Ints, cut: int, missing_left: bool, work: Work) -> tuple[int, int, int]:
    """Move the rows in bins up to `cut` to the front, keeping the order on each side.

    Return their number, and the nearest bins in use either side of the cut.
    """
    bins, below, above = work.slots, np.uint16(0), np.uint16(NO_BIN)
    size, top, bottom = len(members), np.uint16(cut), np.uint16(not missing_left)
    for at in range(size):
        bins[at] = codes[members[at]]
    for at in range(size):
        below = max(below, bins[at] if bins[at] <= top else np.uint16(0))
        above = min(above, bins[at] if bins[at] > top else np.uint16(NO_BIN))
    n_left = unsigned(0)
    for at in range(unsigned(size)):
        left = np.uint16(bins[at] - bottom) <= np.uint16(top - bottom)  # missing values may wrap around
        members[n_left] = work.spare_rows[at - n_left] = members[at]  # to both sides: no branch to mispredict
        n_left += unsigned(left)
    for at in range(unsigned(size) - n_left):
        members[n_left + at] = work.spare_rows[at]
    return signed(n_left), signed(below), signed(above)
