"""AdaBoost under scikit-learn's names."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, r2_score

from stockboost.arrays import Floats
from stockboost.estimators.linear import LogisticRegression
from stockboost.estimators.predictors import Classifier, HasImportances, Regressor
from stockboost.estimators.trees import DecisionTreeClassifier, DecisionTreeRegressor
from stockboost.learners.external import learner_for
from stockboost.learners.interface import Answers
from stockboost.learners.voting.weak import AdaBoostSettings

_TREE_SETTINGS = ["criterion", "max_depth", "min_samples_split", "min_samples_leaf"]
#: Estimators, ours or scikit-learn's, that a built-in weak learner can stand for, and the settings it takes.
_BUILT_IN = {
    "DecisionTreeClassifier": ("tree", _TREE_SETTINGS),
    "DecisionTreeRegressor": ("tree", _TREE_SETTINGS),
    "LogisticRegression": ("logistic", ["C"]),
}
_WITHOUT_EFFECT = ["random_state", "n_jobs", "max_iter", "tol", "solver"]
_UNLIMITED_DEPTH = 2**31


class _AdaBoost(HasImportances):
    _kind, _settings_type = "adaboost", AdaBoostSettings

    @property
    def estimator_weights_(self) -> Floats:
        return np.array(self._learner.votes)

    @property
    def estimator_errors_(self) -> Floats:
        return np.array(self._learner.errors)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The predictions after each round."""
        for predicted, _ in self._stages(X):
            yield self._labels[predicted] if self.model_.classes else predicted

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """The accuracy, or R², after each round."""
        for predicted in self.staged_predict(X):
            yield (accuracy_score if self.model_.classes else r2_score)(
                y, predicted, sample_weight=sample_weight
            )

    def _stages(self, X: Any) -> Iterator[Answers]:
        return self._learner.staged(self._transformed(X), range(1, len(self._learner.members) + 1))

    def _setting_values(self) -> dict[str, Any]:
        return super()._setting_values() | ({} if self.estimator is None else _base_settings(self.estimator))

    @classmethod
    def _parameters(cls, settings: dict[str, Any]) -> dict[str, Any]:
        parameters, base = super()._parameters(settings), settings.get("base")
        if base == "logistic":
            parameters["estimator"] = LogisticRegression(**LogisticRegression._parameters(settings))
        elif base == "tree" or settings.get("max_depth"):
            tree: Any = DecisionTreeClassifier if issubclass(cls, Classifier) else DecisionTreeRegressor
            parameters["estimator"] = tree(**{"max_depth": 3} | tree._parameters(settings))
        return parameters


def _base_settings(estimator: Any) -> dict[str, Any]:
    """A built-in weak learner is much faster and can be saved. Any other estimator is boosted as it is."""
    learner_for(estimator)
    if type(estimator).__name__ not in _BUILT_IN:
        return {"base": estimator}
    base, taken = _BUILT_IN[type(estimator).__name__]
    given, defaults = estimator.get_params(), type(estimator)().get_params()
    if any(given[key] != defaults[key] for key in given.keys() - {*taken, *_WITHOUT_EFFECT}):
        return {"base": estimator}
    depth = {"max_depth": given["max_depth"] or _UNLIMITED_DEPTH} if base == "tree" else {}
    return {key: given[key] for key in taken} | depth | {"base": base}


class AdaBoostClassifier(Classifier, _AdaBoost):
    """SAMME over stumps of least weighted error, or over any classifier that takes `sample_weight`."""

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        update: str = "halved",
        resample: bool = False,
        threshold: float = 0.5,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def decision_function(self, X: Any) -> Floats:
        shares, n_classes = self._learner.vote_shares(self._transformed(X)), len(self.classes_)
        return self._decision((shares * n_classes - 1) / (n_classes - 1))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        return map(self._sorted_probabilities, self._stages(X))


class AdaBoostRegressor(Regressor, _AdaBoost):
    """AdaBoost.R2 over trees of depth 3, or over any given regressor."""

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        loss: str = "linear",
        resample: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
