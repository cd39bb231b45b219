"""Gradient-boosted trees, the default learner.

Stumps do best where the columns' effects are additive, and deeper trees where they interact. So unless the
depth is given, both are boosted, and they are blended with the weights that do best on the held-out rows.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_number
from stockboost.jsonio.fields import Field
from stockboost.learners.base import Examples, as_shares
from stockboost.learners.description import Note, Part
from stockboost.learners.formulas import Formula, Scale, TreeSum
from stockboost.learners.gradient.boosting import Boosting, Stage, answers_from
from stockboost.learners.gradient.settings import MAX_BINS, BoostingSettings, output_count, stump_rate
from stockboost.learners.interface import Answers, Fitted, Learner, Names
from stockboost.learners.tree import Tree
from stockboost.learners.trees.categories import Categories
from stockboost.learners.trees.nodes import Ensemble, Nodes, read_nodes
from stockboost.messages import counted

MAX_DEPTH = 32
#: The default depth for up to this many rows: each level halves the rows from which a leaf is estimated.
_DEPTH_BY_ROWS = [(2_000, 4), (10_000, 5), (150_000, 6), (math.inf, 7)]
_DEPTH_WITHOUT_EARLY_STOPPING = 6
_TREE_RATE = 0.1
#: A tree draws this fraction of the columns, but at least this many.
_COLUMN_FRACTION, _MIN_COLUMNS = 0.5, 5
#: Where stumps would need more rounds than this, or there are more rows, the deeper trees win anyway.
_MAX_STUMP_ROUNDS, _MAX_STUMP_ROWS = 300, 250_000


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
    #: The first of them alone, and the rows that it held out. It is not saved.
    first_fit: tuple[BoostedTrees, Ints] | None = None

    @property
    def n_rounds(self) -> int:
        """Of all the fits together. A round is one tree for each output."""
        return len(self.trees.sizes) // len(self.intercepts)

    def scores(self, features: Floats, jobs: int | None = None) -> Floats:
        """(rows, outputs) values or log-odds."""
        features = self.trees.nodes.categories.encode(features)
        scores = np.zeros((len(features), len(self.intercepts)))
        self.trees.add_up(features, slice(None), scores, jobs)
        return scores + self.intercepts

    def staged_scores(
        self, features: Floats, sizes: Sequence[int], jobs: int | None = None
    ) -> Iterator[Floats]:
        features, outputs = self.trees.nodes.categories.encode(features), len(self.intercepts)
        scores = np.zeros((len(features), outputs))
        for done, size in zip([0, *sizes], sizes, strict=False):
            self.trees.add_up(features, slice(done * outputs, size * outputs), scores, jobs)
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

    def held_out_fit(self) -> tuple[BoostedTrees, Ints] | None:
        return self.first_fit

    def summary(self) -> str:
        return f"Gradient boosting with {counted(len(self.trees.sizes), 'tree')}"

    def describe(self) -> Iterator[Part]:
        nodes = counted(len(self.trees.nodes.feature), "node")
        fits = f" They come from {self.n_fits} fits, which are averaged." if self.n_fits > 1 else ""
        yield Note(f"The trees have {nodes}, and their answers add up.{fits}")

    def member_trees(self) -> Sequence[Tree]:
        """Regression trees, whose values are what they add to a score."""
        nodes, roots = self.trees.nodes, self.trees.roots.tolist()
        shared: dict[str, Any] = {"category_sets": nodes.category_sets, "categories": nodes.categories}
        return [
            Tree(**nodes.by_node(slice(root, root + size)), **shared, n_classes=0, criterion="squared_error")
            for root, size in zip(roots, self.trees.sizes.tolist(), strict=True)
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
    max_depth: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_depth is not None:
            check_number("max_depth", self.max_depth, 1, MAX_DEPTH, whole=True)

    @property
    def has_stages(self) -> bool:
        return not self.early_stopping


def fit_boost(
    examples: Examples, settings: BoostSettings = BoostSettings(), *, seed: int = 0, jobs: int | None = None
) -> BoostedTrees:
    examples = examples.learnable()
    boosting, rows = Boosting(examples, settings, seed, jobs), len(examples.target)
    depth_by_size = next(depth for most, depth in _DEPTH_BY_ROWS if rows <= most)
    default_depth = depth_by_size if settings.early_stopping else _DEPTH_WITHOUT_EARLY_STOPPING
    depth = settings.max_depth or default_depth
    columns, max_bins = boosting.random_columns(_COLUMN_FRACTION, _MIN_COLUMNS), settings.max_bins or MAX_BINS
    deep = boosting.run(Stage(depth, _TREE_RATE, max_bins, columns, settings.n_estimators))
    blend = [(deep, 1.0)]
    if boosting.stops_early and not settings.max_depth and rows <= _MAX_STUMP_ROWS:
        rounds = min(_MAX_STUMP_ROUNDS, settings.n_estimators)
        stumps = boosting.run(Stage(1, stump_rate(rows), max_bins, columns, rounds))
        share = boosting.best_share(deep, stumps)
        blend = [(deep, 1 - share), (stumps, share)]

    model = BoostedTrees(boosting.average(blend), boosting.intercepts, examples.n_classes, boosting.n_fits)
    if (unseen := boosting.unseen_by_first_fit) is None:
        return model
    first = replace(model, trees=boosting.average(blend, range(1)), n_fits=1)
    return replace(model, first_fit=(first, unseen))


LEARNER = Learner(BoostSettings, fit_boost, BoostedTrees, regresses=True)
