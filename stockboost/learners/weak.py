"""What plugs into the boosting loop: its settings, the weak learner, and the measure of a wrong answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stockboost.arrays import Floats
from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError
from stockboost.learners.base import Examples
from stockboost.learners.interface import Settings
from stockboost.learners.logistic import Logistic, LogisticSettings, solve_logistic
from stockboost.learners.stump import Stump, StumpLearner
from stockboost.learners.tree import MOST_MEMBERS, Tree, TreeLearner, TreeSettings

Member = Stump | Tree | Logistic

#: In: row weights that sum to 1, and the factors that last changed the right and the wrong rows' weights.
#: Out: a model, and its answer for each training row.
WeakLearner = Callable[[Floats, tuple[float, float] | None], tuple[Member, np.ndarray]]

_DEFAULT_DEPTH = 3


@dataclass(frozen=True)
class AdaBoostSettings(Settings):
    has_stages = True

    n_estimators: int = 50
    learning_rate: float = 1.0
    #: By default stumps, but trees for regression or when `max_depth` is over 1.
    base: Literal["stump", "tree", "logistic"] | None = None
    update: Literal["halved", "literal"] = "halved"
    #: Train each member on a weighted bootstrap sample, not on the weights. By default, for regression only.
    resample: bool | None = None
    #: How a regression error becomes a loss between 0 and 1.
    loss: Literal["linear", "square", "exponential"] = "linear"
    #: Of boosted trees; 3 unless given.
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    criterion: Literal["gini", "entropy", "squared_error"] | None = None
    #: Of boosted logistic regressions.
    C: float = 1.0

    def __post_init__(self) -> None:
        check_number("n_estimators", self.n_estimators, 1, MOST_MEMBERS, whole=True)
        check_number("learning_rate", self.learning_rate, 1e-6, 100)
        check_choice("base", self.base, [None, "stump", "tree", "logistic"])
        check_choice("update", self.update, ["halved", "literal"])
        check_choice("resample", self.resample, [None, True, False])
        check_choice("loss", self.loss, ["linear", "square", "exponential"])
        LogisticSettings(C=self.C)
        if self.tree_settings().max_depth != 1 and self.max_depth and self.base in ("stump", "logistic"):
            raise StockboostError(f"max_depth applies to boosted trees, not to base={self.base}.")

    @property
    def takes_missing(self) -> bool:
        return self.base != "logistic"

    def wants_stumps(self) -> bool:
        plain = replace(self.tree_settings(), max_depth=None) == TreeSettings()
        return self.base != "tree" and self.max_depth in (None, 1) and plain

    def tree_settings(self) -> TreeSettings:
        depth = (1 if self.base == "stump" else _DEFAULT_DEPTH) if self.max_depth is None else self.max_depth
        return TreeSettings(self.criterion, depth, self.min_samples_split, self.min_samples_leaf)


def weak_learner(examples: Examples, settings: AdaBoostSettings, seed: int, jobs: int | None) -> WeakLearner:
    fit = _prepare(examples, settings, jobs)
    resample = not examples.n_classes if settings.resample is None else settings.resample
    if not resample:
        return fit
    random, rows = np.random.default_rng(seed), len(examples.target)
    return lambda weights, _: fit(random.multinomial(rows, weights) / rows, None)


def _prepare(examples: Examples, settings: AdaBoostSettings, jobs: int | None) -> WeakLearner:
    def with_answers(model: Member) -> tuple[Member, np.ndarray]:
        return model, model.predict(examples.features)

    if settings.base == "logistic":
        total, penalty = examples.row_weights().sum(), LogisticSettings(C=settings.C)
        # At their first sum, the weights leave C the meaning that it has without boosting.
        return lambda weights, _: with_answers(
            solve_logistic(replace(examples, weights=weights * total), penalty)
        )
    if examples.n_classes and settings.wants_stumps():
        return StumpLearner(examples, jobs).fit
    trees = TreeLearner(examples, settings.tree_settings(), jobs)
    return lambda weights, _: with_answers(trees.grow(weights))


def row_losses(examples: Examples, settings: AdaBoostSettings) -> Callable[[np.ndarray], np.ndarray]:
    """A function from predictions to how wrong each is: false or true for a class, 0 to 1 for a number."""
    if examples.n_classes:
        return examples.target.astype(np.min_scalar_type(examples.n_classes)).__ne__

    def losses(predicted: Floats) -> Floats:
        misses = np.abs(predicted - examples.target)
        if (worst := misses.max()) <= 1e-14 * np.abs(predicted).max():  # only rounding is left
            return np.zeros_like(misses)
        misses /= worst
        if settings.loss == "exponential":
            return -np.expm1(-misses)
        return misses**2 if settings.loss == "square" else misses

    return losses


def weighted_median(answers: Floats, votes: Floats) -> Floats:
    """For each row of (rows, members) answers, the least that has half of the vote at or below it."""
    order = answers.argsort(axis=1)
    vote_so_far = votes[order].cumsum(axis=1)
    middle = (vote_so_far >= vote_so_far[:, -1:] / 2).argmax(axis=1)
    rows = np.arange(len(answers))
    return answers[rows, order[rows, middle]]
