"""The nodes of one or more trees as flat arrays, and their checked form in a model file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.jsonio.fields import LARGEST, Field, finite_threshold
from stockboost.learners.trees.categories import Categories

if TYPE_CHECKING:
    from stockboost.engine.growth import NodeArrays
    from stockboost.engine.traversal import PackedTrees

_BY_NODE = ("feature", "threshold", "left", "missing_left", "weight", "value")


@dataclass(frozen=True, eq=False)
class Nodes:
    """A tree's first node is its root. A split's children are `left` and `left + 1`, counted from it."""

    feature: Ints  #: -1 at a leaf, where the next three arrays hold zeros
    #: Values up to this go left. For a feature that is split by sets, the row of `category_sets`.
    threshold: Floats
    left: Ints
    missing_left: Bools  #: where NaN goes, and an unknown category
    weight: Floats  #: of the training rows that reached the node
    value: Floats  #: (nodes, outputs)
    #: (sets, bytes): a bit for each category, the lowest bit first, which is 1 if the category goes left.
    category_sets: Ints
    categories: Categories

    @classmethod
    def from_grown(cls, grown: NodeArrays, categories: Categories, **others: Any) -> Self:
        """From the grower's arrays. Only nodes that split by set keep their row of `category_sets`."""
        by_set = _splits_by_set(grown.feature, categories) if categories.set_bytes else np.arange(0)
        grown.threshold[by_set] = np.arange(len(by_set))
        arrays = grown._replace(category_sets=grown.category_sets[by_set])._asdict()
        return cls(**arrays, categories=categories, **others)

    def by_node(self, nodes: slice) -> dict[str, Any]:
        """The same slice of each per-node array, by field name."""
        return {name: getattr(self, name)[nodes] for name in _BY_NODE}

    def sets_in_use(self) -> Ints:
        """The rows of `category_sets` that these nodes read, in order. Boosted trees share the array."""
        return self.category_sets[
            self.threshold[_splits_by_set(self.feature, self.categories)].astype(np.intp)
        ]

    def is_categorical(self, node: int) -> bool:
        """Whether a split node asks for a category. If so, read `left_categories` and not `threshold`."""
        return bool(self.categories.counts[self.feature[node]])

    def left_categories(self, node: int) -> Ints:
        """The ascending codes that go left at a categorical split."""
        feature, threshold = int(self.feature[node]), self.threshold[node]
        if feature in self.categories.encodings:
            return np.flatnonzero(self.categories.encodings[feature] <= threshold)
        bits = np.unpackbits(self.category_sets[int(threshold)], bitorder="little")
        return np.flatnonzero(bits[: self.categories.counts[feature]])

    def goes_left(self, node: int, values: Floats) -> Bools:
        """For each value of a split node's feature, whether it goes to the left child."""
        if self.is_categorical(node):
            known = (values >= 0) & (values < self.categories.counts[self.feature[node]])
            return np.where(known, np.isin(values, self.left_categories(node)), self.missing_left[node])
        return np.where(np.isnan(values), self.missing_left[node], values <= self.threshold[node])

    def nodes_json(self) -> dict[str, Any]:
        arrays = {
            "feature": self.feature,
            "threshold": finite_threshold(self.threshold),
            "left": self.left,
            "missing_left": self.missing_left.astype(np.int8),
            "node_weight": self.weight,
            "value": self.value,
        }
        return arrays | ({"category_sets": self.category_sets} if len(self.category_sets) else {})


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Several trees, concatenated in one set of node arrays."""

    nodes: Nodes
    #: The number of nodes in each tree.
    sizes: Ints

    @classmethod
    def joined(cls, parts: Sequence[Ensemble]) -> Self:
        categories = parts[0].nodes.categories
        arrays = {name: np.concatenate([getattr(part.nodes, name) for part in parts]) for name in _BY_NODE}
        sets = np.concatenate([part.nodes.sets_in_use() for part in parts])
        nodes = Nodes(**arrays, category_sets=sets, categories=categories)
        nodes.threshold[_splits_by_set(nodes.feature, categories)] = np.arange(len(nodes.category_sets))
        return cls(nodes, np.concatenate([part.sizes for part in parts]))

    @property
    def roots(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    def first(self, trees: int) -> Ensemble:
        nodes = replace(self.nodes, **self.nodes.by_node(slice(self.sizes[:trees].sum())))
        return Ensemble(replace(nodes, category_sets=nodes.sets_in_use()), self.sizes[:trees])

    def scaled(self, factor: float) -> Ensemble:
        return Ensemble(replace(self.nodes, value=self.nodes.value * factor), self.sizes)

    def add_up(self, encoded: Floats, trees: slice | Ints, scores: Floats, jobs: int | None) -> None:
        """Add each row's leaf values to `scores` (rows, outputs). Successive trees cycle through outputs."""
        self._packed.add_up(encoded, self.nodes.value, trees, scores, jobs)

    @cached_property
    def _packed(self) -> PackedTrees:
        from stockboost.engine.traversal import PackedTrees

        return PackedTrees([self.nodes], self.nodes.categories.split_by_sets, self.sizes)


def _splits_by_set(feature: Ints, categories: Categories) -> Ints:
    """The indices of the nodes that split by set. The k-th of them uses row k of `category_sets`."""
    return np.flatnonzero((feature >= 0) & categories.split_by_sets[feature])


def read_nodes(field: Field, categories: Categories, sizes: Ints, n_classes: int = 0) -> dict[str, Any]:
    """The fields of `Nodes`, for trees of these sizes. Every index is checked, as kernels check none."""
    count = int(sizes.sum())
    feature = field["feature"].ints(count, -1, len(categories.counts) - 1)
    left = field["left"].ints(count, 0, max(count - 2, 0))
    if not _are_trees(feature, left, sizes):
        field["left"].refuse("give every node but the first one parent, which comes before it")

    threshold = field["threshold"].floats((count,))
    set_rows = threshold[_splits_by_set(feature, categories)]
    sets = np.zeros((0, categories.set_bytes), np.uint8)
    if len(set_rows):
        if not np.array_equal(set_rows, np.arange(len(set_rows))):
            field["threshold"].refuse("number the splits on categories in order, from 0")
        sets = field["category_sets"].floats((len(set_rows), categories.set_bytes), 0, 255).astype(np.uint8)
    value_range = (0.0, 1 + 1e-9) if n_classes else (-LARGEST, LARGEST)
    return {
        "feature": feature,
        "threshold": threshold,
        "left": left,
        "missing_left": field["missing_left"].ints(count, 0, 1).astype(bool),
        "weight": field["node_weight"].floats((count,), least=0),
        "value": field["value"].floats((count, n_classes or 1), *value_range),
        "category_sets": sets,
        "categories": categories,
    }


def _are_trees(feature: Ints, left: Ints, sizes: Ints) -> bool:
    """Whether children come after their parent in its tree (no cycles), and each has exactly one parent."""
    ends = np.cumsum(sizes)
    roots, splits = ends - sizes, np.flatnonzero(feature >= 0)
    tree = ends.searchsorted(splits, side="right")
    children = roots[tree] + left[splits]
    if (children <= splits).any() or (children + 1 >= ends[tree]).any():
        return False
    reached = np.bincount(np.concatenate([roots, children, children + 1]), minlength=len(feature))
    return bool((reached == 1).all())
