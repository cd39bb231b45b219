"""The kernel that grows every tree, depth first, with either the exact or the binned split search.

A node's rows are a contiguous slice of one array of row indices, which each split partitions in place:

    before   [ 0 2 3 5 6 8 9 ]        the split sends rows 2, 5 and 6 left
    after    [ 2 5 6 0 3 8 9 ]
               ^     ^       ^
             start middle   stop      the left child is start:middle, the right middle:stop

A node's `members` are its training rows. In boosting it also has `followers`: rows that are held out or not
in the subsample. They lie in a second slice and are partitioned by the same splits, so that each leaf can
update the scores of all its rows without a separate prediction pass.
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

#: A node still to be visited. Its members are `rows[start:stop]`; `follow_*` bound its followers likewise.
BRANCH = np.dtype(
    [(name, np.int64) for name in ("node", "start", "stop", "follow_start", "follow_stop", "depth", "seed")]
)
#: The threshold of a split that only asks whether the value is missing.
_MISSING_ONLY_THRESHOLD = float(np.finfo(float).max)


class NodeArrays(NamedTuple):
    """As `learners.trees.nodes.Nodes`, but with a row of `category_sets` for every node."""

    feature: Ints
    threshold: Floats
    left: Ints
    missing_left: Bools
    weight: Floats
    value: Floats
    category_sets: Ints


class Growth(NamedTuple):
    """The state of a tree that is being grown."""

    table: BinnedTable
    limits: Limits
    nodes: NodeArrays
    rows: Ints  #: row indices, partitioned by node
    #: Pending `BRANCH` records. The smaller child is visited first, so there are at most log2(rows) + 1.
    stack: np.ndarray
    # Scratch space.
    spare_rows: Ints
    order: CategoryOrder


@kernel
def grow(
    growth: Growth,
    exact: ExactSplitSearch | None,
    binned: BinnedSplitSearch | None,
    n_pending: int,
    next_node: int,
    row_budget: int,
) -> tuple[int, int]:
    """Grow the subtrees of the first `n_pending` nodes on the stack.

    Stop early once the visited nodes' rows add up to `row_budget`; another call resumes from there. Exactly
    one of `exact` and `binned` is given, and numba compiles only its branches. New nodes are numbered from
    `next_node`. Return the updated `n_pending` and `next_node`.
    """
    table, limits, nodes, rows, stack, spare_rows, order = growth
    table, rows, spare_rows = _borrowed(table), borrow(rows), borrow(spare_rows)
    order = CategoryOrder(borrow(order.means), borrow(order.bins), borrow(order.ranks))
    while n_pending and row_budget > 0:
        n_pending -= 1
        branch = stack[n_pending]
        node, start, stop, depth, seed = branch.node, branch.start, branch.stop, branch.depth, branch.seed
        follow_start, follow_stop = branch.follow_start, branch.follow_stop
        members, followers = rows[start:stop], rows[follow_start:follow_stop]
        row_budget -= len(members)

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
            nodes.weight[node] = len(members)
            nodes.value[node, 0] = binned_search.node_value(binned, n_pending)
            if may_split:
                split = binned_search.best_split(table, binned, order, n_pending, limits.min_leaf_rows, seed)
            if split.column < 0:
                binned_search.add_to_scores(binned, members, nodes.value[node, 0])
                binned_search.add_to_scores(binned, followers, nodes.value[node, 0])
        _write_node(table, nodes, node, split, order, next_node)
        if split.column < 0:
            continue

        middle = start + _partition(table, members, split, order.ranks, spare_rows[start:])
        follow_middle = follow_start
        if len(followers):
            follow_middle += _partition(table, followers, split, order.ranks, spare_rows[follow_start:])
        # The larger child replaces its parent on the stack, and the smaller goes on top.
        left_is_smaller = middle - start < stop - middle
        left, right = stack[n_pending + left_is_smaller], stack[n_pending + (not left_is_smaller)]
        set_branch(left, next_node, start, middle, follow_start, follow_middle, depth + 1, scramble(seed + 1))
        set_branch(
            right, next_node + 1, middle, stop, follow_middle, follow_stop, depth + 1, scramble(seed + 2)
        )
        if binned is not None:
            smaller = rows[start:middle] if left_is_smaller else rows[middle:stop]
            will_split = depth + 1 < limits.max_depth and len(members) - len(smaller) >= limits.min_split_rows
            binned_search.hand_down(table, binned, smaller, n_pending, will_split)
        n_pending, next_node = n_pending + 2, next_node + 2
    return n_pending, next_node


@inline
def _borrowed(table: BinnedTable) -> BinnedTable:
    """The same table without reference counting. See `borrow`."""
    codes = borrow(table.by_column), borrow(table.by_row)
    ends = borrow(table.lowest), borrow(table.highest)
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
def _write_node(
    table: BinnedTable, nodes: NodeArrays, node: int, split: NodeSplit, order: CategoryOrder, left: int
) -> None:
    """Store a split or a leaf in `nodes`, turning its bins into a threshold or a bitset of categories."""
    column, below, above, missing_left = split
    nodes.feature[node], nodes.missing_left[node] = column, missing_left
    nodes.left[node], nodes.threshold[node] = left if column >= 0 else 0, 0.0
    if column < 0:
        return
    if table.categorical[column]:
        # Set every bit to the side of missing values, where unseen categories go too. Then flip the bits of
        # the node's categories that go the other way. Category c is bit c % 8 of byte c // 8.
        for byte in range(nodes.category_sets.shape[1]):
            nodes.category_sets[node, byte] = 255 * missing_left
        for code in range(1, table.used[column] + 1):
            if order.ranks[code] and (order.ranks[code] <= below) != missing_left:
                category = int(table.lowest[column, code])
                nodes.category_sets[node, category >> 3] ^= 1 << (category & 7)
    elif above == NO_BIN:
        nodes.threshold[node] = _MISSING_ONLY_THRESHOLD
    else:
        nodes.threshold[node] = threshold_between(table.highest[column, below], table.lowest[column, above])


@inline
def _partition(table: BinnedTable, members: Ints, split: NodeSplit, ranks: Ints, spare_rows: Ints) -> int:
    """Stable partition: move the rows that go left to the front of `members`, and return their number.

    Missing values (bin 0) need no test of their own. If they go right, 1 is subtracted from both sides of
    the comparison, and the unsigned 0 wraps around. With `split.below` = 2:

        bin                      0   1   2   3
        missing left             0   1   2   3      left if <= 2
        missing right        65535   0   1   2      left if <= 1
    """
    codes, categorical = table.by_column[split.column], table.categorical[split.column]
    shift = np.uint16(not split.missing_left)
    last_left, n_left = np.uint16(split.below - shift), unsigned(0)
    for at in range(unsigned(len(members))):
        row = members[at]
        code = ranks[codes[row]] if categorical else codes[row]
        members[n_left] = spare_rows[at - n_left] = row  # branchless: write both sides, advance one
        n_left += unsigned(np.uint16(code - shift) <= last_left)
    for at in range(unsigned(len(members)) - n_left):
        members[n_left + at] = spare_rows[at]
    return signed(n_left)
