"""A whole backtest: choose the stops on earlier bars, trade later ones, and weigh the result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd

from stockboost.arrays import Ints
from stockboost.engine.fills import REASONS
from stockboost.errors import StockboostError
from stockboost.tables.frames import TableError
from stockboost.trading.account import Account, Exits
from stockboost.trading.bars import date_texts
from stockboost.trading.distances import Distance
from stockboost.trading.evidence import Accuracy, Luck, accuracy_of, break_even_spread, luck_test
from stockboost.trading.instrument import Instrument
from stockboost.trading.tester import Run, Tester

MAX_CELLS = 10_000
#: Evidence of an edge takes at least this many trades, and a result that luck matches at most this often.
LEAST_TRADES, MOST_CHANCE = 30, 0.05


@dataclass(frozen=True)
class Plan:
    """More than one stop or target makes a grid. None stands for trading without."""

    account: Account = field(default_factory=Account)
    stops: Sequence[Distance | None] = (None,)
    targets: Sequence[Distance | None] = (None,)
    #: The share of the period on which a grid is tuned; the rest is traded.
    tuning_share: float = 0.5

    def __post_init__(self) -> None:
        if len(self.stops) * len(self.targets) > MAX_CELLS:
            raise StockboostError(f"A grid may have up to {MAX_CELLS:,} cells. Take larger steps.")
        if not self.account.reverses and not any([*self.stops, *self.targets]):
            raise StockboostError("--hold needs --stop-loss or --take-profit, or the first trade never ends.")
        if not 0 < self.tuning_share < 1:
            raise StockboostError(
                f"--tune-share lies between 0 and 1, such as 0.5, not {self.tuning_share:g}."
            )

    @property
    def cells(self) -> list[Exits]:
        return [Exits(*cell) for cell in product(self.stops, self.targets)]


@dataclass(frozen=True)
class Tuning:
    period: slice
    #: Every figure for each of the plan's cells: on the tuning bars, and on the traded ones.
    earlier: dict[str, np.ndarray]
    later: dict[str, np.ndarray]

    @property
    def chosen(self) -> int:
        return int(self.earlier["net_profit"].argmax())


@dataclass(frozen=True)
class Backtest:
    bars: pd.DataFrame
    instrument: Instrument
    signals: Ints
    plan: Plan
    tuning: Tuning | None
    #: The bars that were traded. Every figure below is theirs.
    period: slice
    exits: Exits
    run: Run
    #: The net result if bars that touch both the stop and the target took the target.
    net_if_targets_first: float
    without_costs: Run
    buy_and_hold: Run
    accuracy: Accuracy | None
    luck: Luck
    mean_spread: Distance
    break_even: Distance | None

    @property
    def doubts(self) -> list[str]:
        """Why the result is no evidence of an edge. Empty if it is some."""
        if not len(self.run.trades):
            return ["no trade was made"]
        doubts = {
            "it made no money": self.run.net <= 0,
            "there are too few trades to tell": len(self.run.trades) < LEAST_TRADES,
            "luck cannot be ruled out": self.luck.chance > MOST_CHANCE,
            "its accuracy is not clearly above the majority's": (
                self.accuracy is None or self.accuracy.low <= self.accuracy.majority
            ),
        }
        return [doubt for doubt, holds in doubts.items() if holds]

    def trade_list(self) -> pd.DataFrame:
        """Prices are as traded, so a trade across a split leaves at the new price."""
        bars, trades = self.bars.iloc[self.period], self.run.trades
        entries, exits, scales = trades["entry_bar"], trades["exit_bar"], bars["scale"].to_numpy()
        units = (
            trades["stake"]
            * (bars["open"].to_numpy() if self.instrument.needs_conversion else scales)[entries]
        )
        return pd.DataFrame(
            {
                "side": np.where(trades["side"] > 0, "long", "short"),
                "entry_time": date_texts(self.bars, entries + self.period.start),
                "entry_price": _without_noise(trades["entry_price"] / scales[entries]),
                "exit_time": date_texts(self.bars, exits + self.period.start),
                "exit_price": _without_noise(trades["exit_price"] / scales[exits]),
                "reason": np.array(REASONS)[trades["reason"]],
                "units": _without_noise(units),
                "costs": trades["costs"].round(8),
                "profit": trades["profit"].round(8),
                "ambiguous": trades["ambiguous"],
            }
        )


def run_backtest(
    bars: pd.DataFrame,
    instrument: Instrument,
    signals: Ints,
    plan: Plan = Plan(),
    *,
    start: int = 0,
    horizon: int = 1,
    jobs: int | None = None,
) -> Backtest:
    """Trade `signals`, one a bar, from the bar `start` on. They speak of the close `horizon` bars later."""
    cells, period, tuning = plan.cells, slice(start, len(bars)), None
    if len(cells) > 1:
        middle = start + round((len(bars) - start) * plan.tuning_share)
        earlier, period = slice(start, middle), slice(middle, len(bars))
        grids = (
            _tester(bars[part], instrument, plan).grid(signals[part], cells, jobs)
            for part in (earlier, period)
        )
        tuning = Tuning(earlier, *grids)
    tester, traded, exits = (
        _tester(bars[period], instrument, plan),
        signals[period],
        cells[tuning.chosen if tuning else 0],
    )
    spread = plan.account.spread
    unit = spread.unit if spread and spread.amount else "pips" if instrument.is_pair else "%"
    return Backtest(
        bars,
        instrument,
        signals,
        plan,
        tuning,
        period,
        exits,
        run=tester.run(traded, exits),
        net_if_targets_first=tester.run(traded, exits, target_first=True).net,
        without_costs=Tester(tester.bars, instrument, plan.account.without_costs()).run(traded, exits),
        buy_and_hold=tester.run(np.ones_like(traded), Exits()),
        accuracy=accuracy_of(signals, bars["close"].to_numpy(), period, horizon),
        luck=luck_test(tester, traded, exits, horizon, jobs),
        mean_spread=tester.mean_spread(unit),
        break_even=break_even_spread(tester, traded, exits, unit),
    )


def _tester(bars: pd.DataFrame, instrument: Instrument, plan: Plan) -> Tester:
    if len(bars) < 2:
        raise TableError(
            "A signal is filled on the next bar, and none is left for that. Give a longer period."
        )
    return Tester(bars, instrument, plan.account)


def _without_noise(values: np.ndarray) -> np.ndarray:
    """To 12 digits, so that 1.1 - 0.003 is listed as 1.097."""
    powers = 10.0 ** np.clip(11 - np.floor(np.log10(np.abs(values) + 1e-300)), 0, 22)
    return np.round(values * powers) / powers
