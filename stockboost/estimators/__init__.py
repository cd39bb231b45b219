"""The learners as scikit-learn estimators. Needs the `sklearn` extra."""

from os import PathLike
from pathlib import Path

from stockboost.errors import StockboostError
from stockboost.estimators.adaboost import AdaBoostClassifier, AdaBoostRegressor
from stockboost.estimators.adapter import Adapter
from stockboost.estimators.boosting import (
    AdditiveClassifier,
    AdditiveRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)
from stockboost.estimators.linear import PCA, LinearDiscriminantAnalysis, LogisticRegression, Ridge
from stockboost.estimators.trees import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from stockboost.modelfile import load_model

__all__ = [
    "PCA",
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "AdditiveClassifier",
    "AdditiveRegressor",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "LinearDiscriminantAnalysis",
    "LogisticRegression",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "Ridge",
    "load",
]

#: By kind of model: the estimator for classes, then the one for numbers.
_ESTIMATORS: dict[str, tuple[type[Adapter], ...]] = {
    "stump": (DecisionTreeClassifier,),
    "tree": (DecisionTreeClassifier, DecisionTreeRegressor),
    "forest": (RandomForestClassifier, RandomForestRegressor),
    "adaboost": (AdaBoostClassifier, AdaBoostRegressor),
    "boost": (GradientBoostingClassifier, GradientBoostingRegressor),
    "additive": (AdditiveClassifier, AdditiveRegressor),
    "linear": (Ridge,),
    "logistic": (LogisticRegression,),
    "lda": (LinearDiscriminantAnalysis,),
    "pca": (PCA,),
}


def load(path: str | PathLike[str]) -> Adapter:
    """A fitted estimator from a model file, whether an estimator or the command line saved it."""
    model = load_model(Path(path))
    if model.kind not in _ESTIMATORS:
        raise StockboostError(f"No estimator stands for a {model.kind} model. Open it with stockboost.load.")
    return _ESTIMATORS[model.kind][0 if model.classes else -1].from_model(model)
