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
from stockboost.learners.description import (
    Note,
    OutOfBagScore,
    Part,
    Threshold,
    TreeScores,
)
from stockboost.learners.formulas import Formula, TreeSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names
from stockboost.learners.tree import MOST_MEMBERS, Tree, TreeLearner, TreeSettings
from stockboost.learners.trees.categories import Categories
from stockboost.learners.trees.target_encoding import columns_to_encode, encode_categories
from stockboost.messages import counted
from stockboost.progress import progress
from stockboost.threads import in_parallel

if TYPE_CHECKING:
    from stockboost.engine.traversal import PackedTrees

#: Small trees go to the threads in batches of about this many cells.
_CELLS_PER_BATCH = 500_000
#: Every node holds a share for every class. With more classes than this, they may take this many bytes.
MANY_CLASSES, MAX_SHARE_BYTES = 50, 800_000_000


@dataclass(frozen=True, eq=False)
class Forest(Fitted):
    kind = "forest"

    trees: tuple[Tree, ...]
    voting: Literal["soft", "hard"] = "soft"
    threshold: float = 0.5
    #: Accuracy or R² on the training rows, each predicted only by the trees that never saw it.
    oob_score: float | None = None
    #: Each tree's accuracy or R² on the rows that it did not draw, if it left out enough of them.
    tree_scores: tuple[float, ...] = ()
    #: What the bootstrap samples were drawn from. It is not saved.
    bootstrap_seed: int | None = None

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

    def out_of_bag(self, examples: Examples, jobs: int | None = None) -> Floats | None:
        if self.bootstrap_seed is None:
            return None
        samples = _BootstrapSamples(examples, len(self.trees), self.bootstrap_seed)
        _, features = encode_categories(examples, self.bootstrap_seed)

        def predict_left_out(number: int) -> tuple[Ints, Floats]:
            tree, left_out = self.trees[number], np.flatnonzero(samples.counts(number) == 0)
            return left_out, self.ballots_of(tree)[tree.encoded_leaves(features.take(left_out, axis=0))]

        tally, n_voters = np.zeros((len(features), max(self.n_classes, 1))), np.zeros((len(features), 1))
        for rows, ballots in in_parallel(
            predict_left_out, range(len(self.trees)), jobs, _CELLS_PER_BATCH // features.size
        ):
            tally[rows] += ballots
            n_voters[rows] += 1
        return tally / np.where(n_voters > 0, n_voters, np.nan)

    def decide(self, mean_ballots: Floats) -> np.ndarray:
        return most_likely(mean_ballots, self.threshold) if self.n_classes else mean_ballots[:, 0]

    def ballots_of(self, tree: Tree) -> Floats:
        """(nodes, outputs) the tree's vote at each node: one-hot in hard voting, else its `value`."""
        return np.eye(self.n_classes)[tree.answers] if self.voting == "hard" else tree.value

    def summary(self) -> str:
        return f"A forest of {counted(len(self.trees), 'tree')}"

    def describe(self) -> Iterator[Part]:
        nodes = sum(len(tree.feature) for tree in self.trees)
        voting = "Their votes are counted." if self.voting == "hard" else "Their answers are averaged."
        yield Note(f"The trees have {counted(nodes, 'node')}. {voting}")
        if self.oob_score is not None:
            yield OutOfBagScore(self.oob_score)
        if self.tree_scores:
            yield TreeScores(self.tree_scores)
        yield Threshold(self.threshold)

    def member_trees(self) -> Sequence[Tree]:
        return self.trees

    def formula(self) -> Formula:
        shares = [self.ballots_of(tree) / len(self.trees) for tree in self.trees]
        return TreeSum(
            self.trees, shares, np.zeros(shares[0].shape[1]), "probability" if self.n_classes else "value"
        )

    def to_json(self, names: Names) -> dict[str, Any]:
        return {
            "voting": self.voting,
            "threshold": self.threshold,
            "oob_score": self.oob_score,
            **({"tree_scores": self.tree_scores} if self.tree_scores else {}),
            **self.categories.to_json(names),
            "trees": [tree.member_json() for tree in self.trees],
        }

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        oob_score, categories = field.optional("oob_score"), Categories.from_json(field, names)
        scores = field.optional("tree_scores")
        return cls(
            tuple(
                Tree.from_member_json(tree, categories, len(names.classes)) for tree in field["trees"].items()
            ),
            field["voting"].choice(["soft", "hard"] if names.classes else ["soft"]),
            field["threshold"].number(0, 1),
            oob_score.number() if oob_score else None,
            tuple(score.number() for score in scores.items()) if scores else (),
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
    readable = False

    #: By default 1, but 5 if a column is target encoded: single rows would fit the noise of its means.
    min_samples_leaf: int | float | None = None
    n_estimators: int = 100
    bootstrap: bool = True
    #: Soft voting averages the trees' class shares; hard voting gives each tree one vote.
    voting: Literal["soft", "hard"] = "soft"
    #: Of two classes, the share of the vote that the second must exceed.
    threshold: float = 0.5
    oob_score: bool = False
    #: Score each tree on the rows that it did not draw.
    tree_scores: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("n_estimators", self.n_estimators, 1, MOST_MEMBERS, whole=True)
        check_choice("bootstrap", self.bootstrap, [True, False])
        check_choice("voting", self.voting, ["soft", "hard"])
        check_number("threshold", self.threshold, 0, 1)
        check_choice("oob_score", self.oob_score, [True, False])
        check_choice("tree_scores", self.tree_scores, [True, False])
        if self.oob_score and not self.bootstrap:
            raise StockboostError("oob_score needs bootstrap: without it, every tree sees every row.")

    def features_drawn(self, columns: int, n_classes: int) -> int:
        if self.max_features is None and n_classes:
            return math.isqrt(columns)
        return super().features_drawn(columns, n_classes)


class _BootstrapSamples:
    """Each tree has seeds of its own, so that the thread which grows it makes no difference."""

    def __init__(self, examples: Examples, n_trees: int, seed: int) -> None:
        seeds = np.random.default_rng(seed).integers(2**63, size=(n_trees, 2))
        self._row_seeds, self.feature_seeds = seeds.T.tolist()
        self._rows, weights = len(examples.target), examples.row_weights()
        self._cumulative_weights = np.empty(0) if (weights == weights[0]).all() else weights.cumsum()

    def counts(self, tree: int) -> Floats:
        """How often each row is drawn. Its chance is in proportion to its weight."""
        from stockboost.engine.sampling import bootstrap

        return bootstrap(self._rows, self._cumulative_weights, self._row_seeds[tree])


def fit_forest(
    examples: Examples, settings: ForestSettings = ForestSettings(), *, seed: int = 0, jobs: int | None = None
) -> Forest:
    examples = examples.learnable()
    check_threshold(settings.threshold, examples.n_classes)
    if settings.voting == "hard" and not examples.n_classes:
        raise StockboostError("voting=hard applies only to a target of classes.")
    if settings.min_samples_leaf is None and columns_to_encode(examples):
        settings = replace(settings, min_samples_leaf=5)
    learner = TreeLearner(examples, settings, jobs, in_forest=True, seed=seed)
    samples = _BootstrapSamples(examples, settings.n_estimators, seed)

    def grow(number: int) -> tuple[Tree, float | None]:
        weights = samples.counts(number) if settings.bootstrap else examples.row_weights()
        tree = learner.grow(weights, samples.feature_seeds[number])
        _check_size(tree, settings.n_estimators)
        if not settings.tree_scores:
            return tree, None
        left_out = np.flatnonzero(weights == 0)
        predicted = tree.answers[tree.encoded_leaves(learner.features.take(left_out, axis=0))]
        return tree, _score(predicted, examples.target[left_out], examples.n_classes)

    numbers, batch = range(settings.n_estimators), _CELLS_PER_BATCH // examples.features.size
    trees, scores = zip(
        *progress(in_parallel(grow, numbers, jobs, batch), "Growing trees", len(numbers)), strict=True
    )
    forest = Forest(
        trees,
        settings.voting,
        settings.threshold,
        tree_scores=() if None in scores else scores,
        bootstrap_seed=seed if settings.bootstrap else None,
    )
    if not settings.oob_score or (ballots := forest.out_of_bag(examples, jobs)) is None:
        return forest
    has_votes = ~np.isnan(ballots[:, 0])
    return replace(
        forest,
        oob_score=_score(forest.decide(ballots[has_votes]), examples.target[has_votes], forest.n_classes),
    )


def _check_size(tree: Tree, n_trees: int) -> None:
    if tree.n_classes > MANY_CLASSES and (needed := tree.value.nbytes * n_trees) > MAX_SHARE_BYTES:
        raise StockboostError(
            f"{counted(n_trees, 'tree')} for {tree.n_classes:,} classes would need {needed / 1e9:.1f} GB. "
            f"With over {MANY_CLASSES} classes, a forest's limit is {MAX_SHARE_BYTES / 1e9} GB. Raise "
            "min_samples_leaf, lower n_estimators, or use --learner lda."
        )


def _score(predicted: np.ndarray, actual: np.ndarray, n_classes: int) -> float | None:
    """Accuracy or R², if the rows allow one."""
    if len(actual) < 2:
        return None
    if n_classes:
        return float(np.mean(predicted == actual))
    return float(1 - np.mean((predicted - actual) ** 2) / variance) if (variance := actual.var()) else None


LEARNER = Learner(ForestSettings, fit_forest, Forest, regresses=True)
