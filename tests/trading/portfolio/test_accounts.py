import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import stockboost as sb
from tests.trading.markets import spelt
from tests.trading.portfolio.markets import FREE, listed, market, ragged, wide

PRICES = market(6, 120)


def random_weights(prices, seed=0, least=-0.2):
    closes = wide(prices)[2::4]
    weights = np.random.default_rng(seed).uniform(least, 0.16, closes.shape)
    return pd.DataFrame(np.where(np.abs(weights) < 0.04, 0, weights), closes.index, closes.columns)


def weights_of(*rows):
    return pd.DataFrame(rows, columns=["date", "ticker", "weight"])


def plain_loop(prices, weights, rate, fee):
    bars = {date: day.set_index("ticker") for date, day in prices.groupby("date")}
    last_dates = prices.groupby("ticker")["date"].max()
    cash, shares, marks, wanted, equity = 10_000, {}, {}, None, {}
    for date, day in bars.items():
        marks |= day["open"].to_dict()
        if wanted is not None:
            worth = cash + sum(count * marks[ticker] for ticker, count in shares.items())
            halted = sum(abs(count) * marks[name] for name, count in shares.items() if name not in day.index)
            worth = min(worth, (max(wanted.abs().sum(), 1) * worth - halted) / wanted[day.index].abs().sum())
            for ticker in day.index:
                if change := wanted[ticker] * worth / marks[ticker] - shares.get(ticker, 0):
                    cash -= change * marks[ticker] + abs(change) * marks[ticker] * rate + fee
                    shares[ticker] = wanted[ticker] * worth / marks[ticker]
        marks |= day["close"].to_dict()
        for ticker in last_dates.index[(last_dates == date) & (date < max(bars))]:
            if value := shares.pop(ticker, 0) * marks[ticker]:
                cash += value - abs(value) * rate - fee
        equity[date] = cash + sum(count * marks[ticker] for ticker, count in shares.items())
        wanted = weights.loc[date] if date in weights.index else None
    return pd.Series(equity)[weights.index[0] :]


