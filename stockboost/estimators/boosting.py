"""AdaBoost under scikit-learn's names."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, r2_score

from stockboost.arrays import Floats
from stockboost.errors import StockboostError
from stockboost.estimators.adapter import Classifier, HasImportances, Regressor, as_decision
from stockboost.estimators.linear import LogisticRegression
from stockboost.estimators.trees import DecisionTreeClassifier, DecisionTreeRegressor

_TREE_SETTINGS = ["criterion", "max_depth", "min_samples_split", "min_samples_leaf"]
#: What boosting reads from each `estimator`, ours or scikit-learn's, by its class's name.
_WEAK_LEARNERS = {
    "DecisionTreeClassifier": ("tree", _TREE_SETTINGS),
    "DecisionTreeRegressor": ("tree", _TREE_SETTINGS),
    "LogisticRegression": ("logistic", ["C"]),
}
_WITHOUT_EFFECT = ["random_state", "n_jobs", "max_iter", "tol", "solver"]
_UNLIMITED_DEPTH = 2**31


class _AdaBoost(HasImportances):
    _kind = "adaboost"

    @property
    def estimator_weights_(self) -> Floats:
        return np.array(self._learner.votes)

    @property
    def estimator_errors_(self) -> Floats:
        return np.array(self._learner.errors)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The predictions after each round."""
        for predicted, _ in self._stages(X):
            yield self.classes_[predicted] if self.model_.classes else predicted

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """The accuracy, or R², after each round."""
        for predicted in self.staged_predict(X):
            yield (accuracy_score if self.model_.classes else r2_score)(
                y, predicted, sample_weight=sample_weight
            )

    def _stages(self, X: Any) -> Iterator[tuple[np.ndarray, Floats]]:
        return self._learner.staged(self._inputs(X), range(1, len(self._learner.members) + 1))

    def _takes_missing(self) -> bool:
        return type(self.estimator).__name__ != "LogisticRegression"

    def _settings(self) -> dict[str, Any]:
        if self.estimator is None:
            return super()._settings()
        name = type(self.estimator).__name__
        if name not in _WEAK_LEARNERS:
            raise StockboostError(
                f"estimator must be None or one of {', '.join(_WEAK_LEARNERS)}, not {name}."
            )
        base, used = _WEAK_LEARNERS[name]
        given, defaults = self.estimator.get_params(), type(self.estimator)().get_params()
        for key in given.keys() - {*used, *_WITHOUT_EFFECT}:
            if given[key] != defaults[key]:
                raise StockboostError(f"A boosted {name} takes only {', '.join(used)}; leave out {key}.")
        depth = {"max_depth": given["max_depth"] or _UNLIMITED_DEPTH} if base == "tree" else {}
        return super()._settings() | {key: given[key] for key in used} | depth | {"base": base}

    @classmethod
    def _parameters(cls, settings: dict[str, Any]) -> dict[str, Any]:
        parameters, base = super()._parameters(settings), settings.get("base")
        if base == "logistic":
            parameters["estimator"] = LogisticRegression(C=settings.get("C", 1.0))
        elif base == "tree" or settings.get("max_depth"):
            tree: Any = DecisionTreeClassifier if issubclass(cls, Classifier) else DecisionTreeRegressor
            parameters["estimator"] = tree(**{"max_depth": 3} | tree._parameters(settings))
        return parameters


class AdaBoostClassifier(Classifier, _AdaBoost):
    """SAMME over stumps of least weighted error, or over a given tree or logistic regression."""

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        update: str = "halved",
        resample: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def decision_function(self, X: Any) -> Floats:
        shares, n_classes = self._learner.vote_shares(self._inputs(X)), len(self.classes_)
        return as_decision((shares * n_classes - 1) / (n_classes - 1))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        return (probabilities for _, probabilities in self._stages(X))


class AdaBoostRegressor(Regressor, _AdaBoost):
    """AdaBoost.R2 over trees, of depth 3 unless one is given."""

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
        self._keep(locals())
