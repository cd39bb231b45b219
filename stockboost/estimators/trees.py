"""Trees and forests under scikit-learn's names."""

from typing import Any

import numpy as np

from stockboost.estimators.predictors import Classifier, HasImportances, Regressor
from stockboost.learners.base import Examples
from stockboost.learners.forest import ForestSettings
from stockboost.learners.tree import TreeSettings


class DecisionTreeRegressor(Regressor, HasImportances):
    """A tree whose splits most reduce the variance."""

    _kind, _settings_type = "tree", TreeSettings

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class DecisionTreeClassifier(Classifier, HasImportances):
    """A tree whose splits most reduce Gini impurity or entropy."""

    _kind, _settings_type = "tree", TreeSettings

    def __init__(
        self,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = None,
        threshold: float = 0.5,
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _class_totals(self, examples: Examples) -> np.ndarray:
        return np.bincount(examples.target)  # scikit-learn's single tree balances rows, not their weights


class _Forest(HasImportances):
    _kind, _settings_type = "forest", ForestSettings

    @property
    def oob_score_(self) -> float:
        if self._learner.oob_score is None:
            raise AttributeError("oob_score_ needs oob_score=True, and trees enough to leave some rows out.")
        return self._learner.oob_score

    def _setting_values(self) -> dict[str, Any]:
        # To scikit-learn None means every feature; to `ForestSettings` it means the default.
        max_features = 1.0 if self.max_features is None else self.max_features
        return super()._setting_values() | {"max_features": max_features, "tree_scores": False}


class RandomForestRegressor(Regressor, _Forest):
    """The mean of trees grown on bootstrap samples."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = 1.0,
        bootstrap: bool = True,
        oob_score: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class RandomForestClassifier(Classifier, _Forest):
    """The vote of trees grown on bootstrap samples: soft or hard, and for two classes against a threshold."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: int | float | str | None = "sqrt",
        bootstrap: bool = True,
        oob_score: bool = False,
        voting: str = "soft",
        threshold: float = 0.5,
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
