"""Weighted stumps over a day's returns, and how one set of options fits them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.course.baskets import basket_values
from stockboost.course.days import Days
from stockboost.course.features import Offer
from stockboost.learners.adaboost import boost
from stockboost.learners.base import Examples
from stockboost.learners.committee import Round
from stockboost.learners.stump import ExactSearch, Stump
from stockboost.learners.weak import AdaBoostSettings

#: Boosting that has not fitted every training day by now is stopped.
MOST_STUMPS = 500

Update = Literal["halved", "literal"]


@dataclass(frozen=True)
class Options:
    family: str
    learning_rate: float
    update: Update = "halved"


@dataclass(frozen=True)
class Ensemble:
    tickers: tuple[str, ...]
    #: The features that the stumps' numbers refer to, and their (features, stocks) weights.
    names: Sequence[str]
    weights: Floats
    stumps: tuple[Stump, ...]
    votes: tuple[float, ...]
    errors: tuple[float, ...]

    def __len__(self) -> int:
        return len(self.stumps)

    def values(self, returns: Floats) -> Floats:
        """(stumps, days): the number that each stump holds against its threshold."""
        return basket_values(returns, self.weights).T[[stump.feature for stump in self.stumps]]

    def ballots(self, returns: Floats) -> Floats:
        """(stumps, days): each stump's vote, positive for up and negative for down."""
        rules = np.array([(s.threshold, s.above, s.below) for s in self.stumps]).reshape(-1, 3, 1)
        says_up = np.where(self.values(returns) > rules[:, 0], rules[:, 1], rules[:, 2])
        return np.array(self.votes)[:, np.newaxis] * (2 * says_up - 1)

    def tallies(self, returns: Floats) -> Floats:
        """(stumps + 1, days): the sum of the first 0, 1, 2... ballots. Above zero means up."""
        return np.vstack([np.zeros(len(returns)), self.ballots(returns).cumsum(axis=0)])

    def margins(self, returns: Floats) -> Floats:
        """Each day's tally as a share of the whole vote, from -1 to 1."""
        return self.tallies(returns)[-1] / sum(self.votes)

    def hits(self, days: Days, up_to: int | None = None) -> Bools:
        """(sizes, days): whether the first 0, 1, 2... stumps (all, or `up_to`) get each day right."""
        hits = (self.tallies(days.returns) > 0) == days.went_up
        return hits if up_to is None else hits[np.minimum(np.arange(up_to + 1), len(self))]

    def influences(self) -> Floats:
        """Each stock's part in the vote: its weight in each stump's feature, times the stump's vote."""
        pulls = [vote * (s.above - s.below) for s, vote in zip(self.stumps, self.votes, strict=True)]
        influences = pulls @ self.weights[[stump.feature for stump in self.stumps]]
        return influences / (np.abs(influences).sum() or 1)

    def first(self, size: int) -> Ensemble:
        """The first `size` stumps, with only the features that they use."""
        used = list(dict.fromkeys(stump.feature for stump in self.stumps[:size]))
        stumps = tuple(replace(stump, feature=used.index(stump.feature)) for stump in self.stumps[:size])
        names = tuple(self.names[feature] for feature in used)
        return Ensemble(
            self.tickers, names, self.weights[used], stumps, self.votes[:size], self.errors[:size]
        )


def fit_ensemble(days: Days, offer: Offer, options: Options, rounds: int | None = None) -> Ensemble:
    """Boost for `rounds`, or else until every day is right. Days that teach nothing give no stumps."""
    stumps, votes, errors = [], [], []
    went_up, tally = days.went_up, np.zeros(len(days))
    settings = AdaBoostSettings(rounds or MOST_STUMPS, options.learning_rate, update=options.update)
    for stump, round_ in _rounds(days, offer, settings):
        vote = _rounded(round_.vote)
        stumps.append(stump)
        votes.append(vote)
        errors.append(_rounded(round_.error))
        tally += np.where(round_.answers, vote, -vote)
        if rounds is None and np.array_equal(tally > 0, went_up):
            break
    run = Ensemble(days.tickers, offer.names, offer.weights, tuple(stumps), tuple(votes), tuple(errors))
    return run.first(len(run))


def _rounds(days: Days, offer: Offer, settings: AdaBoostSettings) -> Iterator[tuple[Stump, Round]]:
    """AdaBoost's rounds, each with its stump stated on the offer's features."""
    columns = basket_values(days.returns, offer.weights)
    if offer.cuts:  # a column of yes and no can be cut in only one place
        columns = np.column_stack([columns[:, feature] > cut for feature, cut in offer.cuts]).astype(float)
    if (days.went_up == days.went_up[0]).all() or (columns == columns[0]).all():
        return
    for round_ in boost(
        Examples(columns, days.went_up.astype(int), 2), ExactSearch(columns, days.went_up).best, settings
    ):
        stump = cast(Stump, round_.member)
        if offer.cuts:
            stump = Stump(*offer.cuts[stump.feature], stump.above, stump.below, stump.missing)
        yield stump, round_


def _rounded(number: float) -> float:
    """Six digits read better than seventeen, and do not depend on how a processor takes logarithms."""
    return float(f"{number:.6g}")
