"""Gradient-boosted trees."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_number
from stockboost.jsonio.fields import Field
from stockboost.learners.base import Examples, as_shares, check_threshold
from stockboost.learners.boosting import BoostingSettings, answers_from, boost_rounds, output_count
from stockboost.learners.categories import Categories
from stockboost.learners.description import Note, Part, Threshold
from stockboost.learners.formulas import Formula, Scale, TreeSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names
from stockboost.learners.nodes import Nodes, read_nodes
from stockboost.learners.tree import Tree
from stockboost.messages import counted

if TYPE_CHECKING:
    from stockboost.engine.traversal import PackedTrees

MAX_DEPTH = 16


@dataclass(frozen=True, eq=False)
class BoostedTrees(Fitted):
    """A row's score is the intercept plus its leaf in each tree. The trees take the outputs in turn."""

    kind = "boost"

    #: Of all the trees, one after another.
    nodes: Nodes
    tree_sizes: Ints
    #: (outputs,)
    intercepts: Floats
    n_classes: int
    threshold: float = 0.5
    #: How many fits are averaged.
    n_fits: int = 1

    @property
    def n_rounds(self) -> int:
        """Of all the fits together. A round is one tree for each output."""
        return len(self.tree_sizes) // len(self.intercepts)

    def scores(self, features: Floats, jobs: int | None = None) -> Floats:
        """(rows, outputs) values or log-odds."""
        return next(self.staged_scores(features, [self.n_rounds], jobs))

    def staged_scores(
        self, features: Floats, sizes: Sequence[int], jobs: int | None = None
    ) -> Iterator[Floats]:
        features, outputs = self.nodes.categories.encode(features), len(self.intercepts)
        scores = np.zeros((len(features), outputs))
        for done, size in zip([0, *sizes], sizes, strict=False):
            self._packed.add_up(
                features, self.nodes.value, slice(done * outputs, size * outputs), scores, jobs
            )
            yield scores + self.intercepts

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        return answers_from(self.scores(features, jobs), self.n_classes, self.threshold)

    def staged(self, features: Floats, sizes: Sequence[int], jobs: int | None = None) -> Iterator[Answers]:
        for scores in self.staged_scores(features, sizes, jobs):
            yield answers_from(scores, self.n_classes, self.threshold)

    def importances(self, n_features: int) -> Floats:
        """Each feature's share of the variance that the splits gave to the score."""
        nodes, roots = self.nodes, np.cumsum(self.tree_sizes) - self.tree_sizes
        parents = np.flatnonzero(nodes.feature >= 0)
        left = roots.repeat(self.tree_sizes)[parents] + nodes.left[parents]
        balance = nodes.weight[left] * (nodes.weight[left + 1] / nodes.weight[parents])
        gains = balance * (nodes.value[left, 0] - nodes.value[left + 1, 0]) ** 2
        return as_shares(np.bincount(nodes.feature[parents], gains, n_features).astype(float))

    def summary(self) -> str:
        return f"Gradient boosting with {counted(len(self.tree_sizes), 'tree')}"

    def describe(self) -> Iterator[Part]:
        fits = f" They are the average of {self.n_fits} fits." if self.n_fits > 1 else ""
        yield Note(
            f"The trees have {counted(len(self.nodes.feature), 'node')}, and their answers add up.{fits}"
        )
        yield Threshold(self.threshold)

    def member_trees(self) -> Sequence[Tree]:
        """Regression trees, whose values are what they add to a score."""
        nodes, ends = self.nodes, np.cumsum(self.tree_sizes).tolist()
        by_node = nodes.feature, nodes.threshold, nodes.left, nodes.missing_left, nodes.weight, nodes.value
        return [
            Tree(
                *(array[start:stop] for array in by_node),
                nodes.category_sets,
                nodes.categories,
                0,
                "squared_error",
            )
            for start, stop in zip([0, *ends], ends, strict=False)
        ]

    def formula(self) -> Formula:
        trees = self.member_trees()
        outputs = [at % len(self.intercepts) for at in range(len(trees))]
        scale: Scale = "log-odds" if self.n_classes else "value"
        return TreeSum(trees, [tree.value for tree in trees], self.intercepts, scale, outputs)

    def to_json(self, names: Names) -> dict[str, Any]:
        return {
            "intercepts": self.intercepts,
            "threshold": self.threshold,
            "n_fits": self.n_fits,
            **self.nodes.categories.to_json(names),
            "tree_sizes": self.tree_sizes,
            "nodes": self.nodes.nodes_json(),
        }

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        outputs, count = output_count(len(names.classes)), field["nodes"]["feature"].count()
        sizes = field["tree_sizes"].ints(field["tree_sizes"].count(), 1, count)
        if len(sizes) % outputs:
            field["tree_sizes"].refuse("hold as many trees for one class as for another")
        return cls(
            Nodes(**read_nodes(field["nodes"], Categories.from_json(field, names), sizes)),
            sizes,
            field["intercepts"].floats((outputs,)),
            len(names.classes),
            field["threshold"].number(0, 1),
            field["n_fits"].whole(1),
        )

    @cached_property
    def _packed(self) -> PackedTrees:
        from stockboost.engine.traversal import PackedTrees

        return PackedTrees([self.nodes], self.nodes.categories.split_by_sets, self.tree_sizes)


@dataclass(frozen=True)
class BoostSettings(BoostingSettings):
    max_depth: int = 6

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("max_depth", self.max_depth, 1, MAX_DEPTH, whole=True)

    @property
    def has_stages(self) -> bool:
        return not self.early_stopping


def fit_boost(
    examples: Examples, settings: BoostSettings = BoostSettings(), *, seed: int = 0, jobs: int | None = None
) -> BoostedTrees:
    examples = examples.learnable()
    check_threshold(settings.threshold, examples.n_classes)
    start, trees = boost_rounds(examples, settings, settings.max_depth)
    names = "feature", "threshold", "left", "missing_left", "weight", "value", "category_sets"
    nodes = Nodes(*(np.concatenate([getattr(t, n) for t in trees]) for n in names), trees[0].categories)
    return BoostedTrees(
        nodes, np.array([len(t.feature) for t in trees]), start, examples.n_classes, settings.threshold
    )


LEARNER = Learner(BoostSettings, fit_boost, BoostedTrees, regresses=True)
