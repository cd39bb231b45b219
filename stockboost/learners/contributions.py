"""Dividing a formula's score among the features that it reads."""

from typing import NamedTuple, cast

import numpy as np

from stockboost.arrays import Floats
from stockboost.learners.formulas import Formula, LinearSum, TermSum, TreeSum, WeightedVote
from stockboost.learners.projection import Projection
from stockboost.learners.trees.joining import join_trees
from stockboost.learners.voting.regression import weighted_median
from stockboost.learners.voting.votes import by_class, member_ballots


class Contributions(NamedTuple):
    """A row's score is the base plus its contributions."""

    base: float
    #: (rows, features)
    by_feature: Floats


class Explainer:
    """Explains a formula's outputs. It reads features as they are before `projection`."""

    def __init__(
        self,
        formula: Formula,
        projection: Projection | None,
        mean_row: Floats,
        n_classes: int,
        jobs: int | None,
    ) -> None:
        """`mean_row` is the mean of the training rows, from which a linear model's contributions count."""
        if projection and isinstance(formula, LinearSum):
            slopes = formula.slopes @ projection.components
            formula = LinearSum(slopes, formula.intercepts - slopes @ projection.mean, formula.scale)
            projection = None
        self._formula, self._projection, self._n_classes, self._jobs = formula, projection, n_classes, jobs
        self._mean_row = projection.transform(mean_row[np.newaxis])[0] if projection else mean_row

    def explain(self, features: Floats, output: int) -> Contributions:
        if self._projection is None:
            return self._explain(features, output)
        base, by_component = self._explain(self._projection.transform(features), output)
        centred, by_feature = features - self._projection.mean, np.zeros(features.shape)
        for amounts, loadings in zip(by_component.T, self._projection.components, strict=True):
            by_feature += _apportion(
                amounts, _aligned_parts(centred * loadings), loadings**2 if loadings.any() else 1.0
            )
        return Contributions(base, by_feature)

    def _explain(self, features: Floats, output: int) -> Contributions:
        match formula := self._formula:
            case LinearSum(slopes, intercepts):
                base = intercepts[output] + slopes[output] @ self._mean_row
                return Contributions(base, slopes[output] * (features - self._mean_row))
            case TermSum():
                return _of_terms(formula, features, output)
            case TreeSum():
                return _of_trees(formula, features, output, self._jobs)
            case WeightedVote() if self._n_classes:
                return self._of_linear_votes(formula, features, output)
            case _:
                return _of_weighted_median(formula, features, self._jobs)

    def _of_linear_votes(self, vote: WeightedVote, features: Floats, output: int) -> Contributions:
        """Where a member's vote differs from that on the mean row, the features that caused it share it."""
        base, by_feature, centred = 0.0, np.zeros(features.shape), features - self._mean_row
        for member, ballots in zip(vote.members, member_ballots(vote, self._n_classes), strict=True):
            slopes = by_class(cast(LinearSum, member.formula())).slopes
            usual, chosen = member.predict(self._mean_row[np.newaxis])[0], member.predict(features)
            change = ballots[chosen, output] - ballots[usual, output]
            base += ballots[usual, output]
            by_feature += _apportion(change, _aligned_parts(centred * (slopes[chosen] - slopes[usual])))
        return Contributions(base, by_feature)


def _of_terms(formula: TermSum, features: Floats, output: int) -> Contributions:
    """The terms themselves. The two features of a pair get half each."""
    by_feature = np.zeros(features.shape, order="F")
    for term in formula.terms:
        share = term.at(features)[:, output] / len(term.axes)
        for axis in term.axes:
            by_feature[:, axis.feature] += share
    return Contributions(formula.intercepts[output], by_feature)


def _of_trees(formula: TreeSum, features: Floats, output: int, jobs: int | None) -> Contributions:
    from stockboost.engine.tree_shap import tree_shap  # only trees pay for importing numba

    base, (trees, node_values) = formula.intercepts[output], formula.trees_of(output)
    if not trees:
        return Contributions(base, np.zeros(features.shape))
    encoded = trees[0].categories.encode(features)
    mean, shapley_values = tree_shap(join_trees(trees), np.concatenate(node_values), encoded, jobs)
    return Contributions(base + mean, shapley_values)


def _of_weighted_median(vote: WeightedVote, features: Floats, jobs: int | None) -> Contributions:
    """A median is not additive. Explain the weighted mean, and spread the difference proportionally."""
    members, votes = [cast(TreeSum, member.formula()) for member in vote.members], np.array(vote.votes)
    trees = [member.trees[0] for member in members]
    shares = [
        member.node_values[0] * share for member, share in zip(members, votes / votes.sum(), strict=True)
    ]
    base, by_feature = _of_trees(TreeSum(trees, shares, np.zeros(1), "value"), features, 0, jobs)
    median = weighted_median(np.column_stack([member.predict(features) for member in vote.members]), votes)
    gap = median - base - by_feature.sum(axis=1)
    return Contributions(base, by_feature + _apportion(gap, np.abs(by_feature)))


def _aligned_parts(parts: Floats) -> Floats:
    """The size of each (rows, features) part that has the sign of its row's sum, and 0 for the others."""
    return np.maximum(parts * np.sign(parts.sum(axis=1, keepdims=True)), 0)


def _apportion(amounts: Floats, proportions: Floats, otherwise: Floats | float = 1.0) -> Floats:
    """Divide each row's amount among the features by `proportions`, or by `otherwise` if all are 0."""
    proportions = np.where(proportions.any(axis=1, keepdims=True), proportions, otherwise)
    return amounts[:, np.newaxis] * proportions / proportions.sum(axis=1, keepdims=True)
