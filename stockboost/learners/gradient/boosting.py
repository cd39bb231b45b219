"""The gradient-boosting loop that `boost` and `additive` share, and its settings.

With early stopping, several fits advance side by side, each with other rows held out. They stop together,
by the loss over all those rows, which is steadier than any one fit's. The model is their average.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError
from stockboost.learners.base import Examples, as_shares, softmax
from stockboost.learners.holdout import Holdout, holdouts
from stockboost.learners.interface import Answers, Settings
from stockboost.learners.tree import MOST_MEMBERS
from stockboost.learners.trees.nodes import Ensemble, Nodes
from stockboost.learners.trees.target_encoding import encode_categories
from stockboost.progress import progress
from stockboost.threads import in_parallel

if TYPE_CHECKING:
    from stockboost.engine.booster import Block, Booster, TreeRule

#: Each round grows a tree for each class.
MAX_CLASSES = 200
MAX_BINS = 255


class _FitPlan(NamedTuple):
    #: The largest table that it is for, in rows times outputs.
    max_size: float
    n_fits: int
    validation_fraction: float


#: Averaging several fits helps small tables most, and costs them least.
_FIT_PLANS = [
    _FitPlan(15_000, n_fits=6, validation_fraction=1 / 6),
    _FitPlan(40_000, n_fits=4, validation_fraction=1 / 8),
    _FitPlan(120_000, n_fits=2, validation_fraction=0.1),
    _FitPlan(math.inf, n_fits=1, validation_fraction=0.1),
]
#: A fit that would train on less of the weight than this is skipped. That happens when it holds out a group,
#: or a row, that is most of the table. Its poor loss would stop the other fits at once.
_MIN_TRAINING_SHARE = 1 / 3
#: Of rows in time order, the latest fraction that is held out.
_LATEST_FRACTION = 0.2
#: On noise, the chance that the log likelihood ratio ever passes this is at most 5%.
_SIGNIFICANT_LOG_RATIO = math.log(20)
#: A fall in the loss by this fraction counts as real, however few the rows.
_CLEAR_GAIN = 0.2
#: The fits stop once this many rounds have lowered the loss by less than the two tolerances together.
_PATIENCE = 40
#: A fraction of the current loss.
_RELATIVE_TOLERANCE = 5e-4
#: A fraction of the starting loss. It is larger for classes: if they are separable, the loss falls for ever.
_REGRESSION_TOLERANCE, _CLASSIFICATION_TOLERANCE = 1e-5, 2e-4
#: The fits compare their losses after this many rounds, or sooner if that would take over this many cells.
_ROUNDS_PER_BLOCK, _CELLS_PER_BLOCK = 20, 100_000_000

#: A randomised node tries one cut in a column for this many rows of the table, but at least this many cuts.
#: Where rows are few the best cut is mostly luck, and near misses from many trees smooth the curve.
_ROWS_PER_CUT, _MIN_CUTS = 512, 4
#: With fewer rounds than this allowed, a randomised tree sees every column and takes longer steps.
_FEW_ROUNDS, _MAX_RATE = 100, 0.5
#: The rate of stumps on a table of up to this many rows.
_STUMP_RATE, _STUMP_ROWS = 0.2, 1000
#: The default leaf is never so large that the rows could not fill this many.
_MIN_LEAVES = 10

#: Times the second class's log-odds, these give the log-odds against each of two classes.
_AGAINST_EACH_CLASS = np.array([1.0, -1.0])
_MAX_EXPONENT = 700.0

#: In: a generator and a number of trees. Out: for each tree, a row of the columns that it may use.
ColumnDraw = Callable[[np.random.Generator, int], Ints]


@dataclass(frozen=True)
class BoostingSettings(Settings):
    """A setting left as None is chosen from the size of the table, and by whether the fit stops early."""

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
    max_bins: int | None = None
    early_stopping: bool = True
    validation_fraction: float | None = None
    #: Rounds without a better held-out loss before the fits stop.
    n_iter_no_change: int | None = None
    #: How many early-stopped fits are averaged, each holding out other rows.
    n_fits: int | None = None

    def __post_init__(self) -> None:
        check_number("n_estimators", self.n_estimators, 1, MOST_MEMBERS, whole=True)
        check_choice("early_stopping", self.early_stopping, [True, False])
        for name, least, most, whole in [
            ("learning_rate", 1e-6, 2, False),
            ("subsample", 1e-6, 1, False),
            ("max_features", 1e-6, 1, False),
            ("l2_regularization", 0, 1e12, False),
            ("min_samples_leaf", 1, 2**31, True),
            ("max_bins", 2, MAX_BINS, True),
            ("validation_fraction", 0.01, 0.5, False),
            ("n_iter_no_change", 1, MOST_MEMBERS, True),
            ("n_fits", 1, 100, True),
        ]:
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), least, most, whole=whole)


def output_count(n_classes: int) -> int:
    """Two classes share one score, the second's log-odds."""
    return n_classes if n_classes > 2 else 1


def stump_rate(rows: int) -> float:
    """A stump has two leaves, so on a large table its step is well measured and can be long."""
    return min(max(_STUMP_RATE * (rows / _STUMP_ROWS) ** (1 / 3), _STUMP_RATE), _MAX_RATE)


