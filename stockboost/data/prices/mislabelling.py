"""Refusing prices that are under the wrong names, with the order that would be right if one is."""

from itertools import permutations

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.data.names import PRICES
from stockboost.data.prices.checks import NOISE, BarArrays
from stockboost.data.prices.fields import Fields
from stockboost.errors import StockboostError
from stockboost.messages import Origin

_GIVEN_NAMES = {"ticks": "tickvol"}


def refuse_mislabelled(origin: Origin, bars: BarArrays, fields: Fields) -> None:
    outside = _outside(*(bars[role] for role in PRICES))
    if not outside.any():
        return
    first = bars["line"][outside][0]
    if fields.mixes_adjusted and outside.mean() > 0.01:
        raise StockboostError(
            f"{origin.at(first)}: the adjusted prices do not fit the unadjusted ones beside them. "
            "Download the file with open, high, low and close all adjusted, or none."
        )
    if outside.mean() > 0.5 and outside.sum() > 1:
        example = ", ".join(f"{role} {bars[role][outside][0]:.8g}" for role in PRICES)
        raise StockboostError(
            f"{origin}: the columns seem mislabelled. On {outside.mean():.0%} of the rows the high and low "
            f"do not enclose the bar; {origin.unit} {first} has {example}. {_advice(bars, fields)}"
        )


def _outside(opens: Floats, highs: Floats, lows: Floats, closes: Floats) -> Bools:
    return (np.maximum(opens, closes) > highs * (1 + NOISE)) | (
        np.minimum(opens, closes) < lows * (1 - NOISE)
    )


def _advice(bars: BarArrays, fields: Fields) -> str:
    """The high and low must enclose the bar, and the open is the price that is nearer the previous close."""
    rows = np.lexsort((bars["date"], bars["ticker"]))[:10_000]
    gaps = {
        order: np.abs(np.log(bars[order[0]][rows[1:]] / bars[order[3]][rows[:-1]])).mean()
        for order in permutations(PRICES)
        if _outside(*(bars[role][rows] for role in order)).mean() <= 0.05
    }
    ranked = sorted(gaps, key=lambda order: gaps[order])
    if not ranked or fields.ticker:
        return "Check the file's source."
    _, high, low, _ = ranked[0]
    are_all_prices = np.median(bars[high][rows] / bars[low][rows]) < 2  # a time or a volume encloses any bar
    if not are_all_prices or gaps[ranked[0]] > 0.8 * gaps[ranked[1]]:
        return "Name the columns in their true order with --columns."
    at = fields.at | {role: fields.at[held] for role, held in zip(PRICES, ranked[0], strict=True)}
    names = {position: _GIVEN_NAMES.get(role, role) for role, position in at.items()}
    return (
        f"They fit with --columns {','.join(names.get(position, '') for position in range(max(names) + 1))}"
    )
