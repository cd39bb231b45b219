"""Splits and dividends: read from the adjusted close or, without one, told apart from crashes.

A split opens close to a round fraction of the last close, on an otherwise ordinary bar, and the price stays
there. A crash that lands on such a fraction by chance gives itself away by its volume or its range. It is the
later prices that get adjusted, so a split or a dividend changes nothing before it.
"""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.errors import StockboostError, notices
from stockboost.messages import quoted, some
from stockboost.tables.frames import TableError
from stockboost.trading.timeframes import after_gaps

_WHOLE = np.array([2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100])
#: New shares for each old one.
_RATIOS = np.concatenate([[1.5], _WHOLE, 1 / _WHOLE])
#: A price that changes by this factor, either way, is never passed over in silence.
_JUMP = 1.4
_USUAL_BARS = 20
_PANIC_VOLUME, _PANIC_RANGE = 3, 4  # times the usual
#: A price that usually moves this much in a bar needs no split to jump.
_RESTLESS = 0.15
#: A jump that is undone within this many bars was a bad price, or a real move.
_LASTING_BARS = 5
#: Steps in the adjustment: one below the first is rounding, and one above the second is a split or a spin-off.
_LEAST_DIVIDEND, _LARGEST_DIVIDEND = 1e-5, 0.15

_GIVEN = re.compile(r"(?:(.+):)?(\d{4}-\d\d-\d\d)=(\d{1,4}(?:\.\d+)?)(?::([1-9]\d{0,3}))?")


class Adjustment(NamedTuple):
    """For each bar, how many shares one share of the first bar has become."""

    by_splits: Floats
    #: By reinvesting dividends. None if the bars do not tell of them.
    by_dividends: Floats | None


class StatedSplit(NamedTuple):
    ticker: str | None
    day: date
    ratio: float


def parse_splits(texts: Sequence[str]) -> list[StatedSplit]:
    """From `2012-08-13=2`, `2000-06-12=3:2` or `KO:2012-08-13=2`."""
    splits = []
    for text in texts:
        match = _GIVEN.fullmatch(text.strip())
        day = pd.to_datetime(match and match[2], errors="coerce")
        if not match or pd.isna(day) or not float(match[3]):
            raise StockboostError(
                f"--stock-split {quoted(text)} is not like 2012-08-13=2, KO:2012-08-13=3:2 or none."
            )
        splits.append(StatedSplit(match[1], day.date(), float(match[3]) / float(match[4] or 1)))
    return splits


def find_adjustment(bars: pd.DataFrame, given: Mapping[date, float], infer: bool = True) -> Adjustment:
    """`given` overrules both the adjusted close and the search."""
    stated = {_first_bar_of(bars, day): ratio for day, ratio in given.items()}
    ratios, by_dividends = np.ones(len(bars)), None
    if "adjusted_close" in bars and bars["adjusted_close"].notna().any():
        steps = _adjustment_steps(bars)
        is_split = np.abs(np.log(steps)) > _LARGEST_DIVIDEND
        ratios, by_dividends = np.where(is_split, steps, 1), np.where(is_split, 1, steps).cumprod()
    elif jumps := [at for at in _jumps(bars) if at not in stated]:
        if infer:
            ratios[jumps] = np.where(_may_be_split(bars, jumps), _ratios_at(bars, jumps), 1)
        _report(bars, jumps, ratios)
    ratios[list(stated)] = list(stated.values())
    return Adjustment(ratios.cumprod(), by_dividends)


def _adjustment_steps(bars: pd.DataFrame) -> Floats:
    """How the adjusted close moves against the close at each bar. Its level depends on later dividends."""
    levels = (bars["adjusted_close"] / bars["close"]).where(bars["adjusted_close"] > 0).ffill().bfill()
    levels = levels.to_numpy()
    changes = np.flatnonzero(np.abs(np.diff(np.log(levels))) > _LEAST_DIVIDEND) + 1
    steps = np.ones(len(bars))
    steps[changes] = (levels[changes] / levels[np.append(0, changes)[:-1]]).round(12)
    return steps


