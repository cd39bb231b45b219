"""The settings that `boost` and `additive` share, and the defaults chosen for those left as None."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stockboost.checks import check_choice, check_number
from stockboost.learners.base import Examples, as_shares
from stockboost.learners.holdout import Holdout, holdouts
from stockboost.learners.interface import Settings
from stockboost.learners.tree import MOST_MEMBERS

if TYPE_CHECKING:
    from stockboost.engine.booster import TreeRule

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
#: When rows are in time order, this fraction is held out from the end.
_LATEST_FRACTION = 0.2

#: With early stopping, a node tries only rows / 512 of a column's cuts, but at least 4. On few rows the best
#: cut is mostly noise, and averaging many trees' nearby cuts gives a smoother fit.
_ROWS_PER_CUT, _MIN_CUTS = 512, 4
#: With early stopping and `n_estimators` under this, trees see every column and the learning rate is raised.
FEW_ROUNDS = 100
#: The highest default learning rate.
_MAX_RATE = 0.5
#: The learning rate of stumps on a table of up to this many rows.
_STUMP_RATE, _STUMP_ROWS = 0.2, 1000
#: The default `min_samples_leaf` is lowered on a small table, so that a tree can have this many leaves.
_MIN_LEAVES = 10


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
    """The default learning rate of stumps. It grows with the rows, as their leaf values get less noisy."""
    return min(max(_STUMP_RATE * (rows / _STUMP_ROWS) ** (1 / 3), _STUMP_RATE), _MAX_RATE)


def tree_rule(settings: BoostingSettings, rows: int, depth: int, default_rate: float) -> TreeRule:
    """The hyperparameters of each tree: the user's settings, or else the defaults.

    With early stopping, the defaults randomise the trees, as there are rounds to spare and fits to average.
    """
    from stockboost.engine.booster import TreeRule
    from stockboost.engine.splits import Limits

    if settings.early_stopping:
        rate = min(default_rate * max(FEW_ROUNDS / settings.n_estimators, 1), _MAX_RATE)
        subsample, l2, leaf_rows, cuts = 0.8, 2.0, 3, max(rows // _ROWS_PER_CUT, _MIN_CUTS)
    else:  # the textbook's trees, with scikit-learn's defaults
        rate, subsample, l2, leaf_rows, cuts = 0.1, 1.0, 0.0, 20, MAX_BINS
    leaf_rows = int(settings.min_samples_leaf or np.clip(rows // _MIN_LEAVES, 1, leaf_rows))
    return TreeRule(
        Limits(int(depth), 2 * leaf_rows, leaf_rows),
        learning_rate=float(settings.learning_rate or rate),
        l2=float(l2 if settings.l2_regularization is None else settings.l2_regularization),
        subsample=float(settings.subsample or subsample),
        cuts=cuts,
    )


def plan_fits(examples: Examples, settings: BoostingSettings, seed: int) -> tuple[list[Holdout], range]:
    """The training and held-out rows of each fit, and the indices of the fits that the model averages."""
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
