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

from stockboost.arrays import Bools, Floats, Ints
from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError
from stockboost.jsonio.fields import LARGEST, Field, finite_threshold
from stockboost.learners.base import Examples, as_shares
from stockboost.learners.description import (
    Part,
    TreeRules,
)
from stockboost.learners.formulas import Formula, Scale, TreeSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names, Settings

if TYPE_CHECKING:
    from stockboost.engine.traversal import PackedTrees

#: The most models in a forest or a boosted ensemble.
MOST_MEMBERS = 100_000


@dataclass(frozen=True, eq=False)
class Tree(Fitted):
    """Node 0 is the root. A split node's children are `left` and `left + 1`, both later in the arrays."""

    kind = "tree"

    feature: Ints  #: -1 at a leaf, where the next three arrays hold zeros
    threshold: Floats  #: values up to this go left
    left: Ints
    missing_left: Bools
    weight: Floats  #: of the training rows that reached the node
    value: Floats  #: (nodes, classes) shares of that weight, or (nodes, 1) means
    n_classes: int
    criterion: str

    def predict(self, features: Floats) -> np.ndarray:
        return self.answers[self.leaves(features)]

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        leaves = self.leaves(features)
        return Answers(self.answers[leaves], self.value[leaves] if self.n_classes else None)

    def leaves(self, features: Floats) -> Ints:
        """The node at which each row ends."""
        return self._packed.leaves(features)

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
        return {
            "criterion": self.criterion,
            "feature": self.feature,
            "threshold": finite_threshold(self.threshold),
            "left": self.left,
            "missing_left": self.missing_left.astype(np.int8),
            "node_weight": self.weight,
            "value": self.value,
        }

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        """The kernels that walk a tree check no bounds, so every index is proved sound here."""
        nodes, n_classes = field["feature"].count(), len(names.classes)
        feature = field["feature"].ints(nodes, -1, len(names.features) - 1)
        left = field["left"].ints(nodes, 0, max(nodes - 2, 0))
        splits = np.flatnonzero(feature >= 0)
        children = left[splits]
        reached = np.zeros(nodes, bool)
        reached[children] = True
        # Children follow their parent, so no path loops; and each pair has one parent, so no paths merge.
        if nodes != 2 * len(splits) + 1 or (children <= splits).any() or not reached[1::2].all():
            field["left"].refuse("give every node but the first one parent, which comes before it")
        shares = (0.0, 1 + 1e-9) if n_classes else (-LARGEST, LARGEST)
        return cls(
            feature,
            field["threshold"].floats((nodes,)),
            left,
            field["missing_left"].ints(nodes, 0, 1).astype(bool),
            field["node_weight"].floats((nodes,), least=0),
            field["value"].floats((nodes, n_classes or 1), *shares),
            n_classes,
            field["criterion"].choice(["gini", "entropy"] if n_classes else ["squared_error"]),
        )

    @cached_property
    def _packed(self) -> PackedTrees:
        from stockboost.engine.traversal import PackedTrees

        return PackedTrees([self])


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
        return Tree(*self._grower.grow(weights, rules, seed), self._n_classes, self._criterion)


def fit_tree(
    examples: Examples, settings: TreeSettings = TreeSettings(), *, seed: int = 0, jobs: int | None = None
) -> Tree:
    examples = examples.learnable()
    return TreeLearner(examples, settings, jobs).grow(examples.row_weights(), seed)


LEARNER = Learner(TreeSettings, fit_tree, Tree, regresses=True)
