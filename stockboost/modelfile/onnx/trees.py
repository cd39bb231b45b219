"""Trees as table look-ups, a level at a time.

ONNX's own tree operators either round their sums to single precision or need a recent runtime, and the older
ones cannot test a set of categories. Plain operators have neither limit.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from stockboost.arrays import Floats
from stockboost.engine.joined import JoinedTrees
from stockboost.learners.tree import Tree
from stockboost.learners.trees.categories import Categories
from stockboost.learners.trees.joining import join_trees
from stockboost.modelfile.onnx.graph import DOUBLE, INT32, Graph, Tensor

#: Trees are walked this many at a time, so that a runtime's memory does not grow with rows times trees.
_TREES_A_BATCH = 32


class TreeInputs:
    """The features in the forms that let a split be a look-up, with no test for missing values."""

    def __init__(self, graph: Graph, features: Tensor, categories: Categories) -> None:
        self.graph, self.features, self.categories = graph, features, categories
        self._missing = graph.op("IsNaN", features)

    @cached_property
    def values(self) -> Tensor:
        """Each feature as `Categories.encode` gives it, twice: with missing values lowest, then highest."""
        graph, encodings, values = self.graph, self.categories.encodings, self.features
        if encodings:
            starts = np.zeros(len(self.categories.counts), np.int32)
            starts[list(encodings)] = np.cumsum([0, *map(len, encodings.values())])[:-1]
            is_encoded = np.isin(np.arange(len(starts)), list(encodings))
            places = graph.op("Add", self._whole(self.features, is_encoded), starts)
            numbers = graph.op("Gather", np.concatenate(list(encodings.values())), places)
            values = graph.op("Where", is_encoded, numbers, values)
        return graph.op(
            "Concat", *(graph.op("Where", self._missing, end, values) for end in (-np.inf, np.inf)), axis=1
        )

    @cached_property
    def codes(self) -> Tensor:
        """Laid out as `values`: codes from 1 for the features that are split by sets, and otherwise 0."""
        codes = self._whole(self.graph.op("Add", self.features, 1.0), self.categories.split_by_sets)
        return self.graph.op("Concat", codes, codes, axis=1)

    def _whole(self, numbers: Tensor, wanted: np.ndarray) -> Tensor:
        """As integers, with 0 for missing values and in the columns that are not wanted."""
        op = self.graph.op
        return op("Cast", op("Where", op("Or", self._missing, ~wanted), 0.0, numbers), to=INT32)


class TreeTables:
    """The nodes of some trees as constants of the graph. A leaf leads to itself."""

    def __init__(self, inputs: TreeInputs, trees: Sequence[Tree], node_values: Sequence[Floats]) -> None:
        graph, nodes = inputs.graph, join_trees(trees)
        splits, by_set = nodes.feature >= 0, nodes.set_row >= 0
        column = np.where(splits, nodes.feature + len(inputs.categories.counts) * ~nodes.missing_left, 0)
        self._graph, self._features, self._values = graph, inputs.features, inputs.values
        self._roots, self._depths = nodes.roots.astype(np.int32), _depths(nodes)
        self._column = graph.constant(column.astype(np.int32))
        self._left = graph.constant(np.where(splits, nodes.left, np.arange(len(splits))).astype(np.int32))
        self._threshold = graph.constant(np.where(splits & ~by_set, nodes.threshold, np.inf))
        self._node_values, self._outputs = (
            graph.constant(np.concatenate(node_values)),
            node_values[0].shape[1],
        )
        self._codes = inputs.codes if by_set.any() else None
        if self._codes:
            # A row a set, by code from 1. The first row serves every other node, and sends nothing right.
            bits = np.unpackbits(nodes.category_sets, axis=1, bitorder="little").astype(bool)
            goes_right = np.pad(~np.column_stack([nodes.missing_left[by_set], bits]), [(1, 0), (0, 0)])
            self._set_start = graph.constant(((nodes.set_row + 1) * goes_right.shape[1]).astype(np.int32))
            self._goes_right = graph.constant(goes_right.ravel())

    def each(self) -> Tensor:
        """(rows, trees, outputs): the value of the leaf that each row reaches in each tree."""
        return self._leaf_values(self._graph.constant(self._roots), self._graph.constant(self._depths.max()))

    def total(self) -> Tensor:
        """(rows, outputs): the sum of those values."""
        graph, starts = self._graph, np.arange(0, len(self._roots), _TREES_A_BATCH)
        depths = np.maximum.reduceat(self._depths, starts)

        def add_batch(batch: Tensor, so_far: Tensor) -> Tensor:
            start = graph.op("Gather", starts[:, np.newaxis], batch)
            roots = graph.op("Slice", self._roots, start, graph.op("Add", start, _TREES_A_BATCH))
            values = self._leaf_values(roots, graph.op("Gather", depths, batch))
            return graph.op("Add", so_far, graph.op("ReduceSum", values, [1], keepdims=0))

        return graph.loop(
            len(starts), graph.each_row(np.zeros(self._outputs), self._features), DOUBLE, add_batch
        )

    def _leaf_values(self, roots: Tensor, depth: Tensor) -> Tensor:
        leaves = self._graph.loop(depth, self._graph.each_row(roots, self._features), INT32, self._descend)
        return self._graph.op("Gather", self._node_values, leaves)

    def _descend(self, _level: Tensor, nodes: Tensor) -> Tensor:
        op = self._graph.op
        column = op("Gather", self._column, nodes)
        value = op("GatherElements", self._values, column, axis=1)
        goes_right = op("Greater", value, op("Gather", self._threshold, nodes))
        if self._codes:
            code = op("GatherElements", self._codes, column, axis=1)
            place = op("Add", op("Gather", self._set_start, nodes), code)
            goes_right = op("Or", goes_right, op("Gather", self._goes_right, place))
        return op("Add", op("Gather", self._left, nodes), op("Cast", goes_right, to=INT32))


def _depths(nodes: JoinedTrees) -> np.ndarray:
    """Each tree's."""
    levels, level = np.zeros(len(nodes.feature), np.int64), nodes.roots
    while (parents := level[nodes.feature[level] >= 0]).size:
        level = np.concatenate([nodes.left[parents], nodes.left[parents] + 1])
        levels[level] = levels[parents[0]] + 1
    return np.maximum.reduceat(levels, nodes.roots)
