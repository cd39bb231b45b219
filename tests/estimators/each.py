"""Every estimator, in a size that fits quickly."""

from stockboost import estimators

NAMES = [name for name in estimators.__all__ if name != "load"]


def small(name):
    estimator = getattr(estimators, name)()
    return estimator.set_params(n_estimators=10) if "n_estimators" in estimator.get_params() else estimator


def answers(estimator, features):
    method = next(name for name in ("predict_proba", "predict", "transform") if hasattr(estimator, name))
    return getattr(estimator, method)(features)
