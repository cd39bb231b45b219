import json

import pytest

from stockboost.files import bundled
from tests.course.markets import market, write_market

DAYS = market(days=60)


def scored(cli, *options):
    return json.loads(cli("testtraining", *options, "--format", "json").stdout)


@pytest.fixture
def trained(cli, tmp_path):
    cli("learn", *write_market(DAYS, tmp_path), "--to", DAYS.dates[39])


def test_the_bundled_model_gets_its_training_year_right_from_any_folder(cli):
    assert "bundled model" in cli("testtraining").stderr
    result = scored(cli)
    assert (result["accuracy"], len(result["days"]), result["majority"]) == (1, 253, 137 / 253)
    assert result["confusion"]["counts"] == [[116, 0], [0, 137]]
    assert list(result["accuracy_by_stumps"])[:4] == ["1", "3", "5", "10"]


def test_other_days_are_scored_and_called_unseen(cli):
    days = scored(cli, "--prices", bundled("data/days"))["days"]
    assert [(day["predicted"], day["actual"]) for day in days] == [
        ("down", "down"),
        ("up", "down"),
        ("down", "down"),
    ]
    text = cli("testtraining", "--prices", bundled("data/days")).stdout
    assert "None of these is a training day" in text
    assert "2012-09-11" in text.partition("Days missed")[2]


def test_the_training_days_are_found_from_another_folder(cli, trained, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    result = scored(cli, "--model", "../models/best.json")
    assert [day["date"] for day in result["days"]] == list(map(str, DAYS.dates[:40]))


def test_training_days_are_counted_apart_from_later_ones(cli, trained):
    text = cli("testtraining", "--from", DAYS.dates[30]).stdout
    assert "Training days among them: 10. The other 20 are" in text


def test_changed_or_moved_files_are_not_scored_in_place_of_the_training_days(cli, trained, tmp_path):
    write_market(market(days=60, seed=1), tmp_path)
    assert "has changed" in cli("testtraining", fails=True).stderr
    (tmp_path / "prices.csv").rename(tmp_path / "moved.csv")
    assert "prices.csv, which has moved" in cli("testtraining", fails=True).stderr
    assert len(scored(cli, "--prices", "moved.csv")["days"]) == 60


def test_the_model_remembers_how_its_files_are_read(cli, tmp_path):
    options, prices = write_market(DAYS, tmp_path), tmp_path / "prices.csv"
    prices.write_text(prices.read_text().replace("close", "xyz", 1))
    cli("learn", *options, "--columns", "close=xyz")
    assert scored(cli)["accuracy"] == 1


def test_the_page(cli, browser):
    cli("testtraining", "--html", "page.html")
    page = browser("page.html")
    assert (len(page.charts), page.broken_charts, page.overflows) == (3, 0, False)
    assert "100.0% right: 253 of 253 days" in page.text
    assert "if basket > -0.001% then up, else down" in page.text
