"""What plugs into the boosting loop: its settings, the weak learner, and the measure of a wrong answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stockboost.arrays import Floats
from stockboost.errors import StockboostError
from stockboost.learners.base import Examples, check_choice, check_number
from stockboost.learners.logistic import Logistic, LogisticSettings, solve_logistic
from stockboost.learners.stump import Stump, StumpLearner
from stockboost.learners.tree import MOST_MEMBERS, Tree, TreeLearner, TreeSettings

Member = Stump | Tree | Logistic

#: Row weights that sum to 1 in; a model and its answer for each training row out.
WeakLearner = Callable[[Floats], tuple[Member, np.ndarray]]

_DEFAULT_DEPTH = 3


@dataclass(frozen=True)
class AdaBoostSettings:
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

    def tree_settings(self) -> TreeSettings:
        depth = (1 if self.base == "stump" else _DEFAULT_DEPTH) if self.max_depth is None else self.max_depth
        return TreeSettings(self.criterion, depth, self.min_samples_split, self.min_samples_leaf)


def weak_learner(examples: Examples, settings: AdaBoostSettings, seed: int, jobs: int | None) -> WeakLearner:
    fit = _prepare(examples, settings, jobs)
    if not (not examples.n_classes if settings.resample is None else settings.resample):
        return fit
    random, rows = np.random.default_rng(seed), len(examples.target)
    return lambda weights: fit(random.multinomial(rows, weights) / rows)


def _prepare(examples: Examples, settings: AdaBoostSettings, jobs: int | None) -> WeakLearner:
    if settings.base == "logistic":
        total = examples.row_weights().sum()  # so that C means what it does without boosting

        def fit_logistic(weights: Floats) -> tuple[Member, np.ndarray]:
            model = solve_logistic(replace(examples, weights=weights * total), LogisticSettings(C=settings.C))
            return model, model.predict(examples.features)

        return fit_logistic
    shape_is_default = replace(settings.tree_settings(), max_depth=None) == TreeSettings()
    if (
        examples.n_classes
        and settings.base != "tree"
        and settings.max_depth in (None, 1)
        and shape_is_default
    ):
        return StumpLearner(examples, jobs).fit
    return TreeLearner(examples, settings.tree_settings(), jobs).fit


def row_losses(examples: Examples, settings: AdaBoostSettings) -> Callable[[np.ndarray], np.ndarray]:
    """A function from predictions to how wrong each is: false or true for a class, 0 to 1 for a number."""
    if examples.n_classes:
        return examples.target.astype(np.int32).__ne__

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
