"""Each fill rule on bars spelt out, then the loop against a plain one and against backtesting.py."""

import numpy as np
import pytest
import talib
from numpy.testing import assert_allclose

from benchmarks.peers.following import UNITS, backtester
from stockboost.engine.fills import REASONS
from stockboost.trading.account import FREE, Account, Exits, TradeRules
from stockboost.trading.bars import prepare_bars
from stockboost.trading.distances import Distance
from stockboost.trading.tester import Tester, barrier_outcomes
from tests.trading.markets import PRICES, spelt, wandering

FIVES = Exits(Distance(5), Distance(5))
pytestmark = pytest.mark.filterwarnings("ignore:::backtesting")

QUIET = "100/101/99/100"


def run(traded, signals, exits=FIVES, target_first=False, **terms):
    rules = TradeRules(**{name: terms.pop(name) for name in vars(TradeRules()) if name in terms})
    tester = Tester(*prepare_bars(traded), Account(**{"spread": FREE, "lots": 1} | terms), rules)
    return tester.run(np.pad(signals, (0, len(traded) - len(signals))), exits, target_first=target_first)


def listed(result):
    """Side, entry bar and price, exit bar and price, reason."""
    fields = ["side", "entry_bar", "entry_price", "exit_bar", "exit_price", "reason"]
    return [(*trade[:-1], REASONS[trade[-1]]) for trade in result.trades[fields].tolist()]


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("later", "bar", "price", "reason", "ambiguous"),
    [
        ([QUIET, "100/106/94/101"], 2, 95, "stop", 1),
        ([QUIET, "107/108/94/96"], 2, 107, "target", 0),
        ([QUIET, "88/90/86/89"], 2, 88, "stop", 0),
        ([QUIET, "88/110/86/89"], 2, 88, "stop", 0),
        (["100/101/93/99", QUIET], 1, 95, "stop", 0),
        (["100/105/99/99", QUIET], 1, 105, "target", 0),
        ([QUIET, "100/101/95/99"], 2, 95, "stop", 0),
        ([QUIET, "100/104.99/95.01/102"], 2, 102, "end", 0),
    ],
)
def test_a_position_from_100_with_stop_and_target_5_away(side, later, bar, price, reason, ambiguous):
    traded = spelt(QUIET, *later)
    if side < 0:
        traded[PRICES], price = 200 - traded[["open", "low", "high", "close"]].to_numpy(), 200 - price
    result = run(traded, [side])
    assert listed(result) == [(side, 1, 100, bar, price, reason)]
    assert result.figures["ambiguous_bars"] == ambiguous


def test_a_signal_fills_at_the_next_open_and_the_stop_is_measured_from_there():
    assert listed(run(spelt(100, "110/111/104/106"), [1])) == [(1, 1, 110, 1, 105, "stop")]


def test_a_signal_on_the_last_bar_is_not_filled():
    assert listed(run(spelt(100, 100), [0, 1])) == []


def test_a_touch_triggers_whatever_the_rounding():
    for tenths in range(10_000, 10_040):
        entry, low, high = (round((tenths + step) / 10_000, 4) for step in (0, -30, 60))
        exits = Exits(Distance(30, "pips", 1e-4), Distance(60, "pips", 1e-4))
        for bar, reason in [
            (f"{entry}/{entry}/{low}/{entry}", "stop"),
            (f"{entry}/{high}/{entry}/{entry}", "target"),
        ]:
            assert listed(run(spelt(entry, bar), [1], exits))[0][-1] == reason


def test_the_opposite_assumption_takes_the_target():
    assert listed(run(spelt(100, "100/106/94/101"), [1], target_first=True)) == [
        (1, 1, 100, 1, 105, "target")
    ]


def test_only_an_opposite_signal_reverses_and_only_if_allowed():
    traded, signals = spelt(100, 100, 101, 102, 103, 104), [1, 0, 1, -1]
    assert listed(run(traded, signals)) == [(1, 1, 100, 4, 103, "signal"), (-1, 4, 103, 5, 104, "end")]
    assert listed(run(traded, signals, reverses=False)) == [(1, 1, 100, 5, 104, "end")]


@pytest.mark.parametrize("side", [1, -1])
def test_at_an_open_the_exit_comes_before_the_entry(side):
    assert listed(run(spelt(100, 100, 90), [1, side])) == [
        (1, 1, 100, 2, 90, "stop"),
        (side, 2, 90, 2, 90, "end"),
    ]


