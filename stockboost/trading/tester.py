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
from stockboost.trading.account import (
    PLAIN_RULES,
    Account,
    Exits,
    TradeRules,
    pays_recorded_spread,
    spreads_of,
)
from stockboost.trading.distances import NOISE, Distance, Unit, in_unit, known_atr
from stockboost.trading.instrument import Instrument
from stockboost.trading.performance import figures_from_totals

#: A leveraged position is closed by force when the equity falls to this share of its margin.
STOP_OUT = 0.5
#: Work is handed out in pieces of this many bars, some hundredths of a second, so that Ctrl-C is prompt.
_BARS_PER_TASK = 4_000_000
_OUT_OF_REACH = Distance(math.inf)


class Run(NamedTuple):
    trades: np.ndarray  #: of `fills.TRADE`
    equity: Floats  #: at each close
    figures: dict[str, float]
    #: The bar at which the account ran out of margin, if it did.
    stopped: int | None

    @property
    def net(self) -> float:
        return self.figures["net_profit"]

    def held_overnight(self) -> Ints:
        """The side held from the close before each bar to its open."""
        return self._sides(self.trades["entry_bar"] + 1, self.trades["exit_bar"] + 1)

    def held_in_bar(self) -> Ints:
        """The side held just after each bar's open."""
        return self._sides(self.trades["entry_bar"], self.trades["exit_bar"] + ~self.trades["left_at_open"])

    def _sides(self, starts: Ints, stops: Ints) -> Ints:
        changes = np.zeros(len(self.equity) + 1, int)
        np.add.at(changes, starts, self.trades["side"])
        np.subtract.at(changes, stops, self.trades["side"])
        return changes.cumsum()[:-1]


