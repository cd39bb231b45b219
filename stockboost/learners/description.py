"""The parts in which a fitted learner describes itself. Reports put them into the user's own words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from stockboost.arrays import Floats

if TYPE_CHECKING:
    from stockboost.learners.interface import Fitted
    from stockboost.learners.projection import Projection
    from stockboost.learners.stump import Stump
    from stockboost.learners.tree import Tree


class Note(NamedTuple):
    text: str


class StumpRule(NamedTuple):
    stump: Stump


class TreeRules(NamedTuple):
    tree: Tree


class Rounds(NamedTuple):
    """The members of a weighted vote."""

    members: Sequence[Fitted]
    votes: Sequence[float]
    errors: Sequence[float]


class Coefficients(NamedTuple):
    #: (outputs, features)
    slopes: Floats
    intercepts: Floats


class Components(NamedTuple):
    projection: Projection


class Threshold(NamedTuple):
    """Of two classes, the probability that the second must exceed."""

    probability: float


class OutOfBagScore(NamedTuple):
    score: float


Part = Note | StumpRule | TreeRules | Rounds | Coefficients | Components | Threshold | OutOfBagScore
