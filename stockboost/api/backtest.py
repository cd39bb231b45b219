"""Testing a strategy on price bars: `backtest`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from stockboost.api.bars import BarOptions, clock_of, load_bars, load_market, price_paths
from stockboost.api.keywords import Keywords, paths_among
from stockboost.api.results import FilePath, Result
from stockboost.api.trading_results import write_tables
from stockboost.data.dated import read_dated
from stockboost.data.options import ReadOptions
from stockboost.data.prices import PricesLike
from stockboost.errors import StockboostError, notices
from stockboost.files import refuse_overwriting
from stockboost.learners.recipe import Recipe
from stockboost.report.backtest.assembly import backtest_report
from stockboost.report.backtest.tickers import tickers_report
from stockboost.report.document import Report
from stockboost.tables.frames import naming_file
from stockboost.trading.backtest import Backtest
from stockboost.trading.experiment import Experiment
from stockboost.trading.feature_options import FeatureOptions
from stockboost.trading.forecasts import TrainingBars
from stockboost.trading.signals import OwnSignals
from stockboost.trading.trade_options import TradeOptions
from stockboost.trading.walkforward import Schedule

if TYPE_CHECKING:
    from stockboost.api.models import ModelLike

DatedLike: TypeAlias = pd.DataFrame | pd.Series | FilePath


class BacktestResult(Result):
    """With `tickers`, each frame starts with a `ticker` column."""

    def __init__(self, make_report: Callable[[], Report], tests: Backtest | Mapping[str, Backtest]) -> None:
        super().__init__(make_report)
        self._tests = tests

    @property
    def edge(self) -> bool:
        """Whether the result is some evidence of an edge; with `tickers`, on any of them."""
        tests = [self._tests] if isinstance(self._tests, Backtest) else self._tests.values()
        return any(not test.doubts for test in tests)

    @cached_property
    def trades(self) -> pd.DataFrame:
        """What `--trades` writes: a row for each trade."""
        return self._frame(Backtest.trade_list)

    @cached_property
    def equity(self) -> pd.DataFrame:
        """What `--equity` writes: for each bar, the equity, the position, the probability and the signal."""
        return self._frame(Backtest.equity_table)

    def _frame(self, of: Callable[[Backtest], pd.DataFrame]) -> pd.DataFrame:
        if isinstance(self._tests, Backtest):
            return of(self._tests)
        frames = {ticker: of(test) for ticker, test in self._tests.items()}
        return pd.concat(frames, names=["ticker"]).reset_index("ticker").reset_index(drop=True)


def backtest(
    prices: PricesLike,
    *,
    learner: Any = None,
    settings: Mapping[str, Any] | None = None,
    reduce: str | None = None,
    scale: bool | None = None,
    confidence: float | None = None,
    signals: DatedLike | None = None,
    positions: DatedLike | None = None,
    model: ModelLike | None = None,
    tickers: str | Sequence[str] | None = None,
    trades: FilePath | None = None,
    equity: FilePath | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> BacktestResult:
    """Trade a learner's forecasts, your own signals or positions, or a saved strategy, after costs.

    `learner` is a name or a scikit-learn estimator. With it, `model` is a file to save the strategy in.
    Alone, `model` is a saved strategy, which is tested on the bars after its training. `options` are those of
    the command, such as `stop_loss="2atr"`; `--from`, `--to` and `--with` are `first`, `last` and `with_`.
    """
    keywords = Keywords(options, BarOptions, TradeOptions, FeatureOptions, Schedule, ReadOptions)
    bar_options, features, reading = keywords[BarOptions], keywords[FeatureOptions], keywords[ReadOptions]
    saved, save_as = (model, None) if learner is None else (None, model)
    if sum(source is not None for source in (learner, signals, positions, saved)) != 1:
        raise StockboostError(
            "Give either --learner, to learn signals; --signals or --positions, to test your own; or --model "
            "alone, to test a saved strategy."
        )
    if learner is None:
        trains = settings or reduce or scale is not None or confidence or keywords[Schedule] != Schedule()
        # A saved strategy still needs its --features and --with.
        if trains or (replace(features, features=None, with_=()) if saved else features).for_learners:
            raise StockboostError("The options for features and training apply only with --learner.")
    if save_as and not isinstance(save_as, str | PathLike):
        raise StockboostError("With a learner, model names the file to save in. Leave out one of the two.")
    if save_as and not isinstance(learner, str):
        raise StockboostError("A model file holds no code, so only stockboost's own learners can be saved.")
    if tickers is not None and (bar_options.ticker or model):
        raise StockboostError("--ticker and --model are for one instrument. Leave them out, or --tickers.")
    if scheduler and tickers is None:
        raise StockboostError("--scheduler shares out the instruments of --tickers. Give that too.")
    if positions is not None and keywords[TradeOptions].hold:
        raise StockboostError("--positions says when to leave, so --hold does not apply.")
    inputs = [*price_paths(prices), *paths_among(signals, positions, saved), *features.paths]
    refuse_overwriting(inputs, paths_among(trades, equity, save_as))
    sources = [str(path) for path in inputs] or ["a frame"]
    recipe = None if learner is None else Recipe.parse(learner, settings or {}, reduce, scale)
    if recipe:
        features = features.suited_to(recipe)

    def experiment(traded: pd.DataFrame) -> Experiment:
        """The user's tables are read after the bars, whose clock they are put on."""
        own, kind = (signals, "signal") if positions is None else (positions, "position")
        source = recipe or OwnSignals.from_table(read_dated(own, reading, bars=traded), kind)  # type: ignore[arg-type]
        trading, schedule = keywords[TradeOptions], keywords[Schedule]
        extras = features.extras(reading, traded)
        return Experiment(
            source, trading, features, extras, schedule, confidence or 0.0, *bar_options.days(), seed
        )

    if tickers is not None:
        market = load_market(prices, tickers, bar_options, reading)
        trials = experiment(clock_of(market)).run_each(market, jobs, scheduler)
        result = BacktestResult(lambda: tickers_report(trials, sources), trials.tests)
    else:
        with naming_file(next(iter(price_paths(prices)), None)):
            if saved:
                test = _test_saved(saved, prices, keywords, jobs)
            else:
                loaded = load_bars(prices, bar_options, reading)
                test, training = experiment(loaded.traded).run(loaded, jobs)
                if training and isinstance(save_as, str | PathLike):
                    _save(training, test, bar_options, price_paths(prices), Path(save_as), seed, jobs)
        result = BacktestResult(lambda: backtest_report(test, sources), test)
    write_tables(result, trades=trades, equity=equity)
    return result


