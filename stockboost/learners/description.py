"""The parts in which a fitted learner describes itself. Reports put them into the user's own words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from stockboost.arrays import Floats
from stockboost.learners.formulas import TermSum

if TYPE_CHECKING:
    from stockboost.learners.interface import Fitted
    from stockboost.learners.model import Model
    from stockboost.learners.projection import Projection
    from stockboost.learners.tree import Tree


class Note(NamedTuple):
    text: str


class StumpRule(NamedTuple):
    stump: Fitted


class TreeRules(NamedTuple):
    tree: Tree


class Rounds(NamedTuple):
    """The members of a weighted vote."""

    members: Sequence[Fitted]
    votes: Sequence[float]
    errors: Sequence[float]


class Scorecard(NamedTuple):
    """A sum of curves, each on one feature or a pair, that a person can add up by hand."""

    formula: TermSum


class TreeScores(NamedTuple):
    """Each tree's accuracy or R² on the training rows that its bootstrap sample left out."""

    scores: Sequence[float]


class Coefficients(NamedTuple):
    """Of log-odds, or of the predicted value if the model has no classes."""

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


Part = (
    Note
    | StumpRule
    | TreeRules
    | Rounds
    | Scorecard
    | TreeScores
    | Coefficients
    | Components
    | Threshold
    | OutOfBagScore
)


def threshold_of(model: Model) -> float:
    """Of two classes, the probability that the second must exceed to be the model's answer."""
    if model.threshold is not None:
        return model.threshold
    own = [part.probability for part in model.predictor.describe() if isinstance(part, Threshold)]
    return own[0] if own and not model.calibration else 0.5
