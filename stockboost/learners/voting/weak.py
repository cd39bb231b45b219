"""AdaBoost's settings, and the weak learner that they ask for: stumps, trees, or another classifier."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from stockboost.arrays import Floats
from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError
from stockboost.learners.base import Examples, as_shares
from stockboost.learners.external import ExternalSettings, fit_external, learner_for
from stockboost.learners.interface import Fitted, Settings
from stockboost.learners.logistic import LogisticSettings, solve_logistic
from stockboost.learners.stumps.searches import search_for
from stockboost.learners.tree import MOST_MEMBERS, TreeLearner, TreeSettings

#: From row weights that sum to 1, to a model and its answer for each training row.
WeakLearner = Callable[[Floats], tuple[Fitted, np.ndarray]]

#: An error counts as at least this, so that the vote of a flawless model is finite.
LEAST_ERROR = 1e-10
#: No weight falls below this, so that a wrong row always counts and arithmetic never turns subnormal.
LEAST_WEIGHT = 1e-100

_DEFAULT_DEPTH = 3
#: How many bootstrap samples a round may draw, to find a classifier that does better than chance.
_MAX_DRAWS = 25
_TREE_DEFAULTS = {"min_samples_split": 2, "min_samples_leaf": 1, "criterion": None}


@dataclass(frozen=True)
class AdaBoostSettings(Settings):
    has_stages = True

    n_estimators: int = 50
    learning_rate: float = 1.0
    #: "stump", "tree", "logistic" or, from Python, a scikit-learn estimator that takes `sample_weight`.
    #: By default stumps, but trees for regression or when a tree's setting is given.
    base: Any = None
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
        if not self.base_is_external:
            check_choice("base", self.base, [None, "stump", "tree", "logistic"])
        check_choice("update", self.update, ["halved", "literal"])
        check_choice("resample", self.resample, [None, True, False])
        check_choice("loss", self.loss, ["linear", "square", "exponential"])
        self.tree_settings()  # each of these two checks its own values
        LogisticSettings(C=self.C)
        if self.base not in (None, "tree") and (given := self._tree_settings_given()):
            raise StockboostError(
                f"{given[0]} applies to boosted trees, not to base={self.base}. Leave it out, "
                "or set base=tree."
            )
        if self.C != 1 and self.base != "logistic":
            raise StockboostError("C applies to base=logistic only. Leave it out, or set that base.")

    @property
    def base_is_external(self) -> bool:
        return hasattr(self.base, "fit")

    @property
    def takes_missing(self) -> bool:
        return ExternalSettings(self.base).takes_missing if self.base_is_external else self.base != "logistic"

    @property
    def takes_categories(self) -> bool:
        return self.base in (None, "stump", "tree") and self.tree_settings().takes_categories

    def needs_calibration(self, examples: Examples) -> bool:
        return True

    @property
    def uses_stumps(self) -> bool:
        return self.base in (None, "stump") and not self._tree_settings_given()

    def tree_settings(self) -> TreeSettings:
        depth = (1 if self.base == "stump" else _DEFAULT_DEPTH) if self.max_depth is None else self.max_depth
        return TreeSettings(max_depth=depth, **{name: getattr(self, name) for name in _TREE_DEFAULTS})

    def _tree_settings_given(self) -> list[str]:
        given = [name for name, default in _TREE_DEFAULTS.items() if getattr(self, name) != default]
        return given if self.max_depth in (None, 1) else ["max_depth", *given]


def weak_learner(examples: Examples, settings: AdaBoostSettings, seed: int, jobs: int | None) -> WeakLearner:
    if examples.n_classes and settings.loss != "linear":
        raise StockboostError("loss applies to a target of numbers, not of classes. Leave it out.")
    resample = not examples.n_classes if settings.resample is None else settings.resample
    if settings.base_is_external:
        fit = _external(examples, settings.base, seed, resample)
    elif settings.base == "logistic":
        fit = _logistic(examples, LogisticSettings(C=settings.C))
    elif examples.n_classes and settings.uses_stumps:
        fit = search_for(examples, jobs).best
    else:
        fit = _trees(TreeLearner(examples, settings.tree_settings(), jobs, seed=seed))
    return _resampling(fit, examples, seed) if resample else fit


def _trees(learner: TreeLearner) -> WeakLearner:
    def grow(weights: Floats) -> tuple[Fitted, np.ndarray]:
        tree = learner.grow(weights)
        return tree, learner.answers(tree)

    return grow


def _answering(fit: Callable[[Floats], Fitted], examples: Examples) -> WeakLearner:
    def fit_and_answer(weights: Floats) -> tuple[Fitted, np.ndarray]:
        member = fit(weights)
        return member, member.predict(examples.features)

    return fit_and_answer


def _logistic(examples: Examples, settings: LogisticSettings) -> WeakLearner:
    total = examples.row_weights().sum()  # at their first sum, the weights leave C its usual meaning
    return _answering(
        lambda weights: solve_logistic(examples.with_weights(weights * total), settings), examples
    )


def _external(examples: Examples, estimator: Any, seed: int, resampled: bool) -> WeakLearner:
    if learner_for(estimator).classifies != bool(examples.n_classes):
        target = "classes" if examples.n_classes else "numbers"
        raise StockboostError(f"{type(estimator).__name__} cannot learn a target of {target}.")
    random, n_rows = np.random.default_rng(seed), len(examples.target)

    def fit(weights: Floats) -> Fitted:
        if resampled:  # as repeated rows, which suits an estimator that takes no weights too
            rows = np.arange(n_rows).repeat(np.rint(weights * n_rows).astype(np.intp))
            weighted = replace(examples.take(rows), weights=None)
        else:
            weighted = examples.with_weights(weights)
        return fit_external(weighted, ExternalSettings(estimator), seed=int(random.integers(2**31)))

    return _answering(fit, examples)


def _resampling(fit: WeakLearner, examples: Examples, seed: int) -> WeakLearner:
    """Fit to a bootstrap sample drawn by the weights. An unlucky sample of classes is drawn again."""
    random, n_rows, n_classes = np.random.default_rng(seed), len(examples.target), examples.n_classes

    def fit_to_sample(weights: Floats) -> tuple[Fitted, np.ndarray]:
        for _ in range(_MAX_DRAWS):
            member, answers = fit(random.multinomial(n_rows, as_shares(weights)) / n_rows)
            if not n_classes or weights[answers == examples.target].sum() > 1 / n_classes + LEAST_ERROR:
                break
        return member, answers

    return fit_to_sample
