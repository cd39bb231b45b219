import numpy as np
import pytest
import talib
from numpy.testing import assert_allclose

from stockboost.errors import StockboostError
from stockboost.trading import indicators
from tests.trading.markets import wandering

BARS = wandering(600, price=1.1)
HIGHS, LOWS, CLOSES = (BARS[role].to_numpy(copy=True) for role in ("high", "low", "close"))


@pytest.mark.parametrize("period", [2, 9, 30])
def test_ama_is_talibs_kama(period):
    assert_allclose(indicators.ama(CLOSES, period), talib.KAMA(CLOSES, period), rtol=1e-10)


def test_ama_takes_flat_prices_for_inefficient():
    averages = indicators.ama(np.array([1.0, 1, 3, 3, 3]), period=2, fast=2, slow=30)
    after_jump = 1 + 4 / 9 * 2
    second = after_jump + 4 / 9 * (3 - after_jump)
    assert_allclose(averages, [np.nan, np.nan, after_jump, second, second + (2 / 31) ** 2 * (3 - second)])


@pytest.mark.parametrize("period", [5, 14])
def test_adx_wilder_and_dema_settle_on_talibs(period):
    for ours, theirs, tolerance in [
        (indicators.adx_wilder(HIGHS, LOWS, period), talib.ADX(HIGHS, LOWS, CLOSES, period), 0.01),
        (indicators.dema(CLOSES, period), talib.DEMA(CLOSES, period), 1e-6),
    ]:
        assert (np.isnan(ours) == np.isnan(theirs)).all()
        assert_allclose(ours[170:], theirs[170:], atol=tolerance, rtol=0)


def test_adx_follows_its_formula_bar_by_bar():
    plus = minus = adx = 0.0
    expected = [0.0]
    for bar in range(1, len(CLOSES)):
        rise, fall = HIGHS[bar] - HIGHS[bar - 1], LOWS[bar - 1] - LOWS[bar]
        true_range = max(
            HIGHS[bar] - LOWS[bar], abs(HIGHS[bar] - CLOSES[bar - 1]), abs(LOWS[bar] - CLOSES[bar - 1])
        )
        plus += 2 / 15 * (100 * (rise if rise > 0 and rise > fall else 0) / true_range - plus)
        minus += 2 / 15 * (100 * (fall if fall > 0 and fall > rise else 0) / true_range - minus)
        adx += 2 / 15 * ((100 * abs(plus - minus) / (plus + minus) if plus + minus else 0) - adx)
        expected.append(adx)
    assert_allclose(indicators.adx(HIGHS, LOWS, CLOSES), [np.nan] * 27 + expected[27:])


def test_bollinger_is_talibs():
    assert_allclose(
        indicators.bollinger(CLOSES, 20, 2.5), talib.BBANDS(CLOSES, 20, 2.5, 2.5)[::-1], rtol=1e-9
    )


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_bollinger_of_one_two_three(unit):
    bands = np.array(indicators.bollinger(np.array([1.0, 2, 3]) * unit, 3, 2))
    assert np.isnan(bands[:, :2]).all()
    assert_allclose(bands[:, 2] / unit, [2 - 1.632993, 2, 2 + 1.632993], atol=1e-6)


def test_prices_gone_flat_give_bands_of_no_width_and_no_trend():
    lower, middle, upper = indicators.bollinger(np.append(CLOSES * 1000, np.full(20, 0.3)))
    assert lower[-1] == middle[-1] == upper[-1] == 0.3
    flat = np.full(40, 0.3)
    assert indicators.adx(flat, flat, flat)[-1] == indicators.adx_wilder(flat, flat)[-1] == 0


def test_lagged_returns_start_with_the_latest():
    returns = indicators.lagged_returns(np.array([100.0, 110, 99]), 2)
    assert_allclose(returns, [[np.nan, 0.1, -0.1], [np.nan, np.nan, 0.1]])


def test_too_few_bars_are_told_how_many_are_needed():
    with pytest.raises(StockboostError, match=r"ADX\(14\) needs at least 28 bars, and there are 20"):
        indicators.adx(HIGHS[:20], LOWS[:20], CLOSES[:20])
    assert np.isfinite(indicators.adx(HIGHS[:28], LOWS[:28], CLOSES[:28])[-1])
