"""A second run of the same boosting, which keeps what each round saw. It serves `--trace` and the page."""

from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.course.choosing import Choice
from stockboost.course.days import Days
from stockboost.course.fitting import boost_days
from stockboost.course.model import features_of, inputs_of, stumps_of
from stockboost.learners.stump import ExactSearch, Stump

RUNNERS_UP = 3


class TracedRound(NamedTuple):
    stump: Stump
    error: float
    vote: float
    wrong: Bools
    #: The days' weights before the round and after it. They stay as they were if boosting can go no further.
    weights: Floats
    next_weights: Floats
    #: The best stumps on other features, with their errors.
    runners_up: list[tuple[Stump, float]]


def trace(choice: Choice) -> list[TracedRound]:
    model, days = choice.model, choice.days
    size = len(stumps_of(model))
    rounds = list(boost_days(days, inputs_of(model), choice.chosen.options, size + 1))
    searches = searches_by_feature(features_of(model, days.returns), days)
    traced = []
    for done, following in zip(rounds[:size], [*rounds[1:], rounds[-1]], strict=False):
        stump = cast(Stump, done.member)
        rivals = [
            (rival, error)
            for rival, error in best_by_feature(searches, days, done.weights)
            if not rival.is_constant and (stump.is_constant or rival.feature != stump.feature)
        ]
        runners_up = sorted(rivals, key=lambda rival: round(rival[1], 10))[:RUNNERS_UP]
        wrong = done.answers != days.went_up
        traced.append(
            TracedRound(stump, done.error, done.vote, wrong, done.weights, following.weights, runners_up)
        )
    return traced


def searches_by_feature(features: Floats, days: Days) -> list[ExactSearch]:
    return [ExactSearch(values[:, np.newaxis], days.went_up.astype(int)) for values in features.T]


def best_by_feature(searches: list[ExactSearch], days: Days, weights: Floats) -> list[tuple[Stump, float]]:
    """Each feature's own best stump, and its weighted error."""
    found = [search.best(weights) for search in searches]
    return [
        (replace(stump, feature=feature), float(weights[answers != days.went_up].sum()))
        for feature, (stump, answers) in enumerate(found)
    ]


def error_bounds(rounds: list[TracedRound], *, literal: bool) -> Floats:
    """After each round, what the training error cannot exceed: the product of the weights' sums so far."""
    errors = np.array([done.error for done in rounds])
    steps = np.array([done.vote for done in rounds]) / (1 if literal else 2)
    return np.cumprod((1 - errors) * np.exp(-steps) + errors * np.exp(steps))
