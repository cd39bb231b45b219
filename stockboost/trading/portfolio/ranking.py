"""One model for a whole market: it learns, from every ticker's rows, which will beat the others."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.inputs.features import FeatureSettings
from stockboost.learners.recipe import Recipe
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import TableError
from stockboost.trading.extras import Extras
from stockboost.trading.labels import BARRIERS, SIGNALS, Labelling
from stockboost.trading.leaks import revealing_columns
from stockboost.trading.portfolio.market import Market
from stockboost.trading.portfolio.pooling import PooledRows, pool_rows
from stockboost.trading.portfolio.rebalancing import Interval
from stockboost.trading.walkforward import Forecast, Schedule, walk_forward

#: The fewest rebalances that a model learns from.
_LEAST_REBALANCES = 10
_SIDES = SIGNALS | {"beats": 1, "trails": -1}


@dataclass(frozen=True)
class RankingStrategy:
    recipe: Recipe
    features: FeatureSettings
    label: str
    #: Bars that the label looks ahead; None for until the next rebalance.
    horizon: int | None
    #: Each ticker's barriers, for that label alone.
    barriers: Mapping[str, Labelling]
    interval: Interval
    #: Counted in bars.
    schedule: Schedule


class Ranking(NamedTuple):
    strategy: RankingStrategy
    #: The bars at whose close the tickers were scored. The last is the market's last.
    bars: Ints
    #: (bars, tickers) higher is better; NaN for a ticker that was not scored.
    scores: Floats
    #: (bars, tickers) the return from the next open to the open after the next of `bars`.
    outcomes: Floats
    forecast: Forecast
    #: The user's columns that give the label away.
    leaks: list[str]


def rank_market(
    market: Market,
    bars: Mapping[str, pd.DataFrame],
    strategy: RankingStrategy,
    extras: Extras,
    first_bar: int = 0,
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> Ranking:
    """Score every ticker at each rebalance from `first_bar` on, by models that learned from earlier ones."""
    rebalances = strategy.interval.closing_bars(market.dates)
    if np.count_nonzero(rebalances >= first_bar) < 2:
        raise StockboostError(
            "There is no rebalance to trade. Give a longer period or a shorter --rebalance."
        )
    # Measured on the first rebalances alone, so that later bars cannot move a refit.
    bars_apart = int(np.median(np.diff(rebalances[:_LEAST_REBALANCES], prepend=-1)))
    rows = pool_rows(market, bars, rebalances, strategy.features, extras, strategy.barriers, jobs)
    values = market.values_at_opens()
    outcomes, ends = _returns_after(values, rebalances, None)
    labelled, ends = (
        _returns_after(values, rebalances, strategy.horizon) if strategy.horizon else (outcomes, ends)
    )
    target, classes, label_ends = _labels(strategy.label, rows, labelled, ends)

    overlap = math.ceil((strategy.horizon or 1) / bars_apart)  # how many rebalances a label spans
    dates = pd.Series(market.dates[rebalances[rows.rebalances]], name="date")
    forecast = walk_forward(
        Dataset(rows.features, f"{strategy.label}_next_{overlap}", target, classes, dates),
        np.append(market.dates, np.datetime64("NaT"))[label_ends],
        strategy.recipe,
        _in_rebalances(strategy.schedule, bars_apart, len(np.unique(rows.rebalances)), overlap),
        start=market.dates[first_bar],
        seed=seed,
        jobs=jobs,
    )
    scores = np.full(outcomes.shape, np.nan)
    scores[rows.places] = (
        forecast.predicted
        if forecast.probabilities is None
        else forecast.probabilities @ [_SIDES[name] for name in classes]
    )
    first = rows.rebalances[forecast.refits[0].rows.start]
    leaks = _leaks(market, rebalances, rows, labelled, strategy.features, overlap)
    return Ranking(strategy, rebalances[first:], scores[first:], outcomes[first:], forecast, leaks)


def _returns_after(values: Floats, rebalances: Ints, horizon: int | None) -> tuple[Floats, Ints]:
    """Each ticker's return from the open after each rebalance, and the bar at whose open that return ends.

    It runs for `horizon` bars or until the next rebalance is traded, and is NaN if the bars end first.
    """
    count = len(values) - 1
    ends = np.minimum(rebalances + horizon if horizon else np.append(rebalances[1:], count), count - 1) + 1
    returns = values[ends] / values[rebalances + 1] - 1
    returns[ends == count] = np.nan
    return returns, ends


def _labels(
    kind: str, rows: PooledRows, returns: Floats, ends: Ints
) -> tuple[np.ndarray, tuple[str, ...], Ints]:
    """Each row's target, the classes, and the last bar that each label looks at."""
    if kind == "barrier":
        return rows.barriers, BARRIERS, rows.barrier_ends
    own = pd.Series(returns[rows.places])
    by_date = own.groupby(rows.rebalances)
    if kind == "return":
        return (own - by_date.transform("mean")).to_numpy(), (), ends[rows.rebalances]
    return (own > by_date.transform("median")).to_numpy(np.intp), ("trails", "beats"), ends[rows.rebalances]


def _in_rebalances(schedule: Schedule, bars_apart: int, available: int, overlap: int) -> Schedule:
    """The user counts bars, and the pooled rows have one date for each rebalance."""
    min_train = max(schedule.min_train // bars_apart, _LEAST_REBALANCES)
    if available < (needed := min_train + overlap + 2):
        raise TableError(
            f"Learning needs {needed:,} rebalances after the indicators' warm-up, and there are "
            f"{available:,}. Give more bars, a shorter --rebalance or a lower --min-train."
        )
    return replace(
        schedule,
        min_train=min_train,
        window=schedule.window and max(schedule.window // bars_apart, _LEAST_REBALANCES),
        refit_every=schedule.refit_every and max(schedule.refit_every // bars_apart, 1),
    )


def _leaks(
    market: Market,
    rebalances: Ints,
    rows: PooledRows,
    returns: Floats,
    settings: FeatureSettings,
    overlap: int,
) -> list[str]:
    """A column may give away a ticker's return or its lead over the others, for the label or for a bar."""
    if not settings.own_columns:
        return []
    closes = market.closes[rebalances]
    next_closes = market.closes[np.minimum(rebalances + 1, len(market.dates) - 1)]
    futures = []
    for ahead in (returns, next_closes / closes - 1):
        own = pd.Series(ahead[rows.places])
        lead = own - own.groupby(rows.rebalances).transform("median")
        futures += [(own.to_numpy(), overlap), (lead.to_numpy(), overlap)]
    return revealing_columns(rows.features[list(settings.own_columns)], closes[rows.places], futures)
