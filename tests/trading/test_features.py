import pytest
import talib
from numpy.testing import assert_allclose

from stockboost.errors import StockboostError
from stockboost.inputs.features import FeatureSettings
from stockboost.trading.features import feature_table, warm_up
from tests.trading.markets import PRICES, ready, wandering

TRADED = wandering(200)


def test_averages_are_relative_to_the_price_unless_levels_are_asked_for():
    relative, levels = (
        feature_table(ready(TRADED), FeatureSettings(levels=on), None) for on in (False, True)
    )
    assert list(levels)[:8] == [
        "date",
        "ama",
        "adx",
        "adx_wilder",
        "bands_lower",
        "bands_middle",
        "bands_upper",
        "dema",
    ]
    for name in ("ama", "bands_lower", "bands_middle", "bands_upper", "dema"):
        assert_allclose(relative[f"{name}_vs_price"], levels[name] / TRADED["close"] - 1)
    assert warm_up(relative) == 27


def test_the_applied_price_and_the_period_can_be_chosen():
    settings = FeatureSettings(["ama"], price="open", levels=True, ama_period=5)
    assert_allclose(feature_table(ready(TRADED), settings, None)["ama"], talib.KAMA(TRADED["open"], 5))


def test_a_split_changes_no_feature_but_the_levels_after_it():
    split = TRADED.copy()
    split.loc[100:, PRICES] /= 2
    whole, halved = (feature_table(ready(bars), FeatureSettings(), None) for bars in (TRADED, split))
    assert whole.equals(halved)
    whole, halved = (
        feature_table(ready(bars), FeatureSettings(levels=True), None) for bars in (TRADED, split)
    )
    assert_allclose((whole["dema"] / halved["dema"])[[99, 100]], [1, 2])


def test_the_hungriest_indicator_is_the_one_named():
    with pytest.raises(StockboostError, match="needs at least 28 bars, and there are 5"):
        feature_table(ready(TRADED[:5]), FeatureSettings(), None)


@pytest.mark.parametrize(
    "wrong", [{"adx_period": 0}, {"indicators": ["rsi"]}, {"indicators": []}, {"lags": 10**6}]
)
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(StockboostError):
        FeatureSettings(**wrong)
