"""Random forests: trees grown on bootstrap samples, each split choosing among a few random features."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError
from stockboost.jsonio.fields import Field
from stockboost.learners.base import Examples, as_shares, check_threshold, most_likely
from stockboost.learners.categories import Categories
from stockboost.learners.description import (
    Note,
    OutOfBagScore,
    Part,
    Threshold,
)
from stockboost.learners.formulas import Formula, TreeSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names
from stockboost.learners.tree import MOST_MEMBERS, Tree, TreeLearner, TreeSettings
from stockboost.messages import counted
from stockboost.progress import progress
from stockboost.threads import in_parallel

if TYPE_CHECKING:
    from stockboost.engine.traversal import PackedTrees

#: Small trees go to the threads in batches of about this many cells.
_CELLS_A_BATCH = 500_000


@dataclass(frozen=True, eq=False)
class Forest(Fitted):
    kind = "forest"

    trees: tuple[Tree, ...]
    voting: Literal["soft", "hard"] = "soft"
    threshold: float = 0.5
    #: Accuracy or R² on the training rows, each judged only by the trees that never saw it.
    oob_score: float | None = None

    @property
    def n_classes(self) -> int:
        return self.trees[0].n_classes

    @property
    def categories(self) -> Categories:
        return self.trees[0].categories

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        return next(self.staged(features, [len(self.trees)], jobs))

    def staged(self, features: Floats, sizes: Sequence[int], jobs: int | None = None) -> Iterator[Answers]:
        tally = np.zeros((len(features), self._ballots.shape[1]))
        features = self.categories.encode(features)
        for done, size in zip([0, *sizes], sizes, strict=False):
            self._packed.add_up(features, self._ballots, slice(done, size), tally, jobs)
            mean = tally / min(size, len(self.trees))
            yield Answers(self.decide(mean), mean if self.n_classes else None)

    def importances(self, n_features: int) -> Floats:
        return as_shares(sum((tree.importances(n_features) for tree in self.trees), np.zeros(n_features)))

    def decide(self, mean_ballots: Floats) -> np.ndarray:
        return most_likely(mean_ballots, self.threshold) if self.n_classes else mean_ballots[:, 0]

    def ballots_of(self, tree: Tree) -> Floats:
        return np.eye(self.n_classes)[tree.answers] if self.voting == "hard" else tree.value

    def summary(self) -> str:
        return f"A forest of {counted(len(self.trees), 'tree')}"

    def describe(self) -> Iterator[Part]:
        nodes = sum(len(tree.feature) for tree in self.trees)
        voting = "Their votes are counted." if self.voting == "hard" else "Their answers are averaged."
        yield Note(f"The trees have {counted(nodes, 'node')}. {voting}")
        if self.oob_score is not None:
            yield OutOfBagScore(self.oob_score)
        yield Threshold(self.threshold)

    def member_trees(self) -> Sequence[Tree]:
        return self.trees

    def formula(self) -> Formula:
        shares = [self.ballots_of(tree) / len(self.trees) for tree in self.trees]
        return TreeSum(
            self.trees, shares, np.zeros(shares[0].shape[1]), "probability" if self.n_classes else "value"
        )

    def to_json(self, names: Names) -> dict[str, Any]:
        voting = {"voting": self.voting, "threshold": self.threshold, "oob_score": self.oob_score}
        return (
            voting | self.categories.to_json(names) | {"trees": [tree.member_json() for tree in self.trees]}
        )

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        oob_score, categories = field.optional("oob_score"), Categories.from_json(field, names)
        return cls(
            tuple(
                Tree.from_member_json(tree, categories, len(names.classes)) for tree in field["trees"].items()
            ),
            field["voting"].choice(["soft", "hard"] if names.classes else ["soft"]),
            field["threshold"].number(0, 1),
            oob_score.number() if oob_score else None,
        )

    @cached_property
    def _ballots(self) -> Floats:
        return np.concatenate([self.ballots_of(tree) for tree in self.trees])

    @cached_property
    def _packed(self) -> PackedTrees:
        from stockboost.engine.traversal import PackedTrees

        return PackedTrees(self.trees, self.categories.split_by_sets)


@dataclass(frozen=True)
class ForestSettings(TreeSettings):
    """`max_features` is by default "sqrt" for classes, and all for regression."""

    has_stages = True

    n_estimators: int = 100
    bootstrap: bool = True
    #: Soft voting averages the trees' class shares; hard voting gives each tree one vote.
    voting: Literal["soft", "hard"] = "soft"
    #: Of two classes, the share of the vote that the second must exceed.
    threshold: float = 0.5
    oob_score: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("n_estimators", self.n_estimators, 1, MOST_MEMBERS, whole=True)
        check_choice("bootstrap", self.bootstrap, [True, False])
        check_choice("voting", self.voting, ["soft", "hard"])
        check_number("threshold", self.threshold, 0, 1)
        check_choice("oob_score", self.oob_score, [True, False])
        if self.oob_score and not self.bootstrap:
            raise StockboostError("oob_score needs bootstrap: without it, every tree sees every row.")

    def features_drawn(self, columns: int, n_classes: int) -> int:
        if self.max_features is None and n_classes:
            return math.isqrt(columns)
        return super().features_drawn(columns, n_classes)


def fit_forest(
    examples: Examples, settings: ForestSettings = ForestSettings(), *, seed: int = 0, jobs: int | None = None
) -> Forest:
    from stockboost.engine.sampling import bootstrap

    examples = examples.learnable()
    check_threshold(settings.threshold, examples.n_classes)
    if settings.voting == "hard" and not examples.n_classes:
        raise StockboostError("voting=hard applies only to a target of classes.")
    learner, weights = TreeLearner(examples, settings, jobs, in_forest=True), examples.row_weights()

    # Each tree has seeds of its own, so that the thread which grows it makes no difference.
    seeds = np.random.default_rng(seed).integers(2**63, size=(settings.n_estimators, 2)).tolist()

    def grow(own: list[int]) -> Tree:
        return learner.grow(bootstrap(weights, own[0]) if settings.bootstrap else weights, own[1])

    batch = _CELLS_A_BATCH // examples.features.size
    trees = tuple(progress(in_parallel(grow, seeds, jobs, batch), "Growing trees", len(seeds)))
    forest = Forest(trees, settings.voting, settings.threshold)
    if not settings.oob_score:
        return forest

    def judge(tree_and_seeds: tuple[Tree, list[int]]) -> tuple[Ints, Floats]:
        tree, own = tree_and_seeds
        left_out = np.flatnonzero(bootstrap(weights, own[0]) == 0)
        return left_out, forest.ballots_of(tree)[tree.leaves(examples.features.take(left_out, axis=0))]

    verdicts = in_parallel(judge, list(zip(trees, seeds, strict=True)), jobs, batch)
    return replace(forest, oob_score=_out_of_bag_score(forest, examples, verdicts))


def _out_of_bag_score(
    forest: Forest, examples: Examples, verdicts: Iterator[tuple[Ints, Floats]]
) -> float | None:
    tally = np.zeros((len(examples.target), max(examples.n_classes, 1)))
    judges = np.zeros(len(tally))
    for rows, ballots in verdicts:
        tally[rows] += ballots
        judges[rows] += 1
    judged = judges > 0
    predicted, actual = forest.decide(tally[judged] / judges[judged, np.newaxis]), examples.target[judged]
    if len(actual) < 2:
        return None
    if examples.n_classes:
        return float(np.mean(predicted == actual))
    return float(1 - np.mean((predicted - actual) ** 2) / actual.var()) if actual.var() else None


LEARNER = Learner(ForestSettings, fit_forest, Forest, regresses=True)
