import json
from dataclasses import replace

import pandas as pd
import pytest

from stockboost.errors import StockboostError
from stockboost.inputs.features import FeatureSettings
from stockboost.learners.recipe import Recipe
from stockboost.modelfile import load_model
from stockboost.trading.bars import BarSettings, prepare_bars
from stockboost.trading.features import feature_table
from stockboost.trading.forecasts import Strategy
from stockboost.trading.saving import latest_signal, save_strategy
from tests.trading.markets import saved, wandering

TRADED = wandering(1200, momentum=0.5)
FOUR_HOURS = BarSettings(4 * 3600)
STRATEGY = Strategy(Recipe("logistic"), FeatureSettings(["dema", "returns"], dema_period=5, lags=2))


@pytest.fixture
def source(tmp_path):
    return saved(TRADED, tmp_path / "bars.csv")


def trained(source, strategy=STRATEGY):
    save_strategy(
        strategy, *prepare_bars(TRADED, FOUR_HOURS), FOUR_HOURS, source, source.with_name("model.json")
    )
    return load_model(source.with_name("model.json"))


def test_the_latest_signal_is_made_with_the_saved_indicators_and_timeframe(source):
    model, table = (
        trained(source),
        feature_table(prepare_bars(TRADED, FOUR_HOURS)[0], STRATEGY.features, None),
    )
    [row] = latest_signal(model, source).to_dict("records")
    up = model.probabilities(table[-1:])[0, 1]
    assert (row["date"], row["signal"]) == ("2020-02-19 20:00:00", 1 if up > 0.5 else -1)
    assert row["probability_up"] == pytest.approx(up)


def test_the_saved_confidence_holds(source):
    assert latest_signal(trained(source, replace(STRATEGY, confidence=0.999)), source)["signal"][0] == 0


def test_the_models_ticker_is_taken_from_a_file_of_many(source):
    many = saved(pd.concat([wandering(1300, 5, ticker="OTHER"), TRADED]), source.with_name("many.csv"))
    model = trained(source)
    assert latest_signal(model, many).equals(latest_signal(model, source))


def test_bars_of_another_length_are_refused(source):
    daily = saved(wandering(100, every="D"), source.with_name("daily.csv"))
    with pytest.raises(StockboostError, match="1d long, but the model learnt from bars of 4h"):
        latest_signal(trained(source), daily)


@pytest.mark.parametrize(
    "damage",
    [
        {"features": {"indicators": []}},
        {"features": 3},
        {"bar_seconds": -1},
        {"splits": {"x": 2}},
        {"confidence": "high"},
    ],
)
def test_damaged_inputs_are_refused_by_name(source, damage):
    trained(source)
    path = source.with_name("model.json")
    document = json.loads(path.read_text())
    document["inputs"] |= damage
    path.write_text(json.dumps(document))
    with pytest.raises(StockboostError, match=r"model\.json is damaged: inputs"):
        load_model(path)
