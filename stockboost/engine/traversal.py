"""Prediction with trees: finding each row's leaves and summing their values.

A *walk* is one row's descent through one tree. Many rows with many small trees use `sweeps.py` instead.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.compiler import inline, kernel, signed, unsigned
from stockboost.engine.sweeps import ROWS_PER_SWEEP, RankedTrees, add_by_sweeps, rank_trees
from stockboost.threads import in_parallel

#: A node takes 16 bytes. `threshold` is a row of the category bitsets if the split is by set, and
#: `question` packs the feature and two flags:   | feature (30 bits) | _BY_SET | _MISSING_RIGHT |
_NODE = np.dtype([("threshold", np.float64), ("left", np.uint32), ("question", np.uint32)])
_MISSING_RIGHT, _BY_SET = 1, 2
_NODES_PER_CACHE_LINE = 4
#: This many walks advance together, a level at a time.
_WALKS_PER_BATCH = 128
#: The rows of the (4, walks) state array. Finished walks are compacted out of the first three, so `_LEAF` is
#: indexed by `_WALK_ID`, a walk's original position.
_ROW, _CURRENT_NODE, _WALK_ID, _LEAF = range(4)
#: Levels descended before the walks that have reached a leaf are set aside.
_LEVELS_PER_CHECK = 3
#: Rows are predicted in chunks of about this many feature values, which stay in the cache for all the trees.
_CELLS_IN_CACHE = 160_000
_MIN_ROWS_PER_TASK = 256
#: In rows × (trees + columns).
_MIN_WORK_FOR_THREADS = 200_000
#: Reading this many nodes in order takes about as long as one row's jumps through an uncached tree.
_NODES_PER_ROW = 32
#: Sweeps must first rank the features, which pays off only with at least this many rows and trees.
_MIN_ROWS_TO_SWEEP, _MIN_TREES_TO_SWEEP = 256, 20


class FlatNodes(Protocol):
    @property
    def feature(self) -> Ints: ...
    @property
    def threshold(self) -> Floats: ...
    @property
    def left(self) -> Ints: ...
    @property
    def missing_left(self) -> Bools: ...
    @property
    def category_sets(self) -> Ints: ...


class PackedTrees:
    """The nodes of several trees in one array, laid out for prediction. A leaf is its own left child."""

    def __init__(self, parts: Sequence[FlatNodes], split_by_sets: Bools, sizes: Ints | None = None) -> None:
        """Each part is one tree, unless `sizes` gives the number of nodes in each tree."""
        part_sizes = np.array([len(part.feature) for part in parts])
        sizes = part_sizes if sizes is None else sizes
        ends = np.cumsum(sizes)
        self._spans = np.column_stack([ends - sizes, ends])
        self._parts, self._split_by_sets, self._columns = parts, split_by_sets, len(split_by_sets)
        self._sets = np.concatenate([part.category_sets for part in parts])
        self._nodes = np.empty(part_sizes.sum(), _NODE)
        first_node = first_set = 0
        for part in parts:
            feature, left = np.asarray(part.feature, np.int32), np.asarray(part.left, np.int32)
            arrays = feature, part.threshold, left, part.missing_left
            _pack(*arrays, split_by_sets, self._spans, first_node, first_set, self._nodes)
            first_node, first_set = first_node + len(feature), first_set + len(part.category_sets)

    def leaves(self, features: Floats) -> Ints:
        """The node of the first tree at which each row ends."""
        tally = np.zeros((len(features), 1))
        numbers = np.arange(len(self._nodes), dtype=float)[:, np.newaxis]
        self.add_up(features, numbers, slice(1), tally, jobs=1)
        return tally[:, 0].astype(np.intp)

    def add_up(
        self, features: Floats, values: Floats, trees: slice | Ints, tally: Floats, jobs: int | None
    ) -> None:
        """Add to `tally` (rows, outputs) the `values` (nodes, width) of each row's leaves in `trees`.

        If there are more outputs than `width`, as in multiclass boosting, the trees cycle through them.
        """
        assert features.shape[1] == self._columns  # the kernel checks no bounds
        features = np.ascontiguousarray(features, float).view()
        features.flags.writeable = False  # or read-only input would compile the kernel a second time
        spans = self._spans[trees]
        sweep = len(features) >= _MIN_ROWS_TO_SWEEP and len(spans) >= _MIN_TREES_TO_SWEEP and self._ranked
        if not sweep and len(features) <= _MIN_ROWS_PER_TASK:
            _add_by_walks(self._nodes, self._sets, spans, values, features, tally)
            return
        rows = min(_CELLS_IN_CACHE // self._columns, len(features) // 2)
        rows = (rows // ROWS_PER_SWEEP + 1) * ROWS_PER_SWEEP

        def add_chunk(start: int) -> None:
            chunk = slice(start, start + rows)
            if sweep:
                add_by_sweeps(sweep, spans, values, features[chunk], tally[chunk])
            else:
                _add_by_walks(self._nodes, self._sets, spans, values, features[chunk], tally[chunk])

        worth_threads = len(features) * (len(spans) + self._columns) > _MIN_WORK_FOR_THREADS
        list(in_parallel(add_chunk, range(0, len(features), rows), jobs if worth_threads else 1))

    @cached_property
    def _ranked(self) -> RankedTrees | None:
        """The trees in the form for sweeps, or None. Only boosted trees, which come as one part, qualify."""
        if len(self._parts) > 1:
            return None
        part = self._parts[0]
        return rank_trees(
            part.feature, part.threshold, part.left, part.missing_left, self._sets, self._split_by_sets
        )


@kernel
def _pack(
    feature: Ints,
    threshold: Floats,
    left: Ints,
    missing_left: Bools,
    split_by_sets: Bools,
    spans: Ints,
    first_node: int,
    first_set: int,
    nodes: np.ndarray,
) -> None:
    """Copy one part into `nodes` from `first_node`. `spans` (trees, 2) is each tree's start and stop."""
    tree = 0
    for at in range(len(feature)):
        while spans[tree, 1] <= first_node + at:
            tree += 1
        node, splits, by_set = nodes[first_node + at], feature[at] >= 0, split_by_sets[feature[at]]
        node.threshold = threshold[at] + first_set * by_set if splits else np.inf
        node.left = spans[tree, 0] + left[at] if splits else first_node + at
        node.question = splits * (
            4 * feature[at] + _BY_SET * by_set + _MISSING_RIGHT * (not missing_left[at])
        )


