"""The one tree grower, behind trees, forests and boosting: it bins the table and drives the kernel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.binned_search import BinnedSplitSearch
from stockboost.engine.binning import MAX_CATEGORIES, bin_columns
from stockboost.engine.exact_search import ExactSplitSearch
from stockboost.engine.growth import BRANCH, Growth, NodeArrays, grow
from stockboost.engine.splits import BinnedTable, CategoryOrder, Limits
from stockboost.threads import in_parallel

#: The kernel returns after this many cells, a fraction of a second, so that Ctrl-C is heard.
_CELLS_PER_CALL = 30_000_000
#: A branch with more cells than this is worth sharing between threads.
_CELLS_FOR_A_THREAD = 1_000_000


def bin_table(features: Floats, categorical: Bools, max_bins: int, jobs: int | None) -> BinnedTable:
    bins = bin_columns(features, max_bins, jobs, categorical)
    return BinnedTable(bins.codes, bins.codes.T.copy(), bins.used, bins.lowest, bins.highest, categorical)


def max_nodes(rows: int, limits: Limits, depth: int = 0) -> int:
    """The most nodes in a tree on these rows, whose root is at `depth`."""
    return 2 * max(min(rows // limits.min_leaf_rows, 2 ** min(limits.max_depth - depth, 40)), 1) - 1


def empty_nodes(count: int, outputs: int, set_bytes: int) -> NodeArrays:
    return NodeArrays(
        feature=np.empty(count, np.int32),
        threshold=np.empty(count),
        left=np.empty(count, np.int32),
        missing_left=np.empty(count, bool),
        weight=np.empty(count),
        value=np.empty((count, outputs)),
        category_sets=np.empty((count, set_bytes), np.uint8),
    )


def new_growth(table: BinnedTable, limits: Limits, nodes: NodeArrays, rows: Ints, spare_rows: Ints) -> Growth:
    stack = np.zeros(min(limits.max_depth, len(rows).bit_length()) + 2, BRANCH)
    size = MAX_CATEGORIES + 1
    order = CategoryOrder(np.empty(size), np.zeros(size, np.uint8), np.zeros(size, np.uint8))
    return Growth(table, limits, nodes, rows, stack, spare_rows, order)


class Branch(NamedTuple):
    """A node that is still to be visited, with all that a thread needs to do so."""

    record: np.void
    search: ExactSplitSearch | BinnedSplitSearch
    #: Where the node stood on the stack of the search that found it.
    position: int

    @property
    def rows(self) -> int:
        return int(self.record["stop"] - self.record["start"])


def root_branch(
    search: ExactSplitSearch | BinnedSplitSearch, n_members: int, n_rows: int, seed: int
) -> Branch:
    """The tree learns from the first `n_members` rows, and the rest follow."""
    return Branch(np.array([(0, 0, n_members, n_members, n_rows, 0, seed)], BRANCH)[0], search, 0)


def is_large(rows: int, columns: int) -> bool:
    """Whether one tree is worth several threads."""
    return rows * columns > 2 * _CELLS_FOR_A_THREAD


def grow_tree(growth: Growth, root: Branch, columns: int) -> NodeArrays:
    """On this thread. `columns` is how many of them each node searches."""
    _, used = _visit(growth, root, 1, max(_CELLS_PER_CALL // columns, 1), whole=True)
    return NodeArrays._make([array[:used].copy() for array in growth.nodes])


def grow_tree_on_threads(growth: Growth, root: Branch, columns: int, jobs: int | None) -> NodeArrays:
    """Split large branches a level at a time, then finish the rest, each in its own stretch of the nodes."""
    large, budget = max(root.rows // 4, _CELLS_FOR_A_THREAD // columns), max(_CELLS_PER_CALL // columns, 1)
    free, in_use = 1, [np.arange(1)]

    def visit_all(branches: Sequence[Branch], whole: bool) -> list[Branch]:
        nonlocal free
        tasks, pending = [], []
        for branch in sorted(branches, key=lambda branch: -branch.rows):
            tasks.append((branch, free))
            room = max_nodes(branch.rows, growth.limits, int(branch.record["depth"])) - 1
            free += room if whole else min(room, 2)

        def visit(task: tuple[Branch, int]) -> tuple[list[Branch], int]:
            own = new_growth(growth.table, growth.limits, growth.nodes, growth.rows, growth.spare_rows)
            branch, first = task
            search = branch.search.for_branch(branch.position, branch.rows, len(own.stack) if whole else 2)
            return _visit(own, branch._replace(search=search), first, budget, whole)

        for (_, first), (children, stop) in zip(tasks, in_parallel(visit, tasks, jobs), strict=True):
            in_use.append(np.arange(first, stop))
            pending += children
        return pending

    branches, small = [root], []
    while branches:
        small += [branch for branch in branches if branch.rows <= large]
        branches = visit_all([branch for branch in branches if branch.rows > large], whole=False)
    visit_all(small, whole=True)
    kept = np.concatenate(in_use)
    nodes = NodeArrays._make([array[kept] for array in growth.nodes])
    return nodes._replace(left=kept.searchsorted(nodes.left).astype(np.int32))


def _visit(growth: Growth, branch: Branch, free: int, budget: int, whole: bool) -> tuple[list[Branch], int]:
    """Split a branch, or grow all below it. Return the branches that still wait, and the next free node."""
    growth.stack[0], waiting, search = branch.record, 1, branch.search
    exact, binned = (search, None) if isinstance(search, ExactSplitSearch) else (None, search)
    while True:
        waiting, free = grow(growth, exact, binned, waiting, free, budget if whole else 1)
        if not (whole and waiting):
            return [Branch(growth.stack[at], search, at) for at in range(waiting)], free
