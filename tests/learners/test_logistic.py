import math
import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_blobs, make_classification
from sklearn.linear_model import LogisticRegression

from stockboost.errors import StockboostError
from stockboost.learners.base import Examples
from stockboost.learners.logistic import LogisticSettings, fit_logistic

TABLES = {
    "unscaled": lambda: load_breast_cancer(return_X_y=True),
    "three classes": lambda: load_wine(return_X_y=True),
    "constant columns": lambda: [part[:400] for part in load_digits(return_X_y=True)],
    "tall, sampled for curvature": lambda: make_classification(40_000, 8, weights=[0.97], random_state=0),
    "many classes": lambda: make_blobs(1500, 4, centers=30, cluster_std=3, random_state=0),
    "wide": lambda: make_classification(120, 600, random_state=0),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_minimum_is_the_one_that_newtons_method_finds(name):
    features, target = TABLES[name]()
    weights = np.random.default_rng(0).uniform(0, 2, len(target))
    ours = fit_logistic(Examples(features, target, target.max() + 1, weights), LogisticSettings(C=0.5))
    peer = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-12).fit(features, target, weights)
    assert ours.probabilities(features) == pytest.approx(peer.predict_proba(features), abs=2e-5)
    assert ours.coefficients == pytest.approx(peer.coef_, abs=2e-4)


def test_without_a_penalty_one_binary_feature_gives_the_log_odds_ratio():
    features, target = np.array([[0.0]] * 4 + [[1.0]] * 5), np.array([1, 0, 0, 0, 1, 1, 1, 1, 0])
    model = fit_logistic(Examples(features, target, 2), LogisticSettings(C=math.inf))
    assert (model.intercepts[0], model.coefficients[0, 0]) == pytest.approx(np.log([1 / 3, 12]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-6, 1, 10_000])
@pytest.mark.parametrize("inverse_penalty", [1, math.inf])
def test_separable_classes_keep_finite_weights(scale, inverse_penalty):
    features = np.array([[-2.0], [-1], [1], [2]]) * scale
    model = fit_logistic(Examples(features, np.array([0, 0, 1, 1]), 2), LogisticSettings(C=inverse_penalty))
    assert np.isfinite(model.coefficients).all()
    assert model.predict(features).tolist() == [0, 0, 1, 1]


def test_a_distant_origin_changes_only_the_intercept():
    features, target = make_classification(300, 4, random_state=0)
    near, far = (fit_logistic(Examples(features + shift, target, 2)) for shift in (0, 1e9))
    assert far.probabilities(features + 1e9) == pytest.approx(near.probabilities(features), abs=1e-5)


def test_the_threshold_moves_the_decision():
    features, target = make_classification(300, 4, random_state=0)
    model = fit_logistic(Examples(features, target, 2), LogisticSettings(threshold=0.9))
    assert (model.predict(features) == (model.probabilities(features)[:, 1] > 0.9)).all()


def test_a_missing_value_anywhere_is_refused():
    features, target = make_classification(30_000, 4, random_state=0)
    features[1, 2] = np.nan
    with pytest.raises(StockboostError, match="NaN"):
        fit_logistic(Examples(features, target, 2))


def test_running_out_of_steps_is_said(caplog):
    fit_logistic(Examples(*load_wine(return_X_y=True), 3), LogisticSettings(max_iter=2))
    assert "max_iter" in caplog.text


@pytest.mark.filterwarnings("ignore")  # the peer's, about its singular Hessian
@pytest.mark.parametrize("inverse_penalty", [1, math.inf])
def test_rare_categories_that_the_sample_misses(inverse_penalty):
    random = np.random.default_rng(0)
    features, target = make_classification(40_000, 4, random_state=0)
    marks = np.zeros((40_000, 20))
    for column in marks.T:
        column[random.choice(np.flatnonzero(target), 3)] = 1
        column[random.choice(np.flatnonzero(target == 0), 2)] = 1
    features = np.column_stack([features, marks])
    ours = fit_logistic(Examples(features, target, 2), LogisticSettings(C=inverse_penalty))
    peer = LogisticRegression(C=inverse_penalty, solver="newton-cholesky", tol=1e-12).fit(features, target)
    assert ours.probabilities(features) == pytest.approx(peer.predict_proba(features), abs=5e-3)


def test_many_classes_take_few_iterations_and_no_array_of_all_rows_by_all_classes():
    features, target = make_blobs(30_000, 3, centers=200, cluster_std=10, random_state=0)
    tracemalloc.start()
    model = fit_logistic(Examples(features * [1, 100, 0.01], target, 200))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.steps < 40
    assert peak < 30_000 * 200 * 8


def test_classes_that_are_nearly_separable_in_very_different_units_converge():
    features, target = make_blobs(60, 20, centers=6, random_state=0)
    weights = np.random.default_rng(0).lognormal(0, 3, 60)
    assert fit_logistic(Examples(features * np.logspace(-5, 5, 20), target, 6, weights)).steps < 300


def test_a_tolerance_of_zero_stops_at_rounding_error():
    assert fit_logistic(Examples(*load_wine(return_X_y=True), 3), LogisticSettings(tol=0)).steps < 100
