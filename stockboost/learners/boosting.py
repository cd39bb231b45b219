"""The gradient-boosting loop that `boost` and `additive` share, and its settings."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from stockboost.arrays import Floats
from stockboost.checks import check_choice, check_number
from stockboost.learners.base import Examples, most_likely, softmax
from stockboost.learners.interface import Answers, Settings
from stockboost.learners.tree import MOST_MEMBERS, Tree, TreeLearner, TreeSettings


@dataclass(frozen=True)
class BoostingSettings(Settings):
    """A setting left as None is chosen from the size of the table."""

    takes_missing = True

    #: With early stopping, the most rounds; without, the exact number.
    n_estimators: int = 3000
    learning_rate: float | None = None
    #: The fraction of the rows that each round draws.
    subsample: float | None = None
    #: The fraction of the columns that each tree draws.
    max_features: float | None = None
    l2_regularization: float | None = None
    min_samples_leaf: int | None = None
    max_bins: int = 255
    early_stopping: bool = True
    validation_fraction: float = 0.2
    #: Rounds without a better held-out loss before a fit stops.
    n_iter_no_change: int | None = None
    #: How many early-stopped fits are averaged, each holding out other rows.
    n_fits: int | None = None
    #: Of two classes, the probability that the second must exceed.
    threshold: float = 0.5

    def __post_init__(self) -> None:
        check_number("n_estimators", self.n_estimators, 1, MOST_MEMBERS, whole=True)
        check_number("max_bins", self.max_bins, 2, 255, whole=True)
        check_choice("early_stopping", self.early_stopping, [True, False])
        check_number("validation_fraction", self.validation_fraction, 0.01, 0.5)
        check_number("threshold", self.threshold, 0, 1)
        for name, least, most, whole in [
            ("learning_rate", 1e-6, 10, False),
            ("subsample", 1e-6, 1, False),
            ("max_features", 1e-6, 1, False),
            ("l2_regularization", 0, 1e12, False),
            ("min_samples_leaf", 1, 2**31, True),
            ("n_iter_no_change", 1, MOST_MEMBERS, True),
            ("n_fits", 1, 100, True),
        ]:
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), least, most, whole=whole)


def output_count(n_classes: int) -> int:
    """Two classes share one score, the second's log-odds."""
    return n_classes if n_classes > 2 else 1


def answers_from(scores: Floats, n_classes: int, threshold: float) -> Answers:
    """From (rows, outputs) sums."""
    if not n_classes:
        return Answers(scores[:, 0], None)
    probabilities = softmax(scores.T if n_classes > 2 else scores.T * [[0.0], [1.0]])
    return Answers(most_likely(probabilities, threshold), probabilities)


def boost_rounds(examples: Examples, settings: BoostingSettings, depth: int) -> tuple[Floats, list[Tree]]:
    from dataclasses import replace

    k, y, w = output_count(examples.n_classes), examples.target, examples.row_weights()
    start = np.zeros(k) if examples.n_classes else np.array([np.average(y, weights=w)])
    scores, trees = np.tile(start, (len(y), 1)), []
    for _ in range(min(settings.n_estimators, 40)):
        p = answers_from(scores, examples.n_classes, 0.5).probabilities
        for output in range(k):
            label = output if k > 1 else 1
            g = y - scores[:, 0] if p is None else (y == label) - p[:, label]
            h = np.ones(len(y)) if p is None else p[:, label] * (1 - p[:, label]) + 0.02
            learner = TreeLearner(
                Examples(examples.features, g / h, 0), TreeSettings(max_depth=depth, min_samples_leaf=3), 1
            )
            tree = learner.grow(w * h)
            trees.append(replace(tree, value=tree.value * (settings.learning_rate or 0.1)))
            scores[:, output] += trees[-1].predict(examples.features)
    return start, trees
