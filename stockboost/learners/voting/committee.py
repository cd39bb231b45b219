"""The members that AdaBoost's rounds leave, with their votes: how they are described, saved and loaded."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from stockboost.arrays import Floats
from stockboost.jsonio.fields import Field
from stockboost.learners.base import CannotBoostError, Examples, as_shares
from stockboost.learners.description import Note, Part, Rounds
from stockboost.learners.external import External
from stockboost.learners.formulas import Formula, WeightedVote
from stockboost.learners.interface import Fitted, Names
from stockboost.learners.registry import learner_named
from stockboost.messages import counted

if TYPE_CHECKING:
    from stockboost.learners.tree import Tree


class Round(NamedTuple):
    member: Fitted
    vote: float
    error: float
    answers: np.ndarray  #: the member's answer for each training row
    weights: Floats  #: the rows' weights, under which it was fitted


@dataclass(frozen=True)
class Committee(Fitted):
    kind = "adaboost"

    members: tuple[Fitted, ...]
    votes: tuple[float, ...]
    errors: tuple[float, ...]
    #: 0 for regression.
    n_classes: int
    #: Why there are fewer members than were asked for.
    stopped: str | None = None
    #: How many columns it was trained on.
    n_features: int | None = field(default=None, compare=False)

    @classmethod
    def of(cls, rounds: Iterable[Round], examples: Examples, rounds_wanted: int) -> Self:
        kept = [(done.member, done.vote, done.error) for done in rounds]
        if not kept:
            raise CannotBoostError(
                "AdaBoost cannot start: its first model does no better than chance on the training rows. "
                "If the answer depends on several features at once, boost deeper trees (max_depth=2 or more)."
            )
        members, votes, errors = zip(*kept, strict=True)
        stopped = None
        if errors[-1] == 0:
            stopped = "the last model fits every training row"
        elif len(members) < rounds_wanted:
            stopped = "the next model would do no better than chance"
        return cls(members, votes, errors, examples.n_classes, stopped, examples.features.shape[1])

    def importances(self, n_features: int) -> Floats | None:
        """The members' importances, weighted by their votes."""
        total = np.zeros(n_features)
        for member, vote in zip(self.members, self.votes, strict=True):
            if (importances := member.importances(n_features)) is None:
                return None
            total += vote * importances
        return as_shares(total)

    def summary(self) -> str:
        first = self.members[0]
        noun = "logistic regression" if first.kind == "logistic" else first.kind
        if isinstance(first, External):
            noun = f"{type(first.estimator).__name__} model"
        return f"AdaBoost over {counted(len(self.members), noun)}"

    def describe(self) -> Iterator[Part]:
        yield Rounds(self.members, self.votes, self.errors)
        if self.stopped:
            yield Note(f"Boosting stopped after {counted(len(self.members), 'round')}: {self.stopped}.")

    def member_trees(self) -> Sequence["Tree"]:
        return [tree for member in self.members for tree in member.member_trees()]

    def formula(self) -> Formula:
        return WeightedVote(self.members, self.votes)

    def to_json(self, names: Names) -> dict[str, Any]:
        rounds = zip(self.members, self.votes, self.errors, strict=True)
        members = [member.to_json(names) | {"weight": vote, "error": error} for member, vote, error in rounds]
        return {"base": self.members[0].kind, "stopped": self.stopped, "members": members}

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        bases = ["stump", "tree", "logistic"] if names.classes else ["tree"]
        read_member = learner_named(field["base"].choice(bases)).fitted.from_json
        members, stopped = field["members"].items(), field.optional("stopped")
        return cls(
            tuple(read_member(member, names) for member in members),
            tuple(member["weight"].number(1e-100, 1e100) for member in members),
            tuple(member["error"].number(0, 1) for member in members),
            len(names.classes),
            stopped.text() if stopped else None,
            len(names.features),
        )
