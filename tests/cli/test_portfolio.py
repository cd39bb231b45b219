import json

import pandas as pd
import pytest

from tests.trading.markets import saved
from tests.trading.portfolio.markets import market, ragged


@pytest.fixture
def prices(tmp_path):
    return saved(ragged(market(10, 500)), tmp_path / "prices.csv")


def test_a_learners_files_replay_to_the_same_figures(cli, prices):
    files = ["--holdings", "weights.csv", "--equity", "equity.csv", "--trades", "trades.csv"]
    learned = json.loads(
        cli("portfolio", prices, "--learner", "lda", "--top", 3, *files, "--format", "json").stdout
    )
    replayed = json.loads(cli("portfolio", prices, "--weights", "weights.csv", "--format", "json").stdout)
    for key in ("figures", "buy_and_hold"):
        assert replayed[key] == pytest.approx(learned[key])
    assert (learned["edge"], len(learned["latest_weights"])) == (False, 3)
    assert len(pd.read_csv("trades.csv")) == learned["figures"]["trades"]
    assert pd.read_csv("equity.csv")["equity"].iloc[-1] == pytest.approx(
        10_000 + learned["figures"]["net_profit"]
    )


def test_a_folder_of_files_is_the_same_market_and_tickers_picks_from_it(cli, prices, tmp_path):
    (tmp_path / "market").mkdir()
    for ticker, own in pd.read_csv(prices, dtype=str).groupby("ticker"):
        saved(own.drop(columns="ticker"), tmp_path / "market" / f"{ticker}.csv")
    options = ["--learner", "lda", "--tickers", "T00,T04,T05"]
    printed = cli("portfolio", "market", *options).stdout
    assert printed == cli("portfolio", prices, *options).stdout
    assert "3 tickers from" in printed


def test_the_report_says_what_a_ranking_is_judged_by(cli, prices, tmp_path):
    printed = " ".join(cli("portfolio", prices, "--learner", "lda", "--html", "page.html").stdout.split())
    for words in (
        "All held equally",
        "Turnover",
        "Rank correlation",
        "Fifth of the score",
        "flatters the past",
    ):
        assert words in printed
    page = (tmp_path / "page.html").read_text("utf-8")
    assert all(title in page for title in ("Equity and drawdown", "Returns by fifth", "Profit by ticker"))


def test_an_input_is_never_overwritten(cli, prices):
    assert (
        "is an input" in cli("portfolio", prices, "--learner", "lda", "--equity", prices, fails=True).stderr
    )
