"""AdaBoost's vote on classes, rewritten as a sum of log-odds, which can be drawn, explained and exported."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.learners.formulas import Formula, LinearSum, TermSum, TreeSum, WeightedVote
from stockboost.learners.terms import Axis, Term


def simplified(formula: Formula, n_classes: int) -> Formula:
    """A vote of stumps as one curve a feature, and a vote of trees as a sum of trees. Others stay."""
    if not isinstance(formula, WeightedVote) or not n_classes:
        return formula
    ballots = member_ballots(formula, n_classes)
    trees, node_values, terms, intercepts = [], [], [], np.zeros(ballots.shape[2])
    for member, ballot in zip(formula.members, ballots, strict=True):
        match member.formula():
            case TermSum([], constant):
                intercepts += ballot[constant.argmax()]
            case TermSum([term]):
                terms.append(Term(term.axes, ballot[term.values.argmax(axis=1)]))
            case TreeSum([tree], [shares]):
                trees.append(tree)
                node_values.append(ballot[shares.argmax(axis=1)])
            case _:
                return formula
    if trees:
        return TreeSum(trees, node_values, intercepts, "log-odds")
    return TermSum(merged(terms), intercepts, "log-odds")


def member_ballots(vote: WeightedVote, n_classes: int) -> Floats:
    """(members, classes, outputs): what each member adds to the log-odds by predicting each class.

    AdaBoost's probabilities are the softmax of each class's share of the vote, times `K / (K - 1)²`.
    """
    whole_vote = (np.eye(n_classes) - 1 / n_classes) * n_classes / (n_classes - 1) ** 2
    if n_classes == 2:
        whole_vote = np.diff(whole_vote, axis=1)
    return np.multiply.outer(np.divide(vote.votes, sum(vote.votes)), whole_vote)


def by_class(linear: LinearSum) -> LinearSum:
    """With an output for each class, so that the highest is the prediction even of two."""
    if len(linear.intercepts) > 1:
        return linear
    return LinearSum(np.pad(linear.slopes, [(1, 0), (0, 0)]), np.pad(linear.intercepts, (1, 0)), linear.scale)


def merged(terms: Iterable[Term]) -> list[Term]:
    """Terms of one feature each, added up into one term for each feature."""
    by_feature = defaultdict(list)
    for term in terms:
        by_feature[term.axes[0].feature].append(term)
    return [_sum_of(by_feature[feature]) for feature in sorted(by_feature)]


def _sum_of(terms: Sequence[Term]) -> Term:
    axes = [term.axes[0] for term in terms]
    if axes[0].cuts is None:
        # Categories share a step if they share one in every term.
        by_term = np.column_stack([cast(Ints, axis.category_steps) for axis in axes])
        _, first_codes, steps = np.unique(by_term, axis=0, return_index=True, return_inverse=True)
        axis = Axis(axes[0].feature, None, steps.ravel())
        probes = np.append(first_codes, np.nan)
    else:
        cuts = np.unique(np.concatenate([axis.cuts for axis in axes]))
        axis = Axis(axes[0].feature, cuts)
        probes = np.append(cuts, [np.inf, np.nan])
    features = np.broadcast_to(probes[:, np.newaxis], (len(probes), axis.feature + 1))
    return Term((axis,), np.sum([term.at(features) for term in terms], axis=0))
