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
from stockboost.learners.categories import Categories
from stockboost.learners.description import Part, TreeRules
from stockboost.learners.formulas import Formula, Scale, TreeSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names, Settings
from stockboost.learners.nodes import Nodes, read_nodes

if TYPE_CHECKING:
    from stockboost.engine.traversal import PackedTrees

#: The most models in a forest or a boosted ensemble.
MOST_MEMBERS = 100_000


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
        return self._packed.leaves(self.categories.encode(features))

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

    #: By default Gini for classes, and squared error for numbers.
    criterion: Literal["gini", "entropy", "squared_error"] | None = None
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    #: Features drawn at each split: a number, a fraction, "sqrt", "log2", or all.
    max_features: int | float | Literal["sqrt", "log2"] | None = None
    #: The least part of all the weight that a leaf must hold.
    min_weight_fraction_leaf: float = 0.0

    def __post_init__(self) -> None:
        check_choice("criterion", self.criterion, [None, "gini", "entropy", "squared_error"])
        if self.max_depth is not None:
            check_number("max_depth", self.max_depth, 1, 2**31, whole=True)
        check_number("min_samples_split", self.min_samples_split, 2, 2**31, whole=True)
        check_number("min_samples_leaf", self.min_samples_leaf, 1, 2**31, whole=True)
        check_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, 0, 0.5)
        self.features_drawn(1, 2)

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


class TreeLearner:
    """Grows one tree after another on the same rows. The columns are binned only once."""

    def __init__(
        self, examples: Examples, settings: TreeSettings, jobs: int | None, in_forest: bool = False
    ) -> None:
        """In a forest, ties fall at random so that the trees differ more."""
        from stockboost.engine.grower import Grower  # only fitting pays for importing numba
        from stockboost.engine.splitting import Rules

        self._n_classes = examples.n_classes
        self._criterion = settings.criterion or ("gini" if examples.n_classes else "squared_error")
        if (self._criterion == "squared_error") == bool(examples.n_classes):
            target = "classes" if examples.n_classes else "numbers"
            raise StockboostError(f"criterion={self._criterion} does not apply to a target of {target}.")
        self._grower = Grower(examples.features, examples.target, examples.n_classes, jobs, in_forest)
        self._categories = Categories(np.zeros(examples.features.shape[1], np.int64))
        self._leaf_fraction = settings.min_weight_fraction_leaf
        self._rules = Rules(
            depth=int(settings.max_depth or len(examples.target)),
            split_rows=int(max(settings.min_samples_split, 2 * settings.min_samples_leaf)),
            leaf_rows=int(settings.min_samples_leaf),
            leaf_weight=0.0,
            features=settings.features_drawn(examples.features.shape[1], examples.n_classes),
            shuffle=in_forest or settings.max_features is not None,
            slots=self._grower.slots,
            entropy=self._criterion == "entropy",
        )

    def grow(self, weights: Floats, seed: int = 0) -> Tree:
        """A tree on the rows whose weight is above zero."""
        rules = self._rules
        if self._leaf_fraction:
            rules = rules._replace(leaf_weight=float(self._leaf_fraction * weights.sum()))
        return Tree(
            *self._grower.grow(weights, rules, seed),
            np.zeros((0, 0), np.uint8),
            self._categories,
            self._n_classes,
            self._criterion,
        )


def fit_tree(
    examples: Examples, settings: TreeSettings = TreeSettings(), *, seed: int = 0, jobs: int | None = None
) -> Tree:
    examples = examples.learnable()
    return TreeLearner(examples, settings, jobs).grow(examples.row_weights(), seed)


LEARNER = Learner(TreeSettings, fit_tree, Tree, regresses=True)
