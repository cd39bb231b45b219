"""backtesting.py, set up to follow signals that are known beforehand."""

import numpy as np
import pandas as pd
from backtesting import Backtest, Strategy

UNITS = 10_000


class Following(Strategy):
    stop = target = None
    reverses = True

    def init(self) -> None:
        # A stop must be set before the fill is known, so the strategy is told the next open.
        self.signals, self.fills = self.data.Signal.tolist(), self.data.Fill.tolist()

    def next(self) -> None:
        bar = len(self.data) - 1
        side, fill = self.signals[bar], self.fills[bar]
        if not side or (self.trades and (not self.reverses or self.trades[0].size * side > 0)):
            return
        order = self.buy if side > 0 else self.sell
        order(
            size=UNITS, sl=self.stop and fill - side * self.stop, tp=self.target and fill + side * self.target
        )


def backtester(bars: pd.DataFrame, signals: np.ndarray, deposit: float, commission: float = 0) -> Backtest:
    table = bars.set_index("date")[["open", "high", "low", "close"]].rename(columns=str.title)
    table = table.assign(Signal=signals, Fill=table["Open"].shift(-1).ffill())
    return Backtest(
        table,
        Following,
        cash=deposit,
        commission=commission,
        margin=0.01,
        exclusive_orders=True,
        finalize_trades=True,
    )
