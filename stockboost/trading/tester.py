"""The strategy tester: signals traded on a stretch of bars, once or under many stops, and their figures."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.engine import fills
from stockboost.progress import progress
from stockboost.threads import core_count, in_parallel
from stockboost.trading.account import DEFAULT_SPREAD, Account, Exits
from stockboost.trading.distances import NOISE, Distance, Unit, in_unit
from stockboost.trading.instrument import Instrument

#: A leveraged position is closed by force when the equity falls to this share of its margin.
STOP_OUT = 0.5
#: Work is handed out in pieces of this many bars, some hundredths of a second, so that Ctrl-C is prompt.
_BARS_A_PIECE = 4_000_000


class Run(NamedTuple):
    trades: np.ndarray  #: of `fills.TRADE`
    equity: Floats  #: at each close
    figures: dict[str, float]
    #: The bar at which the account ran out of margin, if it did.
    stopped: int | None

    @property
    def net(self) -> float:
        return self.figures["net_profit"]


class Tester:
    """A signal is 1, -1 or 0 for each of `bars`, and is known at that bar's close."""

    __test__ = False  # not for pytest to collect

    def __init__(self, bars: pd.DataFrame, instrument: Instrument, account: Account) -> None:
        self.bars, self.instrument, self.account = bars, instrument, account
        self._market = market = np.empty(len(bars), fills.BAR)
        for role in ("open", "high", "low", "close", "scale"):
            market[role] = bars[role]
        market["spread"] = self._spreads()
        market["slippage"] = account.slippage.at(market["open"], market["scale"])
        units = (account.lots or 0) * (account.contract or instrument.usual_contract)
        market["stake"] = units / market["open" if instrument.needs_conversion else "scale"]
        leverage = account.leverage or instrument.usual_leverage
        self._rules = fills.Rules(
            deposit=float(account.deposit),
            leverage=float(leverage),
            stop_out=STOP_OUT if leverage > 1 else 0.0,
            fee=float(account.commission.fixed),
            commission=account.commission.share,
            noise=NOISE,
            reverses=account.reverses,
            target_first=False,
        )

    def run(self, signals: Ints, exits: Exits, *, target_first: bool = False) -> Run:
        """`target_first` gives a bar that touches both the stop and the target to the target."""
        rules = self._rules._replace(target_first=target_first)
        totals, trades, equity, stopped = _simulate(self._market, rules, signals, np.array([_row(exits)]))
        figures = {name: values.item() for name, values in self._figures(totals).items()}
        return Run(trades[: int(figures["trades"])], equity, figures, stopped or None)

    def grid(self, signals: Ints, cells: Sequence[Exits], jobs: int | None = None) -> dict[str, np.ndarray]:
        """Every figure, for each pair of stop and target."""
        return self._run_all(signals, np.array([_row(exits) for exits in cells]), jobs, "Trying stops")

    def shifted(
        self, signals: Ints, exits: Exits, delays: Ints, jobs: int | None = None
    ) -> dict[str, np.ndarray]:
        """Every figure, with the signals late by each of `delays`. Those pushed off the end come round."""
        runs = np.array([_row(exits, -delay % len(signals)) for delay in delays])
        return self._run_all(np.tile(signals, 2), runs, jobs, "Testing luck")

    def net_by_spread(self, signals: Ints, exits: Exits, one: Distance) -> Callable[[float], float]:
        """The net result as a function of a constant spread, given in multiples of `one`."""
        market, run = self._market.copy(), np.array([_row(exits)])
        one_at_bar = one.at(market["open"], market["scale"])

        def net_at(spread: float) -> float:
            market["spread"] = spread * one_at_bar
            equity = _simulate(market, self._rules, signals, run).equity
            return float(equity[-1] - equity[0])

        return net_at

    def mean_spread(self, unit: Unit) -> Distance:
        one, market = in_unit(1.0, unit, self.instrument), self._market
        return replace(one, amount=float(np.mean(market["spread"] / one.at(market["open"], market["scale"]))))

    def _spreads(self) -> Floats:
        opens, scales = self.bars["open"].to_numpy(), self.bars["scale"].to_numpy()
        spreads = (self.account.spread or DEFAULT_SPREAD).at(opens, scales)
        if self.account.spread or "spread" not in self.bars:
            return spreads
        # MetaTrader writes 0 where it has no record, so such a bar takes the last spread that is known.
        recorded = self.bars["spread"].where(self.bars["spread"] > 0).ffill().to_numpy()
        return np.where(np.isnan(recorded), spreads, recorded)

    def _run_all(self, signals: Ints, runs: Floats, jobs: int | None, label: str) -> dict[str, np.ndarray]:
        count = max(math.ceil(len(runs) * len(self.bars) / _BARS_A_PIECE), 2 * core_count(jobs))
        pieces = np.array_split(runs, min(count, len(runs)))
        totals = in_parallel(
            lambda piece: _simulate(self._market, self._rules, signals, piece).totals, pieces, jobs
        )
        return self._figures(np.concatenate(list(progress(totals, label, len(pieces)))))

    def _figures(self, totals: Floats) -> dict[str, np.ndarray]:
        total, steps = dict(zip(fills.TOTALS, totals.T, strict=True)), len(self.bars) - 1
        trades, longs = total["trades"].astype(int), total["longs"].astype(int)
        net = total["gross_profit"] - total["gross_loss"]
        years = (self.bars["date"].iloc[-1] - self.bars["date"].iloc[0]) / pd.Timedelta(days=365.25)
        with np.errstate(all="ignore"):  # a figure with nothing to divide by is NaN or infinite
            mean = total["returns"] / steps
            deviation = np.sqrt((total["squared_returns"] - steps * mean**2) / (steps - 1))
            return {
                "net_profit": net,
                "net_return": net / self.account.deposit,
                "costs": total["costs"],
                "gross_profit": total["gross_profit"],
                "gross_loss": total["gross_loss"],
                "profit_factor": total["gross_profit"] / total["gross_loss"],
                "expected_payoff": net / trades,
                "trades": trades,
                "long_trades": longs,
                "short_trades": trades - longs,
                "win_rate": total["wins"] / trades,
                "max_drawdown": total["drawdown"],
                "max_drawdown_share": total["drawdown_share"],
                "recovery_factor": net / total["drawdown"],
                "sharpe_ratio": mean / deviation * np.sqrt(np.divide(steps, years)),
                "exposure": total["bars_held"] / steps,
                "ambiguous_bars": total["ambiguous"].astype(int),
            }


class _Simulation(NamedTuple):
    totals: Floats  #: of each run; the rest is of the last
    trades: np.ndarray
    equity: Floats
    stopped: int


def _simulate(market: np.ndarray, rules: fills.Rules, signals: Ints, runs: Floats) -> _Simulation:
    if len(signals) < len(market) + runs[:, 4].max():  # the kernel checks no bounds
        raise ValueError("there must be a signal for each bar")
    trades, equity = np.empty(len(market), fills.TRADE), np.empty(len(market))
    totals = np.empty((len(runs), len(fills.TOTALS)))
    stopped = fills.run_many(market, rules, signals.astype(np.int8), runs, trades, equity, totals)
    return _Simulation(totals, trades, equity, stopped)


def _row(exits: Exits, first_signal: int = 0) -> list[float]:
    stop, target = ((exit.fixed, exit.share) if exit else (math.inf, 0.0) for exit in exits)
    return [*stop, *target, first_signal]
