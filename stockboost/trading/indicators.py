"""Technical indicators by MetaQuotes' formulas. Each value uses its own bar and earlier ones only.

Bars before an indicator has seen enough are NaN. Nothing here needs compiling, so `features` starts quickly.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.tables.frames import TableError


class TooFewBars(TableError):
    def __init__(self, indicator: str, needed: int, given: int) -> None:
        super().__init__(
            f"{indicator} needs at least {needed:,} bars, and there are {given:,}. "
            "Give more bars or a shorter period, or choose others with --indicators."
        )
        self.needed = needed


class Bands(NamedTuple):
    lower: Floats
    middle: Floats
    upper: Floats


def ama(prices: Floats, period: int = 9, fast: int = 2, slow: int = 30) -> Floats:
    """Kaufman's adaptive average: quick when the price moves straight, slow when it wanders."""
    require_bars(f"AMA({period})", period + 1, prices)
    travelled = np.convolve(np.abs(np.diff(prices)), np.ones(period), "valid")
    efficiency = _share(np.abs(prices[period:] - prices[:-period]), travelled)
    fastest, slowest = 2 / (fast + 1), 2 / (slow + 1)
    steps = (efficiency * (fastest - slowest) + slowest) ** 2
    averages = _smoothed(prices[period - 1 :], np.append(1.0, steps))
    return np.append(np.full(period, np.nan), averages[1:])


def adx(highs: Floats, lows: Floats, closes: Floats, period: int = 14) -> Floats:
    """MetaTrader's ADX: each bar's movement is divided by its range, and then smoothed."""
    require_bars(f"ADX({period})", 2 * period, closes)
    step, ranges = 2 / (period + 1), _true_ranges(highs, lows, closes)
    rising, falling = (_smoothed(_share(moves, ranges), step) for moves in _directional_moves(highs, lows))
    return _from_bar(2 * period, _smoothed(_imbalance(rising, falling), step))


def adx_wilder(highs: Floats, lows: Floats, period: int = 14) -> Floats:
    """Wilder's ADX, which smooths first. The smoothed true range divides both directions, so it cancels."""
    require_bars(f"ADX Wilder({period})", 2 * period, highs)
    rising, falling = (_smoothed(moves, 1 / period) for moves in _directional_moves(highs, lows))
    return _from_bar(2 * period, _smoothed(_imbalance(rising, falling), 1 / period))


def average_true_range(highs: Floats, lows: Floats, closes: Floats, period: int) -> Floats:
    """Wilder's, which starts from the mean of the first ranges. Until then it is the mean of those so far."""
    ranges = _true_ranges(highs, lows, closes)[1:]
    means = ranges[:period].cumsum() / np.arange(1, len(ranges[:period]) + 1)
    later = _smoothed(np.append(means[-1:], ranges[period:]), 1 / period) if len(ranges) else ranges
    return np.concatenate([highs[:1] - lows[:1], means[:-1], later])


def bollinger(prices: Floats, period: int = 20, deviations: float = 2.0) -> Bands:
    """The mean of the last `period` prices, and that many population deviations on either side."""
    require_bars(f"Bollinger({period})", period, prices)
    latest = prices[period - 1 :]
    sums, squares = np.zeros((2, len(latest)))
    for back in range(1, period):
        # Measured from the latest price, flat prices give exactly 0, and no digits are lost to the level.
        offsets = prices[period - 1 - back : -back] - latest
        sums += offsets
        squares += offsets**2
    middle = latest + sums / period
    width = deviations * np.sqrt(squares / period - (sums / period) ** 2)
    warm_up = np.full(period - 1, np.nan)
    return Bands(*(np.append(warm_up, band) for band in (middle - width, middle, middle + width)))


def dema(prices: Floats, period: int = 14) -> Floats:
    """The double exponential average, which takes most of the lag out of a single one."""
    require_bars(f"DEMA({period})", 2 * period - 1, prices)
    once = _smoothed(prices, 2 / (period + 1))
    return _from_bar(2 * period - 1, 2 * once - _smoothed(once, 2 / (period + 1)))


def lagged_returns(prices: Floats, lags: int = 5) -> list[Floats]:
    """The return of the latest bar, of the bar before it, and so on."""
    require_bars(f"--lags {lags}", lags + 1, prices)
    returns = prices[1:] / prices[:-1] - 1
    return [np.append(np.full(lag, np.nan), returns[: len(prices) - lag]) for lag in range(1, lags + 1)]


def usual_volume(volumes: Floats, period: int = 20) -> Floats:
    """The mean volume of the last `period` bars; NaN where nothing was traded in any of them."""
    require_bars(f"The mean volume of {period} bars", period, volumes)
    means = np.convolve(volumes, np.ones(period), "valid") / period
    return np.append(np.full(period - 1, np.nan), np.where(means > 0, means, np.nan))


def relative_volume(volumes: Floats, period: int = 20) -> Floats:
    return volumes / usual_volume(volumes, period) - 1


def hour(dates: np.ndarray) -> Floats:
    return (dates - dates.astype("datetime64[D]")) // np.timedelta64(1, "h") * 1.0


def weekday(dates: np.ndarray) -> Floats:
    """0 for Monday."""
    return pd.DatetimeIndex(dates).day_of_week.to_numpy(float)


def _smoothed(values: Floats, steps: float | Floats) -> Floats:
    """Start at the first value, and move a step of the way to each later one: `A += step * (value - A)`.

    This is a prefix scan, so it takes log2(bars) passes of numpy and no loop over the bars. Before a pass,
    `sums` holds what the last `span` values add to each average, and `kept` the weight left for earlier ones.
    """
    sums, kept, span = steps * (values - values[0]), 1 - steps, 1
    while span < len(values):
        if isinstance(kept, np.ndarray):
            sums[span:] += kept[span:] * sums[:-span]
            kept[span:] = kept[span:] * kept[:-span]
        else:
            sums[span:] += kept * sums[:-span]
            kept *= kept
        span *= 2
    return values[0] + sums


def _directional_moves(highs: Floats, lows: Floats) -> tuple[Floats, Floats]:
    rise, fall = np.diff(highs, prepend=highs[0]), -np.diff(lows, prepend=lows[0])
    return np.where(rise > np.maximum(fall, 0), rise, 0), np.where(fall > np.maximum(rise, 0), fall, 0)


def _true_ranges(highs: Floats, lows: Floats, closes: Floats) -> Floats:
    before = np.append(closes[0], closes[:-1])
    return np.maximum(highs, before) - np.minimum(lows, before)


def _imbalance(rising: Floats, falling: Floats) -> Floats:
    return 100 * _share(np.abs(rising - falling), rising + falling)


def _share(parts: Floats, wholes: Floats) -> Floats:
    return np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes > 0)


def _from_bar(needed: int, values: Floats) -> Floats:
    return np.append(np.full(needed - 1, np.nan), values[needed - 1 :])


def require_bars(indicator: str, needed: int, prices: Floats) -> None:
    if len(prices) < needed:
        raise TooFewBars(indicator, needed, len(prices))