class Tester:
    """A signal is 1, -1 or 0 for each of `bars`, and is known at that bar's close."""

    __test__ = False  # not for pytest to collect

    def __init__(
        self, bars: pd.DataFrame, instrument: Instrument, account: Account, rules: TradeRules = PLAIN_RULES
    ) -> None:
        self.bars, self.instrument, self.account, self.rules = bars, instrument, account, rules
        self._dates = bars["date"].to_numpy()
        self._market = market = np.empty(len(bars), fills.BAR)
        for role in ("open", "high", "low", "close", "scale", "dividend_factor"):
            market[role] = bars.get(role, 1.0)
        market["atr"], market["spread"] = known_atr(bars, "open"), spreads_of(bars, account)
        market["slippage"] = account.slippage.on(bars, "open")
        market["units"] = (
            (account.lots or 0) * (account.contract or instrument.usual_contract) / market["scale"]
        )
        leverage = account.leverage or instrument.usual_leverage
        self._terms = fills.Terms(
            deposit=float(account.deposit),
            leverage=float(leverage),
            stop_out=STOP_OUT if leverage > 1 else 0.0,
            fee=float(account.commission.fixed),
            commission=account.commission.share,
            bars_are_bids=pays_recorded_spread(bars, account),
            converts=instrument.needs_conversion,
            noise=NOISE,
            reverses=bool(rules.reverses),
            long_only=bool(rules.long_only),
            zero_closes=rules.zero_closes,
            max_bars=int(rules.max_bars or len(bars)),
            target_first=False,
        )

    def run(self, signals: Ints, exits: Exits, *, target_first: bool = False) -> Run:
        """`target_first` gives a bar that touches both the stop and the target to the target."""
        terms, [cell] = self._terms._replace(target_first=target_first), self._records([exits])
        trades, equity = np.empty(len(self._market), fills.TRADE), np.empty(len(self._market))
        count, stopped = fills.simulate(self._market, self._checked(signals), terms, cell, trades, equity)
        of_trades, of_equity = np.zeros(1, fills.TRADE_TOTALS), np.zeros(1, fills.EQUITY_TOTALS)
        fills.add_up_trades(trades[:count], of_trades[0])
        fills.add_up_equity(equity, of_equity[0])
        figures = {name: values.item() for name, values in self._figures(of_trades, of_equity).items()}
        return Run(trades[:count].copy(), equity, figures, stopped or None)

    def grid(self, signals: Ints, cells: Sequence[Exits], jobs: int | None = None) -> dict[str, np.ndarray]:
        """Every figure, for each pair of stop and target."""
        grid, signals = self._records(cells), self._checked(signals)
        of_trades = np.zeros(len(grid), fills.TRADE_TOTALS)
        of_equity = np.zeros(len(grid), fills.EQUITY_TOTALS)
        size = max(min(_BARS_PER_TASK // len(self._market), len(grid) // (2 * core_count(jobs))), 1)
        pieces = [slice(first, first + size) for first in range(0, len(grid), size)]

        def simulate(piece: slice) -> None:
            fills.simulate_grid(
                self._market, signals, self._terms, grid[piece], of_trades[piece], of_equity[piece]
            )

        list(progress(in_parallel(simulate, pieces, jobs), "Trying stops", len(pieces)))
        return self._figures(of_trades, of_equity)

    def each_bar(self, side: int, exits: Exits) -> np.ndarray:
        """For each bar but the last, the trade that a lone signal there would make."""
        outcomes = np.zeros(len(self._market) - 1, fills.TRADE)
        lone_signal = np.zeros(len(self._market), np.int8)
        lone_signal[0] = side
        fills.simulate_each_bar(self._market, lone_signal, self._terms, self._records([exits])[0], outcomes)
        for field in ("entry_bar", "exit_bar"):
            outcomes[field] += np.arange(len(outcomes))
        return outcomes

    def net_by_spread(self, signals: Ints, exits: Exits, one: Distance) -> Callable[[float], float]:
        """The net result as a function of a constant spread, given in multiples of `one`."""
        market, signals, [cell] = self._market.copy(), self._checked(signals), self._records([exits])
        terms, one_at_bar = self._terms._replace(bars_are_bids=False), one.on(self.bars, "open")
        trades, equity = np.empty(len(market), fills.TRADE), np.empty(len(market))

        def net_at(spread: float) -> float:
            market["spread"] = spread * one_at_bar
            fills.simulate(market, signals, terms, cell, trades, equity)
            return float(equity[-1] - equity[0])

        return net_at

    def spread_paid(self, run: Run, unit: Unit) -> Distance | None:
        """The mean over the trades, or None if there are none."""
        if not len(trades := run.trades):
            return None
        on_exit = self._terms.bars_are_bids & (trades["side"] < 0)
        bars = np.where(on_exit, trades["exit_bar"], trades["entry_bar"])
        one = in_unit(1, unit, self.instrument)
        return replace(
            one, amount=float(np.mean(self._market["spread"][bars] / one.on(self.bars, "open")[bars]))
        )

    def _checked(self, signals: Ints) -> Ints:
        if len(signals) != len(self._market):  # the kernel checks no bounds
            raise ValueError("there must be a signal for each bar")
        return signals.astype(np.int8)

    def _records(self, cells: Sequence[Exits]) -> np.ndarray:
        records = np.empty(len(cells), fills.EXITS)
        for name in Exits._fields:
            distances = [getattr(exits, name) or _OUT_OF_REACH for exits in cells]
            for part in ("fixed", "share", "atrs"):
                records[f"{name}_{part}"] = [getattr(distance, part) for distance in distances]
        records["expiry"] = [self.rules.expiry_with(exits) or len(self.bars) for exits in cells]
        return records

    def _figures(self, of_trades: np.ndarray, of_equity: np.ndarray) -> dict[str, np.ndarray]:
        figures, trades = figures_from_totals(self._dates, of_equity), of_trades["trades"]
        with np.errstate(all="ignore"):  # a figure with nothing to divide by is NaN or infinite
            return figures | {
                "costs": of_trades["costs"],
                "gross_profit": of_trades["gross_profit"],
                "gross_loss": of_trades["gross_loss"],
                "profit_factor": of_trades["gross_profit"] / of_trades["gross_loss"],
                "expected_payoff": figures["net_profit"] / trades,
                "trades": trades,
                "long_trades": of_trades["longs"],
                "short_trades": trades - of_trades["longs"],
                "win_rate": of_trades["wins"] / trades,
                "exposure": of_trades["bars_held"] / (len(self._dates) - 1),
                "ambiguous_bars": of_trades["ambiguous"],
            }


def barrier_outcomes(bars: pd.DataFrame, exits: Exits, max_bars: int, side: int = 1) -> tuple[Ints, Ints]:
    """For a trade signalled at each bar: why it would end, as one of `fills.REASONS`, and at which bar."""
    account = Account(deposit=10**15, lots=1e-8).without_costs()  # so that it never runs out of margin
    tester = Tester(bars, Instrument("", 1.0), account, TradeRules(max_bars=max_bars))
    trades = tester.each_bar(side, exits)
    return np.append(trades["reason"], fills.END), np.append(trades["exit_bar"], len(bars) - 1)
