"""The loop that grows every tree, depth first, with either search for splits.

A node's rows are a stretch of one array, which each split rearranges in place:

    rows  [ 0 2 3 5 6 8 9 ]      a split sends 2, 5 and 6 left      [ 2 5 6 | 0 3 8 9 ]

In boosting, the rows that a tree does not learn from follow its splits in a second stretch, so that each
leaf can update the scores of all its rows.
"""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine import binned_search, exact_search
from stockboost.engine.binned_search import BinnedSplitSearch
from stockboost.engine.binning import threshold_between
from stockboost.engine.compiler import inline, kernel, signed, unsigned
from stockboost.engine.exact_search import ExactSplitSearch
from stockboost.engine.intrinsics import borrow
from stockboost.engine.sampling import scramble
from stockboost.engine.splits import NO_BIN, BinnedTable, CategoryOrder, Limits, NodeSplit

#: A node that waits to be visited: its rows are `start:stop`, and the rows that only follow are `follow_*`.
BRANCH = np.dtype(
    [(name, np.int64) for name in ("node", "start", "stop", "follow_start", "follow_stop", "depth", "seed")]
)
#: The threshold of a split that only asks whether the value is missing.
_ANY_VALUE = float(np.finfo(float).max)


class NodeArrays(NamedTuple):
    """As `learners.nodes.Nodes`, but with a row of `category_sets` for every node."""

    feature: Ints
    threshold: Floats
    left: Ints
    missing_left: Bools
    weight: Floats
    value: Floats
    category_sets: Ints


class Growth(NamedTuple):
    """A tree while it grows."""

    table: BinnedTable
    limits: Limits
    nodes: NodeArrays
    rows: Ints
    #: Of `BRANCH`. The smaller child is visited first, so that it holds at most log2(rows) + 1 of them.
    stack: np.ndarray
    # Scratch space.
    spare_rows: Ints
    order: CategoryOrder


@kernel
def grow(
    growth: Growth,
    exact: ExactSplitSearch | None,
    binned: BinnedSplitSearch | None,
    waiting: int,
    free: int,
    budget: int,
) -> tuple[int, int]:
    """Visit the `waiting` branches and all below them, until nodes of `budget` rows in all are visited.

    One of the searches is None, and only the other is compiled. New nodes are numbered from `free`.
    Return the new `waiting` and `free`.
    """
    table, limits, nodes, rows, stack, spare_rows, order = growth
    table, rows, spare_rows = _borrowed(table), borrow(rows), borrow(spare_rows)
    order = CategoryOrder(borrow(order.means), borrow(order.bins), borrow(order.ranks))
    while waiting and budget > 0:
        waiting -= 1
        branch = stack[waiting]
        node, start, stop, depth, seed = branch.node, branch.start, branch.stop, branch.depth, branch.seed
        follow_start, follow_stop = branch.follow_start, branch.follow_stop
        members, followers = rows[start:stop], rows[follow_start:follow_stop]
        budget -= len(members)

        split = NodeSplit(-1, 0, 0, False)
        may_split = depth < limits.max_depth and len(members) >= limits.min_split_rows
        if exact is not None:
            weight, pure = exact_search.summarise(exact_search.borrowed(exact), members, nodes.value[node])
            nodes.weight[node] = weight
            if may_split and not pure:
                split = exact_search.best_split(
                    table,
                    exact_search.borrowed(exact),
                    order,
                    members,
                    weight,
                    nodes.value[node],
                    limits.min_leaf_rows,
                    seed,
                )
        if binned is not None:
            nodes.weight[node], nodes.value[node, 0] = len(members), binned_search.node_value(binned, waiting)
            if may_split:
                split = binned_search.best_split(table, binned, order, waiting, limits.min_leaf_rows, seed)
            if split.column < 0:
                binned_search.add_to_scores(binned, members, nodes.value[node, 0])
                binned_search.add_to_scores(binned, followers, nodes.value[node, 0])
        _record(table, nodes, node, split, order, free)
        if split.column < 0:
            continue

        middle = start + _partition(table, members, split, order.ranks, spare_rows[start:])
        follow_middle = follow_start
        if len(followers):
            follow_middle += _partition(table, followers, split, order.ranks, spare_rows[follow_start:])
        left_is_smaller = middle - start < stop - middle
        left, right = stack[waiting + left_is_smaller], stack[waiting + (not left_is_smaller)]
        set_branch(left, free, start, middle, follow_start, follow_middle, depth + 1, scramble(seed + 1))
        set_branch(right, free + 1, middle, stop, follow_middle, follow_stop, depth + 1, scramble(seed + 2))
        if binned is not None:
            smaller = rows[start:middle] if left_is_smaller else rows[middle:stop]
            will_split = depth + 1 < limits.max_depth and len(members) - len(smaller) >= limits.min_split_rows
            binned_search.hand_down(table, binned, smaller, waiting, will_split)
        waiting, free = waiting + 2, free + 2
    return waiting, free


@inline
def _borrowed(table: BinnedTable) -> BinnedTable:
    codes, ends = (
        (borrow(table.by_column), borrow(table.by_row)),
        (borrow(table.lowest), borrow(table.highest)),
    )
    return BinnedTable(*codes, borrow(table.used), *ends, borrow(table.categorical))


@inline
def set_branch(
    branch: np.recarray,
    node: int,
    start: int,
    stop: int,
    follow_start: int,
    follow_stop: int,
    depth: int,
    seed: int,
) -> None:
    branch.node, branch.start, branch.stop, branch.depth, branch.seed = node, start, stop, depth, seed
    branch.follow_start, branch.follow_stop = follow_start, follow_stop


@inline
def _record(
    table: BinnedTable, nodes: NodeArrays, node: int, split: NodeSplit, order: CategoryOrder, left: int
) -> None:
    column, below, above, missing_left = split
    nodes.feature[node], nodes.missing_left[node] = column, missing_left
    nodes.left[node], nodes.threshold[node] = left if column >= 0 else 0, 0.0
    if column < 0:
        return
    if table.categorical[column]:
        # A category that this node never saw goes where missing values do.
        for byte in range(nodes.category_sets.shape[1]):
            nodes.category_sets[node, byte] = 255 * missing_left
        for code in range(1, table.used[column] + 1):
            if order.ranks[code] and (order.ranks[code] <= below) != missing_left:
                category = int(table.lowest[column, code])
                nodes.category_sets[node, category >> 3] ^= 1 << (category & 7)
    elif above == NO_BIN:
        nodes.threshold[node] = _ANY_VALUE
    else:
        nodes.threshold[node] = threshold_between(table.highest[column, below], table.lowest[column, above])


@inline
def _partition(table: BinnedTable, members: Ints, split: NodeSplit, ranks: Ints, spare_rows: Ints) -> int:
    """Move the rows that go left to the front, keeping the order on each side. Return their number."""
    codes, categorical = table.by_column[split.column], table.categorical[split.column]
    # If missing values go right, taking 1 off every bin wraps theirs around to the top.
    shift = np.uint16(not split.missing_left)
    top, n_left = np.uint16(split.below - shift), unsigned(0)
    for at in range(unsigned(len(members))):
        row = members[at]
        code = ranks[codes[row]] if categorical else codes[row]
        members[n_left] = spare_rows[at - n_left] = row  # to both sides: no branch to mispredict
        n_left += unsigned(np.uint16(code - shift) <= top)
    for at in range(unsigned(len(members)) - n_left):
        members[n_left + at] = spare_rows[at]
    return signed(n_left)
