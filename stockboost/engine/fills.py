"""The strategy tester's loop: signals in, trades and equity out. It serves one run and a whole grid alike.

`side` is 1 for a long position and -1 for a short one. Multiplying a difference of prices by it makes
"in the position's favour" positive, so each rule is written once for both.
"""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import inline, lean_kernel

REASONS = ("stop", "target", "signal", "end", "margin")
STOP, TARGET, SIGNAL, END, MARGIN = range(len(REASONS))

#: `scale` is one unit of the price as traded, in these split-adjusted prices. `stake` is the money made on a
#: rise of 1 by a position opened at this bar; 0 invests the whole equity.
BAR = np.dtype(
    [(name, np.float64) for name in ("open", "high", "low", "close", "scale", "spread", "slippage", "stake")]
)

TRADE = np.dtype(
    [(name, np.int64) for name in ("side", "entry_bar", "exit_bar", "reason")]
    + [(name, np.float64) for name in ("entry_price", "exit_price", "stake", "costs", "profit")]
    + [(name, np.bool_) for name in ("ambiguous", "left_at_open")],
    align=True,
)

#: What `run_many` adds up for each run.
TOTALS = (
    *("trades", "longs", "wins", "ambiguous", "bars_held", "gross_profit", "gross_loss", "costs"),
    *("drawdown", "drawdown_share", "returns", "squared_returns"),
)


class Rules(NamedTuple):
    deposit: float
    leverage: float
    #: The share of its margin at which a position is closed by force.
    stop_out: float
    #: Each way: in money, and as a share of the value traded.
    fee: float
    commission: float
    #: A price within this share of a level touches it.
    noise: float
    reverses: bool
    target_first: bool


@lean_kernel
def run_many(
    bars: np.ndarray,
    rules: Rules,
    signals: Ints,
    runs: Floats,
    trades: np.ndarray,
    equity: Floats,
    totals: Floats,
) -> int:
    """Trade once for each row of `runs`, and write its `TOTALS`. `trades` and `equity` keep the last run.

    A row holds the stop and the target, each as price units and as a share of the fill, and then the place
    in `signals` of the first bar's signal. Returns the bar at which the last run's account stopped, or 0.
    """
    stopped = 0
    for run in range(len(runs)):
        first = int(runs[run, 4])
        count, stopped = _trade(bars, rules, signals[first : first + len(equity)], runs[run], trades, equity)
        _add_up_trades(trades, count, totals[run])
        _add_up_equity(equity, totals[run])
    return stopped


@inline
def _trade(
    bars: np.ndarray, rules: Rules, signals: Ints, exits: Floats, trades: np.ndarray, equity: Floats
) -> tuple[int, int]:
    """Fill in `trades`, and the `equity` at each close. Returns their count, and `stopped`."""
    cash, count, stopped, bar = rules.deposit, 0, 0, 1
    equity[0] = cash
    while bar < len(equity):
        side = signals[bar - 1]
        if side == 0 or stopped:
            equity[bar] = cash
            bar += 1
            continue

        fill = bars[bar].open + side * bars[bar].slippage
        stake = bars[bar].stake or cash / fill
        margin = stake * fill / rules.leverage
        entry_costs = stake * (bars[bar].spread + rules.commission * fill) + rules.fee
        bearable = cash - entry_costs - rules.stop_out * margin
        if margin > cash * (1 + rules.noise) or bearable <= 0:
            stopped = bar
            continue

        risk = exits[0] * bars[bar].scale + exits[1] * fill
        reward = exits[2] * bars[bar].scale + exits[3] * fill
        unbearable = risk * stake > bearable
        if unbearable:
            risk = bearable / stake
        trade = trades[count]
        trade.side, trade.entry_bar, trade.entry_price, trade.stake = side, bar, fill, stake
        _follow(bars, rules, signals, trade, risk, reward, cash - entry_costs, equity)
        if unbearable and trade.reason == STOP:
            trade.reason, stopped = MARGIN, trade.exit_bar

        cash += _settle(bars, rules, trade, entry_costs)
        equity[trade.exit_bar] = cash
        bar = trade.exit_bar + (not trade.left_at_open)
        count += 1
    return count, stopped


