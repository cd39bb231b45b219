import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import stockboost as sb
from stockboost.errors import StockboostError
from tests.trading.markets import PRICES, dated, spelt, wandering

LEARNERS = [
    {"learner": "logistic", "reduce": "pca"},
    {"learner": "adaboost"},
    {"learner": "forest", "settings": {"n_estimators": 5}, "reduce": "lda"},
    {"learner": "linear", "label": "return"},
    {"learner": "lda", "label": "barrier", "max_bars": 6},
]
WALK = wandering(1500)
MOVES = WALK["close"].diff().shift(-1).fillna(1)


def outcome(traded, sides, **options):
    return sb.backtest(traded, signals=dated(traded, sides), **options).to_dict()


@settings(max_examples=15, phases=[Phase.generate])
@given(
    seed=st.integers(0, 99),
    edited_from=st.integers(130, 299),
    later_bars=st.sampled_from([0, 1, 50, 200]),
    jump=st.sampled_from([1, 0.5, 0.6, 10]),
    learner=st.sampled_from(LEARNERS),
    horizon=st.sampled_from([1, 12]),
)
def test_later_bars_change_no_earlier_signal_or_equity(seed, edited_from, later_bars, jump, learner, horizon):
    """The later bars are replaced, made more or fewer, split or crashed, and given another spread."""
    traded = wandering(300, seed).assign(spread=0.0)
    later = wandering(edited_from + later_bars, seed + 1).assign(spread=0.5)[edited_from:]
    if later_bars:
        later[PRICES] *= jump * traded["close"][edited_from - 1] / later["open"].iloc[0]

    def past(bars):
        options = {"horizon": horizon, "min_train": 60, "stop_loss": "1atr", "take_profit": "1%", "jobs": 1}
        equity = sb.backtest(bars, **learner, **options).equity
        return equity[equity["date"] < traded["date"][edited_from - 1]]

    pd.testing.assert_frame_equal(past(traded), past(pd.concat([traded[:edited_from], later])), rtol=1e-9)


def with_dividends(total_return, paid):
    """The bars as traded, if `paid` gives each bar's dividend as a share of the price."""
    kept = np.cumprod(1 - paid)
    traded = total_return.assign(**{role: total_return[role] * kept for role in PRICES})
    return traded.assign(adjusted_close=total_return["close"] * kept[-1])


def test_learning_sees_the_total_return_and_no_later_dividend():
    bars = wandering(600, every="D")
    paid = 0.03 * (np.arange(600) % 90 == 89)
    plain, paying, early = (
        sb.backtest(traded, learner="logistic").equity
        for traded in (bars, with_dividends(bars, paid), with_dividends(bars[:400], paid[:400]))
    )
    pd.testing.assert_frame_equal(paying, plain, rtol=1e-6)
    pd.testing.assert_frame_equal(early[:-1], paying[: len(early) - 1], rtol=1e-9)


def test_a_trade_lists_prices_as_traded_and_its_dividends():
    traded = spelt(100, 100, 98, 98, adjusted_close=98.0)
    result = outcome(traded, [1], spread=0, lots=10)
    [trade] = result["trades"]
    assert [trade[key] for key in ("entry_price", "exit_price", "dividends", "profit")] == [100, 98, 20, 0]
    assert result["dividends_counted"]


def test_stops_are_chosen_on_earlier_bars_and_the_result_is_of_later_ones():
    sides, traded = np.random.default_rng(0).choice([1, -1, 0], 600), wandering(600, 2)
    tuned = outcome(traded, sides, stop_loss="1:2:0.5%", take_profit=[0.3, 1.5])

    def net(part, stop, target):
        return outcome(traded[part], sides[part], stop_loss=f"{stop}%", take_profit=target)["figures"][
            "net_profit"
        ]

    cells = [(stop, target) for stop in (1, 1.5, 2) for target in (0.3, 1.5)]
    best = max(cells, key=lambda cell: net(slice(300), *cell))
    assert (tuned["stop_loss"]["amount"], tuned["take_profit"]["amount"]) == best
    later = [net(slice(300, None), *cell) for cell in cells]
    assert [cell["later"]["net_profit"] for cell in tuned["tuning"]["cells"]] == later
    assert max(later) > tuned["figures"]["net_profit"] == later[cells.index(best)]


def test_riding_a_trend_is_no_edge():
    rising = wandering(1500)
    rising[PRICES] *= np.exp(0.002 * np.arange(1500))[:, np.newaxis]
    result = outcome(rising, np.ones(1500), take_profit="3%")
    assert result["verdict"] == "No evidence of an edge: luck cannot be ruled out."


def test_the_same_trades_get_the_same_luck_however_they_are_written():
    sides = dated(WALK, np.sign(WALK["close"].diff(20).bfill()))
    ways = [
        {"signals": sides},
        {"signals": sides[sides.diff() != 0]},
        {"positions": sides[sides.diff() != 0]},
    ]
    first, *others = (sb.backtest(WALK, **way).to_dict() for way in ways)
    assert all((other["luck"], other["trades"]) == (first["luck"], first["trades"]) for other in others)


def right_so_often(share, count=1500):
    return np.sign(MOVES[:count]) * np.where(np.random.default_rng(1).random(count) < share, 1, -1)


