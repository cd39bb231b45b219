"""The one tree grower, behind trees, forests and boosted trees: it bins the table and drives the kernel."""

import numpy as np

from stockboost.arrays import Floats
from stockboost.engine.binning import EXACT_ROWS, bin_columns
from stockboost.engine.growth import Nodes, Table, grow
from stockboost.engine.splitting import Rules

_SLOTS_ON_LARGE_TABLES = 256
#: The kernel returns after this many steps, a fraction of a second, so that Ctrl-C is heard.
_STEPS_A_CALL = 30_000_000


class Grower:
    def __init__(self, features: Floats, target: np.ndarray, n_classes: int, jobs: int | None) -> None:
        bins = bin_columns(features, EXACT_ROWS, jobs)
        self._table = Table(bins.codes, bins.codes.T.copy(), bins.lowest, bins.highest, target.astype(float))
        self._outputs = max(n_classes, 1)
        self.slots = len(target) if len(target) <= EXACT_ROWS else _SLOTS_ON_LARGE_TABLES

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
        pending, counts = np.empty((min(rules.depth, len(rows)) + 2, 5), np.int64), np.array([1, 1])
        pending[0] = 0, 0, len(rows), 0, seed
        while counts[0]:
            grow(self._table, weights, rules, rows, pending, counts, nodes, _STEPS_A_CALL)
        used = int(counts[1])
        return Nodes._make(array[:used].copy() for array in nodes)