@inline
def _follow(
    bars: np.ndarray,
    rules: Rules,
    signals: Ints,
    trade: np.record,
    risk: float,
    reward: float,
    cash: float,
    equity: Floats,
) -> None:
    """Hold a position until it has lost `risk`, gained `reward`, met an opposite signal or the last bar."""
    side, fill, bar = trade.side, trade.entry_price, trade.entry_bar
    losing, winning = rules.noise * fill - risk, reward - rules.noise * fill
    trade.ambiguous = False
    while True:
        at_low, at_high = side * (bars[bar].low - fill), side * (bars[bar].high - fill)
        stopped, reached = min(at_low, at_high) <= losing, max(at_low, at_high) >= winning
        if stopped or reached:
            trade.ambiguous = stopped and reached
            if reached and (rules.target_first or not stopped):
                return _leave(trade, bar, fill + side * reward, TARGET, False)
            # Slippage wider than the stop leaves the entry bar's open beyond it already.
            loss = min(-risk, side * (bars[bar].open - fill))
            return _leave(trade, bar, fill + side * loss, STOP, False)
        if bar == len(signals) - 1:
            return _leave(trade, bar, bars[bar].close, END, False)

        equity[bar] = cash + trade.stake * side * (bars[bar].close - fill)
        bar += 1
        at_open = side * (bars[bar].open - fill)
        if at_open <= losing:
            return _leave(trade, bar, bars[bar].open, STOP, True)
        if at_open >= winning:
            return _leave(trade, bar, bars[bar].open, TARGET, True)
        if signals[bar - 1] * side < 0 and rules.reverses:
            return _leave(trade, bar, bars[bar].open, SIGNAL, True)


@inline
def _leave(trade: np.record, bar: int, price: float, reason: int, at_open: bool) -> None:
    trade.exit_bar, trade.exit_price, trade.reason, trade.left_at_open = bar, price, reason, at_open


@inline
def _settle(bars: np.ndarray, rules: Rules, trade: np.record, entry_costs: float) -> float:
    """Charge the exit, and return the trade's profit. A target is a limit order, so it does not slip."""
    slippage = bars[trade.exit_bar].slippage * (trade.reason != TARGET)
    trade.exit_price -= trade.side * slippage
    charges = entry_costs + trade.stake * rules.commission * trade.exit_price + rules.fee
    trade.costs = charges + trade.stake * (bars[trade.entry_bar].slippage + slippage)
    trade.profit = trade.stake * trade.side * (trade.exit_price - trade.entry_price) - charges
    return trade.profit


@inline
def _add_up_trades(trades: np.ndarray, count: int, totals: Floats) -> None:
    longs = wins = ambiguous = bars_held = 0
    won = lost = costs = 0.0
    for at in range(count):
        trade = trades[at]
        longs += trade.side > 0
        wins += trade.profit > 0
        ambiguous += trade.ambiguous
        bars_held += trade.exit_bar - trade.entry_bar + (not trade.left_at_open)
        won += max(trade.profit, 0.0)
        lost += max(-trade.profit, 0.0)
        costs += trade.costs
    totals[0], totals[1], totals[2], totals[3], totals[4] = count, longs, wins, ambiguous, bars_held
    totals[5], totals[6], totals[7] = won, lost, costs


@inline
def _add_up_equity(equity: Floats, totals: Floats) -> None:
    peak = trough = before = equity[0]
    deepest = deepest_share = returns = squares = 0.0
    for now in equity:
        if now > peak:
            peak = trough = now
        elif now < trough:
            trough = now
            deepest, deepest_share = max(deepest, peak - now), max(deepest_share, 1 - now / peak)
        change = now / before - 1 if before > 0 else 0.0
        returns += change
        squares += change * change
        before = now
    totals[8], totals[9], totals[10], totals[11] = deepest, deepest_share, returns, squares
