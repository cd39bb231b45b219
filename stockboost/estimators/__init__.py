"""The learners as scikit-learn estimators. Needs the `sklearn` extra."""

from os import PathLike
from pathlib import Path

from stockboost.estimators.adapter import Adapter
from stockboost.estimators.boosting import AdaBoostClassifier, AdaBoostRegressor
from stockboost.estimators.linear import PCA, LinearDiscriminantAnalysis, LogisticRegression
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
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "LinearDiscriminantAnalysis",
    "LogisticRegression",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "load",
]

#: By kind of model: the estimator for classes, then the one for numbers.
_ESTIMATORS: dict[str, tuple[type[Adapter], ...]] = {
    "stump": (DecisionTreeClassifier,),
    "tree": (DecisionTreeClassifier, DecisionTreeRegressor),
    "forest": (RandomForestClassifier, RandomForestRegressor),
    "adaboost": (AdaBoostClassifier, AdaBoostRegressor),
    "logistic": (LogisticRegression,),
    "lda": (LinearDiscriminantAnalysis,),
    "pca": (PCA,),
}


def load(path: str | PathLike[str]) -> Adapter:
    """A fitted estimator from a model file, whether an estimator or the command line saved it."""
    model = load_model(Path(path))
    return _ESTIMATORS[model.kind][0 if model.classes else -1].from_model(model)
