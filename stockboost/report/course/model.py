"""The assignment's model in words: its stumps, its basket, and each stock's share of the vote."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from stockboost.arrays import Floats
from stockboost.course.days import DIRECTIONS
from stockboost.course.fitting import BoostingOptions
from stockboost.course.model import (
    VoteShares,
    adaboost_of,
    check_is_of_days,
    inputs_of,
    stumps_of,
    vote_shares,
)
from stockboost.learners.model import Model
from stockboost.learners.stump import Stump
from stockboost.report.document import Table

FEATURE_NAMES = {"all": "stocks and basket", "stocks": "single stocks"}
NOT_A_FORECAST = (
    "The answer is about the day whose prices are given. It is not a forecast and cannot be traded."
)
SHARES_TITLE = "Each stock's share of the vote, from the highest net to the lowest"
_REVERSAL = "A stump that reverses the one before it takes back part of a vote that went too far."
#: How many weights are listed of a model's only basket, and of each if it has several.
_HOLDINGS_OF_ONE, _HOLDINGS_OF_EACH = 40, 6


def model_sections(model: Model) -> dict[str, Table]:
    """What `show` prints, by its key in the JSON. A model of single stocks has no `baskets`."""
    check_is_of_days(model)
    baskets = {"baskets": baskets_table(model)} if inputs_of(model).baskets else {}
    return {"stumps": stumps_table(model), **baskets, "shares": shares_table(model)}


def rule(model: Model, stump: Stump) -> str:
    if stump.is_constant:
        return f"always {DIRECTIONS[stump.above]}"
    test = f"{model.feature_names[stump.feature]} > {stump.threshold:+.3%}"
    return f"if {test} then {DIRECTIONS[stump.above]}, else {DIRECTIONS[stump.below]}"


def option_name(options: BoostingOptions) -> str:
    name = f"{FEATURE_NAMES[options.features]} at rate {options.learning_rate:g}"
    return f"{name}, literal update" if options.update == "literal" else name


def stumps_table(model: Model, accuracy_so_far: Floats | None = None) -> Table:
    boosted, stumps = adaboost_of(model), stumps_of(model)
    columns: dict[str, Sequence | Floats] = {
        "#": range(1, len(stumps) + 1),
        "rule": [rule(model, stump) for stump in stumps],
        "weighted error": boosted.errors,
        "weight": boosted.votes,
    }
    if accuracy_so_far is not None:
        columns["accuracy so far"] = accuracy_so_far
    return Table(
        "The stumps",
        list(columns),
        list(zip(*columns.values(), strict=True)),
        {"weighted error": ".3f", "weight": ".3f", "accuracy so far": ".1%"},
        note=_REVERSAL if any(_are_mirrored(*pair) for pair in pairwise(stumps)) else "",
    )


def baskets_table(model: Model) -> Table:
    inputs = inputs_of(model)
    names = list(inputs.baskets)
    most = _HOLDINGS_OF_ONE if len(names) == 1 else _HOLDINGS_OF_EACH
    rows = [
        (name, largest(inputs.tickers, weights, most))
        for name, weights in zip(names, inputs.weights(names), strict=True)
    ]
    note = "A basket is a weighted sum of the day's open-to-close returns. The model file has every weight."
    return Table(
        "The basket" if len(rows) == 1 else "The baskets", ["basket", "largest weights"], rows, note=note
    )


def shares_table(model: Model) -> Table:
    tickers, shares = inputs_of(model).tickers, vote_shares(model)
    columns = ["stock", "share", "own stumps", "through basket", "net"]
    rows = [
        (tickers[at], shares.total[at], shares.own[at], shares.through_baskets[at], shares.net[at])
        for at in by_net_share(shares)
    ]
    return Table(
        SHARES_TITLE,
        columns,
        rows,
        dict.fromkeys(columns[1:], ".1%") | {"net": "+.1%"},
        note=shares_note(model),
    )


def shares_note(model: Model) -> str:
    basket = "The basket's vote is split among its stocks. " if inputs_of(model).baskets else ""
    return (
        f"{basket}Net is the share that votes up when the stock rises, less the share that then votes down. "
        "`stockboost study` says which links last from year to year."
    )


def by_net_share(shares: VoteShares, most: int | None = None) -> list[int]:
    """The stocks from the highest net share to the lowest. If there are too many, those nearest 0 go."""
    return sorted(largest_first(shares.net)[:most], key=lambda stock: -shares.net[stock])


def largest(tickers: Sequence[str], shares: Floats, most: int) -> str:
    """`MSFT 12.5%, CSCO 8.9%`"""
    return ", ".join(f"{tickers[at]} {shares[at]:.1%}" for at in largest_first(shares)[:most] if shares[at])


def largest_first(values: Floats) -> list[int]:
    return np.argsort(-np.abs(values), kind="stable").tolist()


def _are_mirrored(stump: Stump, other: Stump) -> bool:
    return (stump.feature, stump.threshold, stump.above) == (other.feature, other.threshold, other.below)
