"""Files of the kinds on which a backtest most easily gets the money wrong."""

import json

import numpy as np
import pandas as pd
import pytest

import stockboost as sb
from stockboost.errors import StockboostError
from tests.trading.markets import dated, ready, saved, spelt, wandering


def held_from(day, path, **options):
    return sb.backtest(path, signals=pd.Series([1], pd.to_datetime([day])), **options).to_dict()


@pytest.fixture
def long_in(cli, cases):
    return lambda name, **keywords: cli(
        "backtest", cases / name, "--signals", cases / "signal-long.csv", "--format", "json", **keywords
    )


@pytest.fixture
def eurusd(samples):
    return sb.read_prices(samples / "eurusd-h1.csv")


def test_holding_earns_what_the_adjusted_close_does(samples):
    result, adjusted = held_from("2000-01-03", samples / "T.csv"), pd.read_csv(samples / "T.csv")["Adj Close"]
    for figures in (result["figures"], result["buy_and_hold"]):
        assert 1 + figures["net_return"] == pytest.approx(adjusted.iloc[-1] / adjusted[0], rel=0.01)


def test_a_learner_gains_nothing_from_shorting_dividends(samples):
    result = sb.backtest(samples / "T.csv", learner="logistic").to_dict()
    assert result["figures"]["net_return"] < -0.5
    assert result["buy_and_hold"]["net_return"] == pytest.approx(1.35, abs=0.01)


def test_crashes_are_not_splits_where_the_file_tells(samples, caplog):
    result = held_from("2019-12-31", samples / "VTLE.csv", last="2020-12-31")
    assert result["figures"]["net_return"] == pytest.approx(-0.658, abs=0.005)
    assert "split" not in caplog.text


def test_one_bad_close_is_left_out_and_named(long_in):
    result = long_in("spike-100x-close.csv")
    assert json.loads(result.stdout)["figures"]["net_profit"] == pytest.approx(860, abs=0.5)
    assert "2023-02-06" in result.stderr


@pytest.mark.parametrize(
    "bad", ["1010/1010/100/101", "101/1010/100/101", "101/102/10.1/101", "10.1", "101/101/1/1"]
)
@pytest.mark.parametrize("place", [1, 3])
def test_any_lone_price_ten_times_off_is_left_out(bad, place):
    prices = [100, 101, 102, 103]
    assert ready(spelt(*prices[:place], bad, *prices[place:]))["close"].tolist() == prices


def test_no_split_is_inferred_across_a_gap(long_in):
    result = long_in("reused-ticker.csv")
    assert json.loads(result.stdout)["figures"]["net_return"] == pytest.approx(19.78 / 82.61 - 1, abs=0.001)
    assert "2023-01-13 to 2026-01-05" in " ".join(result.stderr.split())


def test_negative_prices_are_refused_by_date(long_in):
    message = long_in("negative-oil.csv", fails=True).stderr
    assert "2023-01-04" in message
    assert "2023-01-05" in message


def test_a_zero_price_is_left_out_and_a_negative_one_is_refused_only_within_the_period(caplog):
    bars = wandering(100, every="D")
    bars.loc[10, "low"], bars.loc[50, "open"] = -5, 0
    net = held_from("2020-02-01", bars, first="2020-02-01", spread=0)["figures"]["net_return"]
    assert net == pytest.approx(bars["close"].iloc[-1] / bars["open"][32] - 1)
    assert "2020-02-20" in caplog.text
    with pytest.raises(StockboostError, match="2020-01-11"):
        held_from("2020-02-01", bars)


@pytest.mark.parametrize("dropped", [[], ["Volume"]])
def test_filler_bars_are_neither_learnt_from_nor_traded(cases, tmp_path, dropped):
    bars = saved(
        pd.read_csv(cases / "EURUSD-flat-weekends.csv").drop(columns=dropped), tmp_path / "EURUSD.csv"
    )
    result = sb.backtest(bars, learner="forest")
    assert 0.4 < result.to_dict()["accuracy"]["value"] < 0.57
    assert result.equity["date"].dt.day_of_week.max() == 4


def test_being_above_an_average_is_a_position():
    bars = wandering(2000, every="D")
    above = dated(bars, bars["close"] > bars["close"].rolling(200).mean())
    with pytest.raises(StockboostError, match="--positions"):
        sb.backtest(bars, signals=above)
    result = sb.backtest(bars, positions=above)
    assert len(result.trades) == (above & ~above.shift(fill_value=False)).sum() > 10
    assert result.equity["position"][1:].tolist() == above[:-1].tolist()


