import numpy as np
import pandas as pd
import pytest

from stockboost.trading.account import FREE, Account, Exits
from stockboost.trading.bars import prepare_bars
from stockboost.trading.distances import Distance
from stockboost.trading.performance import returns_by_year
from stockboost.trading.tester import Tester
from tests.trading.markets import spelt, wandering

SIGNALS = np.random.default_rng(0).choice([1, -1, 0], 400)


def trader(traded, **terms):
    return Tester(*prepare_bars(traded), Account(**terms))


def test_every_figure_of_a_worked_example():
    """Long 10 from 100 to 104, short to 107, which is its stop, and flat for the last two bars."""
    traded = spelt(100, 100, 106, 104, "104/108/104/105", 105, 105)
    terms = {"deposit": 2000, "lots": 10, "spread": Distance(0.5), "commission": Distance(1)}
    run = trader(traded, **terms).run(np.array([1, 0, -1, 0, 0, 0, 0]), Exits(Distance(3)))
    equity = pd.Series([2000, 1994, 2054, 2027, 1996, 1996, 1996])
    returns = equity.pct_change()
    assert run.equity.tolist() == equity.tolist()
    assert run.figures == pytest.approx(
        {
            "net_profit": -4,
            "net_return": -0.002,
            "growth_rate": 0.998 ** (365.25 / 6) - 1,
            "costs": 14,
            "gross_profit": 33,
            "gross_loss": 37,
            "profit_factor": 33 / 37,
            "expected_payoff": -2,
            "win_rate": 0.5,
            "exposure": 4 / 6,
            "trades": 2,
            "long_trades": 1,
            "short_trades": 1,
            "ambiguous_bars": 0,
            "max_drawdown": 58,
            "max_drawdown_share": 58 / 2054,
            "recovery_factor": -4 / 58,
            "sharpe_ratio": returns.mean() / returns.std() * 365.25**0.5,
        }
    )


def test_the_drawdown_is_the_deepest_fall_from_any_peak():
    run = trader(wandering(400)).run(SIGNALS, Exits())
    peaks = np.maximum.accumulate(run.equity)
    assert run.figures["max_drawdown"] == pytest.approx((peaks - run.equity).max())
    assert run.figures["max_drawdown_share"] == pytest.approx((1 - run.equity / peaks).max())


@pytest.mark.parametrize(
    ("recorded", "given", "paid"),
    [
        (None, None, 0.02),
        ([9, 0.3, 9], None, 0.3),
        ([0.4, 0, 9], None, 0.4),
        ([0, 0, 9], None, 0.02),
        ([9, 9, 9], FREE, 0),
    ],
    ids=["the default", "the entry bar's", "the last one known", "never a later one", "turned off"],
)
def test_which_spread_is_paid(recorded, given, paid):
    traded = spelt(100, 100, 100, **({"spread": recorded} if recorded else {}))
    assert trader(traded, lots=1, spread=given).run(np.array([1, 0, 0]), Exits()).net == pytest.approx(-paid)


@pytest.mark.parametrize(
    ("ticker", "prices", "dollars"), [("EURUSD", (1.1, 1.105), 50), ("USDJPY", (124.5, 125), 40)]
)
def test_fifty_pips_on_a_tenth_of_a_lot(ticker, prices, dollars):
    account = {"deposit": 1000, "lots": 0.1, "spread": FREE}
    run = trader(spelt(prices[0], *prices, ticker=ticker), **account).run(np.array([1, 0, 0]), Exits())
    assert run.net == pytest.approx(dollars)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_grid_gives_what_single_runs_give(jobs):
    tester = trader(wandering(400))
    cells = [Exits(Distance(stop, "%"), target) for stop in (0.2, 0.5, 1) for target in (Distance(0.4), None)]
    grid = pd.DataFrame(tester.grid(SIGNALS, cells, jobs))
    assert grid.to_dict("records") == [tester.run(SIGNALS, exits).figures for exits in cells]


def test_the_sides_held_overnight_and_in_each_bar():
    traded = spelt(100, 100, 100, 100, "100/104/100/100", 100, 100)
    run = trader(traded).run(np.array([1, 0, -1, 0, 1, 0, 0]), Exits(Distance(3)))
    assert run.held_in_bar().tolist() == [0, 1, 1, -1, -1, 1, 1]
    assert run.held_overnight().tolist() == [0, 0, 1, 1, -1, 0, 1]


def test_a_years_return_starts_from_the_last_close_of_the_year_before():
    dates = pd.to_datetime(["2020-06-01", "2020-12-31", "2021-01-04", "2021-12-31"]).to_numpy()
    assert returns_by_year(dates, np.array([100, 110, 90, 99.0])).to_dict() == pytest.approx(
        {2020: 0.1, 2021: -0.1}
    )


def test_too_few_signals_never_reach_the_kernel():
    with pytest.raises(ValueError, match="a signal for each bar"):
        trader(wandering(400)).run(SIGNALS[:10], Exits())
