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
from stockboost.learners.boosting import BoostingSettings, X, Boosting, Stage, random_columns, answers_from, output_count
from stockboost.learners.categories import Categories
from stockboost.learners.description import Note, Part, Threshold
from stockboost.learners.formulas import Formula, Scale, TreeSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names
from stockboost.learners.nodes import Ensemble, Nodes, read_nodes
from stockboost.learners.tree import Tree
from stockboost.messages import counted

if TYPE_CHECKING:
    from stockboost.engine.traversal import PackedTrees

MAX_DEPTH = 16


@dataclass(frozen=True, eq=False)
class BoostedTrees(Fitted):
    """A row's score is the intercept plus its leaf in each tree. The trees take the outputs in turn."""

    kind = "boost"

    trees: Ensemble
    #: (outputs,)
    intercepts: Floats
    n_classes: int
    #: How many fits are averaged.
    n_fits: int = 1

    @property
    def nodes(self) -> Nodes:
        return self.trees.nodes

    @property
    def tree_sizes(self) -> Ints:
        return self.trees.sizes

    @property
    def n_rounds(self) -> int:
        """Of all the fits together. A round is one tree for each output."""
        return len(self.trees.sizes) // len(self.intercepts)

    def scores(self, features: Floats, jobs: int | None = None) -> Floats:
        """(rows, outputs) values or log-odds."""
        return next(self.staged_scores(features, [self.n_rounds], jobs))

    def staged_scores(
        self, features: Floats, sizes: Sequence[int], jobs: int | None = None
    ) -> Iterator[Floats]:
        features, outputs = self.trees.nodes.categories.encode(features), len(self.intercepts)
        scores = np.zeros((len(features), outputs))
        for done, size in zip([0, *sizes], sizes, strict=False):
            self.trees.add_up(features, slice(done * outputs, size * outputs), scores, jobs
            )
            yield scores + self.intercepts

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        return answers_from(self.scores(features, jobs), self.n_classes)

    def staged(self, features: Floats, sizes: Sequence[int], jobs: int | None = None) -> Iterator[Answers]:
        for scores in self.staged_scores(features, sizes, jobs):
            yield answers_from(scores, self.n_classes)

    def importances(self, n_features: int) -> Floats:
        """Each feature's share of the variance that the splits gave to the score."""
        nodes, roots = self.trees.nodes, self.trees.roots
        parents = np.flatnonzero(nodes.feature >= 0)
        left = roots.repeat(self.trees.sizes)[parents] + nodes.left[parents]
        balance = nodes.weight[left] * (nodes.weight[left + 1] / nodes.weight[parents])
        gains = balance * (nodes.value[left, 0] - nodes.value[left + 1, 0]) ** 2
        return as_shares(np.bincount(nodes.feature[parents], gains, n_features).astype(float))

    def summary(self) -> str:
        return f"Gradient boosting with {counted(len(self.trees.sizes), 'tree')}"

    def describe(self) -> Iterator[Part]:
        fits = f" They are the average of {self.n_fits} fits." if self.n_fits > 1 else ""
        yield Note(
            f"The trees have {counted(len(self.trees.nodes.feature), 'node')}, and their answers add up.{fits}"
        )

    def member_trees(self) -> Sequence[Tree]:
        """Regression trees, whose values are what they add to a score."""
        nodes, ends = self.trees.nodes, np.cumsum(self.trees.sizes).tolist()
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
            "n_fits": self.n_fits,
            **self.trees.nodes.categories.to_json(names),
            "tree_sizes": self.trees.sizes,
            "nodes": self.trees.nodes.nodes_json(),
        }

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        outputs, count = output_count(len(names.classes)), field["nodes"]["feature"].count()
        sizes = field["tree_sizes"].ints(field["tree_sizes"].count(), 1, count)
        if len(sizes) % outputs:
            field["tree_sizes"].refuse("hold as many trees for one class as for another")
        return cls(
            Ensemble(Nodes(**read_nodes(field["nodes"], Categories.from_json(field, names), sizes)), sizes),
            field["intercepts"].floats((outputs,)),
            len(names.classes),
            field["n_fits"].whole(1),
        )


@dataclass(frozen=True)
class BoostSettings(BoostingSettings):
    max_depth: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("max_depth", self.max_depth, 1, MAX_DEPTH, whole=True)

    @property
    def has_stages(self) -> bool:
        return not self.early_stopping


def fit_boost(
    examples: Examples, settings: BoostSettings = BoostSettings(), *, seed: int = 0, jobs: int | None = None
) -> BoostedTrees:
    from stockboost.engine.booster import Rule
    from stockboost.engine.splits import Limits
    examples = examples.learnable()
    b = Boosting(examples, settings, settings.n_fits or X.get("fits", 6), seed, jobs)
    p = examples.features.shape[1]
    if not settings.early_stopping:
        leaf = settings.min_samples_leaf or 20
        b.run(Stage(Rule(Limits(settings.max_depth, 2 * leaf, leaf), settings.learning_rate or .1, settings.l2_regularization or 0, settings.subsample or 1, 255), random_columns(np.arange(p), p), settings.n_estimators, 0, settings.max_bins))
        return BoostedTrees(b.average(), b.intercepts, examples.n_classes, 1)
    leaf = X.get("leaf", 5)
    width = max(round(p * X.get("cols", .5)), min(p, X.get("mincols", 4)))
    def rule(d, lr): return Rule(Limits(d, 2 * leaf, leaf), lr, X.get("l2", 3), X.get("sub", .8), X.get("cuts", 8), int(X.get("keep", 1) * 1000), X.get("noise", 0))
    lr = settings.learning_rate or max(X.get("lr", .05), min(.5, 5 / settings.n_estimators))
    for d, slr, n in X.get("pre", []):
        b.run(Stage(rule(d, slr), random_columns(np.arange(p), width), n, 25, X.get("bins",255)))
    b.run(Stage(rule(X.get("depth", settings.max_depth), lr), random_columns(np.arange(p), width), settings.n_estimators, X.get("pat", 50), X.get("bins",255)))
    return BoostedTrees(b.average(), b.intercepts, examples.n_classes, len(b.splits))


LEARNER = Learner(BoostSettings, fit_boost, BoostedTrees, regresses=True)
