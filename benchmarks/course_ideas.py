"""Features that did not earn a place beside the basket: python -m benchmarks.course_ideas

Each idea gives one number a day and answers up when it is above zero, in the walk-forward of the discussion.
"""

from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge

from benchmarks.course_accuracy import race
from stockboost.course.basket import fit_basket
from stockboost.course.selection import HISTORY, DaySelection, read_days
from stockboost.data.prices import read_prices

STOCKS = 30


def basket(features=lambda table: table[:, :STOCKS], target=lambda days: days.index_returns):
    def fit(days):
        weights = fit_basket(features(days.returns), target(days))
        return lambda table: features(table) @ weights > 0

    return fit


def ridge(emphasis=lambda days: np.ones(len(days)), penalty=60, intercept=False):
    def fit(days):
        scale, weights = days.returns[:, :STOCKS].std(axis=0), emphasis(days)
        model = Ridge(penalty, fit_intercept=intercept)
        model.fit(days.returns[:, :STOCKS] / scale, days.index_returns, weights / weights.mean())
        return lambda table: model.predict(table[:, :STOCKS] / scale) > 0

    return fit


def fixed(statistic):
    return lambda days: lambda table: statistic(table[:, :STOCKS], axis=1) > 0


def sectors(days):
    """Stocks that moved together share one weight."""
    correlations = np.corrcoef(days.returns[:, :STOCKS].T)
    members = np.eye(8)[KMeans(8, n_init=3, random_state=0).fit_predict(correlations)]
    return basket(lambda table: table[:, :STOCKS] @ members)(days)


def clipped(table):
    """No stock may stray from the day's median by over five times the usual."""
    middle = np.median(table[:, :STOCKS], axis=1, keepdims=True)
    strays = table[:, :STOCKS] - middle
    limit = 5 * np.median(np.abs(strays), axis=1, keepdims=True)
    return middle + np.clip(strays, -limit, limit)


IDEAS = {
    "the basket": basket(),
    "fitted to the index's direction": basket(target=lambda days: np.sign(days.index_returns)),
    "on clipped returns": basket(clipped),
    "on sectors": sectors,
    "with each stock's range": basket(lambda table: table[:, : 2 * STOCKS]),
    "with each close's place in its range": basket(
        lambda table: np.delete(table, np.s_[STOCKS:-STOCKS], axis=1)
    ),
    "plain ridge": ridge(),
    "plain ridge, less shrinkage": ridge(penalty=10),
    "plain ridge, more shrinkage": ridge(penalty=300),
    "plain ridge, with an intercept": ridge(intercept=True),
    "plain ridge, recent days count more": ridge(lambda days: 2 ** (np.arange(len(days)) / 125)),
    "plain ridge, close calls count more": ridge(lambda days: 1 / (0.005 + np.abs(days.index_returns))),
    "mean return": fixed(np.mean),
    "median return": fixed(np.median),
    "breadth": fixed(lambda returns, axis: np.sign(returns).sum(axis)),
}


def history_with_ranges():
    """The returns, then each stock's range, then its close less the middle of that range."""
    history, prices = read_days(DaySelection((HISTORY,))), read_prices([HISTORY])
    opens, highs, lows, closes = (
        prices.pivot(index="date", columns="ticker", values=name).loc[history.dates].to_numpy()
        for name in ("open", "high", "low", "close")
    )
    extras = [(highs - lows) / opens, (closes - (highs + lows) / 2) / opens]
    return replace(history, returns=np.hstack([history.returns, *extras]))


if __name__ == "__main__":
    print(race(IDEAS, history_with_ranges()))
