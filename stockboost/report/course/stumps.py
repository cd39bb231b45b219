"""Stumps and baskets in words."""

from itertools import pairwise

import numpy as np

from stockboost.arrays import Floats
from stockboost.course.days import DIRECTIONS, Days
from stockboost.course.ensemble import Ensemble
from stockboost.course.features import MAIN, return_of
from stockboost.learners.stump import Stump
from stockboost.report.document import Table

_MAIN_HOLDINGS, _OTHER_HOLDINGS = 40, 6
_OVERSHOOT = (
    "A stump that reverses the one before it takes back part of that vote: a learning rate above 1 "
    "overshoots, and so does the literal update."
)


def sentence(ensemble: Ensemble, stump: Stump) -> str:
    test = f"{ensemble.names[stump.feature]} > {stump.threshold:+.3%}"
    return f"if {test} then {DIRECTIONS[stump.above]}, else {DIRECTIONS[stump.below]}"


def stumps_table(ensemble: Ensemble, days: Days, *, page_only: bool = False) -> Table:
    rules = [sentence(ensemble, stump) for stump in ensemble.stumps]
    overshoots = any(_are_mirrored(*pair) for pair in pairwise(ensemble.stumps))
    so_far = ensemble.hits(days).mean(axis=1)[1:]
    return Table(
        "The stumps",
        ["#", "rule", "weighted error", "weight", "accuracy so far"],
        list(zip(range(1, len(rules) + 1), rules, ensemble.errors, ensemble.votes, so_far, strict=True)),
        {"weighted error": ".3f", "weight": ".3f", "accuracy so far": ".1%"},
        note="Each stump votes with its weight, and the heavier side wins. " + _OVERSHOOT * overshoots,
        page_only=page_only,
    )


def _are_mirrored(stump: Stump, other: Stump) -> bool:
    return (stump.feature, stump.threshold, stump.above) == (other.feature, other.threshold, other.below)


def basket_tables(ensemble: Ensemble, *, page_only: bool = False) -> list[Table]:
    """What each basket holds. A model of single stocks has no such table."""
    stocks = {return_of(ticker) for ticker in ensemble.tickers}
    rows = [
        (name, holdings(ensemble.tickers, weights, _MAIN_HOLDINGS if name == MAIN else _OTHER_HOLDINGS))
        for name, weights in zip(ensemble.names, ensemble.weights, strict=True)
        if name not in stocks
    ]
    note = "A basket is a weighted sum of the day's open-to-close returns; the model file has every weight."
    if any(name.startswith("patch") for name, _ in rows):
        note += (
            " A patch memorises the training day in its name, which the main basket gets wrong. "
            "Patches raise the training score, not the score on unseen days."
        )
    table = Table("The baskets", ["basket", "largest weights"], rows, note=note, page_only=page_only)
    return [table] if rows else []


def holdings(tickers: tuple[str, ...], weights: Floats, most: int) -> str:
    largest = np.argsort(-np.abs(weights), kind="stable")[:most]
    return ", ".join(f"{tickers[at]} {weights[at]:.1%}" for at in largest if weights[at])
