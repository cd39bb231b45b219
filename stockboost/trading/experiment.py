"""One strategy as the user described it, to be tried on one instrument or on each of many."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from stockboost.errors import StockboostError
from stockboost.evaluation.workers import run_tasks
from stockboost.learners.recipe import Recipe
from stockboost.progress import progress
from stockboost.trading.backtest import Backtest
from stockboost.trading.bars import Loaded, bars_between
from stockboost.trading.extras import Extras
from stockboost.trading.feature_options import FeatureOptions
from stockboost.trading.forecasts import Strategy, TrainingBars
from stockboost.trading.luck import luck_of_each
from stockboost.trading.signals import OwnSignals
from stockboost.trading.trade_options import TradeOptions
from stockboost.trading.walkforward import Schedule


class Trials(NamedTuple):
    #: By ticker. Each one's luck is that of the best of them all.
    tests: dict[str, Backtest]
    #: Why each of the other tickers could not be tested.
    failures: dict[str, str]


@dataclass(frozen=True)
class Experiment:
    #: A learner, or the user's own signals.
    source: Recipe | OwnSignals
    trading: TradeOptions
    features: FeatureOptions
    extras: Extras
    schedule: Schedule
    confidence: float
    first: date | None
    last: date | None
    seed: int

    def run(
        self, loaded: Loaded, jobs: int | None = None, alone: bool = True
    ) -> tuple[Backtest, TrainingBars | None]:
        """The backtest and, if its signals were learned, what from."""
        period, instrument = bars_between(loaded.bars, self.first, self.last), loaded.instrument
        bars, plan, training = loaded.bars[: period.stop], self.trading.plan(instrument), None
        stop, target = plan.cells[0] if len(plan.cells) == 1 else (None, None)
        labelling = self.features.labelling(instrument, stop, target, plan.rules.max_bars)
        if isinstance(self.source, OwnSignals):
            signals = self.source.on(
                loaded.bars, loaded.traded, horizon=labelling.horizon, has_exit=plan.has_exit, alone=alone
            )
        else:
            strategy = Strategy(
                self.source, self.features.settings(self.extras), labelling, self.confidence, self.schedule
            )
            training = TrainingBars(bars, strategy, self.extras.of(instrument.name))
            signals = training.signals(period.start, seed=self.seed, jobs=jobs)
        return Backtest(bars, instrument, signals, plan, start=period.start, jobs=jobs), training

    def run_each(
        self, market: Mapping[str, Loaded], jobs: int | None = None, scheduler: str | None = None
    ) -> Trials:
        instruments = list(market.values())

        def attempt(number: int) -> Backtest | str:
            try:
                return self.run(instruments[number], jobs=1, alone=False)[0]
            except StockboostError as error:  # a ticker that is too young, say, must not stop the others
                return str(error)

        attempts = progress(run_tasks(attempt, len(market), jobs, scheduler), "Testing tickers", len(market))
        outcomes = dict(zip(market, attempts, strict=True))
        tests = {ticker: test for ticker, test in outcomes.items() if isinstance(test, Backtest)}
        failures = {ticker: reason for ticker, reason in outcomes.items() if isinstance(reason, str)}
        if not tests:
            raise StockboostError(f"No ticker could be tested. {min(failures)}: {failures[min(failures)]}")
        corrected = luck_of_each([test.luck_scores for test in tests.values()])
        for test, luck in zip(tests.values(), corrected, strict=True):
            test.luck = luck
        return Trials(tests, failures)
