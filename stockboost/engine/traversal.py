"""Sending rows down trees."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.compiler import inline, kernel, unsigned
from stockboost.threads import in_parallel

#: One cache line holds four nodes. `question` is twice the feature, plus 1 if missing values go right.
_NODE = np.dtype([("threshold", np.float64), ("left", np.uint32), ("question", np.uint32)])
_BLOCK = 128
#: Levels descended before the rows that have reached a leaf are set aside.
_LEVELS_A_LOOK = 3
_CELLS_IN_CACHE = 160_000
_FEWEST_ROWS_A_TASK = 256
#: Reading this many nodes in order takes about as long as one row's jumps through an uncached tree.
_NODES_A_ROW = 32


class FlatTree(Protocol):
    @property
    def feature(self) -> Ints: ...
    @property
    def threshold(self) -> Floats: ...
    @property
    def left(self) -> Ints: ...
    @property
    def missing_left(self) -> Bools: ...


class PackedTrees:
    """The nodes of several trees in one array. A leaf leads to itself."""

    def __init__(self, trees: Sequence[FlatTree]) -> None:
        ends = np.cumsum([len(tree.feature) for tree in trees])
        self._spans = np.column_stack([np.append(0, ends[:-1]), ends])
        self._nodes = np.empty(ends[-1], _NODE)
        self._columns = 1 + max(
            _pack(
                np.asarray(tree.feature, np.int32),
                tree.threshold,
                np.asarray(tree.left, np.int32),
                tree.missing_left,
                root,
                self._nodes,
            )
            for tree, root in zip(trees, self._spans[:, 0], strict=True)
        )

    def leaves(self, features: Floats) -> Ints:
        """The node of the first tree at which each row ends."""
        leaves = np.empty(len(features), np.int64)
        _find_leaves(self._nodes, self._checked(features), leaves)
        return leaves

    def add_up(self, features: Floats, values: Floats, trees: slice, tally: Floats, jobs: int | None) -> None:
        """Add to each row of `tally` the `values` of the leaves that the row reaches in `trees`, in order."""
        features, spans = self._checked(features), self._spans[trees]
        rows = max(min(_CELLS_IN_CACHE // features.shape[1], len(features) // 2 + 1), _FEWEST_ROWS_A_TASK)

        def add_chunk(start: int) -> None:
            chunk, sums = features[start : start + rows], tally[start : start + rows]
            _add_up(self._nodes, spans, values, chunk, bool(np.isnan(chunk).any()), sums)

        list(in_parallel(add_chunk, range(0, len(features), rows), jobs))

    def _checked(self, features: Floats) -> Floats:
        if features.shape[1] < max(self._columns, 1):  # the kernels check no bounds
            raise IndexError(f"The trees read {self._columns} columns, but there are {features.shape[1]}.")
        readable = np.ascontiguousarray(features, float).view()
        readable.flags.writeable = False  # or read-only input would compile each kernel a second time
        return readable


@kernel
def _pack(
    feature: Ints, threshold: Floats, left: Ints, missing_left: Bools, root: int, nodes: np.ndarray
) -> int:
    """Write a tree into `nodes` from `root` on. Return the last feature that it reads."""
    last = 0
    for at in range(len(feature)):
        node, splits = nodes[root + at], feature[at] >= 0
        node.threshold = threshold[at] if splits else np.inf
        node.left = root + (left[at] if splits else at)
        node.question = 2 * feature[at] + (not missing_left[at]) if splits else 0
        last = max(last, feature[at])
    return last


@kernel
def _find_leaves(nodes: np.ndarray, features: Floats, leaves: Ints) -> None:
    scratch, reached = np.empty((2, _BLOCK), np.uint32), np.empty(_BLOCK, np.uint32)
    for start in range(0, len(features), _BLOCK):
        block = features[start : start + _BLOCK]
        _descend(nodes, 0, block, True, scratch, reached)
        for row in range(len(block)):
            leaves[start + row] = reached[row]


@kernel
def _add_up(
    nodes: np.ndarray, spans: Ints, values: Floats, features: Floats, gaps: bool, tally: Floats
) -> int:
    """The result means nothing: it keeps the compiler from dropping the reads that warm the cache."""
    scratch, reached, read = np.empty((2, _BLOCK), np.uint32), np.empty(_BLOCK, np.uint32), 0
    for tree in range(len(spans)):
        root, end = spans[tree, 0], spans[tree, 1]
        if len(features) * _NODES_A_ROW > end - root:
            for at in range(unsigned(root), unsigned(end), unsigned(4)):
                read ^= nodes[at].left
        for start in range(0, len(features), _BLOCK):
            block, sums = features[start : start + _BLOCK], tally[start : start + _BLOCK]
            _descend(nodes, root, block, gaps, scratch, reached)
            for output in range(values.shape[1]):
                for row in range(len(block)):
                    sums[row, output] += values[reached[row], output]
    return read


@inline
def _descend(nodes: np.ndarray, root: int, block: Floats, gaps: bool, scratch: Ints, reached: Ints) -> None:
    """Step all rows down a level at a time: their loads overlap, and no branch depends on the data.

    `gaps` says whether a value may be missing.
    """
    moving, here, count = scratch[0], scratch[1], unsigned(len(block))
    for row in range(len(block)):
        moving[row], here[row] = row, root
    while count:
        for _ in range(_LEVELS_A_LOOK):
            for at in range(count):
                node = nodes[here[at]]
                value = block[moving[at], unsigned(node.question >> 1)]
                missing_right = (value != value) & (node.question & 1) if gaps else 0
                here[at] = node.left + ((value > node.threshold) | missing_right)
        still = unsigned(0)
        for at in range(count):
            row, place = moving[at], here[at]
            reached[row], moving[still], here[still] = place, row, place
            still += unsigned(nodes[place].left != place)
        count = still
