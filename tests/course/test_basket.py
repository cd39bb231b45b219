import numpy as np
import pytest
from sklearn.linear_model import Ridge

from stockboost.course.basket import fit_basket
from tests.course.markets import market


def test_the_basket_is_a_weighted_ridge_regression():
    days = market(stocks=3)
    turbulence = np.sqrt((days.returns**2).mean(axis=1))
    emphasis = 1 / np.maximum(turbulence, turbulence.mean() / 4)
    sizes = np.sqrt(np.average(days.returns**2, axis=0, weights=emphasis))
    ridge = Ridge(60, fit_intercept=False).fit(
        days.returns / sizes, days.index_returns, emphasis / emphasis.mean()
    )
    expected = ridge.coef_ / sizes
    np.testing.assert_allclose(
        fit_basket(days.returns, days.index_returns), expected / expected.sum(), atol=6e-5
    )


def test_no_weight_goes_against_a_stocks_correlation():
    days = market(stocks=30, noise=0.01)
    weights = fit_basket(days.returns, days.index_returns)
    assert weights.min() == 0
    assert np.array_equal(fit_basket(days.returns, -days.index_returns), -weights)


def test_a_constant_stock_and_a_day_without_a_move_get_no_say():
    days = market()
    days.returns[:, 5] = days.returns[9] = 0
    weights = fit_basket(days.returns, days.index_returns)
    assert weights[5] == 0
    assert weights.sum() == pytest.approx(1, abs=1e-3)
