"""Growing one tree, for trees, forests and boosting: allocate its arrays and call the `grow` kernel."""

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

#: The kernel returns after this many cells (rows × columns), a fraction of a second, so that Ctrl-C works.
_CELLS_PER_CALL = 30_000_000
#: A branch with more cells than this is worth sharing between threads.
_CELLS_FOR_A_THREAD = 1_000_000


def bin_table(features: Floats, categorical: Bools, max_bins: int, jobs: int | None) -> BinnedTable:
    bins = bin_columns(features, max_bins, jobs, categorical)
    return BinnedTable(bins.codes, bins.codes.T.copy(), bins.used, bins.lowest, bins.highest, categorical)


def max_nodes(rows: int, limits: Limits, depth: int = 0) -> int:
    """An upper bound on the nodes of a subtree with this many rows, whose root is at `depth`."""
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
    """The root of a tree that trains on the first `n_members` rows. The rest only follow its splits."""
    return Branch(np.array([(0, 0, n_members, n_members, n_rows, 0, seed)], BRANCH)[0], search, 0)


def is_large(rows: int, columns: int) -> bool:
    """Whether one tree is worth several threads."""
    return rows * columns > 2 * _CELLS_FOR_A_THREAD


def grow_tree(growth: Growth, root: Branch, columns: int) -> NodeArrays:
    """Grow a tree on the calling thread. `columns` is the number of columns that each node searches."""
    _, used = _grow_branch(growth, root, 1, max(_CELLS_PER_CALL // columns, 1), to_leaves=True)
    return NodeArrays._make([array[:used].copy() for array in growth.nodes])


def grow_tree_on_threads(growth: Growth, root: Branch, columns: int, jobs: int | None) -> NodeArrays:
    """Grow the same tree as `grow_tree` on several threads.

    Large nodes are split a level at a time. Each remaining subtree is then one task, which writes to a range
    of the node arrays reserved for it. Last, the unused nodes are dropped and the children renumbered.
    """
    max_task_rows = max(root.rows // 4, _CELLS_FOR_A_THREAD // columns)
    budget = max(_CELLS_PER_CALL // columns, 1)
    next_node, in_use = 1, [np.arange(1)]

    def visit_all(branches: Sequence[Branch], to_leaves: bool) -> list[Branch]:
        nonlocal next_node
        tasks, pending = [], []
        for branch in sorted(branches, key=lambda branch: -branch.rows):
            tasks.append((branch, next_node))
            max_descendants = max_nodes(branch.rows, growth.limits, int(branch.record["depth"])) - 1
            next_node += max_descendants if to_leaves else min(max_descendants, 2)

        def visit(task: tuple[Branch, int]) -> tuple[list[Branch], int]:
            thread_growth = new_growth(
                growth.table, growth.limits, growth.nodes, growth.rows, growth.spare_rows
            )
            branch, first = task
            positions = len(thread_growth.stack) if to_leaves else 2
            search = branch.search.for_branch(branch.position, branch.rows, positions)
            return _grow_branch(thread_growth, branch._replace(search=search), first, budget, to_leaves)

        for (_, first), (children, stop) in zip(tasks, in_parallel(visit, tasks, jobs), strict=True):
            in_use.append(np.arange(first, stop))
            pending += children
        return pending

    branches, small = [root], []
    while branches:
        small += [branch for branch in branches if branch.rows <= max_task_rows]
        branches = visit_all([branch for branch in branches if branch.rows > max_task_rows], to_leaves=False)
    visit_all(small, to_leaves=True)
    kept = np.concatenate(in_use)
    nodes = NodeArrays._make([array[kept] for array in growth.nodes])
    return nodes._replace(left=kept.searchsorted(nodes.left).astype(np.int32))


def _grow_branch(
    growth: Growth, branch: Branch, next_node: int, budget: int, to_leaves: bool
) -> tuple[list[Branch], int]:
    """Split a node once, or grow its subtree `to_leaves`. Return the pending nodes and `next_node`."""
    growth.stack[0], n_pending, search = branch.record, 1, branch.search
    exact, binned = (search, None) if isinstance(search, ExactSplitSearch) else (None, search)
    while True:
        n_pending, next_node = grow(growth, exact, binned, n_pending, next_node, budget if to_leaves else 1)
        if not (to_leaves and n_pending):
            return [Branch(growth.stack[at], search, at) for at in range(n_pending)], next_node
