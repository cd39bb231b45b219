import json
import re
from pathlib import Path

import pandas as pd
import pytest

from stockboost.files import bundled
from tests.trading.markets import saved, spelt, wandering


@pytest.fixture
def bars(tmp_path):
    return saved(wandering(800, ticker="EURUSD", price=1.1), tmp_path / "bars.csv")


def test_a_users_signals_give_a_list_of_trades(cli, tmp_path):
    bars = saved(spelt(1.1, 1.1, "1.1/1.101/1.097/1.1", 1.1, 1.099, ticker="EURUSD"), tmp_path / "bars.csv")
    Path("mine.csv").write_text("date,signal\n2024-01-01,1\n2024-01-03,-1\n")
    command = [
        "backtest",
        bars,
        "--signals",
        "mine.csv",
        "--stop-loss",
        "30pips",
        "--lots",
        0.1,
        "--spread",
        "2pips",
    ]
    result = json.loads(cli(*command, "--format", "json", "--trades", "trades.csv").stdout)
    assert [list(trade.values())[:9] for trade in result["trades"]] == [
        ["long", "2024-01-02", 1.1, "2024-01-03", 1.097, "stop", 10_000, 2, -32],
        ["short", "2024-01-04", 1.1, "2024-01-05", 1.099, "end", 10_000, 2, 8],
    ]
    assert pd.read_csv("trades.csv").to_dict("records") == result["trades"]
    assert cli(*command, "--format", "csv").stdout == Path("trades.csv").read_text()


def test_the_verdict_comes_first_and_is_short(cli):
    dow = bundled("data/dow30-history.txt.gz")
    result = cli(
        "backtest", dow, "--ticker", "KO", "--learner", "logistic", "--stop-loss", "2%", "--take-profit", "4%"
    )
    lines = result.stdout.splitlines()
    assert lines[0].startswith("No evidence of an edge")
    assert lines.index("") <= 10
    assert max(map(len, lines)) <= 100
    for words in (
        "95% interval",
        "majority",
        "opposite of the last bar",
        "buy-and-hold",
        "Break-even spread",
    ):
        assert words in " ".join(lines)
    assert "split on 2012-08-13" in result.stderr


def test_the_equity_file_has_a_row_for_each_traded_bar(cli, bars):
    result = json.loads(
        cli("backtest", bars, "--learner", "lda", "--equity", "e.csv", "--format", "json").stdout
    )
    equity = pd.read_csv("e.csv")
    assert (equity["date"].iloc[0], equity["equity"][0], equity["position"][0]) == (
        result["first"],
        10_000,
        0,
    )
    assert equity["equity"].iloc[-1] == pytest.approx(10_000 + result["figures"]["net_profit"])
    assert ((equity["probability"] > 0.5) == (equity["signal"] > 0)).all()
    assert equity["position"][1:].tolist() == equity["signal"][:-1].tolist()


def test_the_help_is_grouped_with_the_common_options_first(cli):
    headings = [
        line for line in cli("backtest", "--help").stdout.splitlines() if re.fullmatch(r"\w.*:", line)
    ]
    assert headings[:3] == ["What to trade:", "Exits:", "Output:"]


def test_the_number_of_cores_changes_nothing(cli, bars):
    command = [
        "backtest",
        bars,
        "--learner",
        "forest",
        "--set",
        "n_estimators=9",
        "--stop-loss",
        "20:80:20pips",
    ]
    one, two = (json.loads(cli(*command, "--format", "json", "--jobs", jobs).stdout) for jobs in (1, 2))
    assert one == two
    assert len(one["tuning"]["cells"]) == 4
    assert one["tuning"]["last"] < one["first"] < one["trades"][0]["entry_time"]


def test_predict_gives_a_saved_models_latest_signal(cli, bars):
    cli("backtest", bars, "--learner", "lda", "--model", "model.json")
    header, row = cli("predict", bars, "--model", "model.json").stdout.splitlines()
    assert header == "date,signal,prediction,probability_down,probability_up"
    assert row.startswith(("2020-02-03 07:00:00,1,up,", "2020-02-03 07:00:00,-1,down,"))


def test_hourly_eurusd_shows_no_edge(cli, samples):
    options = [
        "--learner",
        "adaboost",
        "--stop-loss",
        "30pips",
        "--take-profit",
        "60pips",
        "--format",
        "json",
    ]
    result = json.loads(cli("backtest", samples / "eurusd-h1.csv", *options).stdout)
    assert not result["edge"]
    assert 0.48 < result["accuracy"]["value"] < 0.53
    assert result["mean_spread"]["unit"] == "pips"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--confidence", 1], "no trade was made"),
        (["--lots", 50], "cannot pay for the first trade"),
        (["--lots", 0.8, "--deposit", 1000], "ran out of margin on 2020-01-"),
    ],
)
def test_it_says_why_trading_stopped_or_never_began(cli, bars, options, words):
    assert words in cli("backtest", bars, "--learner", "lda", *options).stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "either --learner"),
        (["--learner", "lda", "--signals", "bars.csv"], "either --learner"),
        (["--signals", "bars.csv", "--confidence", 0.6], "only with --learner"),
        (["--positions", "bars.csv", "--hold", "--max-bars", 2], "--hold does not apply"),
        (["--learner", "lda", "--tickers", "all", "--model", "m.json"], "one instrument"),
        (["--learner", "lda", "--label", "return"], "needs classes"),
        (["--learner", "linear", "--label", "direction"], "--label return"),
        (["--learner", "lda", "--max-bars", 0], "--max-bars"),
        (["--learner", "lda", "--folds", 2, "--refit-every", 9], "either --refit-every or --folds"),
        (["--learner", "lda", "--trades", "bars.csv"], "is an input"),
        (["--learner", "lda", "--stop-loss", 30], "write 30pips"),
        (["--learner", "lda", "--deposit", "nan"], "--deposit"),
        (["--learner", "lda", "--confidence", 55], "--confidence"),
    ],
)
def test_refusals(cli, bars, options, message):
    assert message in cli("backtest", bars, *options, fails=True).stderr


@pytest.mark.parametrize("command", ["backtest", "portfolio"])
def test_a_named_list_stands_for_its_tickers(cli, command):
    run = [
        command,
        bundled("data/dow30-history.txt.gz"),
        "--learner",
        "lda",
        "--to",
        "2002-01-01",
        "--tickers",
    ]
    assert cli(*run, "dow-2013").stdout == cli(*run, "all").stdout
