"""The one tree grower, behind trees, forests and boosted trees: it bins the table and drives the kernel."""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.binning import EXACT_ROWS, bin_columns
from stockboost.engine.growth import Nodes, Table, grow
from stockboost.engine.splitting import Rules
from stockboost.threads import in_parallel

#: Cuts tried on a large table. A forest averages away the roughness of fewer, where boosting builds on it.
_SLOTS_ALONE, _SLOTS_IN_FOREST = 1024, 256
#: The kernel returns after this many steps, a fraction of a second, so that Ctrl-C is heard.
_STEPS_A_CALL = 30_000_000
#: A branch with more cells than this is worth sharing between threads.
_CELLS_FOR_A_THREAD = 1_500_000


class _Sapling(NamedTuple):
    """A tree while it grows."""

    table: Table
    weights: Floats
    rules: Rules
    rows: Ints
    nodes: Nodes

    def grow_from(self, branch: Ints, free: int, whole: bool) -> tuple[Ints, int]:
        """Split a pending node, or grow all below it, into nodes from `free` on.

        Return the nodes that are still pending, and the next free one.
        """
        _, start, stop, depth, _ = branch
        pending = np.empty((min(self.rules.depth - depth, stop - start) + 2, 5), np.int64)
        pending[0], counts = branch, np.array([1, free])
        while True:
            grow(*self, pending, counts, _STEPS_A_CALL if whole else 1)
            if not (whole and counts[0]):
                return pending[: counts[0]], int(counts[1])

    def room_below(self, branch: Ints) -> int:
        _, start, stop, depth, _ = branch.tolist()
        return min(2 * (stop - start), 2 ** min(self.rules.depth - depth + 1, 40)) - 2


class Grower:
    def __init__(
        self, features: Floats, target: np.ndarray, n_classes: int, jobs: int | None, in_forest: bool
    ) -> None:
        bins = bin_columns(features, EXACT_ROWS, jobs)
        self._table = Table(bins.codes, bins.codes.T.copy(), bins.lowest, bins.highest, target.astype(float))
        self._outputs, self._jobs, self._in_forest = max(n_classes, 1), jobs, in_forest
        slots = _SLOTS_IN_FOREST if in_forest else _SLOTS_ALONE
        self.slots = len(target) if len(target) <= EXACT_ROWS else slots

    def grow(self, weights: Floats, rules: Rules, seed: int) -> Nodes:
        """A tree on the rows whose weight is above zero."""
        rows = (weights > 0).nonzero()[0].astype(np.uint32)
        most = min(2 * len(rows), 2 ** min(rules.depth + 1, 40))
        nodes = Nodes(
            feature=np.empty(most, np.int32),
            threshold=np.empty(most),
            left=np.empty(most, np.int32),
            missing_left=np.empty(most, bool),
            weight=np.empty(most),
            value=np.empty((most, self._outputs)),
        )
        sapling, root = (
            _Sapling(self._table, weights, rules, rows, nodes),
            np.array([0, 0, len(rows), 0, seed]),
        )
        large = max(len(rows) // 8, _CELLS_FOR_A_THREAD // rules.features)
        if len(rows) > large and not self._in_forest:  # a forest's threads each have a tree already
            return self._grow_in_branches(sapling, root, large)
        _, used = sapling.grow_from(root, 1, whole=True)
        return Nodes._make([array[:used].copy() for array in nodes])

    def _grow_in_branches(self, sapling: _Sapling, root: Ints, large: int) -> Nodes:
        """Split `large` branches a level at a time and finish the rest, each in its own stretch of nodes."""
        branches, free, in_use = [root], 1, [np.arange(1)]
        while branches:
            tasks = []
            for branch in sorted(branches, key=lambda branch: branch[1] - branch[2]):
                whole = branch[2] - branch[1] <= large
                tasks.append((branch, free, whole))
                free += sapling.room_below(branch) if whole else min(sapling.room_below(branch), 2)
            done = list(in_parallel(lambda task: sapling.grow_from(*task), tasks, self._jobs))
            in_use += [np.arange(first, stop) for (_, first, _), (_, stop) in zip(tasks, done, strict=True)]
            branches = [branch for pending, _ in done for branch in pending]
        kept = np.concatenate(in_use)
        nodes = Nodes._make([array[kept] for array in sapling.nodes])
        return nodes._replace(left=kept.searchsorted(nodes.left).astype(np.int32))
