"""The experiments behind the discussion.

Training scores come from one year. Unseen scores come from a walk-forward over the whole history: learn on a
window of days, answer the block after it, move on, and refit everything, baskets and choices included.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.course.choosing import LEAST_DAYS, RATES, Candidate, Choice, Wishes, choose, majority_hits
from stockboost.course.days import Days
from stockboost.course.ensemble import Ensemble, Options, fit_ensemble
from stockboost.course.features import FAMILIES
from stockboost.course.source import DOW, HISTORY, TRAINING_YEAR, Source, read_days
from stockboost.errors import StockboostError
from stockboost.evaluation.folds import Fold, walk_forward
from stockboost.progress import progress

WINDOW = 250
LONGEST = 200
SMALL_SIZES = (1, 3, 5, 10)
#: Greedy boosting need not find the best small set, so small sets are tried at more rates than `learn` uses.
SMALL_SET_RATES = (0.25, 0.5, 0.75, 1.0, 1.25, 1.5)
#: Each family at the rate that `learn` prefers.
USUAL = {family: Options(family, rates[0]) for family, rates in reversed(RATES.items())}
HALVED, LITERAL = Options("stocks", 1.0), Options("stocks", 1.0, "literal")

_ROUNDS = {Options(*options): SMALL_SIZES[-1] for options in product(FAMILIES, SMALL_SET_RATES)}
_ROUNDS |= dict.fromkeys([*USUAL.values(), HALVED, LITERAL], LONGEST)


class Result(NamedTuple):
    """One way of learning, through the walk-forward. Stumps and training accuracy are means over windows."""

    stumps: float
    training: float
    unseen_hits: Bools


class BestSet(NamedTuple):
    """The options that do best on the training year with a few stumps, and that same pick on unseen days."""

    options: Options
    ensemble: Ensemble
    training: float
    unseen_hits: Bools


@dataclass(frozen=True)
class Experiment:
    """Everything learned from one stretch of days."""

    choice: Choice
    stocks_choice: Choice
    runs: dict[Options, Ensemble]

    @cached_property
    def training(self) -> dict[Options, Floats]:
        """Each run's accuracy on these days at 0, 1, 2... stumps."""
        days = self.choice.days
        return {options: run.hits(days, _ROUNDS[options]).mean(axis=1) for options, run in self.runs.items()}

    def best_options(self, size: int, *, baskets: bool) -> Options:
        rivals = [o for o in self.runs if (o.family != "stocks") == baskets and o.update == "halved"]
        return max(rivals, key=lambda options: self.training[options][size])


@dataclass(frozen=True)
class Study:
    history: Days
    folds: list[Fold]
    year: Experiment
    #: What each fold learned, and the days that it is tested on.
    windows: list[tuple[Experiment, Days]]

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

    def unseen_curve(self, options: Options) -> Bools:
        """(sizes, days): the hits of the first 0, 1, 2... stumps."""
        return np.hstack([window.runs[options].hits(block, LONGEST) for window, block in self.windows])

    def learned(self, *, stocks_only: bool = False) -> Result:
        """`learn` itself, choosing afresh in each window."""
        choices = [window.stocks_choice if stocks_only else window.choice for window, _ in self.windows]
        return self._result([choice.chosen for choice in choices])

    def fully_fitted(self, options: Options) -> Result:
        """One of `learn`'s candidates, boosted until it fits every training day."""
        candidates = (candidate for window, _ in self.windows for candidate in window.choice.candidates)
        return self._result([c for c in candidates if c.options == options and c.size is None])

    def best_set(self, size: int, *, baskets: bool) -> BestSet:
        options = self.year.best_options(size, baskets=baskets)
        hits = [
            window.runs[window.best_options(size, baskets=baskets)].hits(block, size)[size]
            for window, block in self.windows
        ]
        training = float(self.year.training[options][size])
        return BestSet(options, self.year.runs[options].first(size), training, np.concatenate(hits))

    def _result(self, candidates: list[Candidate]) -> Result:
        hits = [c.run.hits(block)[c.stumps] for c, (_, block) in zip(candidates, self.windows, strict=True)]
        stumps, training = np.mean([(c.stumps, c.training_accuracy) for c in candidates], axis=0)
        return Result(stumps, training, np.concatenate(hits))


def history_source(tickers: tuple[str, ...]) -> Source:
    """The longest bundled prices that have these stocks."""
    return Source((HISTORY if set(tickers) <= set(DOW) else TRAINING_YEAR,), tickers=tickers)


def study_source(source: Source) -> Study:
    """The whole bundled history is studied beside the assignment's training year."""
    is_bundled = source == Source((HISTORY,), tickers=source.tickers)
    return run_study(read_days(source), read_days(Source(tickers=source.tickers)) if is_bundled else None)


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
    return Study(history, folds, _experiment(year or history.take(slice(-WINDOW, None))), windows)


def _experiment(days: Days) -> Experiment:
    choice, stocks_choice = choose(days), choose(days, Wishes(stocks_only=True))
    offers = {family: offer(days) for family, offer in FAMILIES.items()}
    runs = {options: fit_ensemble(days, offers[options.family], options, n) for options, n in _ROUNDS.items()}
    return Experiment(choice, stocks_choice, runs)
