"""Stumps, trees and the steps of curves in words, with the user's own column names, units and labels."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.learners.formulas import TermSum
from stockboost.learners.interface import Answers, Fitted
from stockboost.learners.model import Model
from stockboost.learners.terms import Axis
from stockboost.learners.tree import Tree
from stockboost.messages import counted
from stockboost.report.charts import short
from stockboost.report.document import number_text

#: A threshold that no number exceeds, so that the split asks only whether the value is missing.
ANY_VALUE = np.finfo(float).max
_DEEPEST_BY_DEFAULT = 12
_CATEGORIES_LISTED = 4


class _Branch(NamedTuple):
    node: int
    level: int
    condition: str
    #: By feature, the categories that the splits above have left.
    possible: Mapping[int, Ints]


class Wording:
    def __init__(self, model: Model, full: bool = False) -> None:
        """With `full`, no list of categories is cut short."""
        self._model, self._full = model, full
        components = [(name, None) for name in model.names.features]
        self._sources = components if model.projection else model.preprocessing.sources

    def column(self, feature: int) -> str:
        return self._sources[feature][0]

    def stump(self, stump: Fitted) -> tuple[str, str, str, str]:
        """The question, and the class if it holds, if it does not, and if the value is missing."""
        formula = cast(TermSum, stump.formula())
        ballots = formula.terms[0].values if formula.terms else formula.intercepts[np.newaxis]
        labels = [str(self._model.classes[at]) for at in self._answers(stump, ballots).predicted]
        if len(set(labels)) == 1:
            return "always", labels[0], labels[0], labels[0]
        [axis] = formula.terms[0].axes
        if axis.cuts is not None:
            below, above, missing = labels
            return self._sides(axis.feature, axis.cuts[0])[1], above, below, missing
        by_code, missing = np.array(labels)[axis.category_steps], labels[-1]
        answers = sorted(set(by_code) - {missing})
        questions = (self._is(axis.feature, np.flatnonzero(by_code == answer)) for answer in answers)
        return "; ".join(questions), "; ".join(answers), missing, missing

    def tree(self, tree: Tree, depth: int) -> Iterator[str]:
        """A line a branch, down to `depth`. A star marks the branch that takes missing values."""
        if tree.feature[0] < 0:
            yield f"always {self._outcome(tree, 0)}"
        waiting = self._branches(tree, _Branch(0, 0, "", {}))
        while waiting:
            branch = waiting.pop()
            line = "|  " * (branch.level - 1) + branch.condition
            if tree.feature[branch.node] < 0:
                yield f"{line}: {self._outcome(tree, branch.node)}"
            elif branch.level == depth:
                yield f"{line}: {self._outcome(tree, branch.node)} ..."
            else:
                yield line
                waiting += self._branches(tree, branch)

    def steps(self, axis: Axis, steps: Sequence[int]) -> str:
        """The values that some steps of a curve hold. Steps of numbers must be neighbours, in order."""
        if steps[0] == axis.missing_step:
            return "missing" if axis.cuts is not None else "missing or unknown"
        if axis.cuts is None:
            return self._listed(axis.feature, np.flatnonzero(np.isin(cast(Ints, axis.category_steps), steps)))
        from_lowest, to_highest = steps[0] == 0, steps[-1] == len(axis.cuts)
        if from_lowest and to_highest:
            return "any value"
        if marked := self._marked(axis.feature, axis.cuts[0]):
            return marked[to_highest]
        if from_lowest:
            return f"up to {value_text(axis.cuts[steps[-1]])}"
        low = value_text(axis.cuts[steps[0] - 1])
        return f"over {low}" if to_highest else f"{low} to {value_text(axis.cuts[steps[-1]])}"

    def _branches(self, tree: Tree, parent: _Branch) -> list[_Branch]:
        """The right one first, for a stack."""
        node, feature = parent.node, int(tree.feature[parent.node])
        if feature < 0:
            return []
        possible = [parent.possible, parent.possible]
        if tree.is_categorical(node):
            codes = parent.possible.get(feature, np.arange(len(self._model.names.categories[feature])))
            goes_left = np.isin(codes, tree.left_categories(node))
            left, right = codes[goes_left], codes[~goes_left]
            sides = self._is(feature, left, right), self._is(feature, right, left)
            possible = [{**parent.possible, feature: own} for own in (left, right)]
        else:
            sides = self._sides(feature, tree.threshold[node])
        stars = (" *", "") if tree.missing_left[node] else ("", " *")
        return [
            _Branch(int(tree.left[node]) + side, parent.level + 1, sides[side] + stars[side], possible[side])
            for side in (1, 0)
        ]

    def _name(self, feature: int) -> str:
        return short(self.column(feature), 36)

    def _sides(self, feature: int, threshold: float) -> tuple[str, str]:
        """What holds at or below the threshold, and above it."""
        name = self._name(feature)
        if threshold >= ANY_VALUE:
            return f"{name} is known", f"{name} is missing"
        if marked := self._marked(feature, threshold):
            return f"{name} is {marked[0]}", f"{name} is {marked[1]}"
        return f"{name} <= {value_text(threshold)}", f"{name} > {value_text(threshold)}"

    def _marked(self, feature: int, threshold: float) -> tuple[str, str] | None:
        """What 0 and 1 mean, if the threshold parts those of a one-hot feature."""
        column, category = self._sources[feature]
        if category is None or not 0 <= threshold < 1:
            return None
        known = self._model.preprocessing.categories[column]
        return short(known[0]) if len(known) == 2 else f"not {short(category)}", short(category)

    def _is(self, feature: int, codes: Ints, others: Ints | None = None) -> str:
        """That the feature is one of `codes`, or that it is none of `others` if that is shorter."""
        name = self._name(feature)
        if not len(codes):
            return f"{name} is missing"
        if others is not None and not len(others):
            return f"{name} is known"
        if others is not None and len(codes) > max(len(others), _CATEGORIES_LISTED):
            return f"{name} is not {self._listed(feature, others)}"
        return f"{name} is {self._listed(feature, codes)}"

    def _listed(self, feature: int, codes: Ints) -> str:
        """`red, green or blue`. A list that is cut short names its commonest categories."""
        names = [self._model.names.categories[feature][code] for code in codes]
        if not self._full:
            if len(names) > _CATEGORIES_LISTED:
                if seen := self._model.training.distributions.get(self.column(feature)):
                    names.sort(key=lambda name: -seen.categories.get(name, 0))
                kept = _CATEGORIES_LISTED - 1
                names = [*names[:kept], counted(len(names) - kept, "other")]
            names = [short(name) for name in names]
        return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

    def _answers(self, learner: Fitted, shares: Floats) -> Answers:
        """A lone tree or stump has the model's calibration and threshold. An ensemble's member has not."""
        own = Answers(shares.argmax(axis=1), shares)
        return self._model.decide(own) if learner is self._model.learner else own

    def _outcome(self, tree: Tree, node: int) -> str:
        weight, value = float(tree.weight[node]), tree.value[node]
        # AdaBoost's weights sum to 1, and are no count of rows.
        size = counted(round(weight), "row") if tree.weight[0] > 1.5 else f"weight {number_text(weight, 2)}"
        if not tree.n_classes:
            return f"{number_text(value[0], 6)} ({size})"
        [chosen], probabilities = self._answers(tree, value[np.newaxis])
        label = short(str(self._model.classes[chosen]))
        if self._model.calibration and tree is self._model.learner and probabilities is not None:
            if (commonest := value.argmax()) != chosen:  # calibration or the threshold overrules these rows
                size += f", {value[commonest]:.0%} of them {short(str(self._model.classes[commonest]))}"
            return f"{label} (probability {probabilities[0, chosen]:.0%}, {size})"
        return f"{label} ({value[chosen]:.0%} of {size})"


def value_text(value: float, digits: int = 10) -> str:
    """A value of one of the user's columns. Four digits get no separator, since they may be a year."""
    text = number_text(value, digits)
    return text.replace(",", "") if abs(value) < 10_000 else text


def depth_within(tree: Tree, lines: int) -> int:
    """The most levels that print in so many lines."""
    level, depth = np.array([0]), 0
    while depth < _DEEPEST_BY_DEFAULT:
        left = tree.left[level[tree.feature[level] >= 0]]
        level = np.concatenate([left, left + 1])
        if (lines := lines - len(level)) < 0:
            break
        depth += 1
    return max(depth, 1)
