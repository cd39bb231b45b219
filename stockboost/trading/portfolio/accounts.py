"""Trading a market to target weights: the equity, the trades and the figures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.engine.holdings import keep_accounts
from stockboost.trading.performance import equity_figures
from stockboost.trading.portfolio.market import Market, Targets


@dataclass(frozen=True)
class Accounts:
    market: Market
    #: Those that were traded: not one at the last bar, which has no next open.
    targets: Targets
    #: At each close, from that of the first targets on.
    equity: Floats
    costs: float
    #: (rebalances, tickers) the money spent, negative for sales.
    trades: Floats
    #: Each holding's value at the last close, or when its prices ended.
    final_values: Floats

    @property
    def dates(self) -> np.ndarray:
        return self.market.dates[self.targets.bars[0] :]

    @property
    def net(self) -> float:
        return float(self.equity[-1] - self.equity[0])

    @property
    def is_ruined(self) -> bool:
        return bool(self.equity[-1] <= 0)

    @property
    def bars_held(self) -> np.ndarray:
        """How long each row of weights is in force."""
        return np.diff(self.targets.bars, append=len(self.market.dates) - 1)

    @cached_property
    def figures(self) -> dict[str, float]:
        """Turnover is half the value bought and sold over the equity, so replacing every holding is 100%."""
        bars, weights = self.targets
        equity_before = self.equity[bars - bars[0]]
        turnovers = np.abs(self.trades).sum(axis=1)[equity_before > 0] / 2 / equity_before[equity_before > 0]
        years = (self.dates[-1] - self.dates[0]) / np.timedelta64(1, "D") / 365.25
        return equity_figures(self.dates, self.equity) | {
            "costs": self.costs,
            "trades": int(np.count_nonzero(self.trades) + self._ended.sum()),
            "rebalances": len(bars),
            "turnover": float(turnovers.mean()),
            "yearly_turnover": float(turnovers.sum() / years),
            "exposure": float(np.average(np.abs(weights).sum(axis=1), weights=self.bars_held)),
            "net_exposure": float(np.average(weights.sum(axis=1), weights=self.bars_held)),
        }

    def profits_by_ticker(self) -> pd.Series:
        """Before costs, the largest first."""
        profits = pd.Series(self.final_values - self.trades.sum(axis=0), self.market.tickers)
        return profits[self.trades.any(axis=0)].sort_values(ascending=False)

    def unreached_weights(self) -> int:
        """How often a weight was asked for a ticker that had no bar to trade on."""
        bars, weights = self.targets
        return int(np.count_nonzero(weights[np.isnan(self.market.opens[bars + 1])]))

    def trade_list(self) -> pd.DataFrame:
        """Each trade's `value` is the money spent before costs, and is negative for a sale."""
        rebalances, traded = np.nonzero(self.trades)
        [ended] = np.nonzero(self._ended)
        trades = {
            "date": self.market.dates[
                np.append(self.targets.bars[rebalances] + 1, self.market.last_bars[ended])
            ],
            "ticker": np.array(self.market.tickers, object)[np.append(traded, ended)],
            "value": np.append(self.trades[rebalances, traded], -self.final_values[ended]),
            "reason": np.array(["rebalance", "end"], object).repeat([len(traded), len(ended)]),
        }
        return pd.DataFrame(trades).sort_values("date", kind="stable", ignore_index=True)

    @property
    def _ended(self) -> np.ndarray:
        """Whether each ticker was sold because its prices ended."""
        last_traded = self.targets.bars[0] + np.count_nonzero(self.equity > 0)
        return (self.final_values != 0) & (self.market.last_bars < last_traded)


def trade_targets(market: Market, targets: Targets) -> Accounts:
    fillable = np.count_nonzero(targets.bars < len(market.dates) - 1)
    bars, weights = targets.bars[:fillable], np.ascontiguousarray(targets.weights[:fillable], float)
    trades, final_values = np.zeros(weights.shape), np.zeros(len(market.tickers))
    equity, costs = keep_accounts(
        market.opens,
        market.closes,
        market.cost_rates,
        market.last_bars,
        bars + 1,
        weights,
        market.deposit,
        market.fee,
        trades,
        final_values,
    )
    return Accounts(market, Targets(bars, weights), equity[bars[0] :], costs, trades, final_values)
