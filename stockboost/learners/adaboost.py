"""AdaBoost: fit a weak model, give it a vote, make the rows it got wrong count for more, and repeat.

With labels and answers of +1 and -1, a model `h` with weighted error `e` votes with `z = log((1-e)/e)`, and
each row's weight is multiplied by `exp(-z*y*h/2)`. Once the weights are scaled to sum to 1 again, that is
the same as multiplying only the wrong rows by `exp(z)`, which is the form used here because it also covers

- many classes (SAMME), where the vote gains `log(classes - 1)`, and
- regression (AdaBoost.R2), where a row is wrong by a fraction between 0 and 1.

The assignment's handout has `exp(-z*y*h)`, twice the step. `update="literal"` follows it.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self, cast

import numpy as np

from stockboost.arrays import Floats
from stockboost.errors import StockboostError
from stockboost.jsonio.fields import Field
from stockboost.learners.base import Examples, as_shares, softmax
from stockboost.learners.description import (
    Note,
    Part,
    Rounds,
)
from stockboost.learners.formulas import Formula, WeightedVote
from stockboost.learners.interface import Answers, Fitted, Learner, Names
from stockboost.learners.registry import learner_named
from stockboost.learners.tree import Tree
from stockboost.learners.weak import AdaBoostSettings, Member, row_losses, weak_learner, weighted_median
from stockboost.messages import counted
from stockboost.progress import progress

#: Errors closer than this are equal. It also keeps the vote of a flawless model finite.
TOLERANCE = 1e-10


class Round(NamedTuple):
    member: Member
    vote: float
    error: float
    predicted: np.ndarray  #: the member's answer for each training row


def boost(
    examples: Examples, settings: AdaBoostSettings, *, seed: int = 0, jobs: int | None = None
) -> Generator[Round, None, str | None]:
    """Yield each round of boosting. If it has to stop early, return why."""
    from stockboost.engine.weights import reweigh, weighted_mean  # only fitting pays for importing numba

    examples = examples.learnable()
    fit_member = weak_learner(examples, settings, seed, jobs)
    losses_of = row_losses(examples, settings)
    wrong_answers = max(examples.n_classes - 1, 1)
    chance = wrong_answers / (wrong_answers + 1)
    step = 2 if settings.update == "literal" else 1
    weights, factors = as_shares(examples.row_weights()), None

    for done in range(settings.n_estimators):
        member, predicted = fit_member(weights, factors)
        losses = losses_of(predicted)
        error = weighted_mean(losses, weights)
        if error >= chance - TOLERANCE:
            if examples.n_classes and settings.resample:
                continue  # an unlucky sample; the next may do better
            if done == 0 and not examples.n_classes:
                yield Round(member, 1.0, error, predicted)  # a poor fit of numbers is still a fit
            return "the next model would do no better than chance"

        vote = settings.learning_rate * math.log(wrong_answers * (1 - error) / max(error, TOLERANCE))
        yield Round(member, vote, error, predicted)
        if error == 0:
            return "the last model fits every training row"
        factors = reweigh(weights, losses, error, step * vote)
    return None


@dataclass(frozen=True)
class AdaBoost(Fitted):
    kind = "adaboost"

    members: tuple[Member, ...]
    votes: tuple[float, ...]
    errors: tuple[float, ...]
    n_classes: int
    #: Why there are fewer members than were asked for.
    stopped: str | None = None

    def predict(self, features: Floats) -> np.ndarray:
        if self.n_classes:
            return self.vote_shares(features).argmax(axis=0)
        return next(self.staged(features, [len(self.members)]))[0]

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        return next(self.staged(features, [len(self.members)]))

    def vote_shares(self, features: Floats) -> Floats:
        """(classes, rows): the part of the whole vote that each class wins."""
        return next(self._staged_shares(features, [len(self.members)]))

    def margins(self, features: Floats) -> Floats:
        """Of two classes, the second's share of the vote less the first's: from -1 to 1."""
        against, in_favour = self.vote_shares(features)
        return in_favour - against

    def staged(self, features: Floats, sizes: Sequence[int], jobs: int | None = None) -> Iterator[Answers]:
        if self.n_classes:
            for shares in self._staged_shares(features, sizes):
                yield Answers(shares.argmax(axis=0), self._to_probabilities(shares))
        else:
            answers = np.column_stack([member.predict(features) for member in self.members[: sizes[-1]]])
            for size in sizes:
                yield Answers(weighted_median(answers[:, :size], np.array(self.votes[:size])), None)

    def importances(self, n_features: int) -> Floats:
        weighted = (
            vote * m.importances(n_features) for m, vote in zip(self.members, self.votes, strict=True)
        )
        return as_shares(sum(weighted, np.zeros(n_features)))

    def summary(self) -> str:
        base = self.members[0].kind
        noun = "logistic regression" if base == "logistic" else base
        return f"AdaBoost over {counted(len(self.members), noun)}"

    def describe(self) -> Iterator[Part]:
        yield Rounds(self.members, self.votes, self.errors)
        if self.stopped:
            yield Note(f"Boosting stopped after {counted(len(self.members), 'round')}: {self.stopped}.")

    def member_trees(self) -> Sequence[Tree]:
        return [tree for member in self.members for tree in member.member_trees()]

    def formula(self) -> Formula:
        return WeightedVote(self.members, self.votes)

    def to_json(self, names: Names) -> dict[str, Any]:
        rounds = zip(self.members, self.votes, self.errors, strict=True)
        members = [member.to_json(names) | {"weight": vote, "error": error} for member, vote, error in rounds]
        return {"base": self.members[0].kind, "stopped": self.stopped, "members": members}

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        base = learner_named(
            field["base"].choice(["stump", "tree", "logistic"] if names.classes else ["tree"])
        )
        members, stopped = field["members"].items(), field.optional("stopped")
        return cls(
            tuple(cast(Member, base.fitted.from_json(member, names)) for member in members),
            tuple(member["weight"].number(1e-100, 1e100) for member in members),
            tuple(member["error"].number(0, 1) for member in members),
            len(names.classes),
            stopped.text() if stopped else None,
        )

    def _staged_shares(self, features: Floats, sizes: Sequence[int]) -> Iterator[Floats]:
        classes = np.arange(self.n_classes)[:, np.newaxis]
        tally = np.zeros((self.n_classes, len(features)))
        voters = zip(self.members, self.votes, strict=True)
        for done, size in zip([0, *sizes], sizes, strict=False):
            for member, vote in islice(voters, size - done):
                tally += vote * (member.predict(features) == classes)
            yield tally / tally.sum(axis=0)

    def _to_probabilities(self, shares: Floats) -> Floats:
        """scikit-learn's formula. It ranks rows by their margin, but is not calibrated."""
        return softmax(shares * self.n_classes / (self.n_classes - 1) ** 2)


def fit_adaboost(
    examples: Examples,
    settings: AdaBoostSettings = AdaBoostSettings(),
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> AdaBoost:
    stopped = None

    def rounds() -> Iterator[Round]:
        nonlocal stopped
        stopped = yield from boost(examples, settings, seed=seed, jobs=jobs)

    kept = [(r.member, r.vote, r.error) for r in progress(rounds(), "Boosting", settings.n_estimators)]
    if not kept:
        raise StockboostError(
            "AdaBoost cannot start: its first model does no better than chance on the training rows. "
            "If the answer depends on several features at once, boost deeper trees (max_depth=2 or more)."
        )
    members, votes, errors = zip(*kept, strict=True)
    return AdaBoost(members, votes, errors, examples.n_classes, stopped)


LEARNER = Learner(AdaBoostSettings, fit_adaboost, AdaBoost, regresses=True)
