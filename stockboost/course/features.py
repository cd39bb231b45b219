"""The three families of features that stumps can be offered. Each uses only the day's own returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stockboost.arrays import Floats
from stockboost.course.baskets import basket_values, main_basket, patch_baskets, tilted_baskets
from stockboost.course.days import Days

MAIN = "basket"
#: Boosting needs several rounds a patch, so more than this many would not be used up.
_MOST_PATCHES = 80


@dataclass(frozen=True)
class Offer:
    """Features, each a weighted sum of the day's returns. A single stock is a sum of one."""

    names: list[str]
    #: (features, stocks)
    weights: Floats
    #: The only (feature, threshold) pairs that a stump may use. None allows them all.
    cuts: list[tuple[int, float]] | None = None


def return_of(ticker: str) -> str:
    return f"{ticker}.return"


def single_stocks(days: Days) -> Offer:
    """Each stock's open-to-close return."""
    return Offer([return_of(ticker) for ticker in days.tickers], np.eye(len(days.tickers)))


def tilted(days: Days) -> Offer:
    """The main basket, and two variations on it for each stock."""
    main = main_basket(days.returns, days.index_returns)
    names = [f"{MAIN}{sign}{ticker}" for sign in "+-" for ticker in days.tickers]
    return Offer([MAIN, *names], np.vstack([main, tilted_baskets(days.returns, main)]))


def patched(days: Days) -> Offer:
    """The main basket cut at zero, and a patch for each training day that this gets wrong.

    Whatever fits those last days is memorising noise. Left to choose its thresholds, boosting does that
    with cuts through the thick of the data, which then flip unseen days too. So a patch may be cut only
    where it picks out its own day.
    """
    main = main_basket(days.returns, days.index_returns)
    level = basket_values(days.returns, main)[:, 0]
    missed = np.flatnonzero((level > 0) != days.went_up)
    if len(missed) > _MOST_PATCHES:
        return Offer([MAIN], main, [(0, 0.0)])
    patches = patch_baskets(days.returns, days.went_up, main, missed)

    # A cut at either end votes one way on nearly every day, which evens out patches that all lean one way.
    ordered = np.sort(level)
    cuts = [(0, 0.0), (0, float(ordered[:2].mean())), (0, float(ordered[-2:].mean()))]
    columns = basket_values(days.returns, patches).T
    for feature, (day, values) in enumerate(zip(missed, columns, strict=True), start=1):
        side = 1 if days.went_up[day] else -1
        rivals = values[days.went_up != days.went_up[day]]
        cuts += [(feature, side * cut) for cut in _cuts_around(side * values[day], side * rivals)]
    names = [f"patch {date}" for date in days.dates[missed]]
    return Offer([MAIN, *names], np.vstack([main, patches]), cuts)


def _cuts_around(value: float, rivals: Floats) -> list[float]:
    """Halfway from `value` to the nearest rival below it, and to the nearest above if any is left."""
    below, above = rivals[rivals < value], rivals[rivals > value]
    nearest = ([below.max()] if below.size else []) + ([above.min()] if above.size else [])
    return [float((value + rival) / 2) for rival in nearest]


FAMILIES: dict[str, Callable[[Days], Offer]] = {"patched": patched, "tilted": tilted, "stocks": single_stocks}
