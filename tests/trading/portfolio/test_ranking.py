import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import spearmanr
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import Ridge

import stockboost as sb
from stockboost.trading.portfolio.rebalancing import Interval
from stockboost.trading.portfolio.selection import Selection
from stockboost.trading.portfolio.skill import rank_correlation, returns_by_fifth
from tests.trading.portfolio.markets import FREE, listed, market, ragged, wide

PLANTED = ragged(market(persistence=0.3))
NOISE = market(12, 600)
BARRIER = {"label": "barrier", "stop_loss": "3%", "take_profit": "3%", "max_bars": 5}


@pytest.mark.parametrize(
    "options",
    [
        {"learner": "lda"},
        {"learner": "lda", "top": 3, "bottom": 3},
        {"learner": "lda", **BARRIER},
        {"learner": "linear", "horizon": 10},
        {"learner": Ridge(), "rebalance": "3d"},
    ],
)
def test_a_planted_effect_is_found(options):
    data = sb.portfolio(PLANTED, indicators="returns", **options).to_dict()
    assert data["edge"]
    assert data["rank_correlation"]["low"] > 0
    assert data["returns_by_fifth"][-1] > data["returns_by_fifth"][2] > data["returns_by_fifth"][0]


def test_the_spread_that_is_said_to_end_the_lead_does():
    prices = market(persistence=0.4)
    said = re.search(r"further\sspread\sof\sabout\s(\S+%)", str(sb.portfolio(prices, learner="lda", **FREE)))
    last = sb.portfolio(prices, learner="lda", spread=said[1]).equity.iloc[-1]
    assert last["equity"] == pytest.approx(last["buy_and_hold"], rel=0.02)


def test_noise_in_a_rising_market_is_no_edge():
    results = [sb.portfolio(ragged(market(10, 600, seed, drift=0.002)), learner="lda") for seed in range(8)]
    assert not any(result.edge for result in results)


def test_an_effect_that_costs_eat_is_no_edge_though_the_market_rose():
    prices = market(persistence=0.3, drift=0.006)
    data = sb.portfolio(prices, learner="lda", indicators="returns", commission="1.2%").to_dict()
    assert data["figures"]["net_profit"] > 0
    assert data["verdict"] == "No evidence of an edge: holding every ticker equally did as well."


@pytest.mark.parametrize("options", [{}, {"horizon": 12}, BARRIER])
def test_later_bars_change_no_earlier_score(options):
    day = pd.Timestamp("2019-09-13")
    later = NOISE["date"] > day
    other = market(12, 600, seed=1)
    moves = (other["close"] / other["open"]).where(later, 1)
    edited = NOISE.assign(**{role: NOISE[role] * moves for role in ("open", "high", "low", "close")})
    these, those = (
        sb.portfolio(prices, learner="lda", refit_every=5, **options).scores for prices in (NOISE, edited)
    )
    assert these[:day].equals(those[:day])
    assert not these.equals(those)


LESSONS = []


class Recorder(RegressorMixin, BaseEstimator):
    """Keeps what each copy of it was taught, and scores by the first column."""

    def fit(self, features, target):
        LESSONS.append((features, target))
        return self

    def predict(self, features):
        return features[:, 0]


def test_the_label_is_the_lead_from_the_next_open_to_that_after_the_next_rebalance():
    LESSONS.clear()
    sb.portfolio(NOISE, learner=Recorder(), indicators="returns:1", min_train=100, window=50, jobs=1)
    features, target = LESSONS[0]
    mondays = wide(NOISE, "open")[5::5].to_numpy()
    returns = (mondays[1:] / mondays[:-1] - 1)[10:20]  # of the 20 weeks to train on, the last 10
    assert_allclose(target, (returns - returns.mean(axis=1, keepdims=True)).ravel(), atol=1e-12)
    assert_allclose(features[:, 0], wide(NOISE).pct_change()[4::5][10:20].to_numpy().ravel(), atol=1e-12)


