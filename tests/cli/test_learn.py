import json
import math
from dataclasses import replace

import pytest

from stockboost.files import bundled
from stockboost.modelfile import load_model, model_to_json
from tests.course.markets import market, write_market


def test_the_committed_model_is_what_learn_produces(cli, tmp_path):
    lines = cli("learn").stdout.splitlines()
    assert (tmp_path / "models/best.json").read_text() == model_to_json(
        load_model(bundled("models/best.json"))
    )
    assert lines[1].startswith("Training days: 100.0% right, 253 of 253.")
    assert "95% interval" in lines[2]
    assert sum("  if " in line for line in lines) == 10
    assert len(lines) <= 60
    assert max(map(len, lines)) <= 100


def test_show_has_every_rule_the_basket_and_each_stocks_share(cli):
    learned = json.loads(cli("learn", "--format", "json").stdout)
    shown = cli("show", "models/best.json").stdout
    assert all(stump["rule"] in shown for stump in learned["stumps"])
    assert "the earlier days' majority scores 55.0%" in shown
    assert "MSFT 12.5%" in shown
    assert "share of the vote" in shown
    assert sum(stock["share"] for stock in learned["shares"]) == pytest.approx(1)


def test_the_stocks_are_listed_from_the_highest_net_share_to_the_lowest(cli):
    shares = json.loads(cli("learn", "--format", "json").stdout)["shares"]
    nets = [stock["net"] for stock in shares]
    assert nets == sorted(nets, reverse=True)
    first_line = next(line for line in cli("learn").stdout.splitlines() if line.startswith("MSFT "))
    assert first_line.split()[::3] == [stock["stock"] for stock in shares[::10]]


def test_one_stock_needs_no_basket_and_cannot_fit_every_day(cli):
    text = cli("learn", "--tickers", "MSFT").stdout
    assert "basket" not in text
    assert "Boosting stopped at 500 stumps" in text
    assert "Boosting stopped" not in cli("learn", "--tickers", "MSFT", "--rounds", 500).stdout


def test_the_cost_of_fitting_every_day_is_the_gap_in_the_table(cli):
    full, few, *_ = json.loads(cli("learn", "--format", "json").stdout)["tried"]
    assert (full["training"], few["stumps"]) == (1, 10)
    assert (
        f"Fitting every day costs {100 * (few['validation'] - full['validation']):.1f} "
        in cli("learn").stdout
    )


def test_the_trace_works_through_each_round(cli):
    """30 of 253 days are wrong: z = log(223 / 30) / 2, and they weigh exp(z) times the others."""
    text = cli("learn", "--rounds", 2, "--trace").stdout
    first = text.partition("Round 1\n")[2].partition("Round 2\n")[0]
    assert "runner-up  e = 0.1858  if MSFT.return > -0.299% then up, else down" in first
    assert f"log((1 - 0.1186) / 0.1186) = {math.log(223 / 30) / 2:.4f}" in first
    ratio = math.sqrt(223 / 30)
    right = 253 / (223 + 30 * ratio)
    assert f"30 wrong days × {ratio * right:.4f}, 223 right days × {right:.4f}" in first
    assert f"(down) {ratio * right / 253:.2%}" in first
    assert "Round 3" not in text


def test_a_rate_above_one_is_refused(cli):
    assert "--learning-rate" in cli("learn", "--learning-rate", 1.5, fails=True).stderr


@pytest.mark.filterwarnings("error")
def test_a_year_that_one_stump_fits_has_a_trace_and_a_page(cli, tmp_path):
    days = market(days=30, stocks=1, noise=0)
    text = cli("learn", *write_market(days, tmp_path), "--trace", "--html", "page.html").stdout
    assert text.startswith("Learned 1 one-threshold rule,")
    assert "no day is wrong" in text


def test_a_strict_reading_gets_single_stocks(cli):
    result = json.loads(cli("learn", "--features", "stocks", "--format", "json").stdout)
    assert result["accuracy"] == 1
    assert result["stumps"][0]["rule"] == "if MSFT.return > -0.299% then up, else down"
    assert all("basket" not in stump["rule"] for stump in result["stumps"])


def test_the_literal_update_chooses_the_mirror_image_next(cli):
    result = cli("learn", "--features", "stocks", "--update", "literal", "--rounds", 2, "--format", "json")
    first, second = json.loads(result.stdout)["stumps"]
    assert second["error"] <= first["error"]
    assert second["accuracy"] < 0.5


def test_an_input_is_never_written_over(cli, tmp_path):
    options = write_market(market(days=20), tmp_path)
    assert "is an input" in cli("learn", *options, "--model", "index.csv", fails=True).stderr


def test_the_page_shows_every_part_and_keeps_a_ticker_as_text(cli, tmp_path, browser):
    days = replace(market(days=60, stocks=3), tickers=("<SCRIPT>", "$X^$", "=1+1"))
    cli("learn", *write_market(days, tmp_path), "--html", "page.html")
    page = browser(tmp_path / "page.html")
    assert page.charts == [
        "The first stump: error against threshold",
        "The days' weights over the rounds",
        "Training error under its bound",
        "The margins",
        "Accuracy against the number of stumps",
        "Where each stock's share comes from",
    ]
    assert (page.scripts, page.broken_charts, page.overflows) == (0, 0, False)
    assert (
        page.text.index("Unseen days: about")
        < page.text.index("Options tried")
        < page.text.index("prices.csv")
    )
    assert "<SCRIPT>" in page.text
