"""A whole backtest: choose the stops on earlier bars, trade later ones, and weigh the result."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.engine.fills import END, REASONS
from stockboost.tables.frames import TableError
from stockboost.trading.account import Exits, Plan
from stockboost.trading.bars import counts_dividends, date_texts
from stockboost.trading.distances import Distance, Unit
from stockboost.trading.evidence import (
    Accuracy,
    accuracy_of,
    break_even_spread,
    hindsight_in,
    luck_scores,
    possible_swaps,
)
from stockboost.trading.instrument import Instrument
from stockboost.trading.luck import Luck, luck_of_each
from stockboost.trading.signals import Signals
from stockboost.trading.tester import Run, Tester

#: Evidence of an edge takes at least this many trades.
LEAST_TRADES = 30


@dataclass(frozen=True)
class Tuning:
    period: slice
    #: Every figure for each of the plan's cells: on the tuning bars, and on the traded ones.
    earlier: dict[str, np.ndarray]
    later: dict[str, np.ndarray]

    @property
    def chosen(self) -> int:
        return int(self.earlier["net_profit"].argmax())


class Backtest:
    """`signals` traded from the bar `start` on, or from their own first bar if that is later.

    Every figure is of the bars in `period`. Some are worked out only when they are asked for.
    """

    def __init__(
        self,
        bars: pd.DataFrame,
        instrument: Instrument,
        signals: Signals,
        plan: Plan,
        *,
        start: int = 0,
        jobs: int | None = None,
    ) -> None:
        expiry = signals.horizon if signals.kind == "forecast" else None
        rules = replace(plan.rules, expiry=expiry, zero_closes=signals.kind == "position")
        self.bars, self.instrument, self.signals, self.plan = (
            bars,
            instrument,
            signals,
            replace(plan, rules=rules),
        )
        start, cells = max(start, signals.start), plan.cells
        middle = start + round((len(bars) - start) * plan.tuning_share) if len(cells) > 1 else start
        self.period = slice(middle, len(bars))
        self.tester, self._sides = self._tester_of(self.period), signals.sides[self.period]
        self.tuning = None
        if len(cells) > 1:
            earlier = slice(start, middle)
            tuned = self._tester_of(earlier).grid(signals.sides[earlier], cells, jobs)
            self.tuning = Tuning(earlier, tuned, self.tester.grid(self._sides, cells, jobs))
        self.exits = cells[self.tuning.chosen if self.tuning else 0]
        self.run = self.tester.run(self._sides, self.exits)

        traded = self.tester.bars
        self.dates = traded["date"].to_numpy()
        self.buy_and_hold = Tester(traded, instrument, plan.account).run(np.ones(len(traded), int), Exits())
        self.luck_scores: Floats = luck_scores(self.run, traded)
        #: One of many backtests is given the luck of the best of them instead.
        self.luck: Luck = luck_of_each([self.luck_scores])[0]
        self.hindsight = hindsight_in(self.run, traded, signals.horizon) if signals.from_outside else None
        self.possible_swaps = possible_swaps(self.run, self.tester)

    @property
    def looks_ahead(self) -> bool:
        return bool(self.hindsight or self.signals.leaks)

    @property
    def doubts(self) -> list[str]:
        """Why the result is no evidence of an edge. Empty if it is some."""
        if not len(self.run.trades):
            return ["no trade was made"]
        doubts = {
            "the signals seem to look ahead": self.looks_ahead,
            "it made no money": self.run.net <= 0,
            "there are too few trades to tell": len(self.run.trades) < LEAST_TRADES,
            "luck cannot be ruled out": not self.luck.ruled_out,
            "swaps, which are not counted, could take all its profit": 0 < self.run.net < self.possible_swaps,
        }
        return [doubt for doubt, holds in doubts.items() if holds]

    @cached_property
    def accuracy(self) -> Accuracy | None:
        return self.accuracy_in(self.period)

    def accuracy_in(self, period: slice) -> Accuracy | None:
        return accuracy_of(self.signals.sides, self.bars["close"].to_numpy(), period, self.signals.horizon)

    @cached_property
    def without_costs(self) -> Run:
        tester = Tester(self.tester.bars, self.instrument, self.plan.account.without_costs(), self.plan.rules)
        return tester.run(self._sides, self.exits)

    @cached_property
    def net_if_targets_first(self) -> float:
        """The net result if bars that touch both the stop and the target took the target."""
        return self.tester.run(self._sides, self.exits, target_first=True).net

    @cached_property
    def spread_paid(self) -> Distance | None:
        return self.tester.spread_paid(self.run, self._spread_unit)

    @cached_property
    def break_even(self) -> Distance | None:
        return break_even_spread(self.tester, self._sides, self.exits, self._spread_unit)

    def trade_list(self) -> pd.DataFrame:
        """Prices are as traded, so a trade across a split leaves at the new price."""
        trades, scales = self.run.trades, self.tester.bars["scale"].to_numpy()
        entries, exits, dividends = trades["entry_bar"], trades["exit_bar"], np.zeros(len(trades))
        if counts_dividends(self.bars):
            factors = self.tester.bars["dividend_factor"].to_numpy()
            dividends += (
                trades["side"]
                * trades["units"]
                * trades["exit_price"]
                * (1 - factors[entries] / factors[exits])
            )
        return pd.DataFrame(
            {
                "side": np.where(trades["side"] > 0, "long", "short"),
                "entry_time": date_texts(self.bars, entries + self.period.start),
                "entry_price": _without_noise(trades["entry_price"] / scales[entries]),
                "exit_time": date_texts(self.bars, exits + self.period.start),
                "exit_price": _without_noise(trades["exit_price"] / scales[exits]),
                "reason": np.array(REASONS)[trades["reason"]],
                "units": _without_noise(trades["units"] * scales[entries]),
                "costs": trades["costs"].round(8),
                "profit": trades["profit"].round(8),
                "ambiguous": trades["ambiguous"],
                "dividends": dividends.round(8),
            }
        )

    def equity_table(self) -> pd.DataFrame:
        """At each bar's close: the equity, the side held, and what the signals said."""
        last = self.run.trades[-1:]
        held_to_the_end = last["side"][last["reason"] == END].sum()
        estimates = {name: values[self.period] for name, values in self.signals.estimates.items()}
        return pd.DataFrame(
            {
                "date": self.dates,
                "equity": self.run.equity.round(8),
                "position": np.append(self.run.held_overnight()[1:], held_to_the_end),
                "probability": np.nan,
                **estimates,
                "signal": self._sides.astype(int),
                "buy_and_hold": self.buy_and_hold.equity.round(8),
            }
        )

    @property
    def _spread_unit(self) -> Unit:
        spread = self.plan.account.spread
        if spread and spread.amount and spread.unit != "atr":
            return spread.unit
        return "pips" if self.instrument.is_pair else "%"

    def _tester_of(self, period: slice) -> Tester:
        if period.stop - period.start < 2:
            raise TableError(
                "A signal is filled on the next bar, and none is left for that. Give a longer period."
            )
        return Tester(self.bars[period], self.instrument, self.plan.account, self.plan.rules)


def _without_noise(values: np.ndarray) -> np.ndarray:
    """To 12 digits, so that 1.1 - 0.003 is listed as 1.097."""
    powers = 10.0 ** np.clip(11 - np.floor(np.log10(np.abs(values) + 1e-300)), 0, 22)
    return np.round(values * powers) / powers
