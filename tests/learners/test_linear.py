import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, make_regression
from sklearn.linear_model import Ridge

from stockboost.errors import StockboostError
from stockboost.learners.base import Examples
from stockboost.learners.linear import LinearSettings, fit_linear, solve_ridge
from stockboost.learners.registry import learner_named

FEATURES, TARGET = load_diabetes(return_X_y=True, scaled=False)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "table", [(FEATURES, TARGET), make_regression(20, 90, random_state=0)], ids=["tall", "wide"]
)
def test_the_coefficients_are_scikit_learns(table, weighted):
    weights = np.random.default_rng(0).uniform(0, 3, len(table[1])) if weighted else None
    ours = fit_linear(Examples(*table, 0, weights), LinearSettings(alpha=7))
    peer = Ridge(alpha=7).fit(*table, weights)
    assert ours.coefficients == pytest.approx(peer.coef_)
    assert ours.predict(table[0]) == pytest.approx(peer.predict(table[0]))


def test_no_penalty_is_least_squares_in_any_units_and_at_any_origin():
    design = np.column_stack([FEATURES, np.ones(len(TARGET))])
    expected = design @ np.linalg.lstsq(design, TARGET)[0]
    moved = (FEATURES + 1e6) * np.logspace(-9, 9, 10)
    assert fit_linear(Examples(moved, TARGET, 0), LinearSettings(0)).predict(moved) == pytest.approx(expected)


def test_duplicate_columns_share_a_coefficient_without_a_penalty():
    x = np.arange(10.0)
    model = fit_linear(Examples(np.column_stack([x, x]), 2 * x + 3, 0), LinearSettings(0))
    assert model.coefficients == pytest.approx([1, 1], abs=0.01)
    assert model.predict([[20, 20]]) == pytest.approx([43])


def test_the_formula_gives_the_predictions():
    model = fit_linear(Examples(FEATURES, TARGET, 0))
    slopes, intercepts, scale = model.formula()
    assert (FEATURES @ slopes[0] + intercepts, scale) == (pytest.approx(model.predict(FEATURES)), "value")


def test_the_solver_alone_has_no_intercept():
    assert solve_ridge(np.array([[1.0], [2]]), np.array([3.0, 3]), alpha=4) == pytest.approx([9 / (5 + 4)])


def test_classes_are_refused():
    with pytest.raises(StockboostError, match="use logistic"):
        fit_linear(Examples(FEATURES, TARGET > 140, 2))


@pytest.mark.parametrize("kind", ["linear", "logistic", "lda"])
def test_no_linear_learner_copies_a_long_table_of_rare_categories(kind):
    random, learner = np.random.default_rng(0), learner_named(kind)
    codes = random.integers(100, size=50_000)
    features = (codes[:, np.newaxis] == np.arange(100)) - 0.01
    examples = Examples(features, random.integers(2, size=50_000), 2 * learner.classifies, codes + 1)
    tracemalloc.start()
    learner.fit(examples, learner.settings())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < features.nbytes / 2