def test_a_forecast_is_held_no_longer_than_its_horizon(eurusd):
    result = sb.backtest(eurusd, learner="logistic", horizon=24, confidence=0.55)
    signals, positions = result.equity["signal"], result.equity["position"]
    assert "expiry" in set(result.trades["reason"])
    assert not positions[signals.abs().rolling(24).max().shift() == 0].any()


def test_the_widened_spread_at_midnight_is_no_edge(eurusd):
    hours = eurusd["date"].dt.hour
    result = sb.backtest(
        eurusd, signals=dated(eurusd, np.select([hours == 22, hours == 23], [-1, 1], 0))
    ).to_dict()
    assert not result["edge"]
    assert result["figures"]["net_profit"] < 30


def test_the_spread_paid_is_the_mean_over_the_trades():
    traded = spelt(*[100] * 6, spread=[0.9, 0.1, 0.9, 0.9, 0.9, 0.3])
    result = sb.backtest(traded, signals=dated(traded, [1, 0, -1]), lots=1)
    assert result.trades["costs"].tolist() == [0.1, 0.3]
    assert result.to_dict()["mean_spread"] == {"amount": pytest.approx(0.2), "unit": "%"}


def test_a_spread_is_in_points_of_the_last_decimal_as_written(long_in):
    [trade] = json.loads(long_in("US30_H1.csv").stdout)["trades"]
    assert trade["costs"] / trade["units"] == pytest.approx(2)


def test_a_window_is_refitted_to_the_end():
    folds = sb.backtest(wandering(6000, every="B"), learner="lda", window=1000).to_dict()["folds"]
    assert max(pd.Timestamp(fold["last"]) - pd.Timestamp(fold["first"]) for fold in folds).days < 365
    assert folds[-1]["training_bars"] == 1000


def test_a_fold_where_boosting_cannot_start_signals_nothing_and_is_counted(caplog):
    caplog.set_level("INFO")
    bars = wandering(400)
    flat_at_first = pd.DataFrame({"date": bars["date"], "mood": np.maximum(np.arange(400), 270) % 7})
    result = sb.backtest(bars, learner="adaboost", indicators="none", features=flat_at_first).to_dict()
    assert [fold["signals"] for fold in result["folds"]] == [0, 23]
    assert "1 of 2 folds give no signal" in caplog.text


def test_boosted_logistic_regression_walks_through_short_windows(eurusd):
    options = {"settings": {"base": "logistic", "n_estimators": 2}, "window": 100, "min_train": 100}
    assert len(sb.backtest(eurusd, learner="adaboost", timeframe="12h", **options).to_dict()["folds"]) == 74


def test_own_columns_beside_the_bars_are_named(cli, tmp_path):
    bars = saved(wandering(400).assign(mood=np.arange(400) % 7), tmp_path / "bars.csv")
    notice = cli("backtest", bars, "--learner", "lda").stderr
    assert "mood" in notice
    assert "--features" in notice
    result = json.loads(
        cli("backtest", bars, "--learner", "logistic", "--features", bars, "--format", "json").stdout
    )
    assert "mood" in [row["feature"] for row in result["importances"]]


@pytest.mark.parametrize(
    ("ticker", "lots", "prices", "units", "profit"),
    [
        ("USDJPY", 1, (100.167, 125, 150), 100_000, 33_222),
        ("JPY=X", 1, (100.167, 125, 150), 100_000, 33_222),
        ("XAUUSD", 0.1, (1800, 1805, 1810), 10, 100),
        ("XAGUSD", 0.1, (20, 20.5, 21), 500, 500),
    ],
)
def test_lots_and_currencies(ticker, lots, prices, units, profit):
    traded = spelt(prices[0], *prices, ticker=ticker)
    [trade] = held_from("2024-01-01", traded, lots=lots, spread=0)["trades"]
    assert (trade["units"], trade["profit"]) == (units, pytest.approx(profit, abs=0.5))


@pytest.mark.parametrize("every", [1, 10])
def test_signals_that_know_the_next_bar_are_said_to_look_ahead(every):
    bars = wandering(1000)
    known = dated(bars, np.sign(bars["close"].diff().shift(-1)))
    result = sb.backtest(bars, signals=known[::every]).to_dict()
    assert not result["edge"]
    assert "look ahead" in result["verdict"]
