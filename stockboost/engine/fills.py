"""The strategy tester's loop: signals in, trades and equity out. It serves a run, a grid and barrier labels.

`side` is 1 for a long position and -1 for a short one. A price times the side is a *signed* price, which is
higher when it is better for the position, so each rule is written once for both.
"""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import inline, kernel

REASONS = ("stop", "target", "signal", "end", "margin", "time", "expiry")
STOP, TARGET, SIGNAL, END, MARGIN, TIME, EXPIRY = range(len(REASONS))
_STILL_OPEN = -1


def _struct_dtype(**names_by_type: tuple[str, ...]) -> np.dtype:
    return np.dtype([(name, kind) for kind, names in names_by_type.items() for name in names], align=True)


#: Prices include reinvested dividends, and `scale` is what 1 of the price as traded is in them. `atr` is that
#: of the bar before. `units` is the size of a position opened at this bar; 0 invests the whole equity.
BAR = _struct_dtype(
    float64=("open", "high", "low", "close", "dividend_factor", "scale", "atr", "spread", "slippage", "units")
)

#: A distance is the sum of three parts: price units, a share of the fill, and average true ranges.
#: A position closes after `expiry` bars with no signal for it.
EXITS = _struct_dtype(
    float64=("stop_fixed", "stop_share", "stop_atrs", "target_fixed", "target_share", "target_atrs"),
    int64=("expiry",),
)

TRADE = _struct_dtype(
    int64=("side", "entry_bar", "exit_bar", "reason"),
    float64=("entry_price", "exit_price", "units", "costs", "profit"),
    bool=("ambiguous", "left_at_open"),
)

TRADE_TOTALS = _struct_dtype(
    int64=("trades", "longs", "wins", "ambiguous", "bars_held"),
    float64=("gross_profit", "gross_loss", "costs"),
)

EQUITY_TOTALS = _struct_dtype(
    float64=("first", "last", "drawdown", "drawdown_share", "returns", "squared_returns")
)


class Terms(NamedTuple):
    deposit: float
    leverage: float
    #: The share of its margin at which a position is closed by force.
    stop_out: float
    #: Each way: in money, and as a share of the value traded.
    fee: float
    commission: float
    #: The bars are bids, so a short pays the spread when it buys back.
    bars_are_bids: bool
    #: The account is in the base currency, so amounts are divided by the price.
    converts: bool
    #: A price within this share of a level touches it.
    noise: float
    reverses: bool
    long_only: bool
    #: The signals are positions to hold, so 0 means flat.
    zero_closes: bool
    max_bars: int
    target_first: bool


class _Levels(NamedTuple):
    """Signed prices. The stop and the target are orders in prices as traded, so they exclude dividends."""

    stop: float
    target: float
    #: The liquidation price, at which the position is closed for lack of margin.
    ruin: float
    tolerance: float


@kernel
def simulate(
    bars: np.ndarray, signals: Ints, terms: Terms, exits: np.record, trades: np.ndarray, equity: Floats
) -> tuple[int, int]:
    """Fill in `trades`, and the `equity` at each close, until the bars end or `trades` is full.

    Returns the number of trades, and the bar at which the account ran out of margin, or 0.
    """
    cash, count, stopped, bar = terms.deposit, 0, 0, 1
    equity[0] = cash
    while bar < len(bars) and count < len(trades):
        side = signals[bar - 1]
        if side == 0 or stopped or (side < 0 and terms.long_only):
            equity[bar] = cash
            bar += 1
            continue

        trade = trades[count]
        trade.side, trade.entry_bar = side, bar
        max_loss = _enter(trade, bars[bar], terms, cash)
        if max_loss <= 0:
            stopped = bar
            continue

        levels, last_signal = _levels(trade, bars[bar], terms, exits, max_loss), bar - 1
        while True:
            reason, price, ambiguous = _exit_within(side, bars[bar], terms, levels)
            if reason == _STILL_OPEN and bar == len(bars) - 1:
                reason, price = END, bars[bar].close
            if reason != _STILL_OPEN:
                left_at_open = False
                break
            equity[bar] = cash - trade.costs + _gain(trade, bars[bar].close, terms)
            signal = signals[bar]
            if signal == side:
                last_signal = bar
            expired = bar - last_signal >= exits.expiry
            bar += 1
            reason = _exit_at_open(side, bars[bar], terms, levels, signal, bar - trade.entry_bar, expired)
            if reason != _STILL_OPEN:
                price, left_at_open = bars[bar].open, True
                break

        trade.exit_bar, trade.exit_price, trade.reason = bar, price, reason
        trade.ambiguous, trade.left_at_open = ambiguous, left_at_open
        _settle(trade, bars[trade.entry_bar], bars[bar], terms)
        cash += trade.profit
        equity[bar] = cash
        if reason == MARGIN:
            stopped = bar
        if not left_at_open:
            bar += 1
        count += 1
    return count, stopped


@inline
def _in_money(amount: float, price: float, terms: Terms) -> float:
    return amount / price if terms.converts else amount


@inline
def _gain(trade: np.record, price: float, terms: Terms) -> float:
    return _in_money(trade.units * trade.side * (price - trade.entry_price), price, terms)


@inline
def _charges(trade: np.record, price: float, spread: float, terms: Terms) -> float:
    return _in_money(trade.units * (spread + terms.commission * price), price, terms) + terms.fee


@inline
def _enter(trade: np.record, bar: np.record, terms: Terms, cash: float) -> float:
    """Open the trade. Return the loss at which it would be stopped out, or 0 if the margin cannot be paid."""
    fill = bar.open + trade.side * bar.slippage
    unit_value = _in_money(fill, fill, terms)
    trade.entry_price, trade.units = fill, bar.units or cash / unit_value
    trade.costs = _charges(trade, fill, 0.0 if terms.bars_are_bids and trade.side < 0 else bar.spread, terms)
    margin = trade.units * unit_value / terms.leverage
    return cash - trade.costs - terms.stop_out * margin if margin <= cash * (1 + terms.noise) else 0.0