def answers_from(scores: Floats, n_classes: int) -> Answers:
    """From (rows, outputs) sums."""
    if not n_classes:
        return Answers(scores[:, 0], None)
    if n_classes > 2:
        return Answers(scores.argmax(axis=1), softmax(scores.T))
    odds_against = np.exp(np.minimum(scores * _AGAINST_EACH_CLASS, _MAX_EXPONENT))
    return Answers(odds_against.argmin(axis=1), np.reciprocal(odds_against + 1.0))


class Stage(NamedTuple):
    """Rounds of one kind of tree. The user's settings override the rate."""

    depth: int
    learning_rate: float
    max_bins: int
    draw_columns: ColumnDraw
    max_rounds: int
    #: No round is kept unless the held-out loss falls by this part of it.
    min_gain: float = 0.0


#: For each fit, its trees so far. A quantity is in standard deviations, so no setting depends on its unit.
Boosted = list[Ensemble]


class Boosting:
    """A table made ready for boosting, and the rows that each fit trains on and holds out."""

    def __init__(self, examples: Examples, settings: BoostingSettings, seed: int, jobs: int | None) -> None:
        if examples.n_classes > MAX_CLASSES:
            raise StockboostError(
                f"The target has {examples.n_classes:,} classes, and gradient boosting takes at most "
                f"{MAX_CLASSES}. Use --learner lda or logistic, or --task regress if it is a quantity."
            )
        self._settings, self._seed, self._jobs, self._n_classes = settings, seed, jobs, examples.n_classes
        self.categories, self.features = encode_categories(examples, seed)
        self._weights = examples.row_weights() / examples.row_weights().mean()
        self._splits, self._averaged = _plan_fits(examples, settings, seed)
        self._horizon = None if examples.times is None else max(examples.horizon, 1)
        # A start that knew the level of the latest rows would make every tree look like a step back.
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
        """Each tree draws `max_features` of the columns. A randomised tree by default draws this many."""
        settings, columns = self._settings, self.features.shape[1]
        if settings.max_features:
            width = max(int(settings.max_features * columns), 1)
        elif settings.early_stopping and settings.n_estimators >= _FEW_ROUNDS:
            width = max(round(fraction * columns), at_least)
        else:
            width = columns
        return lambda random, trees: np.sort(random.random((trees, columns)).argsort()[:, :width])

    def run(self, stage: Stage, after: Boosted | None = None) -> Boosted:
        """Add rounds to every fit, from a constant or `after` an earlier stage, until they stop helping."""
        max_rounds = stage.max_rounds
        if self._settings.early_stopping and not self.stops_early:  # too few rows to hold any out
            max_rounds = min(max_rounds, _FEW_ROUNDS)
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
        kept = [Ensemble.joined(trees).first(max(rounds, 1) * len(self.intercepts)) for trees in grown]
        return [Ensemble.joined(both) for both in zip(after, kept, strict=True)] if after else kept

    @property
    def unseen_by_first_fit(self) -> Ints | None:
        """The rows that it held out at random, unless their targets reached it through an encoding."""
        at_random = self.stops_early and self._horizon is None
        return self._splits[0].held_out if at_random and not self.categories.encodings else None

    def average(self, blend: Sequence[tuple[Boosted, float]], fits: range | None = None) -> Ensemble:
        """Trees that add up to the fits' average, in the target's own unit. Each part has its share."""
        fits = fits or self._averaged
        scale = self._unit / len(fits)
        return Ensemble.joined(
            [part[fit].scaled(share * scale) for part, share in blend if share for fit in fits]
        )

    def residuals(self, boosted: Boosted, rows: Ints) -> Floats:
        """(outputs, rows): what the first fit leaves unexplained, times each row's weight."""
        predicted, probabilities = answers_from(self._scores(boosted[0], rows), self._n_classes)
        if probabilities is None:
            return (self._target[rows] - predicted)[np.newaxis] * self._weights[rows]
        misses = (self._target[rows] == np.arange(self._n_classes)[:, np.newaxis]) - probabilities.T
        return misses[-len(self.intercepts) :] * self._weights[rows]

    def best_share(self, first: Boosted, second: Boosted) -> float:
        """The share of `second`, in tenths, at which a blend of the two does best on the held-out rows."""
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
        """A few more rounds of each fit. Threads take a fit each, or share the trees of one large fit."""
        from stockboost.engine.grower import is_large

        rows, outputs = len(self._target), len(self.intercepts)
        randoms = [np.random.default_rng([self._seed, stage.depth, fit]) for fit in range(len(boosters))]
        width = stage.draw_columns(np.random.default_rng(0), 1).shape[1]
        size = int(np.clip(_CELLS_PER_BLOCK // (rows * outputs * width), 1, _ROUNDS_PER_BLOCK))

        def advance(rounds: int, fit: int) -> Block:
            # A whole block is drawn, so that the first rounds do not depend on how many follow.
            columns = stage.draw_columns(randoms[fit], size * outputs)[: rounds * outputs].astype(np.uint32)
            seeds = randoms[fit].integers(2**62, size=size)[:rounds]
            if len(boosters) == 1 and is_large(rows, width):
                return boosters[fit].grow_on_threads(columns, seeds, self._jobs)
            return boosters[fit].grow(columns, seeds)

        for done in range(0, max_rounds, size):
            rounds = min(size, max_rounds - done)
            yield list(in_parallel(partial(advance, rounds), range(len(boosters)), self._jobs))

    def _has_stalled(self, losses: Floats) -> bool:
        patience = self._settings.n_iter_no_change or _PATIENCE
        if len(losses) <= patience:
            return False
        before, since = losses[:-patience].min(), losses[-patience:].min()
        tolerance = _CLASSIFICATION_TOLERANCE if self._n_classes else _REGRESSION_TOLERANCE
        return bool(before - since <= _RELATIVE_TOLERANCE * before + tolerance * losses[0])

    def _best_round(self, losses: Floats, min_gain: float) -> int:
        """The round of least loss. Rows in time order are tested on one period, so 0 unless significant."""
        best = int(losses.argmin())
        if losses[best] >= losses[0] * (1 - min_gain):
            return 0
        if self._horizon is None or losses[best] <= losses[0] * (1 - _CLEAR_GAIN):
            return best
        if self._n_classes:
            log_likelihood_ratio = losses[0] - losses[best]
        else:
            log_likelihood_ratio = len(self._splits[0].held_out) / 2 * math.log(losses[0] / losses[best])
        # Overlapping labels count each piece of luck once for each date of the horizon.
        return best if log_likelihood_ratio > _SIGNIFICANT_LOG_RATIO * self._horizon else 0

    def _scores(self, trees: Ensemble | None, rows: Ints | slice = slice(None)) -> Floats:
        """(rows, outputs)"""
        features = self.features[rows]
        scores = np.tile(self.intercepts if self._n_classes else 0.0, (len(features), 1))
        if trees:
            trees.add_up(features, slice(None), scores, self._jobs)
        return scores

    def _boosters(self, stage: Stage, after: Boosted | None) -> list[Booster]:
        from stockboost.engine.booster import Booster, Problem  # only fitting pays for importing numba
        from stockboost.engine.grower import bin_table

        rule = self._rule(stage)
        table = bin_table(self.features, self.categories.split_by_sets, stage.max_bins, self._jobs)
        problem = Problem(table, self._target, self._n_classes, self._weights, self.categories.set_bytes)
        return [
            Booster(problem, rule, self._scores(after[fit] if after else None).T, *split)
            for fit, split in enumerate(self._splits)
        ]

    def _rule(self, stage: Stage) -> TreeRule:
        """With early stopping, trees are randomised: there are rounds to spare, and fits to average."""
        from stockboost.engine.booster import TreeRule
        from stockboost.engine.splits import Limits

        settings, rows = self._settings, len(self._target)
        if settings.early_stopping:
            rate = min(stage.learning_rate * max(_FEW_ROUNDS / settings.n_estimators, 1), _MAX_RATE)
            subsample, l2, leaf_rows, cuts = 0.8, 2.0, 3, max(rows // _ROWS_PER_CUT, _MIN_CUTS)
        else:  # the textbook's trees, with scikit-learn's defaults
            rate, subsample, l2, leaf_rows, cuts = 0.1, 1.0, 0.0, 20, MAX_BINS
        leaf_rows = int(settings.min_samples_leaf or np.clip(rows // _MIN_LEAVES, 1, leaf_rows))
        return TreeRule(
            Limits(int(stage.depth), 2 * leaf_rows, leaf_rows),
            learning_rate=float(settings.learning_rate or rate),
            l2=float(l2 if settings.l2_regularization is None else settings.l2_regularization),
            subsample=float(settings.subsample or subsample),
            cuts=cuts,
        )


def _plan_fits(examples: Examples, settings: BoostingSettings, seed: int) -> tuple[list[Holdout], range]:
    """The rows of each fit, and which of the fits the model averages."""
    rows = len(examples.target)
    whole = Holdout(np.arange(rows), np.arange(0))
    if not settings.early_stopping:
        return [whole], range(1)
    if examples.times is not None:
        # One fit only tells the others when to stop. They learn from the latest rows too, which matter most.
        latest = holdouts(examples, 1, settings.validation_fraction or _LATEST_FRACTION, seed)
        splits = latest + [whole] * (settings.n_fits or 1)
        return splits, range(len(latest), len(splits))
    size = rows * output_count(examples.n_classes)
    plan = next(plan for plan in _FIT_PLANS if size <= plan.max_size)
    fraction = settings.validation_fraction or plan.validation_fraction
    splits = holdouts(examples, settings.n_fits or plan.n_fits, fraction, seed)
    weights = as_shares(examples.row_weights())
    splits = [split for split in splits if weights[split.train].sum() >= _MIN_TRAINING_SHARE] or [whole]
    return splits, range(len(splits))


def _best_constant(target: np.ndarray, weights: Floats, n_classes: int) -> tuple[Floats, float]:
    """The scores that do best without any tree, and the standard deviation of a quantity, or 1."""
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
