"""A portfolio's result beside its baseline and beside luck."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.messages import some
from stockboost.trading.luck import Luck, shift_test
from stockboost.trading.portfolio.accounts import Accounts, trade_targets
from stockboost.trading.portfolio.market import Market, Targets

#: Evidence of an edge takes at least this many changes of the weights.
LEAST_CHANGES = 20
#: Holdings that are on the right side this often, in at least so many tries, knew what was coming.
SUSPECT_HIT_RATE, _LEAST_TRIES = 0.9, 100


@dataclass(frozen=True)
class Assessment:
    #: All of them: the last may be known at the last close, and so not yet be traded.
    targets: Targets
    accounts: Accounts
    equity_without_costs: Floats
    #: All the tickers held equally, and rebalanced on the same dates.
    baseline: Accounts
    #: The baseline's net profit if it is invested only as much as the portfolio is, longs less shorts.
    baseline_at_same_exposure: float
    luck: Luck
    #: How the future came to be known, if it did.
    look_ahead: str | None

    @property
    def doubts(self) -> list[str]:
        """Why the result is no evidence of an edge. Empty if it is some."""
        accounts = self.accounts
        if not accounts.trades.any():
            return ["no trade was made"]
        if self.look_ahead:
            return [self.look_ahead]
        changes = 1 + np.diff(accounts.targets.weights, axis=0).any(axis=1).sum()
        doubts = {
            "it made no money": accounts.net <= 0,
            "holding every ticker equally did as well": 0 < accounts.net <= self.baseline_at_same_exposure,
            "its weights changed too seldom to tell": changes < LEAST_CHANGES,
            "luck cannot be ruled out": not self.luck.ruled_out,
        }
        return [doubt for doubt, holds in doubts.items() if holds]

    @property
    def spread_that_ends_the_lead(self) -> float | None:
        """Roughly what more a round trip could cost before the baseline did as well. None without a lead."""
        own, baseline = self.accounts, self.baseline
        more_turnover = (own.figures["turnover"] - baseline.figures["turnover"]) * own.figures["rebalances"]
        if more_turnover <= 0 or not own.equity[-1] > baseline.equity[-1] > 0:
            return None
        return float(np.log(own.equity[-1] / baseline.equity[-1]) / more_turnover)

    def holdings(self) -> pd.DataFrame:
        """The weights that are not 0. A date on which all is cash keeps one row, so that it stays listed."""
        (bars, weights), market = self.targets, self.accounts.market
        listed = weights != 0
        listed[:, 0] |= ~listed.any(axis=1)
        rows, columns = np.nonzero(listed)
        tickers = np.array(market.tickers, object)[columns]
        return pd.DataFrame({"date": market.dates[bars[rows]], "ticker": tickers, "weight": weights[listed]})


def assess(market: Market, targets: Targets, leaks: Sequence[str] | None = None) -> Assessment:
    """`leaks` are a model's columns that give its label away; None if the weights are the user's own."""
    accounts = trade_targets(market, targets)
    equal = market.equal_targets(accounts.targets.bars)
    as_exposed = equal._replace(weights=equal.weights * accounts.figures["net_exposure"])
    # A fee on each of hundreds of small trades would make the baseline easy to beat.
    without_fee = replace(market, fee=0.0)
    free = replace(without_fee, cost_rates=np.zeros(market.opens.shape))
    look_ahead = None
    if leaks:
        look_ahead = f"{some(leaks)} of --features gives the label away, so the model looked ahead"
    elif leaks is None and _knows_the_future(market, targets):
        look_ahead = "the weights are right too often to have been known at their dates, so they look ahead"
    return Assessment(
        targets,
        accounts,
        equity_without_costs=trade_targets(free, targets).equity,
        baseline=trade_targets(without_fee, equal),
        baseline_at_same_exposure=trade_targets(without_fee, as_exposed).net,
        luck=_luck_test(accounts),
        look_ahead=look_ahead,
    )


def _knows_the_future(market: Market, targets: Targets) -> bool:
    """Whether the weights have the sign of what came next: a ticker's move, or its lead over the median one.

    What came next is the following bar, or all the bars until the next weights.
    """
    bars, weights = targets.bars[:-1], targets.weights[:-1]
    if len(targets.bars) < LEAST_CHANGES:
        return False
    for later in (bars + 1, targets.bars[1:]):
        moves = pd.DataFrame(market.closes[later] / market.closes[bars] - 1)
        leads = moves.sub(moves.median(axis="columns"), axis="index")
        if any(_nearly_always_right(weights, outcomes.to_numpy()) for outcomes in (moves, leads)):
            return True
    return False


def _nearly_always_right(weights: Floats, outcomes: Floats) -> bool:
    """Whether the hit rate is suspect. The bar rises with the commoner side: in a boom any long is right."""
    gains = weights * outcomes
    hits, misses = np.count_nonzero(gains > 0), np.count_nonzero(gains < 0)
    if hits + misses < _LEAST_TRIES:
        return False
    rises = np.count_nonzero(outcomes > 0) / np.count_nonzero(np.abs(outcomes) > 0)
    return bool(hits / (hits + misses) >= max(SUSPECT_HIT_RATE, (1 + max(rises, 1 - rises)) / 2))


def _luck_test(accounts: Accounts) -> Luck:
    """Shift the weights in time, bar by bar, so that it makes no difference how often they are listed."""
    bars, weights = accounts.targets
    returns = _returns_between_opens(accounts.market, bars[0] + 1)
    # The test takes its holdings' risks as independent, so the market's common move is a holding of its own.
    common = returns.mean(axis=1, keepdims=True)
    returns -= common
    positions = np.hstack([weights, weights.sum(axis=1, keepdims=True)]).repeat(accounts.bars_held, axis=0)
    return shift_test(positions, np.hstack([returns, common]))


def _returns_between_opens(market: Market, first_bar: int) -> Floats:
    """An unlisted ticker gets the mean return, or a weight shifted onto it would miss the market's trend."""
    values = market.values_at_opens()[first_bar:]
    returns, has_bar = values[1:] / values[:-1] - 1, ~np.isnan(market.opens[first_bar:])
    means = returns.mean(axis=1, where=has_bar, keepdims=True)
    bars = np.arange(first_bar, len(market.dates))[:, np.newaxis]
    np.copyto(returns, means, where=np.isnan(returns) | (bars > market.last_bars))
    return returns
