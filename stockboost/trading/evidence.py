"""Whether a result says anything: how often the signals were right, and how often luck does as well."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.evaluation.intervals import wilson_interval
from stockboost.trading.account import Exits
from stockboost.trading.distances import Distance, Unit, in_unit
from stockboost.trading.labels import moves_ahead
from stockboost.trading.tester import Tester

MOST_SHIFTS = 199
_LEAST_SHIFT = 5  # bars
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


class Luck(NamedTuple):
    shifts: int
    as_good: int

    @property
    def chance(self) -> float:
        """That signals with no timing do this well. The unshifted signals count as one of the trials."""
        return (self.as_good + 1) / (self.shifts + 1)


def accuracy_of(signals: Ints, closes: Floats, period: slice, horizon: int) -> Accuracy | None:
    """None if no signal in the period can be checked."""
    ahead = moves_ahead(closes[period.start : period.stop + horizon], horizon)[: period.stop - period.start]
    called = np.flatnonzero((signals[period] != 0) & ~np.isnan(ahead))
    if not len(called):
        return None
    rose, bars = ahead[called] > 0, called + period.start
    right = float(np.mean((signals[bars] > 0) == rose))
    last_rose = closes[bars] > closes[np.maximum(bars - 1, 0)]
    interval = wilson_interval(right, _separate_trials(called, horizon))
    majority = float(max(rose.mean(), 1 - rose.mean()))
    return Accuracy(right, *interval, majority, float(np.mean(last_rose != rose)), len(called), horizon)


def _separate_trials(bars: Ints, horizon: int) -> float:
    """Signals less than a horizon apart bet on the same move, and count only for the part that is new."""
    return 1 + float(np.minimum(np.diff(bars), horizon).sum()) / horizon


def luck_test(tester: Tester, signals: Ints, exits: Exits, horizon: int, jobs: int | None = None) -> Luck:
    """Trade the same signals at the wrong times.

    A shift keeps their runs, their number and their lean to one side, and so their costs and their share of a
    trend. Shifts are spread evenly round the period and at least a horizon apart: a shorter one would keep
    some of the timing, and neighbours would count one trial twice.
    """
    places = min(len(signals) // max(horizon, _LEAST_SHIFT), MOST_SHIFTS + 1)
    if places < 2:
        return Luck(0, 0)
    nets = tester.shifted(signals, exits, np.arange(places) * len(signals) // places, jobs)["net_profit"]
    return Luck(places - 1, int(np.count_nonzero(nets[1:] >= nets[0])))


def break_even_spread(tester: Tester, signals: Ints, exits: Exits, unit: Unit) -> Distance | None:
    """The constant spread at which the net result is 0. None if it gains nothing even without one."""
    one = in_unit(1.0, unit, tester.instrument)
    net_at = tester.net_by_spread(signals, exits, one)
    if net_at(0.0) <= 0:
        return None
    # The stakes follow the equity, so no formula gives it. No trade earns more than the highest price.
    highs, scales = tester.bars["high"].to_numpy(), tester.bars["scale"].to_numpy()
    high = float(highs.max() / one.at(highs, scales).min())
    low = high * 1e-12
    while high > low * (1 + _SPREAD_PRECISION):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if net_at(middle) > 0 else (low, middle)
    return replace(one, amount=low)
