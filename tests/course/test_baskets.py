import numpy as np
import pytest
from sklearn.linear_model import Ridge

from stockboost.course.baskets import basket_values, main_basket, tilted_baskets
from tests.course.markets import market


def test_values_are_the_matrix_product_and_do_not_depend_on_the_batch():
    days, weights = market(), np.random.default_rng(1).normal(size=(5, 12))
    values = basket_values(days.returns, weights)
    np.testing.assert_allclose(values, days.returns @ weights.T, atol=1e-15)
    assert np.array_equal(basket_values(days.returns[7:8], weights), values[7:8])


def test_the_main_basket_is_a_weighted_ridge_regression():
    days = market(stocks=3)
    turbulence = np.sqrt((days.returns**2).mean(axis=1))
    emphasis = 1 / np.maximum(turbulence, turbulence.mean() / 4)
    sizes = np.sqrt(np.average(days.returns**2, axis=0, weights=emphasis))
    ridge = Ridge(60, fit_intercept=False).fit(
        days.returns / sizes, days.index_returns, emphasis / emphasis.mean()
    )
    expected = ridge.coef_ / sizes
    np.testing.assert_allclose(
        main_basket(days.returns, days.index_returns)[0], expected / expected.sum(), atol=6e-5
    )


def test_no_weight_goes_against_a_stocks_correlation():
    days = market(stocks=30, noise=0.01)
    weights = main_basket(days.returns, days.index_returns)
    assert weights.min() == 0
    assert np.array_equal(main_basket(days.returns, -days.index_returns), -weights)


def test_a_constant_stock_and_a_day_without_a_move_get_no_say():
    days = market()
    days.returns[:, 5] = days.returns[9] = 0
    main = main_basket(days.returns, days.index_returns)
    assert main[0, 5] == 0
    assert main.sum() == pytest.approx(1, abs=1e-3)
    assert not tilted_baskets(days.returns, main)[:, 5].any()


def test_a_tilt_changes_one_stocks_share():
    days = market()
    main = main_basket(days.returns, days.index_returns)
    more, less = tilted_baskets(days.returns, main)[[1, 13]]
    assert less[1] < main[0, 1] < more[1]
    assert more[0] / more[2] == pytest.approx(main[0, 0] / main[0, 2], rel=0.01)
