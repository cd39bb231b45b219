"""The few forms in which a fitted learner computes its scores. Explanations and exports work from these."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from stockboost.arrays import Floats
from stockboost.learners.terms import Term

if TYPE_CHECKING:
    from stockboost.learners.interface import Fitted
    from stockboost.learners.tree import Tree

#: What the scores are. A `value` has one output, and a `probability` one a class. `log-odds` have one output
#: for two classes, the second's, and otherwise one a class, which a softmax turns into probabilities.
Scale = Literal["value", "probability", "log-odds"]


class LinearSum(NamedTuple):
    #: (outputs, features)
    slopes: Floats
    intercepts: Floats
    scale: Scale


class TermSum(NamedTuple):
    terms: Sequence[Term]
    intercepts: Floats
    scale: Scale


class TreeSum(NamedTuple):
    trees: Sequence[Tree]
    #: For each tree, (nodes, outputs): what a row that ends at that node adds.
    node_values: Sequence[Floats]
    intercepts: Floats
    scale: Scale
    #: If each tree adds to one output only: which one. Its `node_values` are then shaped (nodes, 1).
    tree_outputs: Sequence[int] | None = None

    def trees_of(self, output: int) -> tuple[list[Tree], list[Floats]]:
        """The trees that add to one output, and for each what its nodes add."""
        if self.tree_outputs is None:
            return list(self.trees), [values[:, output] for values in self.node_values]
        own = [at for at, served in enumerate(self.tree_outputs) if served == output]
        return [self.trees[at] for at in own], [self.node_values[at][:, 0] for at in own]


class WeightedVote(NamedTuple):
    """Each member gives its vote to the class that it predicts. Of numbers, the weighted median wins."""

    members: Sequence[Fitted]
    votes: Sequence[float]


Formula = LinearSum | TermSum | TreeSum | WeightedVote


def scale_of(formula: Formula, n_classes: int) -> Scale:
    if isinstance(formula, WeightedVote):
        return "log-odds" if n_classes else "value"
    return formula.scale
