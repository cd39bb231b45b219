"""The gradient-boosting loop that `boost` and `additive` share.

With early stopping, several fits advance side by side, each with different rows held out. They stop together,
by the loss over all those rows, which is less noisy than any one fit's. The model is their average.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.learners.base import Examples, softmax
from stockboost.learners.gradient.settings import FEW_ROUNDS, BoostingSettings, plan_fits, tree_rule
from stockboost.learners.interface import Answers
from stockboost.learners.trees.nodes import Ensemble, Nodes
from stockboost.learners.trees.target_encoding import encode_categories
from stockboost.progress import progress
from stockboost.threads import in_parallel

if TYPE_CHECKING:
    from stockboost.engine.booster import Block, Booster

#: Each round grows a tree for each class.
MAX_CLASSES = 200

#: On noise, the chance that the log likelihood ratio ever passes this is at most 5%.
_SIGNIFICANT_LOG_RATIO = math.log(20)
#: A fall in the loss by this fraction counts as real, however few the rows.
_CLEAR_GAIN = 0.2
#: The fits stop once this many rounds have lowered the loss by less than the two tolerances together.
_PATIENCE = 40
#: A fraction of the best loss before those rounds.
_RELATIVE_TOLERANCE = 5e-4
#: A fraction of the starting loss. It is larger for classes: if they are separable, the loss falls for ever.
_REGRESSION_TOLERANCE, _CLASSIFICATION_TOLERANCE = 1e-5, 2e-4
#: Early stopping is checked after each block of rounds, which is limited in rounds and in cells processed.
_ROUNDS_PER_BLOCK, _CELLS_PER_BLOCK = 20, 100_000_000

#: Multiplying the second class's log-odds by these gives the log-odds against the first and second classes.
_AGAINST_EACH_CLASS = np.array([1.0, -1.0])
#: `exp` overflows a little above this.
_MAX_EXPONENT = 700.0

#: Given a generator and a number of trees, returns the (trees, width) columns that each tree may use.
ColumnDraw = Callable[[np.random.Generator, int], Ints]


def answers_from(scores: Floats, n_classes: int) -> Answers:
    """Predictions and class probabilities from (rows, outputs) raw scores: values or log-odds."""
    if not n_classes:
        return Answers(scores[:, 0], None)
    if n_classes > 2:
        return Answers(scores.argmax(axis=1), softmax(scores.T))
    odds_against = np.exp(np.minimum(scores * _AGAINST_EACH_CLASS, _MAX_EXPONENT))
    return Answers(odds_against.argmin(axis=1), np.reciprocal(odds_against + 1.0))


class Stage(NamedTuple):
    """A run of rounds with one kind of tree. `BoostingSettings.learning_rate`, if set, overrides this one."""

    depth: int
    learning_rate: float
    max_bins: int
    draw_columns: ColumnDraw
    max_rounds: int
    #: No round is kept unless the held-out loss falls by this fraction.
    min_gain: float = 0.0


#: For each fit, its trees so far. A regression target is standardised, so no setting depends on its unit.
Boosted = list[Ensemble]


class Boosting:
    """The encoded training data, the rows that each fit trains on and holds out, and the loop over rounds."""

    def __init__(self, examples: Examples, settings: BoostingSettings, seed: int, jobs: int | None) -> None:
        if examples.n_classes > MAX_CLASSES:
            raise StockboostError(
                f"The target has {examples.n_classes:,} classes, and gradient boosting takes at most "
                f"{MAX_CLASSES}. Use --learner lda or logistic, or --task regress if it is a quantity."
            )
        self._settings, self._seed, self._jobs, self._n_classes = settings, seed, jobs, examples.n_classes
        self.categories, self.features = encode_categories(examples, seed)
        self._weights = examples.row_weights() / examples.row_weights().mean()
        self._splits, self._averaged = plan_fits(examples, settings, seed)
        self._horizon = None if examples.times is None else max(examples.horizon, 1)
        # In time order, the intercept must not see the held-out rows, or every tree would look worse than it.
        known = slice(None) if examples.times is None else self._splits[0].train
        self.intercepts, self._unit = _best_constant(
            examples.target[known], self._weights[known], examples.n_classes
        )
        self._target = examples.target.astype(float)
        if not examples.n_classes:
            self._target = self._target / self._unit - self.intercepts / self._unit

    @property
    def stops_early(self) -> bool:
        return len(self._splits[0].held_out) > 0

    @property
    def n_fits(self) -> int:
        """How many fits the model averages."""
        return len(self._averaged)

    def random_columns(self, fraction: float, at_least: int) -> ColumnDraw:
        """A sampler of each tree's columns.

        It draws `max_features` of them if that is set. Otherwise it draws `fraction` of them, but `at_least`
        so many, if the fit stops early and has enough rounds; and all of them if not.
        """
        settings, columns = self._settings, self.features.shape[1]
        if settings.max_features:
            width = max(int(settings.max_features * columns), 1)
        elif settings.early_stopping and settings.n_estimators >= FEW_ROUNDS:
            width = max(round(fraction * columns), at_least)
        else:
            width = columns
        return lambda random, trees: np.sort(random.random((trees, columns)).argsort()[:, :width])

    def run(self, stage: Stage, after: Boosted | None = None) -> Boosted:
        """Add rounds to every fit, from a constant or `after` an earlier stage, until they stop helping."""
        max_rounds = stage.max_rounds
        if self._settings.early_stopping and not self.stops_early:  # too few rows to hold any out
            max_rounds = min(max_rounds, FEW_ROUNDS)
        boosters = self._boosters(stage, after)
        grown: list[list[Ensemble]] = [[] for _ in boosters]
        losses = np.array([sum(booster.loss() for booster in boosters)])
        for blocks in progress(self._blocks(boosters, stage, max_rounds), "Boosting"):
            for trees, block in zip(grown, blocks, strict=True):
                trees.append(Ensemble(Nodes.from_grown(block.nodes, self.categories), block.sizes))
            losses = np.append(losses, sum(block.losses for block in blocks))
            if self.stops_early and self._has_stalled(losses):
                break

        rounds = self._best_round(losses, stage.min_gain) if self.stops_early else max_rounds
        if after and not rounds:
            return after
        # A first stage keeps at least one round, so that no ensemble is empty.
        kept = [Ensemble.joined(trees).first(max(rounds, 1) * len(self.intercepts)) for trees in grown]
        return [Ensemble.joined(both) for both in zip(after, kept, strict=True)] if after else kept

    @property
    def unseen_by_first_fit(self) -> Ints | None:
        """The rows that the first fit held out at random. None if target encoding has used their targets."""
        at_random = self.stops_early and self._horizon is None
        return self._splits[0].held_out if at_random and not self.categories.encodings else None

    def average(self, blend: Sequence[tuple[Boosted, float]], fits: range | None = None) -> Ensemble:
        """One ensemble that averages the fits, in the target's unit. `blend` pairs trees with weights."""
        fits = fits or self._averaged
        scale = self._unit / len(fits)
        return Ensemble.joined(
            [part[fit].scaled(share * scale) for part, share in blend if share for fit in fits]
        )

    def residuals(self, boosted: Boosted, rows: Ints) -> Floats:
        """The first fit's weighted residuals on these rows, shaped (outputs, rows)."""
        predicted, probabilities = answers_from(self._scores(boosted[0], rows), self._n_classes)
        if probabilities is None:
            return (self._target[rows] - predicted)[np.newaxis] * self._weights[rows]
        one_hot = self._target[rows] == np.arange(self._n_classes)[:, np.newaxis]
        residuals_by_class = one_hot - probabilities.T
        return residuals_by_class[-len(self.intercepts) :] * self._weights[rows]

    def best_share(self, first: Boosted, second: Boosted) -> float:
        """The weight of `second`, in steps of 0.1, that gives a blend of the two its lowest held-out loss."""
        one, other = self._held_out_scores(first), self._held_out_scores(second)
        shares = np.arange(11) / 10
        return float(min(shares, key=lambda share: self._losses(one + share * (other - one)).sum()))

    def held_out_losses(self, boosted: Boosted) -> Floats:
        """The weighted loss of each row that a fit held out, fit by fit."""
        return self._losses(self._held_out_scores(boosted))

    def _held_out_scores(self, boosted: Boosted) -> Floats:
        return np.vstack(
            [self._scores(trees, split.held_out) for trees, split in zip(boosted, self._splits, strict=True)]
        )

    def _losses(self, held_out_scores: Floats) -> Floats:
        rows = np.concatenate([split.held_out for split in self._splits])
        predicted, probabilities = answers_from(held_out_scores, self._n_classes)
        if probabilities is None:
            return self._weights[rows] * (predicted - self._target[rows]) ** 2
        of_true_class = probabilities[np.arange(len(rows)), self._target[rows].astype(np.intp)]
        return -self._weights[rows] * np.log(of_true_class + 1e-300)

    def _blocks(self, boosters: list[Booster], stage: Stage, max_rounds: int) -> Iterator[list[Block]]:
        """Yield each fit's next block of rounds. Threads take a fit each, or share one large fit's trees."""
        from stockboost.engine.grower import is_large

        rows, outputs = len(self._target), len(self.intercepts)
        generators = [np.random.default_rng([self._seed, stage.depth, fit]) for fit in range(len(boosters))]
        width = stage.draw_columns(np.random.default_rng(0), 1).shape[1]
        block_rounds = int(np.clip(_CELLS_PER_BLOCK // (rows * outputs * width), 1, _ROUNDS_PER_BLOCK))

        def advance(rounds: int, fit: int) -> Block:
            # A whole block is drawn, so that the first rounds do not depend on how many follow.
            drawn = stage.draw_columns(generators[fit], block_rounds * outputs)
            columns = drawn[: rounds * outputs].astype(np.uint32)
            seeds = generators[fit].integers(2**62, size=block_rounds)[:rounds]
            if len(boosters) == 1 and is_large(rows, width):
                return boosters[fit].grow_on_threads(columns, seeds, self._jobs)
            return boosters[fit].grow(columns, seeds)

        for done in range(0, max_rounds, block_rounds):
            rounds = min(block_rounds, max_rounds - done)
            yield list(in_parallel(partial(advance, rounds), range(len(boosters)), self._jobs))

    def _has_stalled(self, losses: Floats) -> bool:
        patience = self._settings.n_iter_no_change or _PATIENCE
        if len(losses) <= patience:
            return False
        before, since = losses[:-patience].min(), losses[-patience:].min()
        tolerance = _CLASSIFICATION_TOLERANCE if self._n_classes else _REGRESSION_TOLERANCE
        return bool(before - since <= _RELATIVE_TOLERANCE * before + tolerance * losses[0])

    def _best_round(self, losses: Floats, min_gain: float) -> int:
        """How many rounds to keep: up to the lowest held-out loss, or 0 if that gains too little.

        `losses[0]` is the loss before any round. Rows in time order are validated on a single period, so
        there the gain must also be large or statistically significant.
        """
        best = int(losses.argmin())
        if losses[best] >= losses[0] * (1 - min_gain):
            return 0
        if self._horizon is None or losses[best] <= losses[0] * (1 - _CLEAR_GAIN):
            return best
        if self._n_classes:
            log_likelihood_ratio = losses[0] - losses[best]
        else:
            log_likelihood_ratio = len(self._splits[0].held_out) / 2 * math.log(losses[0] / losses[best])
        # Labels that overlap in time count the same evidence `horizon` times, so the threshold is scaled up.
        return best if log_likelihood_ratio > _SIGNIFICANT_LOG_RATIO * self._horizon else 0

    def _scores(self, trees: Ensemble | None, rows: Ints | slice = slice(None)) -> Floats:
        """The (rows, outputs) raw scores of these trees: log-odds, or values of the standardised target."""
        features = self.features[rows]
        scores = np.tile(self.intercepts if self._n_classes else 0.0, (len(features), 1))
        if trees:
            trees.add_up(features, slice(None), scores, self._jobs)
        return scores

    def _boosters(self, stage: Stage, after: Boosted | None) -> list[Booster]:
        from stockboost.engine.booster import Booster, Problem  # only fitting pays for importing numba
        from stockboost.engine.grower import bin_table

        rule = tree_rule(self._settings, len(self._target), stage.depth, stage.learning_rate)
        table = bin_table(self.features, self.categories.split_by_sets, stage.max_bins, self._jobs)
        problem = Problem(table, self._target, self._n_classes, self._weights, self.categories.set_bytes)
        return [
            Booster(problem, rule, self._scores(after[fit] if after else None).T, *split)
            for fit, split in enumerate(self._splits)
        ]


def _best_constant(target: np.ndarray, weights: Floats, n_classes: int) -> tuple[Floats, float]:
    """The (outputs,) intercepts of least loss, and the target's standard deviation (1 for classes)."""
    if not n_classes:
        mean = np.average(target, weights=weights)
        largest = np.abs(target - mean).max()  # dividing by it keeps squares from underflowing
        if not largest:
            return np.array([mean]), 1.0
        return np.array([mean]), largest * math.sqrt(
            np.average(((target - mean) / largest) ** 2, weights=weights)
        )
    totals = np.bincount(target, weights, n_classes)
    logs = np.log(np.where(totals > 0, totals, weights.min() / 2))
    return (logs - logs.mean() if n_classes > 2 else np.diff(logs)), 1.0
