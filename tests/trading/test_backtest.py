import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stockboost.errors import StockboostError
from stockboost.learners.recipe import Recipe
from stockboost.trading.account import FREE, Account
from stockboost.trading.backtest import Plan, run_backtest
from stockboost.trading.bars import prepare_bars
from stockboost.trading.distances import Distance
from stockboost.trading.features import feature_table
from stockboost.trading.forecasts import Strategy, walk_forward_signals
from stockboost.trading.labels import Labelling
from tests.trading.markets import PRICES, spelt, wandering

RECIPES = [
    Recipe("logistic", reduce="pca"),
    Recipe("adaboost"),
    Recipe.parse("forest", {"n_estimators": "5"}, "lda"),
]
GRID = Plan(stops=[Distance(step, "%") for step in (1, 1.5, 2)], targets=[Distance(0.3), Distance(1.5)])


def learnt(traded, strategy, plan):
    bars, instrument = prepare_bars(traded)
    signals, folds = walk_forward_signals(bars, strategy, jobs=1)
    return run_backtest(bars, instrument, signals, plan, start=folds[0].test[0], jobs=1)


@given(
    seed=st.integers(0, 99),
    edited_from=st.integers(130, 399),
    later_bars=st.sampled_from([0, 1, 50, 300]),
    jump=st.sampled_from([1, 0.5, 0.6, 10]),
    recipe=st.sampled_from(RECIPES),
    horizon=st.sampled_from([1, 12]),
)
def test_later_bars_change_no_earlier_feature_signal_or_trade(
    seed, edited_from, later_bars, jump, recipe, horizon
):
    """The later bars are replaced, made more or fewer, split or crashed, and given another spread."""
    traded = wandering(400, seed).assign(spread=0.0)
    later = wandering(edited_from + later_bars, seed + 1).assign(spread=0.5)[edited_from:]
    if later_bars:
        later[PRICES] *= jump * traded["close"][edited_from - 1] / later["open"].iloc[0]
    strategy = Strategy(recipe, labelling=Labelling(horizon), min_train=60)
    plan = Plan(stops=[Distance(0.5)], targets=[Distance(1, "%")])

    def past(bars):
        test = learnt(bars, strategy, plan)
        closed = test.run.trades["exit_bar"] + test.period.start < edited_from - 1
        features = feature_table(test.bars, strategy.features, None)[:edited_from]
        return features, pd.Series(test.signals[:edited_from]), test.trade_list()[closed]

    for before, after in zip(past(traded), past(pd.concat([traded[:edited_from], later])), strict=True):
        assert before.equals(after)


def test_stops_are_chosen_on_earlier_bars_and_the_result_is_of_later_ones():
    signals, traded = np.random.default_rng(0).choice([1, -1, 0], 600), wandering(600, 2)
    test = run_backtest(*prepare_bars(traded), signals, GRID)

    def net(part, exits):
        return run_backtest(
            *prepare_bars(traded[part]), signals[part], Plan(stops=[exits.stop], targets=[exits.target])
        ).run.net

    assert test.exits == max(GRID.cells, key=lambda exits: net(slice(300), exits))
    assert (
        test.run.net
        == net(slice(300, None), test.exits)
        == test.tuning.later["net_profit"][test.tuning.chosen]
    )
    assert test.tuning.later["net_profit"].max() > test.run.net  # hindsight would have chosen otherwise


def test_momentum_that_is_there_is_an_edge_and_a_random_walk_is_none():
    strategy = Strategy(Recipe("logistic"))
    assert learnt(wandering(1500, momentum=0.5), strategy, Plan()).doubts == []
    assert all(learnt(wandering(1500, seed), strategy, Plan()).doubts for seed in range(10))


def test_riding_a_trend_is_no_edge():
    rising = spelt(*np.linspace(100, 200, 400))
    test = run_backtest(*prepare_bars(rising), np.ones(400, int), Plan(targets=[Distance(1)]))
    assert test.run.net > 0
    assert "luck cannot be ruled out" in test.doubts


def test_a_position_lives_through_a_split_and_is_listed_in_traded_prices():
    plan = Plan(Account(lots=10, spread=FREE), stops=[Distance(20)])
    test = run_backtest(*prepare_bars(spelt(400, 404, 101, 102, 96)), np.array([1, 0, 0, 0, 0]), plan)
    [trade] = test.trade_list().to_dict("records")
    assert (trade["entry_price"], trade["exit_price"], trade["reason"]) == (404, 96, "stop")
    assert (trade["exit_time"], trade["units"], trade["profit"], test.buy_and_hold.net) == (
        "2024-01-05",
        10,
        -200,
        -200,
    )


def test_after_a_split_sizes_and_distances_are_in_the_new_shares():
    plan = Plan(Account(lots=10, spread=Distance(0.1)), stops=[Distance(2)])
    test = run_backtest(*prepare_bars(spelt(400, 100, "100/100/97/99")), np.array([0, 1, 0]), plan)
    assert test.trade_list()[["exit_price", "units", "profit"]].to_numpy().tolist() == [[98, 10, -21]]


def test_plans_that_cannot_work_are_refused():
    with pytest.raises(StockboostError, match="--hold needs"):
        Plan(Account(reverses=False))
    with pytest.raises(StockboostError, match="10,000 cells"):
        Plan(stops=[Distance(1)] * 101, targets=[Distance(1)] * 100)
    with pytest.raises(StockboostError, match="longer period"):
        run_backtest(*prepare_bars(spelt(1, 1, 1)), np.ones(3, int), GRID)
