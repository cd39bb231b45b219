"""Any scikit-learn estimator as a learner, for callers in Python. It cannot be saved."""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from stockboost.arrays import Floats
from stockboost.errors import StockboostError
from stockboost.jsonio.fields import Field
from stockboost.learners.base import Examples, checked_features
from stockboost.learners.interface import Answers, Fitted, Learner, Names, Settings


@dataclass(frozen=True)
class ExternalSettings(Settings):
    wants_scaling = False

    estimator: Any

    @property
    def takes_missing(self) -> bool:
        from sklearn.utils import get_tags

        return bool(get_tags(self.estimator).input_tags.allow_nan)

    def needs_calibration(self, examples: Examples) -> bool:
        """An estimator's own probabilities are kept. Without any, it would claim certainty for every row."""
        return not hasattr(self.estimator, "predict_proba")


@dataclass(frozen=True, eq=False)
class External(Fitted):
    kind = "external"

    estimator: Any
    n_features: int
    n_classes: int

    def predict(self, features: Floats) -> np.ndarray:
        predicted = self.estimator.predict(checked_features(features, self.n_features))
        return np.ravel(predicted).astype(np.intp if self.n_classes else np.float64)

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        features = checked_features(features, self.n_features)
        predicted = self.predict(features)
        if not self.n_classes:
            return Answers(predicted, None)
        probabilities = np.zeros((len(features), self.n_classes))
        if hasattr(self.estimator, "predict_proba"):
            probabilities[:, self.estimator.classes_] = self.estimator.predict_proba(features)
        else:
            probabilities[np.arange(len(features)), predicted] = 1
        return Answers(predicted, probabilities)

    def summary(self) -> str:
        return f"A {type(self.estimator).__name__}"

    def importances(self, n_features: int) -> Floats | None:
        return getattr(self.estimator, "feature_importances_", None)

    def to_json(self, names: Names) -> NoReturn:
        raise StockboostError(
            f"A model that holds a {type(self.estimator).__name__} cannot be saved, since a model file holds "
            "no code. Use one of stockboost's own learners."
        )

    @classmethod
    def from_json(cls, field: Field, names: Names) -> NoReturn:
        field.refuse("be one of stockboost's own learners")


def fit_external(
    examples: Examples, settings: ExternalSettings, *, seed: int = 0, jobs: int | None = None
) -> External:
    """Fit a copy of the estimator. One that has no `random_state` of its own takes `seed`."""
    from sklearn.base import clone
    from sklearn.utils.validation import has_fit_parameter

    estimator = clone(settings.estimator)
    parameters = estimator.get_params()
    estimator.set_params(
        **{key: seed for key, value in parameters.items() if key.endswith("random_state") and value is None}
    )
    if examples.weights is not None and not has_fit_parameter(estimator, "sample_weight"):
        raise StockboostError(
            f"{type(estimator).__name__} takes no sample_weight, and these rows have weights."
        )
    weighting = {} if examples.weights is None else {"sample_weight": examples.weights}
    estimator.fit(examples.features, examples.target, **weighting)
    return External(estimator, examples.features.shape[1], examples.n_classes)


def learner_for(estimator: Any) -> Learner:
    if isinstance(estimator, type) or not all(hasattr(estimator, name) for name in ("get_params", "predict")):
        raise StockboostError(
            f"Expected a scikit-learn classifier or regressor, such as GaussianNB(), not {estimator!r}."
        )
    from sklearn.base import is_classifier

    classifies = is_classifier(estimator)
    return Learner(ExternalSettings, fit_external, External, classifies, regresses=not classifies)