def test_a_horizon_ends_the_label_instead():
    LESSONS.clear()
    sb.portfolio(NOISE, learner=Recorder(), indicators="returns:1", horizon=2, jobs=1)
    opens = wide(NOISE, "open").to_numpy()
    returns = opens[7] / opens[5] - 1
    assert_allclose(LESSONS[0][1][:12], returns - returns.mean(), atol=1e-12)


def test_half_of_each_dates_tickers_beat_the_others():
    class Classifier(ClassifierMixin, BaseEstimator):
        fit = Recorder.fit

        def predict(self, features):
            return np.zeros(len(features), int)

    LESSONS.clear()
    sb.portfolio(NOISE, learner=Classifier(), jobs=1)
    assert set(LESSONS[-1][1].reshape(-1, 12).sum(axis=1)) == {6}


def test_holding_whatever_is_listed_in_a_rising_market_is_not_timing():
    prices = market(24, 720, drift=0.005)
    day, ticker = prices["date"].factorize()[0], prices["ticker"].factorize()[0]
    prices = prices[day // 120 == ticker // 4]  # four tickers at a time
    has_bar = wide(prices).notna()[::5]
    assert sb.portfolio(prices, weights=has_bar / 4).to_dict()["luck"]["chance"] > 0.1


def test_a_small_stake_is_compared_with_as_small_a_stake_in_the_market():
    prices = market(persistence=0.3, drift=0.002)
    holdings = sb.portfolio(prices, learner="lda").holdings
    data = sb.portfolio(prices, weights=holdings.assign(weight=holdings["weight"] / 10)).to_dict()
    assert data["figures"]["net_profit"] < data["buy_and_hold"]["net_profit"]
    assert data["edge"]


def test_own_features_go_to_their_own_ticker_and_date():
    mine = (
        listed(wide(NOISE).rank(axis="columns"))
        .rename(columns={"weight": "mine"})
        .sample(frac=1, random_state=0)
    )
    scores = sb.portfolio(NOISE, learner=Recorder(), indicators="none", features=mine).scores
    assert_allclose(scores, wide(NOISE).rank(axis="columns").loc[scores.index])


@pytest.mark.parametrize("days", [1, 5])
def test_a_column_of_future_returns_is_named_not_celebrated(days):
    future = listed(wide(NOISE).pct_change(days).shift(-days)).rename(columns={"weight": "hunch"})
    data = sb.portfolio(NOISE, learner="lda", features=future).to_dict()
    assert (data["edge"], data["leaks"]) == (False, ["hunch"])
    assert "hunch of --features gives the label away" in data["verdict"]


def test_weights_that_know_the_future_are_named():
    best = wide(NOISE)[::5].pct_change().shift(-1).rank(axis="columns") > 9
    result = sb.portfolio(NOISE, weights=best / 3)
    assert not result.edge
    assert "look ahead" in result.to_dict()["verdict"]


@pytest.mark.parametrize("every", [1, 10])
def test_weights_that_know_the_next_bars_direction_are_named(every):
    prices = market(8, 500)
    weights = np.sign(wide(prices).diff().shift(-1))[::every] / 8
    assert "look ahead" in sb.portfolio(prices, weights=weights).to_dict()["verdict"]


def test_being_long_in_a_boom_is_not_looking_ahead():
    prices = market(8, 500, drift=0.01)
    assert (
        "look ahead" not in sb.portfolio(prices, weights=wide(prices)[::20] * 0 + 1 / 8).to_dict()["verdict"]
    )


def test_the_holdings_as_a_table_of_weights_give_the_same_result():
    learned = sb.portfolio(PLANTED, learner="lda", top=4, bottom=2)
    replayed = sb.portfolio(PLANTED, weights=learned.holdings)
    assert replayed.equity.equals(learned.equity)
    assert (replayed.edge, replayed.to_dict()["luck"]) == (True, learned.to_dict()["luck"])


def test_a_few_lucky_changes_are_too_few():
    best = (
        wide(PLANTED)[::60].pct_change(fill_method=None).shift(-1).rank(axis="columns", ascending=False) <= 3
    )
    assert "changed too seldom" in sb.portfolio(PLANTED, weights=best / 3).to_dict()["verdict"]


def test_only_tickers_that_have_a_bar_and_have_warmed_up_are_scored(caplog):
    brief = market(1, 10).assign(ticker="NEW")
    scores = sb.portfolio(pd.concat([PLANTED, brief]), learner="lda").scores
    closes = wide(PLANTED)
    is_ready = closes.notna() & (closes.notna().cumsum() >= 28)
    assert np.array_equal(scores.drop(columns="NEW").notna(), is_ready.loc[scores.index])
    assert "Never ranked: NEW" in caplog.text


def test_the_number_of_threads_changes_nothing():
    these, those = (sb.portfolio(NOISE, learner="lda", jobs=jobs, **FREE).to_dict() for jobs in (1, 2))
    assert these == those


@pytest.mark.parametrize(
    ("selection", "scores", "weights"),
    [
        (Selection(2), [3, 1, np.nan, 2], [0.5, 0, 0, 0.5]),
        (Selection(), [3, 1, np.nan, 2], [1, 0, 0, 0]),
        (Selection(2, 1), [3, 1, np.nan, 2], [0.25, -0.5, 0, 0.25]),
        (Selection(0, 2), [3, 1, np.nan, 2], [0, -0.5, 0, -0.5]),
        (Selection(2, 2), [3, 1, np.nan, np.nan], [0.5, -0.5, 0, 0]),
        (Selection(1, 1), [1, 1, 1, 1], [0.5, 0, 0, -0.5]),
        (Selection(1, 1), [np.nan] * 4, [0] * 4),
    ],
)
def test_the_best_are_bought_and_the_worst_sold_short(selection, scores, weights):
    assert selection.weights(np.array([scores], float)).tolist() == [weights]


@pytest.mark.parametrize(
    ("every", "days"),
    [
        ("1w", ["03-22", "03-29", "04-05", "04-09"]),
        ("1m", ["03-29", "04-09"]),
        ("q", ["03-29", "04-09"]),
        ("6d", ["03-27", "04-04", "04-09"]),
        (6, ["03-27", "04-04", "04-09"]),
    ],
)
def test_rebalances_are_at_the_last_bar_of_each_interval(every, days):
    dates = pd.bdate_range("2024-03-20", "2024-04-09")
    assert dates[Interval.parse(every).closing_bars(dates.to_numpy())].strftime("%m-%d").tolist() == days


def test_the_rank_correlation_is_scipys_with_gaps_and_ties():
    random = np.random.default_rng(0)
    scores, outcomes = random.integers(0, 4, (40, 9)).astype(float), random.normal(size=(40, 9))
    scores[::3, 0] = outcomes[::4, 1] = np.nan
    each = pd.Series([spearmanr(*pair, nan_policy="omit")[0] for pair in zip(scores, outcomes, strict=True)])
    expected = [each.mean(), each.mean() - 1.96 * each.sem(), each.mean() + 1.96 * each.sem(), 40]
    assert_allclose(rank_correlation(scores, outcomes), expected, atol=1e-5)


def test_returns_by_fifth_run_from_the_lowest_score_to_the_highest():
    scores = np.array([[9.0, 8, 7, 6, 5, 4, 3, 2, 1, 0]])
    assert_allclose(returns_by_fifth(scores, scores / 100), [0.005, 0.025, 0.045, 0.065, 0.085])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 10, "bottom": 3}, "ask for 13 tickers, and there are 12"),
        ({"top": 0}, "--top must be"),
        ({"tickers": "T00"}, "at least two tickers"),
        ({"rebalance": "1 fortnight"}, "is not a number of bars"),
        ({"rebalance": "1y"}, "Learning needs 13 rebalances"),
        ({"first": "2020-04-16"}, "no rebalance to trade"),
        ({"label": "return"}, "lda needs classes"),
        ({"stop_loss": "2%"}, "only define --label barrier"),
        ({"weights": pd.DataFrame()}, "Give either"),
        ({"weights": pd.DataFrame(), "learner": None, "top": 3}, "need --learner"),
    ],
)
def test_impossible_requests_are_refused(options, message):
    with pytest.raises(sb.StockboostError, match=message):
        sb.portfolio(NOISE, **{"learner": "lda"} | options)
