import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import stockboost as sb
from stockboost.errors import StockboostError
from tests.trading.markets import wandering

BARS = wandering(700, momentum=0.6)


def signals(**options):
    return sb.backtest(BARS, **{"learner": "lda"} | options).equity.set_index("date")["signal"]


def test_training_leaves_a_gap_as_long_as_the_horizon():
    folds = sb.backtest(BARS, learner="lda", horizon=10).to_dict()["folds"]
    bar = {str(date): at for at, date in enumerate(BARS["date"])}
    ends = [
        (fold["training_bars"], *(bar[fold[key]] for key in ("trained_to", "first", "last")))
        for fold in folds
    ]
    assert ends == [(250, 276, 287, 416), (380, 406, 417, 611), (575, 601, 612, 699)]


def test_a_later_start_changes_no_signal():
    assert signals(first="2020-01-21").equals(signals()["2020-01-21":])


@pytest.mark.parametrize(
    "options",
    [
        *(
            {"learner": kind}
            for kind in ("stump", "tree", "forest", "adaboost", "logistic", "boost", "additive")
        ),
        *({"learner": "logistic", "reduce": reduce} for reduce in ("lda", "pca")),
        *({"learner": kind, "label": "return"} for kind in ("linear", "boost")),
        {
            "learner": "logistic",
            "label": "barrier",
            "stop_loss": "1atr",
            "take_profit": "1atr",
            "max_bars": 5,
        },
        {"learner": LogisticRegression()},
    ],
    ids=str,
)
def test_every_learner_and_label_finds_momentum_that_is_there(options):
    result = sb.backtest(BARS, **options).to_dict()
    assert result["luck"]["chance"] < 0.02
    assert result["figures"]["net_profit"] > 0


def test_a_random_walk_with_a_distant_label_is_about_chance():
    result = sb.backtest(
        wandering(6000, 3), learner="forest", settings={"n_estimators": 10}, levels=True, horizon=24
    )
    accuracy = result.to_dict()["accuracy"]
    assert accuracy["low"] < 0.5 < accuracy["high"] < 0.62


def test_confidence_and_a_dead_zone_keep_it_out_of_the_market():
    always, sure = signals(), signals(confidence=0.7)
    assert 0 < np.count_nonzero(sure) < np.count_nonzero(always)
    assert (sure == always)[sure != 0].all()
    assert set(signals(dead_zone="0.3%")) == {1, 0, -1}


@pytest.mark.parametrize("confidence", [0, 0.6])
@pytest.mark.parametrize(("stop", "target"), [("1atr", "3atr"), ("3atr", "1atr")])
def test_unequal_barriers_lean_to_neither_side(stop, target, confidence):
    options = {"stop_loss": stop, "take_profit": target, "max_bars": 40, "confidence": confidence}
    bars = wandering(3000, momentum=0.5)
    sides = sb.backtest(bars, learner="lda", label="barrier", indicators="returns", **options).equity[
        "signal"
    ]
    assert abs(sides[sides != 0].mean()) < 0.4


def test_a_position_closes_when_its_forecast_has_expired():
    equity = sb.backtest(BARS, learner="lda", horizon=3, confidence=0.65).equity
    latest = equity["signal"].replace(0, np.nan).ffill(limit=2).fillna(0)
    assert equity["position"][1:].tolist() == latest[:-1].tolist()
    assert set(latest) == {1, 0, -1}


def test_a_predicted_return_is_traded_by_its_sign_outside_the_dead_zone():
    equity = sb.backtest(BARS, learner="linear", label="return", dead_zone="0.2%").equity
    returns = equity["predicted_return"]
    assert equity["signal"].tolist() == (np.sign(returns) * (returns.abs() > 0.002)).tolist()
    assert set(equity["signal"]) == {1, 0, -1}


def test_a_learner_of_quantities_learns_the_return_unasked():
    assert signals(learner="linear").equals(signals(learner="linear", label="return"))


def test_stops_may_be_an_array():
    tuning = sb.backtest(BARS, learner="lda", stop_loss=np.arange(1, 4)).to_dict()["tuning"]
    assert [cell["stop_loss"]["amount"] for cell in tuning["cells"]] == [1, 2, 3]


def test_what_the_model_relied_on_is_reported():
    importances = sb.backtest(BARS, learner="forest", indicators="returns,adx").to_dict()["importances"]
    assert importances[0]["feature"] == "return_1"


def test_what_cannot_be_learnt_is_refused():
    with pytest.raises(StockboostError, match="the same label"):
        signals(dead_zone="50%")
    with pytest.raises(StockboostError, match="pca predicts nothing"):
        signals(learner="pca")