@kernel
def _add_by_walks(
    nodes: np.ndarray, sets: Ints, spans: Ints, values: Floats, features: Floats, tally: Floats
) -> int:
    """`PackedTrees.add_up` by batches of walks: many rows down one tree, or a few rows down many trees.

    Ignore the result. It only keeps the compiler from removing the reads that warm the cache.
    """
    n_rows, width, checksum = len(features), values.shape[1], 0
    walks = np.empty((4, _WALKS_PER_BATCH), np.uint32)
    all_numeric = len(sets) == 0
    for row in range(n_rows):
        for column in range(features.shape[1]):
            all_numeric &= features[row, column] == features[row, column]  # not NaN
    rows_at_once = max(min(n_rows, _WALKS_PER_BATCH), 1)
    trees_at_once = _WALKS_PER_BATCH // rows_at_once
    for first_tree in range(0, len(spans), trees_at_once):
        last_tree = min(first_tree + trees_at_once, len(spans))
        if n_rows * _NODES_PER_ROW > spans[first_tree, 1] - spans[first_tree, 0]:
            for at in range(spans[first_tree, 0], spans[first_tree, 1], _NODES_PER_CACHE_LINE):
                checksum ^= nodes[unsigned(at)].left
        for first_row in range(0, n_rows, rows_at_once):
            rows, count = unsigned(min(rows_at_once, n_rows - first_row)), unsigned(0)
            for tree in range(first_tree, last_tree):
                for row in range(rows):
                    walks[_ROW, count + row] = unsigned(first_row) + row
                    walks[_CURRENT_NODE, count + row] = spans[tree, 0]
                    walks[_WALK_ID, count + row] = count + row
                count += rows
            _descend(nodes, sets, features, all_numeric, walks, count)
            count = unsigned(0)
            for tree in range(first_tree, last_tree):
                first_output = unsigned(tree * width % tally.shape[1])
                for output in range(unsigned(width)):
                    for row in range(rows):
                        leaf = walks[_LEAF, count + row]
                        tally[unsigned(first_row) + row, first_output + output] += values[leaf, output]
                count += rows
    return checksum


@inline
def _descend(
    nodes: np.ndarray, sets: Ints, features: Floats, all_numeric: bool, walks: Ints, count: int
) -> None:
    """Advance `count` walks to their leaves, a level at a time, so that their memory loads overlap.

    `all_numeric` says that no value is missing and no split is by set. It selects one of the two inner
    loops: the other runs zero times.
    """
    while count:
        for _ in range(_LEVELS_PER_CHECK):
            for walk in range(count if all_numeric else unsigned(0)):
                node = nodes[walks[_CURRENT_NODE, walk]]
                value = features[walks[_ROW, walk], unsigned(node.question >> 2)]
                walks[_CURRENT_NODE, walk] = node.left + (value > node.threshold)
            for walk in range(unsigned(0) if all_numeric else count):
                node = nodes[walks[_CURRENT_NODE, walk]]
                value = features[walks[_ROW, walk], unsigned(node.question >> 2)]
                if node.question & _BY_SET:
                    right = _outside_set(sets, node, value)
                else:
                    right = (value > node.threshold) | (
                        (value != value) & (node.question & _MISSING_RIGHT > 0)
                    )
                walks[_CURRENT_NODE, walk] = node.left + right
        unfinished = unsigned(0)
        for walk in range(count):
            row, at, walk_id = walks[_ROW, walk], walks[_CURRENT_NODE, walk], walks[_WALK_ID, walk]
            walks[_LEAF, walk_id] = at
            walks[_ROW, unfinished], walks[_CURRENT_NODE, unfinished] = row, at
            walks[_WALK_ID, unfinished] = walk_id
            unfinished += unsigned(nodes[at].left != at)
        count = unfinished


@inline
def _outside_set(sets: Ints, node: np.recarray, value: float) -> bool:
    """Whether a category goes right. It goes left if bit `code % 8` of byte `code // 8` of the set is 1."""
    if not 0 <= value < 8 * sets.shape[1]:
        return node.question & _MISSING_RIGHT > 0
    code = signed(value)
    return (sets[unsigned(signed(node.threshold)), unsigned(code >> 3)] >> (code & 7)) & 1 == 0