def _save(
    training: TrainingBars,
    test: Backtest,
    options: BarOptions,
    sources: Sequence[Path],
    path: Path,
    seed: int,
    jobs: int | None,
) -> None:
    from stockboost.modelfile import save_model
    from stockboost.trading.saving import whole_strategy

    latest, settings = training.latest_model(seed=seed, jobs=jobs), options.settings(test.instrument.name)
    save_model(whole_strategy(latest, training.strategy, test, settings, sources), path)
    notices.info(f"Wrote {path}.")


def _test_saved(model: ModelLike, prices: PricesLike, keywords: Keywords, jobs: int | None) -> Backtest:
    """Exits that are given overrule the saved ones."""
    from stockboost.api.models import as_trained
    from stockboost.trading.saving import StrategyOnBars, strategy_inputs

    saved, bar_options, trading = as_trained(model).model, keywords[BarOptions], keywords[TradeOptions]
    inputs = strategy_inputs(saved)
    if bar_options.timeframe or keywords[FeatureOptions].horizon:
        raise StockboostError("A saved strategy has its own --timeframe and --horizon. Leave them out.")
    stated = bar_options.settings(bar_options.ticker or inputs.ticker)
    strategy = StrategyOnBars(
        saved, prices, keywords[ReadOptions], keywords[FeatureOptions], bar_options.ticker, stated
    )
    kept = {
        name: value
        for name, value in inputs.exits.items()
        if getattr(trading, name) is getattr(TradeOptions, name)
    }
    plan, period = replace(trading, **kept).plan(strategy.instrument), bar_options.period(strategy.bars)
    signals = strategy.signals_after_training(period.stop, jobs)
    return Backtest(
        strategy.bars[: period.stop], strategy.instrument, signals, plan, start=period.start, jobs=jobs
    )
