"""The luck test: would the same positions have made as much if they had been held at other times?

A shift round the period keeps the positions' lengths, their number and their lean to one side, and so their
costs and their share of any trend. Only their timing is lost.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats

#: The significance level. Neighbouring shifts are strongly correlated, so the usual 1 in 20 would leave no
#: margin for keeping false positives under 5%.
MOST_CHANCE = 1 / 30
#: Shifts of less than this share of the period are left out. A position moved slightly later keeps some of
#: its timing, and one moved slightly earlier trades on the very prices that it was computed from.
LEAST_SHIFT = 0.1
#: Bounds the memory that a large market takes.
_HOLDINGS_AT_ONCE = 32
#: A smaller variance of the gains is rounding error.
_ROUNDING = 1e-24


class Luck(NamedTuple):
    shifts: int
    as_good: int

    @property
    def chance(self) -> float:
        """The p-value: how often shifted positions do as well. The unshifted ones count as one trial."""
        return (self.as_good + 1) / (self.shifts + 1)

    @property
    def ruled_out(self) -> bool:
        return self.chance <= MOST_CHANCE


def shift_test(positions: Floats, returns: Floats) -> Luck:
    """Both are shaped (dates, holdings), and a row of `positions` is held during that row of `returns`."""
    [luck] = luck_of_each([shifted_scores(positions, returns)])
    return luck


def shifted_scores(positions: Floats, returns: Floats) -> Floats:
    """The z-score, among all shifts, of the positions when they are delayed by 0, 1, 2... dates.

    A shift's gain is divided by the risk that it ran. Otherwise positions that are taken in wild times, as
    after a fall, would beat their shifts into calm times too often. Shifts too short to count are NaN.
    """
    count = len(returns)
    gains, variances = np.zeros((2, count))
    for first in range(0, returns.shape[1], _HOLDINGS_AT_ONCE):
        block = slice(first, first + _HOLDINGS_AT_ONCE)
        held, earned = _centred(positions[:, block]), _centred(returns[:, block])
        gains += _sums_by_shift(held, earned)
        variances += _sums_by_shift(held**2, earned**2)
    scores = np.zeros(count)
    if variances.mean() > _ROUNDING:  # positions that never change do the same under every shift
        scores = gains / np.sqrt(np.maximum(variances, 1e-9 * variances.mean()))
    least = max(int(count * LEAST_SHIFT), 1)
    scores[1:least] = scores[count - least + 1 :] = np.nan
    return (scores - np.nanmean(scores)) / max(float(np.nanstd(scores)), 1e-6)


def _centred(by_date: Floats) -> Floats:
    """A row for each holding, less its mean."""
    return np.subtract(by_date.T, by_date.mean(axis=0)[:, np.newaxis], order="C")


def _sums_by_shift(held: Floats, earned: Floats) -> Floats:
    """The sum of `np.roll(held, shift, axis=1) * earned` for every shift, as one cross-correlation."""
    return np.fft.irfft((np.fft.rfft(earned) * np.fft.rfft(held).conj()).sum(axis=0), held.shape[1])


def luck_of_each(scores: Sequence[Floats]) -> list[Luck]:
    """Compare each of many `shifted_scores` with the best of them all under the same shift.

    This is the maximum statistic of Westfall and Young. A ticker with a shorter period has fewer shifts,
    which are repeated.
    """
    longest = max(scores, key=len)
    shifts = np.flatnonzero(~np.isnan(longest))[1:]
    best = np.full(len(shifts), -np.inf)
    for own in scores:
        if len(allowed := np.flatnonzero(~np.isnan(own))[1:]):
            best = np.maximum(best, own[allowed[(shifts - allowed[0]) % len(allowed)]])
    return [Luck(len(best), int(np.count_nonzero(best >= own[0] - 1e-9))) for own in scores]
