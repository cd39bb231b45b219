"""Telling a stock split from a crash.

A split opens close to a round fraction of the last close, on an otherwise ordinary bar. A crash that lands on
such a fraction by chance gives itself away by its volume or its range. Only that bar and earlier ones are
consulted, and it is the later prices that get adjusted, so no later bar changes anything before it.
"""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.errors import StockboostError, notices
from stockboost.messages import quoted, some
from stockboost.tables.frames import TableError

_WHOLE = np.array([2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100])
#: New shares for each old one.
_RATIOS = np.concatenate([[1.5], _WHOLE, 1 / _WHOLE])
#: A price that changes by this factor, either way, is never passed over in silence.
_JUMP = 1.4
_USUAL_BARS = 20
_PANIC_VOLUME, _PANIC_RANGE = 3, 4  # times the usual
#: A price that usually moves this much in a bar needs no split to jump.
_RESTLESS = 0.15

_GIVEN = re.compile(r"(\d{4}-\d\d-\d\d)=(\d{1,4}(?:\.\d+)?)(?::([1-9]\d{0,3}))?")


def parse_splits(texts: Sequence[str]) -> dict[date, float]:
    """From `2012-08-13=2` or `2000-06-12=3:2`."""
    splits = {}
    for text in texts:
        match = _GIVEN.fullmatch(text.strip())
        day = pd.to_datetime(match and match[1], errors="coerce")
        if not match or pd.isna(day) or not float(match[2]):
            raise StockboostError(f"--stock-split {quoted(text)} is not like 2012-08-13=2 or 2012-08-13=3:2.")
        splits[day.date()] = float(match[2]) / float(match[3] or 1)
    return splits


def split_scales(bars: pd.DataFrame, given: Mapping[date, float], can_split: bool = True) -> Floats:
    """For each bar, how many shares one share of the first bar has become. `given` overrules the search."""
    opens, closes = bars["open"].to_numpy(), bars["close"].to_numpy()
    stated = {_first_bar_of(bars, day): ratio for day, ratio in given.items()}
    ratios = np.ones(len(bars))
    ratios[list(stated)] = list(stated.values())

    jumped = np.maximum(*(np.abs(np.log(closes[:-1] / prices[1:])) for prices in (opens, closes)))
    jumps = [int(at) for at in np.flatnonzero(jumped > math.log(_JUMP)) + 1 if at not in stated]
    if jumps:
        ratios[jumps] = _ratios_at(bars, jumps) if can_split else 1
        _tell_of(bars, jumps, ratios)
    return ratios.cumprod()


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


def _tell_of(bars: pd.DataFrame, jumps: list[int], ratios: Floats) -> None:
    days, closes = bars["date"].to_numpy().astype("datetime64[D]"), bars["close"].to_numpy()
    if splits := [at for at in jumps if ratios[at] != 1]:
        listed = some([f"{days[at]} ({_in_words(ratios[at])})" for at in splits])
        mend = f"--stock-split {days[splits[0]]}=1"
        notices.info(f"Adjusted for a split on {listed}. If that was a real move: {mend}.")
    if moves := [at for at in jumps if ratios[at] == 1]:
        listed = some([f"{days[at]} ({closes[at] / closes[at - 1] - 1:+.0%})" for at in moves])
        mend = f"--stock-split {days[moves[0]]}=RATIO"
        notices.warning(f"Taken as a real move: {listed}. If that was a split: {mend}.")


def _in_words(ratio: float) -> str:
    return "3-for-2" if ratio == 1.5 else f"{ratio:g}-for-1" if ratio > 1 else f"1-for-{1 / ratio:g}"


def _first_bar_of(bars: pd.DataFrame, day: date) -> int:
    [found] = np.nonzero(bars["date"].to_numpy().astype("datetime64[D]") == np.datetime64(day))
    if not len(found):
        raise TableError(f"--stock-split names {day}, which has no bar. Give the first day at the new price.")
    return int(found[0])
