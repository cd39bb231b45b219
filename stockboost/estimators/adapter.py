"""What all the estimators share: scikit-learn's conventions outside, a stockboost `Model` inside."""

from dataclasses import fields, replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.learners.base import Examples
from stockboost.learners.interface import Settings
from stockboost.learners.model import Model
from stockboost.learners.recipe import plain_settings
from stockboost.learners.record import TrainingRecord
from stockboost.learners.registry import learner_named
from stockboost.modelfile import save_model
from stockboost.tables.preprocessing import Preprocessing
from stockboost.threads import core_count


class Adapter(BaseEstimator):
    """After `fit`, `model_` holds the stockboost model."""

    _kind: ClassVar[str]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as the JSON that the command line reads, and `load` reads back."""
        check_is_fitted(self)
        save_model(self.model_, Path(path))

    @classmethod
    def from_model(cls, model: Model) -> Self:
        record = model.training
        estimator = cls(**cls._parameters(record.settings if model.learner else record.reduce_settings))
        estimator.model_, columns = model, model.preprocessing.columns
        estimator.n_features_in_ = len(columns)
        if columns != _unnamed(len(columns)):
            estimator.feature_names_in_ = np.array(columns, dtype=object)
        if model.classes:
            estimator.classes_ = np.array(model.classes)
        return estimator

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store `__init__`'s arguments unchanged under their own names, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    @classmethod
    def _parameters(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """The inverse of `_settings`."""
        return {name: settings[name] for name in cls._get_param_names() if settings.get(name) is not None}

    def _settings(self) -> dict[str, Any]:
        names = [field.name for field in fields(self._settings_type())]
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def _settings_type(self) -> type[Settings]:
        return learner_named(self._kind).settings

    def _takes_missing(self) -> bool:
        return self._kind in ("tree", "forest")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._takes_missing()
        return tags

    def _fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        plain = {name: v.item() if isinstance(v, np.generic) else v for name, v in self._settings().items()}
        settings, target_name = self._settings_type()(**plain), getattr(y, "name", None)
        # The linear learners notice NaN and infinity in sums that they take anyway.
        checks = {"dtype": np.float64, "ensure_all_finite": self._takes_missing() and "allow-nan"}
        classes: list[Any] = []
        target: np.ndarray
        if isinstance(self, ClassifierMixin):
            features, labels = validate_data(self, X, y, **checks)
            self.classes_, target = _number_classes(labels)
            classes = self.classes_.tolist()
        elif isinstance(self, RegressorMixin):
            features, target = validate_data(self, X, y, y_numeric=True, **checks)
            target = target.astype(float)
        else:
            features, target = validate_data(self, X, ensure_min_samples=2, **checks), np.empty(0)

        weights = _checked_weights(sample_weight, len(features))
        if class_weight := getattr(self, "class_weight", None):
            weights = compute_sample_weight(class_weight, labels) * (1 if weights is None else weights)
        columns = getattr(self, "feature_names_in_", _unnamed(features.shape[1]))
        examples = Examples(features, target, len(classes), weights)
        unfitted = Model(
            Preprocessing(tuple(columns)),
            None,
            None,
            target_name if isinstance(target_name, str) else "target",
            tuple(classes),
        )
        self.model_ = self._fitted(unfitted, examples, settings)
        return self

    def _fitted(self, model: Model, examples: Examples, settings: Settings) -> Model:
        seed, rows = self._seed(), len(examples.features)
        learner = learner_named(self._kind).fit(examples, settings, seed=seed, jobs=self._jobs())
        record = TrainingRecord(rows=rows, learner=self._kind, settings=plain_settings(settings), seed=seed)
        return replace(model, learner=learner, training=record)

    def _inputs(self, X: Any) -> Floats:
        """The learner's input. A frame's columns are found by name, in any order and among any others."""
        check_is_fitted(self)
        if hasattr(self, "feature_names_in_") and hasattr(X, "iloc"):
            return self.model_.transform(X) if self.model_.learner else self.model_.preprocessing.apply(X)
        if self.model_.preprocessing.categories:
            raise StockboostError("This model reads text columns, so it needs a pandas DataFrame.")
        gaps_allowed = self._takes_missing() or self.model_.preprocessing.fills is not None
        finite = "allow-nan" if gaps_allowed else True
        features = validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite=finite)
        features = self.model_.preprocessing.finish(features)
        projection = self.model_.learner and self.model_.projection
        return projection.transform(features) if projection else features

    @property
    def _learner(self) -> Any:
        check_is_fitted(self)
        return self.model_.learner

    def _seed(self) -> int:
        state = getattr(self, "random_state", 0)
        return int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31))

    def _jobs(self) -> int | None:
        jobs = getattr(self, "n_jobs", None)
        return max(core_count(None) + 1 + jobs, 1) if jobs and jobs < 0 else jobs or None


class Classifier(ClassifierMixin, Adapter):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        predicted = self._learner.answer(self._inputs(X), self._jobs()).predicted
        return self.classes_[predicted]

    def predict_proba(self, X: Any) -> Floats:
        return self._learner.answer(self._inputs(X), self._jobs()).probabilities


class Regressor(RegressorMixin, Adapter):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> Floats:
        return self._learner.answer(self._inputs(X), self._jobs()).predicted


class HasImportances(Adapter):
    @property
    def feature_importances_(self) -> Floats:
        return self._learner.importances(len(self.model_.names.features))


def as_decision(scores: Floats) -> Floats:
    """(classes, rows) scores in scikit-learn's shape: for two classes, the second's lead over the first."""
    return scores[1] - scores[0] if len(scores) == 2 else scores[0] if len(scores) == 1 else scores.T


def _unnamed(columns: int) -> tuple[str, ...]:
    return tuple(f"x{number}" for number in range(columns))


def _number_classes(labels: np.ndarray) -> tuple[np.ndarray, Ints]:
    if labels.dtype.kind in "fO":
        check_classification_targets(labels)
    classes = np.unique(labels)
    return classes, classes.searchsorted(labels)


def _checked_weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight"
    )
    if weights.shape != (rows,) or (weights < 0).any() or not weights.any():
        raise StockboostError(f"sample_weight needs {rows} weights, none negative and not all zero.")
    return weights
