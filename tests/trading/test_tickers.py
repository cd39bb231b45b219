import json

import pandas as pd
import pytest

import stockboost as sb
from stockboost.errors import StockboostError
from tests.trading.markets import saved, wandering

MARKET = {
    "EDGE": wandering(700, 1, ticker="EDGE", momentum=0.5),
    "LATE": wandering(700, 2, ticker="LATE")[150:],
    "WALK": wandering(700, 3, ticker="WALK"),
    "YOUNG": wandering(50, 4, ticker="YOUNG"),
}
PRICES = pd.concat(MARKET.values(), ignore_index=True)


@pytest.fixture(scope="module")
def result():
    return sb.backtest(PRICES, tickers="all", learner="logistic", stop_loss="2atr", jobs=1)


def by_ticker(data):
    return {row["ticker"]: row for row in data["results"]}


def test_each_ticker_trades_as_it_would_alone_but_its_luck_is_corrected(result):
    alone = sb.backtest(PRICES, ticker="WALK", learner="logistic", stop_loss="2atr")
    among = by_ticker(result.to_dict())["WALK"]
    assert among["figures"].items() <= alone.to_dict()["figures"].items()
    assert among["luck"]["chance"] > among["chance_alone"] == alone.to_dict()["luck"]["chance"]
    assert result.trades.query("ticker == 'WALK'")["profit"].tolist() == alone.trades["profit"].tolist()


def test_the_planted_edge_is_found_and_a_ticker_with_too_few_bars_is_named(result):
    rows = by_ticker(result.to_dict())
    assert {ticker: row["edge"] for ticker, row in rows.items()} == {
        ticker: ticker == "EDGE" for ticker in MARKET
    }
    assert "needs at least 280 bars, and there are 50" in rows["YOUNG"]["error"]
    assert max(map(len, str(result).splitlines())) <= 100


def test_a_folder_on_threads_gives_what_a_frame_gives(cli, tmp_path, result):
    (tmp_path / "prices").mkdir()
    for ticker, bars in MARKET.items():
        saved(bars.drop(columns="ticker"), tmp_path / "prices" / f"{ticker}.csv")
    options = [
        "--learner",
        "logistic",
        "--stop-loss",
        "2atr",
        "--jobs",
        2,
        "--format",
        "json",
        "--html",
        "out.html",
    ]
    rows = by_ticker(json.loads(cli("backtest", "prices", "--tickers", "all", *options).stdout))
    for ticker in ("EDGE", "LATE", "WALK"):
        expected = by_ticker(result.to_dict())[ticker]
        assert (rows[ticker]["luck"], rows[ticker]["figures"]) == (
            expected["luck"],
            pytest.approx(expected["figures"]),
        )


def test_a_dask_cluster_gives_the_same_result(result):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        shared = sb.backtest(
            PRICES, tickers="all", learner="logistic", stop_loss="2atr", scheduler=cluster.scheduler_address
        )
    assert shared.to_dict() == result.to_dict()


def test_a_list_picks_tickers_and_must_be_there():
    assert set(by_ticker(sb.backtest(PRICES, tickers="LATE,WALK", learner="lda").to_dict())) == {
        "LATE",
        "WALK",
    }
    with pytest.raises(StockboostError, match="no prices of NOPE"):
        sb.backtest(PRICES, tickers=["WALK", "NOPE"], learner="lda")
    with pytest.raises(StockboostError, match="No ticker could be tested"):
        sb.backtest(PRICES, tickers="YOUNG", learner="lda")
    with pytest.raises(StockboostError, match="Say which stock split"):
        sb.backtest(PRICES, tickers="all", learner="lda", stock_split="2020-01-02=2")
