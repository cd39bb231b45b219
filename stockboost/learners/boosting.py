"""The gradient-boosting loop that `boost` and `additive` share, and its settings.

With early stopping, several fits advance side by side, each with other rows held out. They stop together,
by the loss over all those rows, which is steadier than any one fit's. The model is their average.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError
from stockboost.learners.base import Examples, most_likely, softmax
from stockboost.learners.holdout import Holdout, holdouts
from stockboost.learners.interface import Answers, Settings
from stockboost.learners.nodes import Ensemble, Nodes
from stockboost.learners.target_encoding import encode_categories
from stockboost.learners.tree import MOST_MEMBERS
from stockboost.progress import progress
from stockboost.threads import in_parallel

if TYPE_CHECKING:
    from stockboost.engine.booster import Block, Rule

#: Each round grows a tree for each class.
MAX_CLASSES = 200
#: The fits compare their losses after this many rounds, or sooner if that would take over this many cells.
_ROUNDS_PER_BLOCK, _CELLS_PER_BLOCK = 25, 100_000_000
#: A smaller fall, as a part of the loss before any tree, is not worth more rounds.
_TOLERANCE = 1e-4
X: dict = {}

#: In: a generator and a number of trees. Out: for each tree, a row of the columns that it may use.
ColumnDraw = Callable[[np.random.Generator, int], Ints]


@dataclass(frozen=True)
class BoostingSettings(Settings):
    """A setting left as None is chosen from the size of the table."""

    takes_missing = True
    takes_categories = True

    #: With early stopping, the most rounds; without, the exact number.
    n_estimators: int = 3000
    learning_rate: float | None = None
    #: The fraction of the rows that each round draws.
    subsample: float | None = None
    #: The fraction of the columns that each tree draws.
    max_features: float | None = None
    l2_regularization: float | None = None
    min_samples_leaf: int | None = None
    max_bins: int = 255
    early_stopping: bool = True
    validation_fraction: float | None = None
    #: Rounds without a better held-out loss before the fits stop.
    n_iter_no_change: int | None = None
    #: How many early-stopped fits are averaged, each holding out other rows.
    n_fits: int | None = None

    def __post_init__(self) -> None:
        check_number("n_estimators", self.n_estimators, 1, MOST_MEMBERS, whole=True)
        check_number("max_bins", self.max_bins, 2, 255, whole=True)
        check_choice("early_stopping", self.early_stopping, [True, False])
        for name, least, most, whole in [
            ("learning_rate", 1e-6, 2, False),
            ("subsample", 1e-6, 1, False),
            ("max_features", 1e-6, 1, False),
            ("l2_regularization", 0, 1e12, False),
            ("min_samples_leaf", 1, 2**31, True),
            ("validation_fraction", 0.01, 0.5, False),
            ("n_iter_no_change", 1, MOST_MEMBERS, True),
            ("n_fits", 1, 100, True),
        ]:
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), least, most, whole=whole)


def output_count(n_classes: int) -> int:
    """Two classes share one score, the second's log-odds."""
    return n_classes if n_classes > 2 else 1


def answers_from(scores: Floats, n_classes: int) -> Answers:
    """From (rows, outputs) sums."""
    if not n_classes:
        return Answers(scores[:, 0], None)
    probabilities = softmax(scores.T if n_classes > 2 else scores.T * [[0.0], [1.0]])
    return Answers(most_likely(probabilities), probabilities)


class Stage(NamedTuple):
    """Rounds of one kind of tree."""

    rule: Rule
    draw_columns: ColumnDraw
    max_rounds: int
    patience: int
    max_bins: int


