import json

import numpy as np
import pandas as pd
import pytest
import talib

import stockboost as sb
from stockboost.errors import StockboostError
from stockboost.modelfile import load_model
from tests.trading.markets import saved, wandering

TRADED = wandering(1200, momentum=0.5)
EARLY = TRADED[:720]


@pytest.fixture
def trained(tmp_path):
    def trained(bars=TRADED, **options):
        sb.backtest(bars, model=tmp_path / "model.json", **{"learner": "logistic", "min_train": 50} | options)
        return tmp_path / "model.json"

    return trained


def latest(bars, model, **options):
    [row] = sb.predict(bars, model, **options).to_dict("records")
    return row


def test_the_latest_signal_is_made_with_the_saved_indicators_and_timeframe(trained):
    options = {"timeframe": "4h", "indicators": "dema,returns", "dema": 5, "lags": 2}
    model = trained(**options)
    row, up = (
        latest(TRADED, model),
        load_model(model).probabilities(sb.features(TRADED, **options)[-1:])[0, 1],
    )
    assert (row["date"], row["signal"]) == ("2020-02-19 20:00:00", 1 if up > 0.5 else -1)
    assert row["probability_up"] == pytest.approx(up)


def test_the_saved_confidence_holds(trained):
    row = latest(TRADED, trained(confidence=0.999, horizon=3))
    assert (row["signal"], row["expires_after"]) == (0, 3)


def test_the_saved_model_learns_from_its_window_only(trained):
    record = load_model(trained(window=100)).training
    assert (record.rows, record.first) == (100, str(TRADED["date"].iloc[-101]))


def test_predict_prints_the_exits(trained):
    row = latest(TRADED, trained(stop_loss="2atr", take_profit="1%", max_bars=7, long_only=True))
    assert [row[key] for key in ("stop_loss", "take_profit", "max_bars", "long_only")] == [
        "2atr",
        "1%",
        7,
        True,
    ]
    assert row["stop_distance"] == pytest.approx(
        2 * talib.ATR(TRADED["high"], TRADED["low"], TRADED["close"]).iloc[-1]
    )
    assert row["target_distance"] == pytest.approx(TRADED["close"].iloc[-1] / 100)


def test_the_tuned_stop_is_the_one_saved(tmp_path):
    result = sb.backtest(
        TRADED, learner="lda", stop_loss="0.1:2:0.1%", model=tmp_path / "model.json"
    ).to_dict()
    assert (
        load_model(tmp_path / "model.json").inputs.stop_loss
        == f"{result['stop_loss']['amount']:g}%"
        != "0.1%"
    )


@pytest.mark.parametrize(
    "options",
    [
        {"stop_loss": "1atr", "max_bars": 3, "long_only": True, "confidence": 0.6},
        {"take_profit": 0.4, "hold": True, "horizon": 4, "dead_zone": "0.1%"},
        {"learner": "linear", "label": "return", "dead_zone": "0.1%"},
    ],
    ids=str,
)
def test_a_saved_strategy_trades_later_bars_as_one_walk_forward_fold_would(trained, options):
    tested = sb.backtest(TRADED, model=trained(EARLY, **options))
    walked = sb.backtest(TRADED, first="2020-01-31", folds=1, **{"learner": "logistic"} | options)
    assert tested.equity["date"][0] == TRADED["date"][720]
    assert len(tested.trades) > 30
    pd.testing.assert_frame_equal(tested.trades, walked.trades)


def test_given_exits_overrule_the_saved_ones(trained):
    result = sb.backtest(
        TRADED, model=trained(EARLY, stop_loss="1%", take_profit="2%"), stop_loss=0
    ).to_dict()
    assert (result["stop_loss"], result["take_profit"]["amount"]) == (None, 2)


def test_a_saved_strategy_is_never_tested_on_its_training_bars(trained):
    with pytest.raises(StockboostError, match="too few of these are later"):
        sb.backtest(TRADED, model=trained())


def test_own_features_and_other_instruments_are_needed_again(trained):
    extras = {
        "features": pd.DataFrame({"date": TRADED["date"], "mood": np.sin(np.arange(1200))}),
        "with_": wandering(1200, 9, ticker="OTHER"),
    }
    model = trained(EARLY, **extras)
    last = sb.backtest(TRADED, model=model, **extras).equity.iloc[-1]
    assert latest(TRADED, model, **extras)["probability_up"] == pytest.approx(last["probability"])
    with pytest.raises(StockboostError, match="--with"):
        latest(TRADED, model, features=extras["features"])


def test_evaluate_names_the_command_that_tests_a_strategy(cli, trained, tmp_path):
    assert (
        "backtest"
        in cli("evaluate", saved(TRADED, tmp_path / "bars.csv"), "--model", trained(), fails=True).stderr
    )


def test_the_models_ticker_is_taken_from_a_file_of_many(trained):
    many, model = pd.concat([wandering(1300, 5, ticker="OTHER"), TRADED]), trained()
    assert latest(many, model) == latest(TRADED, model)


def test_bars_of_another_length_are_refused(trained):
    with pytest.raises(StockboostError, match="1d long, but the model learned from bars of 4h"):
        latest(wandering(100, every="D"), trained(timeframe="4h"))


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
def test_damaged_inputs_are_refused_by_name(trained, damage):
    path = trained()
    document = json.loads(path.read_text())
    document["inputs"] |= damage
    path.write_text(json.dumps(document))
    with pytest.raises(StockboostError, match=r"model\.json is damaged: inputs"):
        load_model(path)
