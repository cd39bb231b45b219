"""Stumps and trees in words, with the user's own column names, units and labels."""

from collections.abc import Iterator

import numpy as np

from stockboost.learners.model import Model
from stockboost.learners.stump import Stump
from stockboost.learners.tree import Tree
from stockboost.report.charts import short

#: A threshold that no number exceeds, so that the split asks only whether the value is missing.
_ANY_VALUE = np.finfo(float).max
_DEEPEST_BY_DEFAULT = 12


class Wording:
    def __init__(self, model: Model) -> None:
        self._classes = model.classes
        self._categories = model.preprocessing.categories
        components = [(name, None) for name in model.names.features]
        self._sources = components if model.projection else model.preprocessing.sources

    def stump(self, stump: Stump) -> tuple[str, str, str, str]:
        """The question, and the class if it holds, if it does not, and if the value is missing."""
        question = self._sides(stump.feature, stump.threshold)[1]
        then, otherwise, missing = (
            str(self._classes[at]) for at in (stump.above, stump.below, stump.missing)
        )
        return question, then, otherwise, missing

    def tree(self, tree: Tree, depth: int) -> Iterator[str]:
        """A line a branch, down to `depth`. A star marks the branch that takes missing values."""
        if tree.feature[0] < 0:
            yield f"always {self._outcome(tree, 0)}"
        waiting = self._branches(tree, 0, level=1)
        while waiting:
            node, level, condition = waiting.pop()
            line = "|  " * (level - 1) + condition
            if tree.feature[node] < 0:
                yield f"{line}: {self._outcome(tree, node)}"
            elif level == depth:
                yield f"{line}: {self._outcome(tree, node)} ..."
            else:
                yield line
                waiting += self._branches(tree, node, level + 1)

    def _branches(self, tree: Tree, node: int, level: int) -> list[tuple[int, int, str]]:
        """The right one first, for a stack."""
        if tree.feature[node] < 0:
            return []
        low, high = self._sides(tree.feature[node], tree.threshold[node])
        left, missing_left = int(tree.left[node]), bool(tree.missing_left[node])
        return [(left + 1, level, high + " *" * (not missing_left)), (left, level, low + " *" * missing_left)]

    def _sides(self, feature: int, threshold: float) -> tuple[str, str]:
        """What holds at or below the threshold, and above it."""
        column, category = self._sources[feature]
        name = short(column, 36)
        if threshold >= _ANY_VALUE:
            return f"{name} is known", f"{name} is missing"
        if category is not None and 0 <= threshold < 1:
            known = self._categories[column]
            other = short(known[0]) if len(known) == 2 else f"not {short(category)}"
            return f"{name} is {other}", f"{name} is {short(category)}"
        return f"{name} <= {threshold:.10g}", f"{name} > {threshold:.10g}"

    def _outcome(self, tree: Tree, node: int) -> str:
        weight, value = float(tree.weight[node]), tree.value[node]
        # Boosting's weights sum to 1, and are no count of rows.
        size = f"{weight:,.0f} row{'s' * (weight != 1)}" if tree.weight[0] > 1.5 else f"weight {weight:.2g}"
        if not self._classes:
            return f"{value[0]:.6g} ({size})"
        return f"{short(str(self._classes[value.argmax()]))} ({value.max():.0%} of {size})"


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
