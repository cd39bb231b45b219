"""Decision trees for classes and for numbers, kept as flat arrays of nodes.

Each split is the one that most lowers the impurity; ties go to the first feature, then the lowest threshold.
Rows that lack the feature go to whichever side scores better, or, if none of the node's training rows lacked
it, to the side that held more weight.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError
from stockboost.jsonio.fields import Field
from stockboost.learners.base import Examples, as_shares
from stockboost.learners.description import Part, TreeRules
from stockboost.learners.formulas import Formula, Scale, TreeSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names, Settings
from stockboost.learners.trees.categories import Categories
from stockboost.learners.trees.nodes import Nodes, read_nodes
from stockboost.learners.trees.target_encoding import encode_categories

if TYPE_CHECKING:
    from stockboost.engine.traversal import PackedTrees

#: The most models in a forest or a boosted ensemble.
MOST_MEMBERS = 100_000
_READABLE_DEPTH = 4
#: The most cuts tried per feature on a large table. A forest needs fewer, as averaging smooths coarse cuts.
_SLOTS_ALONE, _SLOTS_IN_FOREST = 1024, 256


@dataclass(frozen=True, eq=False)
class Tree(Nodes, Fitted):
    """Each node's `value` is its class shares, or its mean."""

    kind = "tree"

    n_classes: int
    criterion: str

    def predict(self, features: Floats) -> np.ndarray:
        return self.answers[self.leaves(features)]

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        leaves = self.leaves(features)
        return Answers(self.answers[leaves], self.value[leaves] if self.n_classes else None)

    def leaves(self, features: Floats) -> Ints:
        """The node at which each row ends."""
        return self.encoded_leaves(self.categories.encode(features))

    def encoded_leaves(self, encoded: Floats) -> Ints:
        """`leaves` of rows whose categories are encoded already."""
        return self._packed.leaves(encoded)

    @cached_property
    def answers(self) -> np.ndarray:
        """Each node's class or number."""
        return self.value.argmax(axis=1) if self.n_classes else self.value[:, 0]

    def importances(self, n_features: int) -> Floats:
        """Each feature's share of the impurity that the splits removed."""
        parents = np.flatnonzero(self.feature >= 0).repeat(2)
        children = self.left[parents] + np.arange(len(parents)) % 2
        before, after = self.value[parents], self.value[children]
        if self.criterion == "entropy":
            gains = after * np.log(
                np.divide(after, before, out=np.ones_like(after), where=after * before > 0)
            )
        else:
            gains = (after - before) ** 2
        gains = gains.sum(axis=1) * self.weight[children]
        return as_shares(np.bincount(self.feature[parents], gains, n_features).astype(float))

    def summary(self) -> str:
        leaves = int((self.feature < 0).sum())
        return f"A tree of {leaves:,} {'leaf' if leaves == 1 else 'leaves'}"

    def describe(self) -> Iterator[Part]:
        yield TreeRules(self)

    def member_trees(self) -> Sequence[Tree]:
        return (self,)

    def formula(self) -> Formula:
        scale: Scale = "probability" if self.n_classes else "value"
        return TreeSum([self], [self.value], np.zeros(self.value.shape[1]), scale)

    def to_json(self, names: Names) -> dict[str, Any]:
        return self.member_json() | self.categories.to_json(names)

    def member_json(self) -> dict[str, Any]:
        """Without the categories, which an ensemble saves once for all its trees."""
        return {"criterion": self.criterion} | self.nodes_json()

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        return cls.from_member_json(field, Categories.from_json(field, names), len(names.classes))

    @classmethod
    def from_member_json(cls, field: Field, categories: Categories, n_classes: int) -> Self:
        return cls(
            **read_nodes(field, categories, np.array([field["feature"].count()]), n_classes),
            n_classes=n_classes,
            criterion=field["criterion"].choice(["gini", "entropy"] if n_classes else ["squared_error"]),
        )

    @cached_property
    def _packed(self) -> PackedTrees:
        from stockboost.engine.traversal import PackedTrees

        return PackedTrees([self], self.categories.split_by_sets)


@dataclass(frozen=True)
class TreeSettings(Settings):
    takes_missing = True
    takes_categories = True

    #: By default Gini for classes, and squared error for numbers. "log_loss" is another name for entropy.
    criterion: Literal["gini", "entropy", "log_loss", "squared_error"] | None = None
    max_depth: int | None = None
    #: This and the next are a number of rows, or a fraction of all the rows.
    min_samples_split: int | float = 2
    min_samples_leaf: int | float | None = 1
    #: Features drawn at each split: a number, a fraction, "sqrt", "log2", or all.
    max_features: int | float | Literal["sqrt", "log2"] | None = None
    #: The least part of all the weight that a leaf must hold.
    min_weight_fraction_leaf: float = 0.0

    def __post_init__(self) -> None:
        check_choice("criterion", self.criterion, [None, "gini", "entropy", "log_loss", "squared_error"])
        if self.max_depth is not None:
            check_number("max_depth", self.max_depth, 1, 2**31, whole=True)
        self.min_rows(1)
        check_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, 0, 0.5)
        self.features_drawn(1, 2)

    @property
    def readable(self) -> bool:
        return self.max_depth is not None and self.max_depth <= _READABLE_DEPTH

    def needs_calibration(self, examples: Examples) -> bool:
        return True

    def min_rows(self, rows: int) -> tuple[int, int]:
        """The fewest rows in a node that is split, and in a leaf."""
        given = 1 if self.min_samples_leaf is None else self.min_samples_leaf
        leaf = _row_count("min_samples_leaf", given, 1, rows)
        return max(_row_count("min_samples_split", self.min_samples_split, 2, rows), 2 * leaf), leaf

    def features_drawn(self, columns: int, n_classes: int) -> int:
        match self.max_features:
            case None:
                return columns
            case str(rule):
                check_choice("max_features", rule, ["sqrt", "log2"])
                return max(math.isqrt(columns) if rule == "sqrt" else int(math.log2(columns)), 1)
            case float(fraction):
                check_number("max_features, as a fraction,", fraction, 1e-6, 1)
                return max(int(fraction * columns), 1)
            case number:
                check_number("max_features", number, 1, whole=True)
                return min(int(number), columns)