@pytest.mark.parametrize(
    ("costs", "rate", "fee"),
    [
        ({"spread": "0.2%", "slippage": "0.05%", "commission": "0.1%"}, 0.0025, 0),
        ({"commission": 1.5}, 0.0001, 1.5),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_the_equity_is_a_plain_loops_with_shorts_costs_and_ragged_tickers(costs, rate, fee, seed):
    prices, weights = ragged(PRICES), random_weights(PRICES, seed)
    result = sb.portfolio(prices, weights=listed(weights), **costs)
    assert_allclose(result.equity["equity"], plain_loop(prices, weights, rate, fee), rtol=1e-12)
    data, trades = result.to_dict(), result.trades
    figures = data["figures"]
    assert figures["trades"] == len(trades)
    assert figures["costs"] == pytest.approx(trades["value"].abs().sum() * rate + len(trades) * fee)
    assert sum(data["profit_by_ticker"].values()) == pytest.approx(figures["net_profit"] + figures["costs"])


def test_the_equity_is_vectorbts():
    vectorbt = pytest.importorskip("vectorbt")
    weights, closes = random_weights(PRICES, least=0), wide(PRICES)
    theirs = vectorbt.Portfolio.from_orders(
        closes,
        size=weights.reindex(closes.index).shift(),
        size_type="targetpercent",
        price=wide(PRICES, "open"),
        fees=0.001,
        init_cash=10_000,
        cash_sharing=True,
        call_seq="auto",
    )
    ours = sb.portfolio(PRICES, weights=weights, commission="0.1%", **FREE).equity
    assert_allclose(ours["equity"], theirs.value()[2:], rtol=1e-9)


def test_weights_are_reached_at_the_next_open_drift_and_leave_the_rest_in_cash():
    prices = pd.concat(
        [spelt(100, "110/121/110/121", 132, 132, 99, ticker="A"), spelt(50, 50, 50, 50, 55, ticker="B")]
    )
    weights = weights_of(("2024-01-01", "A", 0.5), ("2024-01-03", "B", 1))
    result = sb.portfolio(prices, weights=weights, **FREE)
    assert_allclose(result.equity["equity"], [10_000, 10_500, 11_000, 11_000, 12_100])
    assert result.to_dict()["figures"]["turnover"] == pytest.approx((0.5 / 2 + (6 + 11) / 11 / 2) / 2)


def test_money_that_a_halted_holding_ties_up_is_not_spent_again():
    prices = pd.concat([spelt(*[100] * 5, ticker="A").drop(index=2), spelt(50, 50, 50, 55, 55, ticker="B")])
    result = sb.portfolio(
        prices, weights=weights_of(("2024-01-01", "A", 0.4), ("2024-01-02", "B", 1)), **FREE
    )
    assert result.trades["value"].tolist() == [4000, 6000]
    assert result.equity["equity"].iloc[-1] == pytest.approx(10_600)


def test_a_date_without_bars_is_reached_at_the_very_next_open():
    friday, sunday = (
        sb.portfolio(PRICES, weights=weights_of((date, "T00", 1))).trades
        for date in ("2018-01-05", "2018-01-07")
    )
    assert friday.equals(sunday)
    assert friday["date"].tolist() == [pd.Timestamp("2018-01-08")]


@pytest.mark.parametrize(("time", "fill"), [("", "02"), (" 00:00", "02"), (" 09:00", "01 10:00")])
def test_on_hourly_bars_a_days_weights_wait_for_its_end(time, fill):
    prices = spelt(*range(100, 160), every="h")
    trades = sb.portfolio(prices, weights=weights_of((f"2024-01-01{time}", "ACME", 1))).trades
    assert trades["date"].tolist() == [pd.Timestamp(f"2024-01-{fill}")]


def test_a_ticker_may_be_spelt_as_another_vendor_does():
    prices = pd.concat([spelt(100, 101, 102), spelt(100, 101, ticker="BRK-B")])
    trades = sb.portfolio(prices, weights=weights_of(("2024-01-01", "brk.b", 1))).trades
    assert trades[["ticker", "reason"]].to_numpy().tolist() == [["BRK-B", "rebalance"], ["BRK-B", "end"]]


@pytest.mark.parametrize(("weight", "net_return"), [(1, 100 / 98 - 1), (-1, 1 - 100 / 98)])
def test_longs_receive_dividends_and_shorts_pay_them(weight, net_return):
    prices = spelt(100, 100, 100, 100, adjusted_close=[98, 98, 100, 100])
    result = sb.portfolio(prices, weights=weights_of(("2024-01-01", "ACME", weight)), **FREE)
    assert result.to_dict()["figures"]["net_return"] == pytest.approx(net_return)
    assert "Dividends are counted" in str(result)


def test_a_split_loses_nothing():
    prices = spelt(400, 400, 404, 101, 102)
    result = sb.portfolio(prices, weights=weights_of(("2024-01-01", "ACME", 1)), **FREE)
    assert result.to_dict()["figures"]["net_return"] == pytest.approx(0.02)


def test_the_baseline_holds_every_listed_ticker_equally_and_pays_no_fee():
    prices = ragged(PRICES)
    has_bar = wide(prices).notna()[::5]
    equal = has_bar.div(has_bar.sum(axis="columns"), axis="index")
    result = sb.portfolio(prices, weights=equal * [0, 0, 0, 0, 1, 0], commission=5)
    assert_allclose(result.equity["buy_and_hold"], plain_loop(prices, equal, 0.0001, 0))


def test_an_account_that_loses_everything_stops():
    prices = spelt(100, 100, 120, 140, 110, 90)
    weights = weights_of(("2024-01-01", "ACME", -3), ("2024-01-05", "ACME", -3))
    result = sb.portfolio(prices, weights=weights, **FREE)
    assert_allclose(result.equity["equity"], [10_000, 10_000, 4000, -2000, -2000, -2000])
    assert "lost everything on 2024-01-04" in str(result)


def test_from_and_to_cut_the_period_and_earlier_weights_count_at_its_start():
    weights = weights_of(("2018-01-02", "T05", 1), ("2018-01-09", "T04", 1), ("2018-03-01", "T03", 1))
    result = sb.portfolio(ragged(PRICES), weights=weights, first="2018-02-01", last="2018-02-15", **FREE)
    assert result.equity["date"].iloc[[0, -1]].astype(str).tolist() == ["2018-02-01", "2018-02-15"]
    gain = wide(PRICES).loc["2018-02-15", "T04"] / wide(PRICES, "open").loc["2018-02-02", "T04"]
    assert result.equity["equity"].iloc[-1] == pytest.approx(10_000 * gain)
    assert result.to_dict()["latest_weights"] == {"T04": 1}


def test_daily_bars_with_different_hours_share_their_dates():
    later = PRICES.assign(date=PRICES["date"] + pd.to_timedelta((PRICES["ticker"] == "T01") * 16, "h"))
    these, those = (sb.portfolio(prices, weights=random_weights(PRICES)).equity for prices in (PRICES, later))
    assert these.equals(those)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (weights_of(("2018-01-05", "NOPE", 1)), "has weights of NOPE"),
        (weights_of(("2018-01-05", "T00", 60), ("2018-01-05", "T01", 40)), "Write 25% as 0.25"),
        (weights_of(("2018-01-05", "T00", 0.5), ("2018-01-05", "T00", 0.4)), "another weight"),
        (weights_of(("2018-01-05", "T00", 0.5), ("2018-01-05", "T01", None)), "has no weight"),
        (weights_of(("2018-01-05", "T00", "half")), "where a finite number belongs"),
        (weights_of(("2019-01-05", "T00", 1)), "The bars end on 2018-06-15"),
        (weights_of(("2018-01-05", "T00", 1)).drop(columns="ticker"), "needs date, ticker and weight"),
    ],
)
def test_unusable_weights_are_refused(weights, message):
    with pytest.raises(sb.StockboostError, match=message):
        sb.portfolio(PRICES, weights=weights)


def test_hourly_and_daily_bars_are_not_mixed():
    prices = pd.concat([spelt(*range(100, 160), every="h"), spelt(*range(100, 110), ticker="B")])
    with pytest.raises(sb.StockboostError, match="ACME has several bars a day, and B has one"):
        sb.portfolio(prices, weights=weights_of(("2024-01-01", "B", 1)))
