import sys

import numpy as np
import pandas as pd
import pytest
import talib
from numpy.testing import assert_allclose

import stockboost as sb
from stockboost.inputs.features import FeatureSettings
from stockboost.trading import catalogue
from stockboost.trading.features import compute_features, feature_formulas
from tests.trading.markets import PRICES, ready, wandering

TRADED = wandering(400).assign(volume=np.random.default_rng(0).integers(500, 5000, 400).astype(float))
BARS = ready(TRADED)
#: MAVP takes a series of periods.
CATALOGUE = [*catalogue.OURS, *(f"talib_{name.lower()}" for name in talib.get_functions() if name != "MAVP")]


def computed(indicators, bars=BARS, **settings):
    return compute_features(bars, FeatureSettings(tuple(indicators), **settings)).frame


def test_averages_are_relative_to_the_price_unless_levels_are_asked_for():
    (relative, warm_up), (levels, _) = (
        compute_features(BARS, FeatureSettings(levels=on)) for on in (False, True)
    )
    assert list(levels)[:7] == [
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
    assert warm_up == 27


@pytest.mark.parametrize(
    "chosen", [{"indicators": "ama", "ama": 5}, {"indicators": "ama:5"}, {"indicators": "kama:5"}]
)
def test_the_applied_price_and_the_period_can_be_chosen(chosen):
    table = sb.features(TRADED, price="open", levels=True, **chosen)
    assert_allclose(table.iloc[:, 1], talib.KAMA(TRADED["open"], 5))


def test_a_split_changes_no_feature_but_the_levels_after_it():
    split = TRADED.copy()
    split.loc[100:, PRICES] /= 2
    split.loc[100:, "volume"] *= 2
    names = [*catalogue.OURS, "atr", "obv"]
    assert computed(names).equals(computed(names, ready(split)))
    ratios = computed(names, levels=True) / computed(names, ready(split), levels=True)
    assert_allclose(ratios.loc[[99, 100], ["dema", "atr", "obv"]], [[1, 1, 1], [2, 2, 0.5]])


@pytest.mark.parametrize("levels", [False, True])
def test_later_bars_change_no_earlier_value_of_any_indicator(levels):
    whole = computed(CATALOGUE, levels=levels)
    assert not np.isinf(whole).any(axis=None)
    for kept in (301, 302, 317, 350):
        edited = BARS.copy()
        edited.loc[kept:, [*PRICES, "volume"]] *= 0.7 if kept % 2 else 1.3
        for bars in (edited, BARS[:kept]):
            pd.testing.assert_frame_equal(
                computed(CATALOGUE, bars, levels=levels)[:kept], whole[:kept], check_exact=True
            )


def test_no_indicator_depends_on_the_size_of_prices_or_volumes_but_pure_mathematics():
    mathematics = {f"talib_{name.lower()}" for name in talib.get_function_groups()["Math Transform"]}
    names = [name for name in CATALOGUE if name not in {*mathematics, "talib_linearreg_angle"}]
    larger = BARS.assign(volume=BARS["volume"] * 64, **{role: BARS[role] * 8 for role in PRICES})
    pd.testing.assert_frame_equal(computed(names, larger), computed(names), atol=1e-9)


def test_talibs_values_are_made_relative_by_what_they_measure():
    table = sb.features(TRADED, indicators="RSI:9, macd atr,sma:10,obv,maxindex:5")
    high, low, close, volume = (TRADED[role] for role in ("high", "low", "close", "volume"))
    expected = {
        "rsi": talib.RSI(close, 9),
        "macd_signal_relative": talib.MACD(close)[1] / close,
        "atr_relative": talib.ATR(high, low, close) / close,
        "sma_vs_price": close.rolling(10).mean() / close - 1,
        "obv_change": np.sign(close.diff()) * volume / volume.rolling(20).mean(),
        "maxindex_bars_ago": 4 - close.rolling(5).apply(np.argmax),
    }
    for name, values in expected.items():
        assert_allclose(table[name], values, atol=1e-12, err_msg=name)


@pytest.mark.skipif("NVI" not in talib.get_functions(), reason="older releases of TA-Lib lack it")
def test_a_running_product_becomes_its_latest_change():
    expected = TRADED["close"].pct_change() * (TRADED["volume"].diff() < 0)
    assert_allclose(sb.features(TRADED, indicators="nvi")["nvi_change"], expected, atol=1e-12)


def test_volume_hour_and_weekday():
    table = sb.features(TRADED, indicators=["weekday", "hour", "volume:5"])
    assert_allclose(table["volume_vs_mean"], TRADED["volume"] / TRADED["volume"].rolling(5).mean() - 1)
    assert table.loc[25, ["hour", "weekday"]].tolist() == [1, 3]  # 01:00 on a Thursday


def test_an_indicator_asked_for_twice_carries_its_parameters_and_ours_keep_their_names():
    table = sb.features(TRADED, indicators="rsi:7,rsi,rsi:14,adx,talib_adx")
    assert list(table)[1:-1] == ["adx", "rsi_7", "rsi_14", "talib_adx"]
    assert_allclose(table["talib_adx"], talib.ADX(*(TRADED[role] for role in ("high", "low", "close"))))


@pytest.mark.parametrize("levels", [False, True])
def test_every_column_has_a_formula(levels):
    formulas = feature_formulas(FeatureSettings(tuple(CATALOGUE), levels=levels))
    assert list(formulas) == list(computed(CATALOGUE, levels=levels))


def test_a_formula_states_its_parameters_and_how_it_is_made_relative():
    formulas = feature_formulas(FeatureSettings(("bands:10:1.5", "atr:7", "returns:1")))
    assert (
        formulas["bands_upper_vs_price"]
        == "x / p - 1; x: the mean of the last 10 p, plus 1.5 population deviations"
    )
    assert formulas["atr_relative"] == "x / p; x: TA-Lib's ATR(timeperiod=7) on high, low, close"
    assert formulas["return_1"] == "p[0] / p[1] - 1"


def test_a_new_indicator_is_one_function_and_one_entry(monkeypatch):
    def spread_of_bar(highs, lows, times=1):
        return times * (highs / lows - 1)

    entry = catalogue.Indicator(spread_of_bar, ("high", "low"), {"width": "{times} * (high / low - 1)"})
    monkeypatch.setitem(catalogue.OURS, "width", entry)
    assert_allclose(
        sb.features(TRADED, indicators="width:3")["width"], 3 * (TRADED["high"] / TRADED["low"] - 1)
    )


def test_without_talib_its_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "talib", None)
    assert len(sb.features(TRADED, indicators="default,volume")) == len(TRADED)
    with pytest.raises(sb.StockboostError, match="extra `talib`: pip install TA-Lib"):
        sb.features(TRADED, indicators="willr:33")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adx": 0}, "from 1 to 5,000"),
        ({"lags": 10**6}, "from 1 to 200"),
        ({"lags": 0, "indicators": "rsi"}, "from 1 to 200"),
        ({"indicators": "none"}, "nothing to learn from"),
        ({"indicators": "rsii"}, "Did you mean rsi"),
        ({"indicators": "rsi:14:3"}, "not of the form rsi:timeperiod, as rsi:14 is"),
        ({"indicators": "rsi:1.5"}, "not of the form"),
        ({"indicators": "rsi:0"}, "out of its range"),
        ({"indicators": "rsi:99999999999999999999"}, "out of its range"),
        ({"indicators": "bbands:20:nan"}, "out of its range"),
        ({"indicators": "mavp"}, "needs a series of periods"),
        ({"indicators": "sma:450,dema:300"}, "DEMA.300. needs at least 599 bars, and there are 400"),
        ({"indicators": "sma:450"}, "SMA needs at least 450 bars"),
    ],
)
def test_impossible_settings_are_refused(options, message):
    with pytest.raises(sb.StockboostError, match=message):
        sb.features(TRADED, **options)


def test_an_indicator_of_volumes_needs_them():
    with pytest.raises(sb.StockboostError, match="obv needs volumes"):
        sb.features(TRADED.drop(columns="volume"), indicators="obv")
