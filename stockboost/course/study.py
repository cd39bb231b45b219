"""The experiments behind the discussion.

Training scores come from one year. Unseen scores come from a walk-forward over the whole history: learn on a
window of days, answer the block after it, move on, and refit everything, the basket and the choices included.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.course.basket import fit_basket
from stockboost.course.choosing import LEAST_DAYS, Choice, Overrides, choose, majority_hits
from stockboost.course.days import Days
from stockboost.course.fitting import BoostingOptions, Features, fit_stumps
from stockboost.course.model import hits, hits_by_size, stumps_of, vote_shares
from stockboost.course.trace import best_by_feature, searches_by_feature
from stockboost.errors import StockboostError
from stockboost.evaluation.folds import Fold, walk_forward
from stockboost.learners.model import Model
from stockboost.progress import progress

WINDOW = 250
LONGEST = 200
SIZES = range(1, LONGEST + 1)
FEATURE_SETS: tuple[Features, ...] = ("stocks", "all")
#: Greedy boosting need not find the best small set, so small sets are tried at more rates than `learn` uses.
RATES = (0.5, 0.25, 0.75, 1.0)
#: Each set of features at the rate that `learn` prefers.
USUAL = {features: Overrides(features).options()[0] for features in FEATURE_SETS}
HALVED, LITERAL = BoostingOptions("stocks", 1.0), BoostingOptions("stocks", 1.0, "literal")

_RUNS = [*(BoostingOptions(features, rate) for features in FEATURE_SETS for rate in RATES), LITERAL]


class Outcome(NamedTuple):
    """One way of learning, through the walk-forward. Stumps and training accuracy are means over windows."""

    stumps: float
    training: float
    unseen_hits: Bools


@dataclass(frozen=True)
class Window:
    """Everything learned from one stretch of days."""

    days: Days
    choices: dict[Features, Choice]
    runs: dict[BoostingOptions, Model]
    #: Each run's accuracy on these days with 1, 2, 3... stumps.
    training: dict[BoostingOptions, Floats]

    def best_options(self, features: Features, size: int) -> BoostingOptions:
        rivals = [BoostingOptions(features, rate) for rate in RATES]
        return max(rivals, key=lambda options: self.training[options][size - 1])


class StocksInYear(NamedTuple):
    """How each stock went with the index in one calendar year. Each is (stocks,)."""

    #: The accuracy of the stock's own best stump.
    accuracy: Floats
    basket_weights: Floats
    #: Its share of the vote that its own stumps hold in `learn`'s usual model.
    own_shares: Floats


@dataclass(frozen=True)
class Study:
    history: Days
    folds: list[Fold]
    year: Window
    #: What each fold learned, and the days that it is tested on.
    windows: list[tuple[Window, Days]]
    #: (sizes, unseen days): the hits of each run with 1, 2, 3... stumps.
    unseen: dict[BoostingOptions, Bools]
    stocks_by_year: dict[int, StocksInYear]

    @property
    def unseen_days(self) -> Days:
        return self.history.take(slice(self.folds[0].test[0], None))

    @property
    def majority_hits(self) -> Bools:
        return majority_hits(self.history, self.folds)

    @property
    def mean_return_hits(self) -> Bools:
        """The rule that needs no learning: up if the stocks rose on average."""
        return (self.unseen_days.returns.mean(axis=1) > 0) == self.unseen_days.went_up

    def learned(self, features: Features = "all") -> Outcome:
        """`learn` itself, choosing afresh in each window."""
        return self._outcome([window.choices[features].model for window, _ in self.windows])

    def fully_fitted(self, options: BoostingOptions) -> Outcome:
        """One of `learn`'s candidates, boosted until it fits every training day."""
        candidates = (c for window, _ in self.windows for c in window.choices["all"].candidates)
        return self._outcome([c.model for c in candidates if c.options == options and c.limit is None])

    def best_set_hits(self, features: Features, size: int) -> Bools:
        """On unseen days, so many stumps at the rate that does best on each window's training days."""
        best = [(window.runs[window.best_options(features, size)], block) for window, block in self.windows]
        return np.concatenate([hits_by_size(model, block, [size])[0] for model, block in best])

    def _outcome(self, models: list[Model]) -> Outcome:
        pairs = list(zip(models, self.windows, strict=True))
        return Outcome(
            float(np.mean([len(stumps_of(model)) for model in models])),
            float(np.mean([hits(model, window.days).mean() for model, (window, _) in pairs])),
            np.concatenate([hits(model, block) for model, (_, block) in pairs]),
        )


def run_study(history: Days, year: Days | None = None) -> Study:
    """Study `history`. The training year is its last window unless one is given."""
    window = min(WINDOW, len(history) // 2)
    if window < LEAST_DAYS:
        raise StockboostError(
            f"A study needs at least {2 * LEAST_DAYS} days, and {history.period} has {len(history)}. "
            "Widen --from and --to, or give longer files."
        )
    folds = walk_forward(len(history), window, step=window // 2, window=window)
    windows = [
        (_experiment(history.take(f.train)), history.take(f.test)) for f in progress(folds, "Studying")
    ]
    unseen = {
        options: np.hstack([hits_by_size(fitted.runs[options], block, SIZES) for fitted, block in windows])
        for options in (*USUAL.values(), HALVED, LITERAL)
    }
    years = {at: history.take(rows) for at, rows in history.by_year(np.arange(len(history))).items()}
    stocks = {at: _stocks_in(days) for at, days in years.items() if len(days) >= window / 2}
    return Study(
        history, folds, _experiment(year or history.take(slice(-WINDOW, None))), windows, unseen, stocks
    )


def _experiment(days: Days) -> Window:
    choices = {features: choose(days, Overrides(features)) for features in FEATURE_SETS}
    runs = {options: fit_stumps(days, options, LONGEST) for options in _RUNS}
    training = {options: hits_by_size(model, days, SIZES).mean(axis=1) for options, model in runs.items()}
    return Window(days, choices, runs, training)


def _stocks_in(days: Days) -> StocksInYear:
    best = best_by_feature(searches_by_feature(days.returns, days), days, np.full(len(days), 1 / len(days)))
    return StocksInYear(
        np.array([round(1 - error, 10) for _, error in best]),
        fit_basket(days.returns, days.index_returns),
        vote_shares(fit_stumps(days, USUAL["all"])).own,
    )
