"""The luck test: would the same positions have made as much if they had been held at other times?

A shift round the period keeps the positions' lengths, their number and their lean to one side, and so their
costs and their share of any trend. Only their timing is lost.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats

#: Luck is ruled out if it does as well at most this often. Neighbouring shifts are much alike, so the usual
#: 1 in 20 would leave no margin for keeping false alarms under 5%.
MOST_CHANCE = 1 / 30
#: Shifts of less than this share of the period are left out. A position moved slightly later keeps some of
#: its timing, and one moved slightly earlier trades on the very prices that it was computed from.
LEAST_SHIFT = 0.1


class Luck(NamedTuple):
    shifts: int
    as_good: int

    @property
    def chance(self) -> float:
        """That positions with no timing do this well. The unshifted ones count as one of the trials."""
        return (self.as_good + 1) / (self.shifts + 1)

    @property
    def ruled_out(self) -> bool:
        return self.chance <= MOST_CHANCE


def shift_test(positions: Floats, returns: Floats) -> Luck:
    """Both are shaped (dates, holdings), and a row of `positions` is held during that row of `returns`."""
    [luck] = luck_of_each([shifted_scores(positions, returns)])
    return luck


def shifted_scores(positions: Floats, returns: Floats) -> Floats:
    """The summed returns with the positions late by 0, 1, 2... dates, in deviations from their mean.

    Shifts that are too short to count are NaN. All shifts together are one cross-correlation.
    """
    count = len(returns)
    spectrum = np.fft.rfft(returns, axis=0) * np.fft.rfft(positions, axis=0).conj()
    sums = np.fft.irfft(spectrum.reshape(len(spectrum), -1).sum(axis=1), count)
    least = max(int(count * LEAST_SHIFT), 1)
    sums[1:least] = sums[count - least + 1 :] = np.nan
    deviation = np.nanstd(sums)
    # Positions that never change earn the same under every shift, but for rounding.
    is_constant = deviation <= 1e-12 * np.abs(returns).sum()
    return sums * 0 if is_constant else (sums - np.nanmean(sums)) / deviation


def luck_of_each(scores: Sequence[Floats]) -> list[Luck]:
    """Compare each of many `shifted_scores` with the best of them all under the same shift.

    This is the maximum statistic of Westfall and Young. A shorter period goes round more than once.
    """
    longest = max(scores, key=len)
    shifts = np.flatnonzero(~np.isnan(longest))[1:]
    best = np.full(len(shifts), -np.inf)
    for own in scores:
        if len(allowed := np.flatnonzero(~np.isnan(own))[1:]):
            best = np.maximum(best, own[allowed[(shifts - allowed[0]) % len(allowed)]])
    return [Luck(len(best), int(np.count_nonzero(best >= own[0] - 1e-9))) for own in scores]
