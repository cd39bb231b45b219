"""What all the estimators share: scikit-learn's conventions outside, a stockboost `Model` inside."""

from contextlib import suppress
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from stockboost.arrays import Floats
from stockboost.errors import StockboostError
from stockboost.estimators.inputs import as_dense, as_frame, default_names, is_valid_array, refuse_dates
from stockboost.learners.interface import Settings
from stockboost.learners.model import Model
from stockboost.modelfile import save_model
from stockboost.tables.preprocessing import Preprocessing, fit_preprocessing


class Adapter(BaseEstimator):
    """After `fit`, `model_` holds the stockboost model."""

    #: Each parameter that has the name of one of its fields goes there.
    _settings_type: ClassVar[type[Settings]]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as the JSON that the command line reads, and `load` reads back."""
        save_model(self._model, Path(path))

    @classmethod
    def from_model(cls, model: Model) -> Self:
        estimator = cls(**cls._parameters(cls._recorded_settings(model)))
        columns = model.preprocessing.columns
        estimator.n_features_in_ = len(columns)
        if columns != default_names(len(columns)):
            estimator.feature_names_in_ = np.array(columns, dtype=object)
        return estimator._adopt(model)

    @property
    def encoded_feature_names_(self) -> np.ndarray:
        """What each entry of `coef_` or `components_` belongs to: a number column, or `column=value`."""
        return np.array(self._model.feature_names, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        with suppress(StockboostError):  # a wrong parameter is for `fit` to report
            tags.input_tags.allow_nan = self._settings().takes_missing
        return tags

    # Parameters and settings

    def _store(self, arguments: dict[str, Any]) -> None:
        """Store `__init__`'s arguments unchanged under their own names, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _settings(self) -> Any:
        values = self._setting_values().items()
        return self._settings_type(**{key: v.item() if isinstance(v, np.generic) else v for key, v in values})

    def _setting_values(self) -> dict[str, Any]:
        names = (field.name for field in fields(self._settings_type))
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    @classmethod
    def _parameters(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """The inverse of `_setting_values`."""
        return {name: settings[name] for name in cls().get_params() if settings.get(name) is not None}

    @classmethod
    def _recorded_settings(cls, model: Model) -> dict[str, Any]:
        return model.training.settings

    # The fitted model

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        self._allow_nan = (
            model.preprocessing.fills is not None or self.__sklearn_tags__().input_tags.allow_nan
        )
        return self

    @property
    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)  # raises the error that callers expect
        return self.model_

    def _fit_preprocessing(self, X: Any, settings: Settings) -> tuple[Preprocessing, Floats]:
        """A frame's text is encoded, and its gaps are filled if the learner takes none. Nothing is scaled."""
        frame = as_frame(X)
        if frame is None:
            # The learners refuse infinities themselves, and NaN if they must.
            checks = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": False}
            features = as_dense(validate_data(self, X, **checks))
            return Preprocessing(default_names(features.shape[1])), features
        if frame.empty:
            raise StockboostError("There is nothing to learn from: the frame has no rows or no columns.")
        validate_data(self, frame, skip_check_array=True)
        refuse_dates(frame)
        return fit_preprocessing(
            self._named(frame),
            fill=not settings.takes_missing,
            scale=False,
            one_hot=not settings.takes_categories,
        )

    def _named(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with the model's column names. Without names on either side, columns go by position."""
        names = getattr(self, "feature_names_in_", None)
        if names is not None and frame.columns.inferred_type != "integer":
            return frame
        validate_data(self, frame, reset=False, skip_check_array=True)
        return frame.set_axis(default_names(frame.shape[1]) if names is None else names, axis=1)

    def _transformed(self, X: Any) -> Floats:
        """What the learner sees of `X`. A frame's columns are found by name, in any order."""
        model = self._model
        steps = model.preprocessing
        if not steps.categories and is_valid_array(X, self.n_features_in_, self._allow_nan):
            features = X.astype(np.float64, copy=False)
        elif (frame := as_frame(X, steps.categories)) is not None:
            return model.transform(self._named(frame))
        elif steps.categories:
            raise StockboostError("This model reads text columns, so it needs a pandas or polars DataFrame.")
        else:
            checks = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan" if self._allow_nan else True}
            features = as_dense(validate_data(self, X, reset=False, dtype=np.float64, **checks))
        features = steps.finish(features)
        return model.projection.transform(features) if model.projection else features

    def _in_user_units(self, slopes: Floats, intercepts: Floats) -> tuple[Floats, Floats]:
        """Restate (outputs, inputs) linear functions of `_transformed` rows as functions of encoded ones."""
        steps, projection = self._model.preprocessing, self._model.projection
        if projection:
            slopes = slopes @ projection.components
            intercepts = intercepts - slopes @ projection.mean
        if steps.centres is not None and steps.scales is not None:
            slopes = slopes / steps.scales
            intercepts = intercepts - slopes @ steps.centres
        return slopes, intercepts