def _row_count(name: str, setting: float, least: int, rows: int) -> int:
    if isinstance(setting, float):
        check_number(f"{name}, as a fraction,", setting, 1e-12, 1)
        return max(math.ceil(setting * rows), least)
    check_number(name, setting, least, 2**31, whole=True)
    return int(setting)


class TreeLearner:
    """Grows one tree after another on the same rows. The columns are binned only once."""

    def __init__(
        self,
        examples: Examples,
        settings: TreeSettings,
        jobs: int | None,
        in_forest: bool = False,
        seed: int = 0,
    ) -> None:
        """In a forest, ties fall at random so that the trees differ more."""
        from stockboost.engine.binning import (  # only fitting pays for importing numba
            EXACT_ROWS,
            MAX_CATEGORIES,
        )
        from stockboost.engine.exact_search import Criterion
        from stockboost.engine.grower import bin_table
        from stockboost.engine.splits import Limits

        (rows, columns), self._n_classes = examples.features.shape, examples.n_classes
        criterion = settings.criterion or ("gini" if examples.n_classes else "squared_error")
        if (criterion == "squared_error") == bool(examples.n_classes):
            target = "classes" if examples.n_classes else "numbers"
            raise StockboostError(f"criterion={criterion} does not apply to a target of {target}.")
        self._criterion_name = "entropy" if criterion == "log_loss" else criterion
        #: As the trees compare them. See `encode_categories`.
        self._categories, self.features = encode_categories(examples, seed)
        self._table = bin_table(self.features, self._categories.split_by_sets, EXACT_ROWS, jobs)
        self._target, self._leaf_fraction = examples.target.astype(float), settings.min_weight_fraction_leaf
        self._jobs, self._in_forest = jobs, in_forest
        self._limits = Limits(int(settings.max_depth or rows), *settings.min_rows(rows))
        slots = _SLOTS_IN_FOREST if in_forest else _SLOTS_ALONE
        self._criterion = Criterion(
            outputs=max(examples.n_classes, 1),
            entropy=self._criterion_name == "entropy",
            min_leaf_weight=0.0,
            max_features=settings.features_drawn(columns, examples.n_classes),
            shuffle=in_forest or settings.max_features is not None,
            max_slots=max(rows, MAX_CATEGORIES) if rows <= EXACT_ROWS else slots,
        )

    def grow(self, weights: Floats, seed: int = 0) -> Tree:
        """A tree on the rows whose weight is above zero."""
        from stockboost.engine import grower
        from stockboost.engine.exact_search import ExactSplitSearch

        criterion, rows = self._criterion, np.flatnonzero(weights > 0).astype(np.uint32)
        if self._leaf_fraction:
            criterion = criterion._replace(min_leaf_weight=float(self._leaf_fraction * weights.sum()))
        size, columns = len(rows), criterion.max_features
        nodes = grower.empty_nodes(
            grower.max_nodes(size, self._limits), criterion.outputs, self._categories.set_bytes
        )
        growth = grower.new_growth(self._table, self._limits, nodes, rows, np.empty_like(rows))
        search = ExactSplitSearch.create(criterion, self._target, weights, self.features.shape[1], size)
        root = grower.root_branch(search, size, size, seed)
        # A forest's threads each have a tree already.
        if grower.is_large(size, columns) and not self._in_forest:
            grown = grower.grow_tree_on_threads(growth, root, columns, self._jobs)
        else:
            grown = grower.grow_tree(growth, root, columns)
        return Tree.from_grown(
            grown, self._categories, n_classes=self._n_classes, criterion=self._criterion_name
        )

    def answers(self, tree: Tree) -> np.ndarray:
        """Its answer for each training row. No encoding of a category has seen that row's target."""
        return tree.answers[tree.encoded_leaves(self.features)]


def fit_tree(
    examples: Examples, settings: TreeSettings = TreeSettings(), *, seed: int = 0, jobs: int | None = None
) -> Tree:
    examples = examples.learnable()
    return TreeLearner(examples, settings, jobs, seed=seed).grow(examples.row_weights(), seed)


LEARNER = Learner(TreeSettings, fit_tree, Tree, regresses=True)
