import json
from dataclasses import replace

from stockboost.files import bundled
from tests.course.markets import market, write_market


def test_the_committed_model_is_what_learn_produces(cli, tmp_path):
    lines = cli("learn").stdout.splitlines()
    assert (tmp_path / "models/best.json").read_bytes() == bundled("models/best.json").read_bytes()
    assert lines[1].startswith("Training days: 100.0% right, 253 of 253.")
    assert "95% interval" in lines[2]
    assert sum(" then " in line for line in lines) == int(lines[0].split()[1])
    assert max(map(len, lines)) <= 100


def test_a_strict_reading_gets_single_stocks(cli):
    result = json.loads(cli("learn", "--features", "stocks", "--format", "json").stdout)
    assert result["accuracy"] == 1
    assert result["stumps"][0]["rule"] == "if MSFT.return > -0.299% then up, else down"
    assert all(".return >" in stump["rule"] for stump in result["stumps"])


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
        "Accuracy against the number of stumps",
        "Each stock's influence",
        "Confusion matrix",
        "Accuracy by year",
    ]
    assert (page.scripts, page.broken_charts, page.overflows) == (0, 0, False)
    assert (
        page.text.index("Unseen days: about") < page.text.index("The stumps") < page.text.index("prices.csv")
    )
    assert "<SCRIPT>" in page.text