class Boosting:
    """The fits on one table. Each call of `run` adds a stage to all of them."""

    def __init__(self, examples: Examples, settings: BoostingSettings, n_fits: int, seed: int, jobs: int | None) -> None:
        if examples.n_classes > MAX_CLASSES:
            raise StockboostError(
                f"The target has {examples.n_classes:,} classes, and gradient boosting takes at most "
                f"{MAX_CLASSES}. Use --learner lda or logistic, or --task regress if it is a quantity."
            )
        self.categories, self.features = encode_categories(examples, seed)
        self.weights = examples.row_weights() / examples.row_weights().mean()
        self.intercepts, self._unit = _starting_scores(examples, self.weights)
        target = examples.target if examples.n_classes else (examples.target - self.intercepts[0]) / self._unit
        self._target, self._n_classes = target.astype(float), examples.n_classes
        fraction = settings.validation_fraction or (1 / max(n_fits, 5) if n_fits > 1 else 0.1)
        splits = holdouts(examples, n_fits, fraction, seed) if settings.early_stopping else []
        self.stops_early = bool(splits)
        self.splits = splits or [Holdout(np.arange(len(target)), np.arange(0))]
        self._seed, self._jobs = seed, jobs
        #: For each fit, the trees of each stage, on the scale of `problem.target`.
        self._stages: list[list[Ensemble]] = [[] for _ in self.splits]
        #: The held-out loss before any tree, and after each round that was kept.
        self.losses: list[float] = []

    def run(self, stage: Stage) -> int:
        """Add rounds until they stop helping, and return how many are kept."""
        from stockboost.engine.booster import Booster, Problem
        from stockboost.engine.grower import bin_table, is_large

        table = bin_table(self.features, self.categories.split_by_sets, stage.max_bins, self._jobs)
        problem = Problem(table, self._target, self._n_classes, self.weights, self.categories.set_bytes)
        boosters = [Booster(problem, stage.rule, self.scores(at), *split) for at, split in enumerate(self.splits)]
        randoms = [np.random.default_rng([self._seed, at, len(self._stages[0])]) for at in range(len(boosters))]
        rows, outputs = len(self.weights), len(self.intercepts)
        width = stage.draw_columns(np.random.default_rng(0), 1).shape[1]
        block_rounds = int(np.clip(_CELLS_PER_BLOCK // (rows * outputs * width), 1, _ROUNDS_PER_BLOCK))

        def advance(rounds: int, fit: int) -> Block:
            # A whole block is drawn, so that the first rounds do not depend on how many follow.
            columns = stage.draw_columns(randoms[fit], block_rounds * outputs)[: rounds * outputs]
            seeds = randoms[fit].integers(2**62, size=block_rounds)[:rounds]
            if len(boosters) == 1 and is_large(rows, width):
                return boosters[fit].grow_on_threads(columns.astype(np.uint32), seeds, self._jobs)
            return boosters[fit].grow(columns.astype(np.uint32), seeds)

        blocks, losses, kept = [], [sum(booster.loss() for booster in boosters)], stage.max_rounds
        self.losses = self.losses or losses[:1]
        for done in progress(range(0, stage.max_rounds, block_rounds), "Boosting"):
            rounds = min(block_rounds, stage.max_rounds - done)
            blocks.append(list(in_parallel(partial(advance, rounds), range(len(boosters)), self._jobs)))
            losses.extend(sum(block.losses for block in blocks[-1]))
            if self.stops_early:
                kept = int(np.argmin(losses))
                recent = losses[-stage.patience :]
                if len(losses) > stage.patience and min(recent) > min(losses[: -stage.patience]) - _TOLERANCE * self.losses[0]:
                    break
        kept = kept if self._stages[0] else max(kept, 1)
        for fit, own in enumerate(zip(*blocks, strict=True)):
            grown = [Ensemble(Nodes.from_grown(block.nodes, self.categories), block.sizes) for block in own]
            self._stages[fit].append(Ensemble.joined(grown).first(kept * outputs))
        self.losses += losses[1 : kept + 1]
        return kept

    def scores(self, fit: int) -> Floats:
        """(outputs, rows) of one fit so far, on the scale of `problem.target`."""
        scores = np.tile(self.intercepts * bool(self._n_classes), (len(self.weights), 1))
        for trees in self._stages[fit]:
            trees.add_up(self.features, slice(None), scores, self._jobs)
        return scores.T

    def residuals(self, rows: Ints) -> Floats:
        """(outputs, rows): what the average of the fits leaves unexplained, times each row's weight."""
        scores = sum(self.scores(fit)[:, rows] for fit in range(len(self.splits))) / len(self.splits)
        predicted, probabilities = answers_from(scores.T, self._n_classes)
        if probabilities is None:
            return (self._target[rows] - predicted)[np.newaxis] * self.weights[rows]
        misses = (self._target[rows] == np.arange(self._n_classes)[:, np.newaxis]) - probabilities.T
        return misses[-len(scores) :] * self.weights[rows]

    def average(self, stages: slice = slice(None)) -> Ensemble:
        """The trees of all the fits, with values in the target's units that add up to their average."""
        trees = Ensemble.joined([trees for own in self._stages for trees in own[stages]])
        return trees.scaled(self._unit / len(self._stages))


def _starting_scores(examples: Examples, weights: Floats) -> tuple[Floats, float]:
    """The best constant scores, and the unit in which a quantity is fitted: its standard deviation."""
    if not examples.n_classes:
        largest = np.abs(examples.target).max() or 1.0  # dividing by it keeps squares from overflowing
        mean = np.average(examples.target / largest, weights=weights)
        deviation = np.sqrt(np.average((examples.target / largest - mean) ** 2, weights=weights))
        return np.array([mean * largest]), float(deviation * largest) or 1.0
    logs = np.log(np.maximum(np.bincount(examples.target, weights, examples.n_classes), 1e-9))
    return (logs - logs.mean() if examples.n_classes > 2 else np.diff(logs)), 1.0


def random_columns(candidates: Sequence[int] | Ints, width: int) -> ColumnDraw:
    def draw(random: np.random.Generator, trees: int) -> Ints:
        return np.sort(random.permuted(np.tile(candidates, (trees, 1)), axis=1)[:, :width], axis=1)

    return draw
