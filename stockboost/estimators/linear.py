"""Logistic regression, LDA and PCA under scikit-learn's names."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from stockboost.arrays import Floats
from stockboost.checks import check_choice
from stockboost.estimators.adapter import Adapter, Classifier, as_decision
from stockboost.learners.base import Examples
from stockboost.learners.interface import Settings
from stockboost.learners.model import Model
from stockboost.learners.pca import PcaSettings, fit_pca
from stockboost.learners.recipe import plain_settings
from stockboost.learners.record import TrainingRecord


class _Linear(Classifier):
    def decision_function(self, X: Any) -> Floats:
        return as_decision(self._learner.scores(self._inputs(X)))


class _Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Adapter):
    @property
    def _axes(self) -> Any:
        check_is_fitted(self)
        return self.model_.output_projection

    @property
    def _n_features_out(self) -> int:
        return len(self._axes.components)

    @property
    def explained_variance_ratio_(self) -> Floats:
        return self._axes.explained[: self._n_features_out]

    def transform(self, X: Any) -> Floats:
        return self._axes.transform(self._inputs(X))


class LogisticRegression(_Linear):
    """Multinomial logistic regression with a ridge penalty, or none with `penalty=None` or `C=inf`."""

    _kind = "logistic"

    def __init__(
        self,
        penalty: str | None = "l2",
        *,
        C: float = 1.0,
        tol: float = 1e-4,
        max_iter: int = 1000,
        threshold: float = 0.5,
        class_weight: Any = None,
    ) -> None:
        self._keep(locals())

    @property
    def coef_(self) -> Floats:
        return self._learner.coefficients

    @property
    def intercept_(self) -> Floats:
        return self._learner.intercepts

    @property
    def n_iter_(self) -> np.ndarray:
        return np.array([self._learner.steps])

    def _settings(self) -> dict[str, Any]:
        check_choice("penalty", self.penalty, ["l2", None])
        return super()._settings() | ({} if self.penalty else {"C": math.inf})


class LinearDiscriminantAnalysis(_Projection, _Linear):
    """A classifier with one covariance for all classes, and the projection that best separates them."""

    _kind = "lda"

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        shrinkage: float | str | None = None,
        threshold: float = 0.5,
    ) -> None:
        self._keep(locals())

    def fit(self, X: Any, y: Any) -> Self:  # type: ignore[override]  # scikit-learn's takes no weights either
        return self._fit(X, y)

    @property
    def coef_(self) -> Floats:
        return np.atleast_2d(as_decision(self._learner.coefficients).T)

    @property
    def intercept_(self) -> Floats:
        return np.atleast_1d(as_decision(self._learner.intercepts)) - self.coef_ @ self._axes.mean

    @property
    def scalings_(self) -> Floats:
        return self._axes.components.T


class PCA(_Projection):
    """Principal components: a number of them, enough for a share of the variance, or by "kaiser"'s rule."""

    _kind = "pca"

    def __init__(self, n_components: int | float | str | None = None) -> None:
        self._keep(locals())

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._fit(X, None)

    def _settings_type(self) -> type[Settings]:
        return PcaSettings

    def _fitted(self, model: Model, examples: Examples, settings: Any) -> Model:
        record = TrainingRecord(
            rows=len(examples.features), reduce="pca", reduce_settings=plain_settings(settings)
        )
        return replace(model, projection=fit_pca(examples, settings), target=None, training=record)

    def inverse_transform(self, X: Any) -> Floats:
        features, preprocessing = check_array(X) @ self.components_ + self.mean_, self.model_.preprocessing
        return (
            features
            if preprocessing.scales is None
            else features * preprocessing.scales + preprocessing.centres
        )

    @property
    def mean_(self) -> Floats:
        return self._axes.mean

    @property
    def components_(self) -> Floats:
        return self._axes.components

    @property
    def n_components_(self) -> int:
        return self._n_features_out

    @property
    def explained_variance_(self) -> Floats:
        return self._axes.variances[: self._n_features_out]