@inline
def _levels(trade: np.record, bar: np.record, terms: Terms, exits: np.record, max_loss: float) -> _Levels:
    fill, signed_fill = trade.entry_price, trade.side * trade.entry_price
    risk = exits.stop_fixed * bar.scale + exits.stop_share * fill + exits.stop_atrs * bar.atr
    reward = exits.target_fixed * bar.scale + exits.target_share * fill + exits.target_atrs * bar.atr
    max_loss_per_unit = max_loss / trade.units
    if terms.converts:
        ruin = signed_fill / max(1 + trade.side * max_loss_per_unit, 0)
    else:
        ruin = signed_fill - max_loss_per_unit
    stop, target = (signed_fill - risk) / bar.dividend_factor, (signed_fill + reward) / bar.dividend_factor
    return _Levels(stop, target, ruin, terms.noise * fill)


@inline
def _exit_within(side: int, bar: np.record, terms: Terms, levels: _Levels) -> tuple[int, float, bool]:
    """An exit during the bar: its reason, its price, and whether both stop and target were touched."""
    stop, target = levels.stop * bar.dividend_factor, levels.target * bar.dividend_factor
    worst, best = (bar.low, bar.high) if side > 0 else (-bar.high, -bar.low)
    floor = max(stop, levels.ruin)
    lost, won = worst <= floor + levels.tolerance, best >= target - levels.tolerance
    if won and (terms.target_first or not lost):
        return TARGET, side * target, lost
    if lost:
        # Slippage wider than the stop leaves the entry bar's open beyond it already.
        return STOP if stop >= levels.ruin else MARGIN, side * min(floor, side * bar.open), won
    return _STILL_OPEN, 0.0, False


@inline
def _exit_at_open(
    side: int, bar: np.record, terms: Terms, levels: _Levels, signal: int, age: int, expired: bool
) -> int:
    signed_open, stop = side * bar.open, levels.stop * bar.dividend_factor
    if signed_open <= max(stop, levels.ruin) + levels.tolerance:
        return STOP if stop >= levels.ruin else MARGIN
    if signed_open >= levels.target * bar.dividend_factor - levels.tolerance:
        return TARGET
    if (signal == -side and terms.reverses) or (signal == 0 and terms.zero_closes):
        return SIGNAL
    if age >= terms.max_bars:
        return TIME
    return EXPIRY if expired else _STILL_OPEN


@inline
def _settle(trade: np.record, entry: np.record, exit: np.record, terms: Terms) -> None:
    """Charge the exit. A target is a limit order, so it does not slip."""
    slippage = 0.0 if trade.reason == TARGET else exit.slippage
    trade.exit_price = price = trade.exit_price - trade.side * slippage
    spread = exit.spread if terms.bars_are_bids and trade.side < 0 else 0.0
    charges = trade.costs + _charges(trade, price, spread, terms)
    trade.profit = _gain(trade, price, terms) - charges
    trade.costs = charges + _in_money(trade.units * (entry.slippage + slippage), price, terms)


@kernel
def add_up_trades(trades: np.ndarray, totals: np.record) -> None:
    """Add to `TRADE_TOTALS` that start at 0."""
    for trade in trades:
        totals.trades += 1
        totals.longs += trade.side > 0
        totals.wins += trade.profit > 0
        totals.ambiguous += trade.ambiguous
        totals.bars_held += trade.exit_bar - trade.entry_bar + (not trade.left_at_open)
        totals.gross_profit += max(trade.profit, 0.0)
        totals.gross_loss += max(-trade.profit, 0.0)
        totals.costs += trade.costs


@kernel
def add_up_equity(equity: Floats, totals: np.record) -> None:
    """Fill in `EQUITY_TOTALS`."""
    peak = trough = before = equity[0]
    drawdown = drawdown_share = returns = squared_returns = 0.0
    for now in equity:
        if now > peak:
            peak = trough = now
        elif now < trough:
            trough = now
            drawdown, drawdown_share = max(drawdown, peak - now), max(drawdown_share, 1 - now / peak)
        change = now / before - 1 if before > 0 else 0.0
        returns += change
        squared_returns += change * change
        before = now
    totals.first, totals.last = equity[0], equity[-1]
    totals.drawdown, totals.drawdown_share = drawdown, drawdown_share
    totals.returns, totals.squared_returns = returns, squared_returns


@kernel
def simulate_grid(
    bars: np.ndarray,
    signals: Ints,
    terms: Terms,
    grid: np.ndarray,
    of_trades: np.ndarray,
    of_equity: np.ndarray,
) -> None:
    """Trade once for each of the `EXITS` in `grid`, and add up each run."""
    trades, equity = np.empty(len(bars), TRADE), np.empty(len(bars))
    for cell in range(len(grid)):
        count, _ = simulate(bars, signals, terms, grid[cell], trades, equity)
        add_up_trades(trades[:count], of_trades[cell])
        add_up_equity(equity, of_equity[cell])


@kernel
def simulate_each_bar(
    bars: np.ndarray, lone_signal: Ints, terms: Terms, exits: np.record, outcomes: np.ndarray
) -> None:
    """The trade that `lone_signal` would make at each bar but the last. Its bars count from that one."""
    equity = np.empty(len(bars))
    for bar in range(len(bars) - 1):
        simulate(bars[bar:], lone_signal, terms, exits, outcomes[bar : bar + 1], equity)
