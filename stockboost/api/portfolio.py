"""Many instruments in one account."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stockboost.api.bars import BarOptions, clock_of, load_market, price_paths
from stockboost.api.keywords import Keywords, paths_among
from stockboost.api.results import FilePath, Result
from stockboost.api.trading_results import write_tables
from stockboost.data.dated import read_dated
from stockboost.data.options import ReadOptions
from stockboost.data.prices import PricesLike
from stockboost.errors import StockboostError
from stockboost.files import refuse_overwriting
from stockboost.inputs.features import FeatureSettings
from stockboost.learners.recipe import Recipe
from stockboost.report.portfolio import portfolio_report
from stockboost.tables.loading import TableLike
from stockboost.trading.bars import Loaded
from stockboost.trading.feature_options import BarrierOptions, FeatureOptions
from stockboost.trading.portfolio.assessment import Assessment, assess
from stockboost.trading.portfolio.market import Market, Targets
from stockboost.trading.portfolio.ranking import Ranking, RankingStrategy, rank_market
from stockboost.trading.portfolio.rebalancing import Interval
from stockboost.trading.portfolio.selection import Selection
from stockboost.trading.portfolio.weights import targets_from
from stockboost.trading.trade_options import CostOptions
from stockboost.trading.walkforward import Schedule


class PortfolioResult(Result):
    def __init__(self, assessment: Assessment, ranking: Ranking | None, files: Sequence[str]) -> None:
        super().__init__(lambda: portfolio_report(assessment, ranking, files))
        self._assessment, self._ranking = assessment, ranking

    @property
    def edge(self) -> bool:
        """Whether the result is some evidence of an edge."""
        return not self._assessment.doubts

    @property
    def equity(self) -> pd.DataFrame:
        """At each date's close, beside that of all the tickers held equally."""
        own, baseline = self._assessment.accounts, self._assessment.baseline
        return pd.DataFrame({"date": own.dates, "equity": own.equity, "buy_and_hold": baseline.equity})

    @property
    def trades(self) -> pd.DataFrame:
        """Each trade's `value` is the money spent before costs, and is negative for a sale."""
        return self._assessment.accounts.trade_list()

    @property
    def holdings(self) -> pd.DataFrame:
        """The weights as `date,ticker,weight`, which `weights=` takes back."""
        return self._assessment.holdings()

    @property
    def scores(self) -> pd.DataFrame:
        """The model's score of each ticker (columns) at each rebalance (rows); higher is better."""
        if self._ranking is None:
            raise StockboostError("This portfolio traded your weights, so it has no scores.")
        market = self._assessment.accounts.market
        dates = pd.Index(market.dates[self._ranking.bars], name="date")
        return pd.DataFrame(self._ranking.scores, dates, market.tickers)


def portfolio(
    prices: PricesLike,
    *,
    learner: Any = None,
    weights: TableLike | None = None,
    tickers: str | Sequence[str] | None = None,
    rebalance: str | int | None = None,
    settings: Mapping[str, Any] | None = None,
    reduce: str | None = None,
    scale: bool | None = None,
    equity: FilePath | None = None,
    trades: FilePath | None = None,
    holdings: FilePath | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **options: Any,
) -> PortfolioResult:
    """Rank the tickers with one `learner` and hold the best, or trade a table of `weights`.

    `learner` is a name or any scikit-learn estimator. `options` are those of the command, such as `top=5`,
    `commission="0.05%"` and `indicators="rsi,macd"`. `--with` is `with_`, and `--from` and `--to` are `first`
    and `last`.
    """
    keywords = Keywords(
        options, Selection, Schedule, FeatureOptions, BarrierOptions, CostOptions, BarOptions, ReadOptions
    )
    if keywords[BarOptions].ticker:
        raise StockboostError("A portfolio takes tickers, not ticker.")
    if (learner is None) == (weights is None):
        raise StockboostError("Give either --learner, to rank the tickers, or --weights, to trade your own.")
    inputs = [*price_paths(prices), *paths_among(weights), *keywords[FeatureOptions].paths]
    refuse_overwriting(inputs, paths_among(equity, trades, holdings))
    if weights is not None:
        if _has_learner_options(keywords, rebalance, settings, reduce, scale):
            raise StockboostError(
                "--top, --bottom, --rebalance and the options for features and training need --learner."
            )
        loaded, ranking = _load(prices, tickers, keywords), None
        table = read_dated(weights, keywords[ReadOptions], bars=clock_of(loaded.by_ticker))
        assessment = assess(loaded.market, targets_from(table, loaded.market, loaded.first_bar))
    else:
        recipe = Recipe.parse(learner, settings or {}, reduce, scale)
        interval = Interval.parse("1w" if rebalance is None else rebalance)
        loaded = _load(prices, tickers, keywords)
        ranking = _rank(loaded, recipe, interval, keywords, seed, jobs)
        targets = Targets(ranking.bars, keywords[Selection].weights(ranking.scores))
        assessment = assess(loaded.market, targets, ranking.leaks)
    result = PortfolioResult(assessment, ranking, [str(path) for path in inputs])
    write_tables(result, equity=equity, trades=trades, holdings=holdings)
    return result