def _jumps(bars: pd.DataFrame) -> list[int]:
    opens, closes = bars["open"].to_numpy(), bars["close"].to_numpy()
    moves = np.maximum(*(np.abs(np.log(closes[:-1] / prices[1:])) for prices in (opens, closes)))
    return (np.flatnonzero(moves > math.log(_JUMP)) + 1).tolist()


def _may_be_split(bars: pd.DataFrame, jumps: list[int]) -> np.ndarray:
    """Not across a gap in the dates; nor if the price soon jumps back, or has just done so."""
    closes, opens = np.log(bars["close"].to_numpy()), np.log(bars["open"].to_numpy())
    possible = ~after_gaps(bars)
    for at in jumps:
        halfway, direction = (closes[at - 1] + opens[at]) / 2, np.sign(opens[at] - closes[at - 1])
        before, after = closes[max(at - 1 - _LASTING_BARS, 0) : at], closes[at : at + 1 + _LASTING_BARS]
        if (direction * (before - halfway) > 0).any() or (direction * (after - halfway) < 0).any():
            possible[at] = False
    return possible[jumps]


def _ratios_at(bars: pd.DataFrame, jumps: list[int]) -> Floats:
    """The split at each of these bars, or 1 where the move looks real."""
    moves, ranges = np.log(bars["close"]).diff().abs(), np.log(bars["high"] / bars["low"])
    activity = pd.DataFrame({"move": moves, "range": ranges, "volume": bars["volume"]})
    usual = activity.rolling(_USUAL_BARS, min_periods=1).median().shift()
    usual_move, usual_range, usual_volume = usual.to_numpy()[jumps].T
    _, own_range, own_volume = activity.to_numpy()[jumps].T

    before, after = bars["close"].shift().to_numpy()[jumps], bars["open"].to_numpy()[jumps]
    misses = np.abs(np.log((before / after)[:, np.newaxis] / _RATIOS))
    nearest = _RATIOS[misses.argmin(axis=1)]
    # The price also moves overnight. Real falls of a third are common enough to hold 3-for-2 to half of that.
    overnight = np.minimum(0.02 + usual_range, 0.1) * np.where(nearest == 1.5, 0.5, 1)
    signs_of_a_real_move = [
        misses.min(axis=1) > overnight,
        own_range > _PANIC_RANGE * np.maximum(usual_range, 0.02),
        (usual_volume > 0) & (own_volume > _PANIC_VOLUME * np.maximum(nearest, 1) * usual_volume),
        usual_move > _RESTLESS,
        np.isnan(usual_move) & (nearest < 1),  # reverse splits are too rare to presume with no history
        np.maximum(before, after) < 1,  # a penny stock doubles and halves by single ticks
    ]
    return np.where(np.any(signs_of_a_real_move, axis=0), 1, nearest)


def _report(bars: pd.DataFrame, jumps: list[int], ratios: Floats) -> None:
    days, closes = bars["date"].to_numpy().astype("datetime64[D]"), bars["close"].to_numpy()
    ticker = bars["ticker"].iloc[0]
    if splits := [at for at in jumps if ratios[at] != 1]:
        listed = some([f"{days[at]} ({_in_words(ratios[at])})" for at in splits])
        fix = f"--stock-split {ticker}:{days[splits[0]]}=1"
        notices.info(f"Adjusted for a split on {listed}. If that was a real move: {fix}.")
    if moves := [at for at in jumps if ratios[at] == 1]:
        listed = some([f"{days[at]} ({closes[at] / closes[at - 1] - 1:+.0%})" for at in moves])
        fix = f"--stock-split {ticker}:{days[moves[0]]}=RATIO"
        notices.warning(f"Taken as a real move: {listed}. If that was a split: {fix}.")


def _in_words(ratio: float) -> str:
    return "3-for-2" if ratio == 1.5 else f"{ratio:g}-for-1" if ratio > 1 else f"1-for-{1 / ratio:g}"


def _first_bar_of(bars: pd.DataFrame, day: date) -> int:
    [found] = np.nonzero(bars["date"].to_numpy().astype("datetime64[D]") == np.datetime64(day))
    if not len(found):
        raise TableError(f"--stock-split names {day}, which has no bar. Give the first day at the new price.")
    return int(found[0])
