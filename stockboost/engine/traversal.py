"""Sending rows down trees."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.compiler import inline, kernel, unsigned
from stockboost.threads import in_parallel

#: One cache line holds four nodes. `question` is four times the feature, plus the two flags below.
_NODE = np.dtype([("threshold", np.float64), ("left", np.uint32), ("question", np.uint32)])
_MISSING_RIGHT, _BY_SET = 1, 2
#: This many walks, each of one row down one tree, take their steps together.
_WALKS = 128
#: Levels descended before the walks that have reached a leaf are set aside.
_LEVELS_PER_CHECK = 3
_CELLS_IN_CACHE = 160_000
_MIN_ROWS_PER_TASK = 256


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
    """The nodes of several trees in one array. A leaf leads to itself."""

    def __init__(self, parts: Sequence[FlatNodes], split_by_sets: Bools, sizes: Ints | None = None) -> None:
        """Each part is one tree, unless `sizes` gives the number of nodes in each tree."""
        part_sizes = np.array([len(part.feature) for part in parts])
        sizes = part_sizes if sizes is None else sizes
        self._roots, self._columns = np.cumsum(sizes) - sizes, len(split_by_sets)
        self._sets = np.concatenate([part.category_sets for part in parts])
        self._nodes = np.empty(part_sizes.sum(), _NODE)
        first_node = first_set = 0
        for part in parts:
            feature, left = np.asarray(part.feature, np.int32), np.asarray(part.left, np.int32)
            arrays = feature, part.threshold, left, part.missing_left
            _pack(*arrays, split_by_sets, self._roots, first_node, first_set, self._nodes)
            first_node, first_set = first_node + len(feature), first_set + len(part.category_sets)

    def leaves(self, features: Floats) -> Ints:
        """The node of the first tree at which each row ends."""
        tally = np.zeros((len(features), 1))
        numbers = np.arange(len(self._nodes), dtype=float)[:, np.newaxis]
        self.add_up(features, numbers, slice(1), tally, jobs=1)
        return tally[:, 0].astype(np.intp)

    def add_up(self, features: Floats, values: Floats, trees: slice | Ints, tally: Floats, jobs: int | None) -> None:
        """Add to each row of `tally` the `values` of the leaves that the row reaches in `trees`, in order.

        If `tally` is wider than `values`, the trees take its columns in turn.
        """
        assert features.shape[1] == self._columns  # the kernel checks no bounds
        features = np.ascontiguousarray(features, float).view()
        features.flags.writeable = False  # or read-only input would compile the kernel a second time
        roots = self._roots[trees]
        if len(features) <= _MIN_ROWS_PER_TASK:
            _add_up(self._nodes, self._sets, roots, values, features, tally)
            return
        rows = max(min(_CELLS_IN_CACHE // self._columns, len(features) // 2 + 1), _MIN_ROWS_PER_TASK)

        def add_chunk(start: int) -> None:
            chunk = slice(start, start + rows)
            _add_up(self._nodes, self._sets, roots, values, features[chunk], tally[chunk])

        list(in_parallel(add_chunk, range(0, len(features), rows), jobs))


@kernel
def _pack(
    feature: Ints,
    threshold: Floats,
    left: Ints,
    missing_left: Bools,
    split_by_sets: Bools,
    roots: Ints,
    first_node: int,
    first_set: int,
    nodes: np.ndarray,
) -> None:
    tree = 0
    for at in range(len(feature)):
        while tree + 1 < len(roots) and roots[tree + 1] <= first_node + at:
            tree += 1
        node, splits, by_set = nodes[first_node + at], feature[at] >= 0, split_by_sets[feature[at]]
        node.threshold = threshold[at] + first_set * by_set if splits else np.inf
        node.left = roots[tree] + left[at] if splits else first_node + at
        node.question = splits * (4 * feature[at] + _BY_SET * by_set + _MISSING_RIGHT * (not missing_left[at]))


@kernel
def _add_up(
    nodes: np.ndarray, sets: Ints, roots: Ints, values: Floats, features: Floats, tally: Floats
) -> None:
    """Many rows go down one tree together, or a few rows down many trees."""
    n_rows, width = len(features), values.shape[1]
    walks = np.empty((4, _WALKS), np.uint32)
    gaps = False
    for row in range(n_rows):
        for column in range(features.shape[1]):
            gaps |= np.isnan(features[row, column])
    rows_at_once = max(min(n_rows, _WALKS), 1)
    trees_at_once = _WALKS // rows_at_once
    for first_tree in range(0, len(roots), trees_at_once):
        last_tree = min(first_tree + trees_at_once, len(roots))
        for first_row in range(0, n_rows, rows_at_once):
            rows, count = unsigned(min(rows_at_once, n_rows - first_row)), unsigned(0)
            for tree in range(first_tree, last_tree):
                for row in range(rows):
                    walks[0, count + row], walks[1, count + row] = unsigned(first_row) + row, roots[tree]
                    walks[2, count + row] = count + row
                count += rows
            _descend(nodes, sets, features, gaps, walks, count)
            count = unsigned(0)
            for tree in range(first_tree, last_tree):
                first_output = unsigned(tree * width % tally.shape[1])
                for output in range(unsigned(width)):
                    for row in range(rows):
                        leaf = walks[3, count + row]
                        tally[unsigned(first_row) + row, first_output + output] += values[leaf, output]
                count += rows


@inline
def _descend(nodes: np.ndarray, sets: Ints, features: Floats, gaps: bool, walks: Ints, count: int) -> None:
    """Step all walks down a level at a time: their loads overlap, and no branch depends on a number.

    `gaps` says whether a value may be missing.
    """
    row_of, node_of, number_of, leaf_of = walks[0], walks[1], walks[2], walks[3]
    while count:
        for _ in range(_LEVELS_PER_CHECK):
            for walk in range(count):
                node = nodes[node_of[walk]]
                value = features[row_of[walk], unsigned(node.question >> 2)]
                right, missing = value > node.threshold, gaps and value != value
                if len(sets) and node.question & _BY_SET:
                    missing = not 0 <= value < 8 * sets.shape[1]
                    code = unsigned(0 if missing else value)
                    byte = sets[unsigned(node.threshold), code >> unsigned(3)]
                    right = (not missing) & (not byte >> (code & unsigned(7)) & 1)
                node_of[walk] = node.left + (right | (missing & node.question & _MISSING_RIGHT))
        unfinished = unsigned(0)
        for walk in range(count):
            row, at, number = row_of[walk], node_of[walk], number_of[walk]
            leaf_of[number] = at
            row_of[unfinished], node_of[unfinished], number_of[unfinished] = row, at, number
            unfinished += unsigned(nodes[at].left != at)
        count = unfinished
