"""From trading days to a model: the features that stumps are offered, and AdaBoost over them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stockboost.course.basket import BASKET, fit_basket
from stockboost.course.days import DIRECTIONS, Days
from stockboost.inputs import Baskets
from stockboost.learners.adaboost import AdaBoost, AdaBoostSettings, boost
from stockboost.learners.base import CannotBoostError, Examples
from stockboost.learners.model import Model
from stockboost.learners.stump import ExactSearch
from stockboost.learners.voting.committee import Round

#: Boosting that has not fitted every training day by now is stopped.
MOST_STUMPS = 500

#: The stocks' returns and the basket, or the returns alone.
Features = Literal["all", "stocks"]
Update = Literal["halved", "literal"]


@dataclass(frozen=True)
class BoostingOptions:
    features: Features
    learning_rate: float
    update: Update = "halved"


def fit_stumps(days: Days, options: BoostingOptions, rounds: int | None = None) -> Model:
    """Boost for so many rounds or, by default, until every day is right."""
    inputs = fit_inputs(days, options.features)
    stumps, votes, errors = [], [], []
    labels, tally = days.labels, np.zeros(len(days))
    for stump, vote, error, answers, _ in boost_days(days, inputs, options, rounds or MOST_STUMPS):
        stumps.append(stump)
        votes.append(_rounded(vote))
        errors.append(_rounded(error))
        tally += np.where(answers == 1, +votes[-1], -votes[-1])
        if rounds is None and (labels * tally > 0).all():
            break
    if not stumps:
        raise no_better_than_chance(days)
    names = inputs.feature_names
    learner = AdaBoost(tuple(stumps), tuple(votes), tuple(errors), len(DIRECTIONS), n_features=len(names))
    return Model.over_columns(learner, names, "index", DIRECTIONS, inputs=inputs)


def fit_inputs(days: Days, features: Features) -> Baskets:
    if features == "stocks":
        return Baskets(days.tickers)
    weights = fit_basket(days.returns, days.index_returns).tolist()
    return Baskets(days.tickers, {BASKET: dict(zip(days.tickers, weights, strict=True))})


def boost_days(days: Days, inputs: Baskets, options: BoostingOptions, rounds: int) -> Iterator[Round]:
    """AdaBoost's rounds, with the exact search however many days there are."""
    features, classes = inputs.features(inputs.feature_names, days.returns), days.went_up.astype(int)
    settings = AdaBoostSettings(rounds, options.learning_rate, update=options.update)
    return boost(Examples(features, classes, len(DIRECTIONS)), ExactSearch(features, classes).best, settings)


def no_better_than_chance(days: Days) -> CannotBoostError:
    return CannotBoostError(f"No stump does better than chance from {days.period}. Use more days or stocks.")


def _rounded(number: float) -> float:
    """Six digits read better than seventeen, and do not depend on how a processor takes logarithms."""
    return float(f"{number:.6g}")