class _Prices(NamedTuple):
    market: Market
    by_ticker: dict[str, Loaded]
    #: The market's first bar on or after `--from`.
    first_bar: int


def _load(prices: PricesLike, tickers: str | Sequence[str] | None, keywords: Keywords) -> _Prices:
    options, costs = keywords[BarOptions], keywords[CostOptions]
    loaded = _up_to_last_day(load_market(prices, tickers, options, keywords[ReadOptions]), options)
    market = Market.from_bars(
        {ticker: own.bars for ticker, own in loaded.items()},
        {ticker: costs.account(own.instrument) for ticker, own in loaded.items()},
    )
    return _Prices(market, loaded, options.period(pd.DataFrame({"date": market.dates})).start)


def _rank(
    prices: _Prices, recipe: Recipe, interval: Interval, keywords: Keywords, seed: int, jobs: int | None
) -> Ranking:
    market, options = prices.market, keywords[FeatureOptions]
    keywords[Selection].check(len(market.tickers))
    extras = options.extras(keywords[ReadOptions], clock_of(prices.by_ticker))
    strategy = _strategy(recipe, interval, options.settings(extras), keywords, prices.by_ticker)
    bars = {ticker: own.bars for ticker, own in prices.by_ticker.items()}
    return rank_market(market, bars, strategy, extras, prices.first_bar, seed=seed, jobs=jobs)


def _has_learner_options(keywords: Keywords, *others: object) -> bool:
    features = keywords[FeatureOptions]
    changed = [keywords[group] != group() for group in (Selection, Schedule, BarrierOptions)]
    return any([features.for_learners, features.horizon, *changed, *others])


def _up_to_last_day(loaded: dict[str, Loaded], options: BarOptions) -> dict[str, Loaded]:
    """Bars after `--to` are never used. A ticker that begins after it is left with none."""
    if options.last is None:
        return loaded
    dates = np.unique(np.concatenate([own.bars["date"].to_numpy() for own in loaded.values()]))
    last = dates[options.period(pd.DataFrame({"date": dates})).stop - 1]
    return {ticker: replace(own, bars=own.bars[own.bars["date"] <= last]) for ticker, own in loaded.items()}


def _strategy(
    recipe: Recipe,
    interval: Interval,
    features: FeatureSettings,
    keywords: Keywords,
    loaded: Mapping[str, Loaded],
) -> RankingStrategy:
    options = keywords[FeatureOptions].suited_to(recipe)
    if options.dead_zone:
        raise StockboostError(
            "--dead-zone does not apply to a portfolio, which holds the best at any margin."
        )
    labellings = {
        ticker: keywords[BarrierOptions].labelling(options, own.instrument) for ticker, own in loaded.items()
    }
    labelling = next(iter(labellings.values()))
    is_barrier = labelling.kind == "barrier"
    horizon = labelling.horizon if is_barrier or options.horizon else None
    barriers = labellings if is_barrier else {}
    return RankingStrategy(recipe, features, labelling.kind, horizon, barriers, interval, keywords[Schedule])
