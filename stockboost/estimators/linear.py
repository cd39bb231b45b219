"""Ridge and logistic regression, LDA and PCA under scikit-learn's names."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array

from stockboost.arrays import Floats
from stockboost.checks import check_choice
from stockboost.estimators.adapter import Adapter
from stockboost.estimators.predictors import Classifier, Regressor
from stockboost.learners.base import Examples
from stockboost.learners.lda import LdaSettings
from stockboost.learners.linear import LinearSettings
from stockboost.learners.logistic import LogisticSettings
from stockboost.learners.model import Model
from stockboost.learners.pca import PcaSettings, fit_pca
from stockboost.learners.projection import Projection
from stockboost.learners.recipe import plain_settings
from stockboost.learners.record import TrainingRecord


class Ridge(Regressor):
    """Least squares with a penalty of `alpha` on the squared coefficients. `random_state` has no effect."""

    _kind, _settings_type = "linear", LinearSettings

    def __init__(self, alpha: float = 1.0, *, random_state: Any = None) -> None:
        self._store(locals())

    @property
    def coef_(self) -> Floats:
        return self._in_user_units(*self._learner.formula()[:2])[0][0]

    @property
    def intercept_(self) -> float:
        return float(self._in_user_units(*self._learner.formula()[:2])[1][0])


class _LinearClassifier(Classifier):
    def decision_function(self, X: Any) -> Floats:
        return self._decision(self._learner.scores(self._transformed(X)))

    @property
    def coef_(self) -> Floats:
        slopes, _ = self._in_user_units(*self._learner.formula()[:2])
        return self._sorted_outputs(slopes)

    @property
    def intercept_(self) -> Floats:
        _, intercepts = self._in_user_units(*self._learner.formula()[:2])
        return self._sorted_outputs(intercepts)


class _Projector(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Adapter):
    @property
    def explained_variance_ratio_(self) -> Floats:
        return self._projection.explained[: self._n_features_out]

    @property
    def _projection(self) -> Projection:
        projection = self._model.output_projection
        assert projection is not None
        return projection

    @property
    def _n_features_out(self) -> int:
        return len(self._projection.components)


class LogisticRegression(_LinearClassifier):
    """Multinomial logistic regression with a ridge penalty, or none with `penalty=None` or `C=inf`.

    `solver`, `random_state` and `n_jobs` have no effect: there is one minimum, and one way to find it.
    """

    _kind, _settings_type = "logistic", LogisticSettings

    def __init__(
        self,
        penalty: str | None = "l2",
        *,
        C: float = 1.0,
        l1_ratio: float | None = 0.0,
        tol: float = 1e-4,
        max_iter: int = 1000,
        threshold: float = 0.5,
        class_weight: Any = None,
        solver: str = "lbfgs",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    @property
    def n_iter_(self) -> np.ndarray:
        return np.array([self._learner.steps])

    def _setting_values(self) -> dict[str, Any]:
        check_choice("penalty", self.penalty, ["l2", None])
        check_choice("l1_ratio", self.l1_ratio, [0, None])
        return super()._setting_values() | ({} if self.penalty else {"C": math.inf})

    @classmethod
    def _parameters(cls, settings: dict[str, Any]) -> dict[str, Any]:
        return super()._parameters(settings) | {"C": float(settings.get("C", 1))}  # JSON holds "inf" as text


class LinearDiscriminantAnalysis(_Projector, _LinearClassifier):
    """A classifier with one covariance for all classes, and the projection that best separates them.

    `solver` has no effect: `shrinkage` and `transform` work with any.
    """

    _kind, _settings_type = "lda", LdaSettings

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        solver: str = "svd",
        shrinkage: float | str | None = None,
        threshold: float = 0.5,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any) -> Self:  # type: ignore[override]  # scikit-learn's takes no weights either
        return super().fit(X, y)

    def transform(self, X: Any) -> Floats:
        return self._projection.transform(self._transformed(X))

    @property
    def scalings_(self) -> Floats:
        components = self._projection.components
        return self._in_user_units(components, np.zeros(len(components)))[0].T


class PCA(_Projector):
    """Principal components: a number of them, enough for a share of the variance, "kaiser" or "elbow".

    `svd_solver` and `random_state` have no effect: the decomposition is always exact.
    """

    _settings_type = PcaSettings

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        svd_solver: str = "auto",
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any = None) -> Self:
        settings = self._settings()
        preprocessing, features = self._fit_preprocessing(X, settings)
        projection = fit_pca(Examples(features, np.empty(0), 0), settings)
        record = TrainingRecord(rows=len(features), reduce="pca", reduce_settings=plain_settings(settings))
        return self._adopt(Model(preprocessing, projection, None, None, (), training=record))

    def transform(self, X: Any) -> Floats:
        return self._transformed(X)

    def inverse_transform(self, X: Any) -> Floats:
        return self._unscaled(check_array(X) @ self._projection.components + self._projection.mean)

    @property
    def mean_(self) -> Floats:
        return self._unscaled(self._projection.mean)

    @property
    def components_(self) -> Floats:
        """Such that `transform(X)` is `(X - mean_) @ components_.T`, even if a loaded model standardises."""
        return self._in_user_units(np.eye(self.n_components_), np.zeros(self.n_components_))[0]

    @property
    def n_components_(self) -> int:
        return self._n_features_out

    @property
    def explained_variance_(self) -> Floats:
        return self._projection.variances[: self._n_features_out]

    @classmethod
    def _recorded_settings(cls, model: Model) -> dict[str, Any]:
        return model.training.reduce_settings

    def _unscaled(self, features: Floats) -> Floats:
        steps = self._model.preprocessing
        if steps.centres is None or steps.scales is None:
            return features
        return features * steps.scales + steps.centres
