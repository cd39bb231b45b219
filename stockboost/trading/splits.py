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
from stockboost.errors import StockboostError
from stockboost.messages import quoted
from stockboost.tables.frames import TableError
from stockboost.trading.cleaning import LASTING_BARS, BarArrays, in_excursions
from stockboost.trading.findings import Finding, Findings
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
#: A smaller step in the adjustment is rounding, and a larger one is a split or a spin-off.
_LEAST_DIVIDEND, _LARGEST_DIVIDEND = 1e-5, 0.15


_GIVEN = re.compile(r"(?:(.+):)?(\d{4}-\d\d-\d\d)=(\d{1,4}(?:\.\d+)?)(?::([1-9]\d{0,3}))?")


class Adjustment(NamedTuple):
    """For each bar, how many shares one share of the first bar has become."""

    by_splits: Floats
    #: By reinvesting dividends. None if the bars do not tell of them.
    by_dividends: Floats | None
    #: The ratio of what looks like a split until later bars undo it, and 1 elsewhere. None if there is none.
    apparent_splits: Floats | None = None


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


def find_adjustment(
    bars: BarArrays, ticker: str, given: Mapping[date, float], infer: bool, findings: Findings
) -> Adjustment:
    """`given` overrules both the adjusted close and the search."""
    stated = {_first_bar_of(bars["date"], day): ratio for day, ratio in given.items()}
    ratios, by_dividends, apparent = np.ones(len(bars["date"])), None, None
    if "adjusted_close" in bars and (bars["adjusted_close"] > 0).any():
        steps = _adjustment_steps(bars["adjusted_close"] / bars["close"])
        is_split = np.abs(np.log(steps)) > _LARGEST_DIVIDEND
        ratios, by_dividends = np.where(is_split, steps, 1), np.where(is_split, 1, steps).cumprod()
    jumps = [at for at in _jumps(bars, ratios) if at not in stated]
    if by_dividends is not None:
        # Nothing is guessed, but vendors do miss splits: a jump that looks like a whole one is named.
        jumps = [at for at in jumps if _ratio_at(bars, at) not in (1, 1.5) and not _is_jump_back(bars, at)]
        infer = False
    for at, is_after_gap in zip(jumps, after_gaps(bars["date"])[jumps] if jumps else [], strict=True):
        may_split = infer and not is_after_gap and not _is_jump_back(bars, at)
        ratio, day = _ratio_at(bars, at) if may_split else 1, str(bars["date"][at].astype("datetime64[D]"))
        if ratio != 1 and (undone_at := _undone_at(bars, at)) is not None:
            apparent = np.ones(len(ratios)) if apparent is None else apparent
            apparent[at:undone_at] *= ratio
            ratio = 1
        if ratio == 1:
            move = ratios[at] * bars["close"][at] / bars["close"][at - 1] - 1
            findings.real_moves.append(Finding(ticker, day, f"{move:+.0%}"))
        else:
            ratios[at] = ratio
            findings.splits.append(Finding(ticker, day, _in_words(ratio)))
    ratios[list(stated)] = list(stated.values())
    return Adjustment(ratios.cumprod(), by_dividends, apparent)


def _adjustment_steps(levels: Floats) -> Floats:
    """From the adjusted close over the close. That depends on later dividends, but its steps do not."""
    known = np.flatnonzero(levels > 0)
    known = known[~in_excursions(levels[known], math.exp(_LARGEST_DIVIDEND))]  # one of the two was misprinted
    changes = known[1:][np.abs(np.diff(np.log(levels[known]))) > _LEAST_DIVIDEND]
    steps = np.ones(len(levels))
    steps[changes] = (levels[changes] / levels[np.append(known[0], changes)[:-1]]).round(12)
    return steps


def _jumps(bars: BarArrays, known_splits: Floats) -> list[int]:
    """The bars that open or close far from the last close, after allowing for the known splits."""
    factors = np.array([bars["open"][1:], bars["close"][1:]]) * (known_splits[1:] / bars["close"][:-1])
    return (np.flatnonzero(((factors > _JUMP) | (factors < 1 / _JUMP)).any(axis=0)) + 1).tolist()


def _is_jump_back(bars: BarArrays, at: int) -> bool:
    """Whether the price was at its new level only a few bars before."""
    return not _is_at_old_level(bars, at, slice(max(at - 1 - LASTING_BARS, 0), at)).all()


def _undone_at(bars: BarArrays, at: int) -> int | None:
    """The bar that closes back at the level before this jump, if one soon does."""
    is_back = _is_at_old_level(bars, at, slice(at, at + 1 + LASTING_BARS))
    return at + int(is_back.argmax()) if is_back.any() else None


def _is_at_old_level(bars: BarArrays, at: int, others: slice) -> np.ndarray:
    """Whether each of the other closes is nearer to the price before the jump than to the price after it."""
    old, new = bars["close"][at - 1], bars["open"][at]
    return np.sign(new - old) * (bars["close"][others] - math.sqrt(old * new)) < 0


def _ratio_at(bars: BarArrays, at: int) -> float:
    """The split at this bar, or 1 if the move looks real."""
    recent = slice(max(at - _USUAL_BARS, 0), at + 1)
    ranges, volumes = np.log(bars["high"][recent] / bars["low"][recent]), bars["volume"][recent]
    moves = np.abs(np.diff(np.log(bars["close"][max(at - 1 - _USUAL_BARS, 0) : at])))
    usual_move, usual_range, usual_volume = map(_median, (moves, ranges[:-1], volumes[:-1]))

    before, after = bars["close"][at - 1], bars["open"][at]
    misses = np.abs(np.log(before / after / _RATIOS))
    nearest = float(_RATIOS[misses.argmin()])
    # The price also moves overnight. Real falls of a third are common enough to hold 3-for-2 to half of that.
    overnight = min(0.02 + usual_range, 0.1) * (0.5 if nearest == 1.5 else 1)
    signs_of_a_real_move = [
        misses.min() > overnight,
        ranges[-1] > _PANIC_RANGE * max(usual_range, 0.02),
        usual_volume > 0 and volumes[-1] > _PANIC_VOLUME * max(nearest, 1) * usual_volume,
        usual_move > _RESTLESS,
        not len(moves) and nearest < 1,  # reverse splits are too rare to presume with no history
        max(before, after) < 1,  # a penny stock doubles and halves by single ticks
    ]
    return 1 if any(signs_of_a_real_move) else nearest


def _median(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else math.nan


def _in_words(ratio: float) -> str:
    return "3-for-2" if ratio == 1.5 else f"{ratio:g}-for-1" if ratio > 1 else f"1-for-{1 / ratio:g}"


def _first_bar_of(dates: np.ndarray, day: date) -> int:
    [found] = np.nonzero(dates.astype("datetime64[D]") == np.datetime64(day))
    if not len(found):
        raise TableError(f"--stock-split names {day}, which has no bar. Give the first day at the new price.")
    return int(found[0])
