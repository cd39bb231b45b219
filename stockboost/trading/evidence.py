"""What a run's trades say: how often they were right, how luck compares, and what costs would undo them."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.evaluation.intervals import wilson_interval
from stockboost.trading.account import Exits
from stockboost.trading.distances import Distance, Unit, in_unit
from stockboost.trading.labels import moves_ahead
from stockboost.trading.luck import shifted_scores
from stockboost.trading.tester import Run, Tester

#: Bars ahead at which hindsight is looked for, beside the signals' own horizon.
_HINDSIGHT_HORIZONS = (1, 2, 3, 5, 10, 20)
#: What financing might cost in a year, as a share of a position's value.
SWAP_RATE = 0.02
_SPREAD_PRECISION = 1e-8


class Accuracy(NamedTuple):
    """Of the signals that are not 0, against the direction of the close `horizon` bars later."""

    value: float
    low: float
    high: float
    #: Of two rules that need no learning, on the same bars.
    majority: float
    opposite_of_last_bar: float
    bars: int
    horizon: int


def accuracy_of(signals: Ints, closes: Floats, period: slice, horizon: int) -> Accuracy | None:
    """None if no signal in the period can be checked."""
    ahead = moves_ahead(closes[period.start : period.stop + horizon], horizon)[: period.stop - period.start]
    called = np.flatnonzero((signals[period] != 0) & ~np.isnan(ahead))
    if not len(called):
        return None
    rose, bars = ahead[called] > 0, called + period.start
    right = float(np.mean((signals[bars] > 0) == rose))
    last_rose = closes[bars] > closes[np.maximum(bars - 1, 0)]
    interval = wilson_interval(right, _effective_trials(called, horizon))
    majority = float(max(rose.mean(), 1 - rose.mean()))
    return Accuracy(right, *interval, majority, float(np.mean(last_rose != rose)), len(called), horizon)


def _effective_trials(bars: Ints, horizon: int) -> float:
    """The effective sample size. Signals less than a horizon apart overlap, and count only in part."""
    return 1 + float(np.minimum(np.diff(bars), horizon).sum()) / horizon


def hindsight_in(run: Run, bars: pd.DataFrame, horizon: int) -> Accuracy | None:
    """The accuracy of the entries some bars ahead, if it is too high to be honest.

    That suggests look-ahead bias. The test is that, even at the low end of the accuracy's interval, they are
    wrong less than half as often as always taking the commoner side would be.
    """
    entries = np.zeros(len(bars), np.int8)
    entries[run.trades["entry_bar"] - 1] = run.trades["side"]
    opens, closes = bars["open"].to_numpy(), bars["close"].to_numpy()
    # Hindsight may be of the closes, or of the moves within the bars.
    for prices in (closes, np.cumsum(closes - opens)):
        for ahead in sorted({*_HINDSIGHT_HORIZONS, horizon}):
            score = accuracy_of(entries, prices, slice(0, len(bars)), ahead)
            if score and score.low > (1 + _share_of_majority(prices, ahead)) / 2:
                return score
    return None


def _share_of_majority(prices: Floats, ahead: int) -> float:
    rose = float(np.mean(prices[ahead:] > prices[:-ahead]))
    return max(rose, 1 - rose)


def luck_scores(run: Run, bars: pd.DataFrame) -> Floats:
    """`shifted_scores` of the positions held, over each night and through each bar."""
    opens, closes = bars["open"].to_numpy(), bars["close"].to_numpy()
    positions = np.column_stack([run.held_overnight(), run.held_in_bar()])[1:].astype(float)
    return shifted_scores(positions, np.column_stack([opens[1:] / closes[:-1], closes[1:] / opens[1:]]) - 1)


def possible_swaps(run: Run, tester: Tester) -> float:
    """`SWAP_RATE` for each night that a trade was held on borrowed money or borrowed shares."""
    trades, instrument, account = run.trades, tester.instrument, tester.account
    days = tester.bars["date"].to_numpy().astype("datetime64[D]")
    nights = (days[trades["exit_bar"]] - days[trades["entry_bar"]]).astype(int)
    values = trades["units"] * (1 if instrument.needs_conversion else trades["entry_price"])
    is_leveraged = bool(account.lots and (account.leverage or 1) > 1)
    borrows = instrument.is_pair | is_leveraged | (trades["side"] < 0)
    return float(np.sum(values * nights * borrows) * SWAP_RATE / 365)


def break_even_spread(tester: Tester, signals: Ints, exits: Exits, unit: Unit) -> Distance | None:
    """The constant spread at which the net result is 0. None if it gains nothing even without one."""
    one = in_unit(1.0, unit, tester.instrument)
    net_at = tester.net_by_spread(signals, exits, one)
    if net_at(0.0) <= 0:
        return None
    # The stakes follow the equity, so no formula gives it. No trade earns more than the highest price.
    high = float(tester.bars["high"].max() / one.on(tester.bars, "open").min())
    low = high * 1e-12
    while high > low * (1 + _SPREAD_PRECISION):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if net_at(middle) > 0 else (low, middle)
    return replace(one, amount=low)
