"""Questions about the assignment's model: a `Model` with `Baskets` for inputs and AdaBoost for a learner."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.course.days import DIRECTIONS, Days
from stockboost.errors import StockboostError
from stockboost.inputs import Baskets
from stockboost.learners.adaboost import AdaBoost
from stockboost.learners.model import Model
from stockboost.learners.stump import Stump


class VoteShares(NamedTuple):
    """Each is (stocks,), as parts of the whole vote of the stumps that read a feature."""

    own: Floats  #: from stumps on the stock itself
    through_baskets: Floats
    net: Floats  #: the part that a rise of the stock moves towards up, less the part moved towards down

    @property
    def total(self) -> Floats:
        return self.own + self.through_baskets


def check_is_of_days(model: Model) -> None:
    """Refuse a model with `Baskets` inputs that `learn` could not have made."""
    learner = model.learner
    holds_stumps = isinstance(learner, AdaBoost) and all(isinstance(m, Stump) for m in learner.members)
    if not holds_stumps or model.classes != DIRECTIONS or model.projection:
        raise StockboostError("The model must hold boosted stumps that answer down or up.")
    inputs_of(model).weights(model.feature_names)


def inputs_of(model: Model) -> Baskets:
    return cast(Baskets, model.inputs)


def adaboost_of(model: Model) -> AdaBoost:
    return cast(AdaBoost, model.learner)


def stumps_of(model: Model) -> Sequence[Stump]:
    return cast(Sequence[Stump], adaboost_of(model).members)


def features_of(model: Model, returns: Floats) -> Floats:
    """(days, features) from the (days, stocks) returns."""
    return inputs_of(model).features(model.feature_names, returns)


def margins(model: Model, returns: Floats) -> Floats:
    """Each day's votes for up less those for down, as a part of the whole vote. Above zero means up."""
    return adaboost_of(model).margins(features_of(model, returns))


def hits(model: Model, days: Days) -> Bools:
    """Which days the model gets right."""
    return (margins(model, days.returns) > 0) == days.went_up


def hits_by_size(model: Model, days: Days, sizes: Sequence[int] | None = None) -> Bools:
    """(sizes, days): which days the first stumps get right, for each ascending size. By default 1, 2, 3..."""
    sizes = sizes or range(1, len(stumps_of(model)) + 1)
    tallies = adaboost_of(model).tallies(features_of(model, days.returns), sizes)
    return np.array([up > down for down, up in tallies]) == days.went_up


def first_stumps(model: Model, size: int) -> Model:
    whole = adaboost_of(model)
    first = replace(whole, members=whole.members[:size], votes=whole.votes[:size], errors=whole.errors[:size])
    return replace(model, learner=first)


def vote_shares(model: Model) -> VoteShares:
    """A stump's vote goes to its stock or, in proportion to their weights, to the stocks of its basket."""
    inputs, stumps = inputs_of(model), stumps_of(model)
    names = [model.feature_names[stump.feature] for stump in stumps]
    weights = inputs.weights(names)
    signed_votes = np.multiply(adaboost_of(model).votes, [stump.above - stump.below for stump in stumps])
    parts = signed_votes[:, np.newaxis] * weights  # (stumps, stocks); a constant stump has no part
    parts /= np.abs(parts).sum() or 1
    on_basket = np.array([name in inputs.baskets for name in names])
    sizes = np.abs(parts)
    return VoteShares(sizes[~on_basket].sum(axis=0), sizes[on_basket].sum(axis=0), parts.sum(axis=0))