def test_slippage_worsens_every_fill_but_a_targets():
    won, lost = (
        run(spelt(100, 100, bar), [1], slippage=Distance(1)) for bar in ("100/107/99/100", "100/101/96/100")
    )
    assert listed(won) + listed(lost) == [(1, 1, 101, 2, 106, "target"), (1, 1, 101, 2, 95, "stop")]
    assert (won.figures["costs"], lost.figures["costs"]) == (1, 2)
    assert listed(run(spelt(100, 100), [1], slippage=Distance(6))) == [(1, 1, 106, 1, 94, "stop")]


def test_a_leveraged_account_is_closed_at_half_its_margin_and_trades_no_more():
    traded = spelt(1, 1, "1/1/0.9/1", 1, 1, ticker="EURUSD")
    result = run(traded, [1, 1, 1, 1], Exits(), deposit=1000, lots=0.5)
    assert listed(result) == [(1, 1, 1, 2, pytest.approx(0.985), "margin")]
    assert (result.equity[-1], result.stopped) == (pytest.approx(250), 2)


def test_an_account_stops_when_it_cannot_pay_the_next_margin():
    result = run(spelt(100, 100, "100/100/95/95", 100, 50), [1, 0, 1, 1], deposit=100)
    assert (len(result.trades), result.stopped, result.net) == (1, 3, -5)


def test_a_share_paid_in_full_is_never_sold_by_force_but_a_short_is():
    assert listed(run(spelt(100, "100/100/15/90"), [1], Exits(), lots=None))[0][-1] == "end"
    ruined = run(spelt(100, "100/250/100/110"), [-1], Exits(), lots=None)
    assert (listed(ruined), ruined.equity[-1]) == ([(-1, 1, 100, 1, 200, "margin")], 0)


@pytest.mark.parametrize("side", [1, -1])
def test_a_long_receives_a_dividend_and_a_short_pays_it(side):
    traded = spelt(100, 100, 98, 98, adjusted_close=98.0)
    assert run(traded, [side], Exits()).net == pytest.approx(0, abs=1e-8)
    assert run(traded.drop(columns="adjusted_close"), [side], Exits()).net == -2 * side


def test_a_stop_is_an_order_in_prices_as_traded():
    traded = spelt(100, 100, "98/98/95/96", 96, adjusted_close=[98, 98, 96, 96])
    [trade] = run(traded, [1]).trades
    assert (REASONS[trade["reason"]], trade["profit"]) == ("stop", pytest.approx(95 / 0.98 - 100))


@pytest.mark.parametrize("side", [1, -1])
def test_a_forced_close_in_another_currency_leaves_half_the_margin(side):
    traded = spelt(100, "100/120/80/100", ticker="USDJPY")
    assert run(traded, [side], Exits(), deposit=2000).equity[-1] == pytest.approx(500)


def test_a_forecast_expires_unless_a_stop_and_a_target_are_there():
    traded, signals = spelt(*[100] * 9), [1, 0, 1]
    assert listed(run(traded, signals, Exits(), expiry=3)) == [(1, 1, 100, 6, 100, "expiry")]
    assert listed(run(traded, signals, Exits(Distance(5)), expiry=3))[0][-1] == "expiry"
    assert listed(run(traded, signals, FIVES, expiry=3))[0][-1] == "end"


