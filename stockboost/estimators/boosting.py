"""Gradient boosting and the additive model under scikit-learn's names. None is chosen from the table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from stockboost.arrays import Floats
from stockboost.estimators.predictors import Classifier, HasImportances, Regressor
from stockboost.learners.additive import AdditiveSettings
from stockboost.learners.boost import BoostSettings
from stockboost.learners.interface import Answers


def _has_stages(estimator: "_GradientBoosting") -> bool:
    """Early stopping averages several fits, so the first rounds are no model of their own."""
    return not estimator.early_stopping


class _GradientBoosting(HasImportances):
    _kind, _settings_type = "boost", BoostSettings

    @property
    def n_estimators_(self) -> int:
        """The rounds that were kept, in all the averaged fits together."""
        return self._learner.n_rounds

    @available_if(_has_stages)
    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The predictions after each round."""
        for predicted, _ in self._stages(X):
            yield self._labels[predicted] if self.model_.classes else predicted

    def _stages(self, X: Any) -> Iterator[Answers]:
        return self._learner.staged(self._transformed(X), range(1, self.n_estimators_ + 1), self._jobs())


class _Additive(HasImportances):
    _kind, _settings_type = "additive", AdditiveSettings


class _LogOddsClassifier(Classifier):
    def decision_function(self, X: Any) -> Floats:
        return self._decision(self._learner.scores(self._transformed(X), self._jobs()).T)


class GradientBoostingRegressor(Regressor, _GradientBoosting):
    """Boosted trees on the squared error. With `early_stopping=False`, one fit of `n_estimators` rounds."""

    def __init__(
        self,
        n_estimators: int = BoostSettings.n_estimators,
        *,
        max_depth: int | None = BoostSettings.max_depth,
        learning_rate: float | None = BoostSettings.learning_rate,
        subsample: float | None = BoostSettings.subsample,
        max_features: float | None = BoostSettings.max_features,
        l2_regularization: float | None = BoostSettings.l2_regularization,
        min_samples_leaf: int | None = BoostSettings.min_samples_leaf,
        max_bins: int | None = BoostSettings.max_bins,
        early_stopping: bool = BoostSettings.early_stopping,
        validation_fraction: float | None = BoostSettings.validation_fraction,
        n_iter_no_change: int | None = BoostSettings.n_iter_no_change,
        n_fits: int | None = BoostSettings.n_fits,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class GradientBoostingClassifier(_LogOddsClassifier, _GradientBoosting):
    """Boosted trees on the log-loss. With `early_stopping=False`, one fit of `n_estimators` rounds."""

    def __init__(
        self,
        n_estimators: int = BoostSettings.n_estimators,
        *,
        max_depth: int | None = BoostSettings.max_depth,
        learning_rate: float | None = BoostSettings.learning_rate,
        subsample: float | None = BoostSettings.subsample,
        max_features: float | None = BoostSettings.max_features,
        l2_regularization: float | None = BoostSettings.l2_regularization,
        min_samples_leaf: int | None = BoostSettings.min_samples_leaf,
        max_bins: int | None = BoostSettings.max_bins,
        early_stopping: bool = BoostSettings.early_stopping,
        validation_fraction: float | None = BoostSettings.validation_fraction,
        n_iter_no_change: int | None = BoostSettings.n_iter_no_change,
        n_fits: int | None = BoostSettings.n_fits,
        threshold: float = 0.5,
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    @available_if(_has_stages)
    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        return map(self._sorted_probabilities, self._stages(X))


class AdditiveRegressor(Regressor, _Additive):
    """A sum of one step curve for each column, and of up to `interactions` pairs."""

    def __init__(
        self,
        n_estimators: int = AdditiveSettings.n_estimators,
        *,
        interactions: int = AdditiveSettings.interactions,
        learning_rate: float | None = AdditiveSettings.learning_rate,
        subsample: float | None = AdditiveSettings.subsample,
        max_features: float | None = AdditiveSettings.max_features,
        l2_regularization: float | None = AdditiveSettings.l2_regularization,
        min_samples_leaf: int | None = AdditiveSettings.min_samples_leaf,
        max_bins: int | None = AdditiveSettings.max_bins,
        early_stopping: bool = AdditiveSettings.early_stopping,
        validation_fraction: float | None = AdditiveSettings.validation_fraction,
        n_iter_no_change: int | None = AdditiveSettings.n_iter_no_change,
        n_fits: int | None = AdditiveSettings.n_fits,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class AdditiveClassifier(_LogOddsClassifier, _Additive):
    """Log-odds that are a sum of one step curve for each column, and of up to `interactions` pairs."""

    def __init__(
        self,
        n_estimators: int = AdditiveSettings.n_estimators,
        *,
        interactions: int = AdditiveSettings.interactions,
        learning_rate: float | None = AdditiveSettings.learning_rate,
        subsample: float | None = AdditiveSettings.subsample,
        max_features: float | None = AdditiveSettings.max_features,
        l2_regularization: float | None = AdditiveSettings.l2_regularization,
        min_samples_leaf: int | None = AdditiveSettings.min_samples_leaf,
        max_bins: int | None = AdditiveSettings.max_bins,
        early_stopping: bool = AdditiveSettings.early_stopping,
        validation_fraction: float | None = AdditiveSettings.validation_fraction,
        n_iter_no_change: int | None = AdditiveSettings.n_iter_no_change,
        n_fits: int | None = AdditiveSettings.n_fits,
        threshold: float = 0.5,
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