def test_an_edge_needs_enough_trades_and_a_profit():
    assert outcome(WALK, right_so_often(0.62))["edge"]
    assert outcome(WALK, right_so_often(0.62), spread="0.4%")["verdict"].endswith(": it made no money.")
    few = np.sign(MOVES) * (MOVES.abs().rank(ascending=False) <= 10)
    assert "too few trades" in outcome(WALK, few, max_bars=1)["verdict"]


def test_hindsight_is_named_only_if_even_the_low_end_of_the_interval_is_too_high():
    sides = right_so_often(0.78)
    assert not outcome(WALK[:150], sides[:150])["looks_ahead"]
    assert outcome(WALK, right_so_often(0.9))["looks_ahead"]


def test_hindsight_of_several_bars_is_named():
    result = outcome(WALK, np.sign(WALK["close"].shift(-10) - WALK["close"]).fillna(0))
    assert (result["looks_ahead"], result["edge"]) == (True, False)


def test_a_column_that_gives_the_label_away_is_no_edge():
    result = sb.backtest(
        WALK, learner="logistic", features=pd.DataFrame({"date": WALK["date"], "tip": MOVES})
    )
    assert not result.to_dict()["edge"]
    assert "tip of --features gives the label away" in str(result)


def test_a_profit_that_swaps_could_take_is_no_edge():
    pair, sides = WALK.assign(ticker="EURUSD"), right_so_often(0.62)
    even = outcome(pair, sides, spread="0.01%")["break_even_spread"]["amount"]
    result = outcome(pair, sides, spread=f"{even * 0.999:.9f}%")
    assert (
        result["verdict"]
        == "No evidence of an edge: swaps, which are not counted, could take all its profit."
    )
    assert result["possible_swaps"] == pytest.approx(10_000 * 62 * 0.02 / 365, rel=0.1)


def test_only_what_is_borrowed_could_pay_swaps():
    traded = spelt(*[100] * 75)
    swaps = [
        outcome(traded, [side], **terms)["possible_swaps"]
        for side, terms in ((1, {}), (-1, {}), (1, {"lots": 200, "leverage": 5}))
    ]
    assert swaps == pytest.approx([0, 40, 80])


def test_profit_from_one_hour_is_named_and_every_breakdown_adds_up():
    at_nine = WALK["date"].dt.hour == 8
    result = sb.backtest(
        WALK,
        signals=dated(WALK, np.where(at_nine, np.sign(MOVES), right_so_often(0.5))),
        max_bars=1,
        spread=0,
    )
    data = result.to_dict()
    assert "one hour of entry, 09:00" in " ".join(str(result).split())
    for parts in (data["by_hour"], data["by_side"]):
        assert sum(part["net_profit"] for part in parts) == pytest.approx(data["figures"]["net_profit"])
    assert [part["trades"] for part in data["by_side"]] == [
        data["figures"][f"{side}_trades"] for side in ("long", "short")
    ]


def test_profit_from_one_year_and_a_few_trades_is_named():
    closes = np.where(np.arange(1200) < 500, 100, 120) + np.arange(1200) / 1000
    result = outcome(spelt(*closes), np.ones(1200), max_bars=30)
    assert list(result["concentration"]) == ["one year, 2025", "a few trades, the best 5"]
    assert result["by_hour"] is None


def test_the_accuracy_and_its_baseline_look_as_far_ahead_as_the_horizon():
    traded = spelt(*(100 + np.arange(60) + 3 * (np.arange(60) % 2)))
    near, far = (outcome(traded, np.ones(60), horizon=horizon)["accuracy"] for horizon in (1, 2))
    assert (near["majority"], far["majority"], far["value"]) == (pytest.approx(30 / 59), 1, 1)


def test_a_position_lives_through_a_split_and_is_listed_in_traded_prices():
    result = outcome(spelt(400, 404, 101, 102, 96), [1], lots=10, spread=0, stop_loss=20)
    [trade] = result["trades"]
    assert (trade["entry_price"], trade["exit_price"], trade["reason"], trade["units"]) == (
        404,
        96,
        "stop",
        10,
    )
    assert trade["profit"] == result["buy_and_hold"]["net_profit"] == -200


def test_after_a_split_sizes_and_distances_are_in_the_new_shares():
    [trade] = outcome(spelt(400, 100, "100/100/97/99"), [0, 1], lots=10, spread=0.1, stop_loss=2)["trades"]
    assert (trade["exit_price"], trade["units"], trade["profit"]) == (98, 10, -21)


def test_buy_and_hold_ignores_the_strategys_exits():
    traded = spelt(100, 100, 110, 120, 130)
    result = outcome(traded, [-1, 1], long_only=True, max_bars=1, spread=0)
    assert [(trade["side"], trade["reason"]) for trade in result["trades"]] == [("long", "time")]
    assert (result["buy_and_hold"]["trades"], result["buy_and_hold"]["net_profit"]) == (1, 3000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hold": True}, "--hold needs"),
        ({"stop_loss": "1:101:1", "take_profit": "1:100:1"}, "10,000 cells"),
        ({"stop_loss": [1, 2]}, "longer period"),
        ({"stoploss": 1}, "Did you mean stop_loss"),
        ({"first": "soon"}, "--from 'soon' is not a date"),
    ],
)
def test_plans_that_cannot_work_are_refused(options, message):
    with pytest.raises(StockboostError, match=message):
        outcome(spelt(1, 1, 1), [1], **options)