def plain_loop(traded, signals, stops, targets, rules):
    """Bar by bar, with the whole equity in each trade. `stops` and `targets` are by the signal's bar."""
    cash, side, fill, shares, entry, trades, equity = 10_000.0, 0, 0.0, 0.0, 0, [], [10_000.0]
    stop = target = 0.0

    def close(bar, price, reason):
        nonlocal cash, side
        trades.append((side, entry, fill, bar, pytest.approx(price), reason))
        cash += shares * side * (price - fill) - shares * traded["spread"][bar] * (side < 0)
        side = 0

    for bar, (opening, high, low, closing) in list(enumerate(traded[PRICES].to_numpy()))[1:]:
        signal = signals[bar - 1]
        if (side > 0 and opening <= fill - stop) or (side < 0 and opening >= fill + stop):
            close(bar, opening, "stop")
        if (side > 0 and opening >= fill + target) or (side < 0 and opening <= fill - target):
            close(bar, opening, "target")
        if side and ((signal == -side and rules.reverses) or (signal == 0 and rules.zero_closes)):
            close(bar, opening, "signal")
        if side and bar - entry == rules.max_bars:
            close(bar, opening, "time")
        if side and rules.expiry and side not in signals[max(bar - rules.expiry, 0) : bar]:
            close(bar, opening, "expiry")
        if not side and (signal > 0 or (signal < 0 and not rules.long_only)):
            side, fill, shares, entry = signal, opening, cash / opening, bar
            stop, target = stops[bar - 1], targets[bar - 1]
            cash -= shares * traded["spread"][bar] * (side > 0)
        if (side > 0 and low <= fill - stop) or (side < 0 and high >= fill + stop):
            close(bar, fill - side * stop, "stop")
        if (side > 0 and high >= fill + target) or (side < 0 and low <= fill - target):
            close(bar, fill + side * target, "target")
        equity.append(cash + shares * side * (closing - fill))
    if side:
        close(bar, closing, "end")
        equity[-1] = cash
    return trades, equity


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"reverses": False},
        {"long_only": True},
        {"max_bars": 3},
        {"max_bars": 4, "long_only": True, "reverses": False},
        {"zero_closes": True},
        {"expiry": 1},
        {"expiry": 4, "reverses": False},
    ],
    ids=str,
)
def test_random_signals_trade_as_in_a_plain_loop(rules, seed):
    random = np.random.default_rng(seed)
    traded = wandering(200, seed, gaps=0.7).round(dict.fromkeys(PRICES, 1))
    traded["spread"] = random.uniform(0.01, 0.05, 200)
    signals = random.choice([1, -1], 200) * (random.random(200) < random.choice([0.2, 0.9]))
    signals[:14] = 0
    stop, target = random.choice([0.15, 0.45, 2.05], 2)
    unit = "atr" if seed % 2 else ""
    sizes = talib.ATR(traded["high"], traded["low"], traded["close"]) if unit else np.ones(200)
    exits = Exits(Distance(stop, unit), None if "expiry" in rules else Distance(target, unit))
    result = run(traded, signals, exits, lots=None, spread=None, **rules)
    targets = sizes * (target if exits.target else np.inf)
    trades, equity = plain_loop(traded, signals, sizes * stop, targets, TradeRules(**rules))
    assert listed(result) == trades
    assert_allclose(result.equity, equity)


def test_a_barrier_outcome_is_that_of_a_lone_trade():
    traded, exits = wandering(60), Exits(Distance(0.5, "%"), Distance(1, "atr"))
    reasons, ends = barrier_outcomes(prepare_bars(traded)[0], exits, 3)
    alone = [run(traded, [0] * bar + [1], exits, max_bars=3).trades[0] for bar in range(59)]
    assert list(zip(reasons, ends, strict=True))[:-1] == [
        (trade["reason"], trade["exit_bar"]) for trade in alone
    ]
    assert {REASONS[reason] for reason in reasons} == {"stop", "target", "time", "end"}


def peer_trades(traded, signals, commission=0, **settings):
    signals = np.pad(signals, (0, len(traded) - len(signals)))
    trades = backtester(traded, signals, 1e7, commission).run(**settings)["_trades"]
    trades["Side"] = np.sign(trades["Size"])
    return trades[["Side", "EntryBar", "EntryPrice", "ExitBar", "ExitPrice", "PnL"]].to_numpy(float)


@pytest.mark.parametrize(
    ("stop", "target", "reverses", "gaps"),
    [
        (None, None, True, 0.3),
        (0.3, 0.6, True, 0),
        (0.6, 0.3, False, 0),
        (1.5, 1.5, True, 0.3),
        (1.5, None, True, 0.3),
    ],
)
def test_backtesting_py_agrees_trade_for_trade(stop, target, reverses, gaps):
    random, traded = np.random.default_rng(1), wandering(1500, gaps=gaps)
    signals = random.choice([1, -1, 0], 1500, p=[0.1, 0.1, 0.8])
    signals[[0, -1]] = 0
    exits = Exits(*(distance and Distance(distance) for distance in (stop, target)))
    result = run(
        traded, signals, exits, lots=UNITS, deposit=1e7, commission=Distance(0.1, "%"), reverses=reverses
    )
    ours = np.array(
        [
            (*trade[:5], profit)
            for trade, profit in zip(listed(result), result.trades["profit"], strict=True)
            if trade[5] != "end"
        ]
    )
    theirs = peer_trades(traded, signals, 0.001, stop=stop, target=target, reverses=reverses)
    assert len(theirs) == len(result.trades) > 100
    assert_allclose(ours, theirs[: len(ours)])


@pytest.mark.parametrize(
    ("later", "ours", "theirs"),
    [(["107/108/94/96", QUIET], 107, 95), (["101/103/99/102"], 102, 101)],
    ids=["it prefers the stop to an open beyond the target", "it ends at the last open"],
)
def test_where_backtesting_py_differs(later, ours, theirs):
    traded = spelt(QUIET, QUIET, QUIET, *later)
    assert listed(run(traded, [0, 1]))[0][4] == ours
    assert peer_trades(traded, [0, 1], stop=5, target=5)[0][4] == theirs
