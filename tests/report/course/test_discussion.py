"""DISCUSSION.md against the study: its numbers, its commands, and each thing that its prose says."""

import re
from pathlib import Path

import numpy as np

from stockboost.course.choosing import Overrides, choose
from stockboost.course.model import hits
from stockboost.course.selection import HISTORY, DaySelection, read_days
from stockboost.course.study import run_study
from stockboost.report.course.discussion import CHART, PLACE, with_figures
from stockboost.report.course.study import tables

ESSAY = Path(__file__).parents[3] / "DISCUSSION.md"


def test_the_essay_is_true_to_the_study():
    """One test, so that the study runs once however the tests are shared out."""
    study = run_study(read_days(DaySelection((HISTORY,))), read_days(DaySelection()))
    essay = ESSAY.read_text(encoding="utf-8")
    assert with_figures(essay, study) == essay, "run `make discussion`"

    rows = {name: table.rows for name, table in tables(study).items()}
    check_options(study, {name: scores for name, *scores in rows["options"]})
    check_small_sets(rows["best stump"], rows["small sets"])
    check_differences({name: (points, verdict) for name, points, _, verdict in rows["differences"]})
    check_stocks(study, rows["stocks"], rows["persistence"])
    *_, literal_training, literal_unseen = rows["update rules"]
    assert max(min(literal_training[2:]), min(literal_unseen[2:])) < 0.5, "the literal rule swings"


def check_options(study, options):
    days, learned = study.unseen_days, study.learned()
    assert learned.training == 1
    assert options["stocks and basket at rate 0.5"][2] == max(scores[2] for scores in options.values())
    estimates = [window.choices["all"].unseen_hits.mean() for window, _ in study.windows]
    assert np.mean(estimates) <= learned.unseen_hits.mean()
    assert days.by_year(learned.unseen_hits)[2012].mean() < learned.unseen_hits.mean() - 0.03
    moves = np.abs(days.index_returns)
    assert np.median(moves[~learned.unseen_hits]) < np.median(moves) / 2


def check_small_sets(single, sets):
    stocks = np.array([row[-2:] for row in [single[0], *sets[::2]]])
    with_basket = np.array([row[-2:] for row in [single[1], *sets[1::2]]])
    assert "MSFT.return" in single[0][1]
    assert (np.diff(stocks, axis=0) > 0).all()
    assert np.ptp(with_basket[:, 1]) < 0.005


def check_differences(differences):
    signs = {name: np.sign(points) * (verdict == "clear") for name, (points, verdict) in differences.items()}
    assert signs == {
        "learn over mean return above 0": 1,
        "learn over learn --features stocks": 1,
        "learn over its first stump": 0,
        "learn over its first 10 stumps": 0,
        "stocks and basket: 200 stumps over 10": -1,
        "single stocks: 10 stumps over 1": 1,
        "single stocks: 50 stumps over 10": 1,
        "single stocks: 200 stumps over 50": -1,
    }


def check_stocks(study, years, persistence):
    for year, stumps, basket in years:
        assert (set(basket.split(", ")) == {"CSCO", "INTC", "MSFT"}) == (year <= 2010)
        assert year <= 2010 or ("CAT" in stumps and "DD" in stumps)
    accuracy = np.mean([stocks.accuracy for stocks in study.stocks_by_year.values()], axis=0)
    ranked = [study.history.tickers[at] for at in accuracy.argsort()]
    assert set(ranked[:4]) == {"UNH", "MRK", "JNJ", "PG"}
    assert set(ranked[-3:]) == {"CSCO", "INTC", "MSFT"}
    own_stump, in_basket, in_vote = (row[1:] for row in persistence)
    assert min(*own_stump, *in_basket) > 0.5 > 0.2 > max(in_vote)


def test_each_command_in_a_table_gives_the_training_figure_beside_it():
    days, essay = read_days(DaySelection()), ESSAY.read_text(encoding="utf-8")
    rows = re.findall(r"\| learn (--rounds [^|]+) \|.* ([\d.]+%) \| [\d.]+% \|$", essay, re.MULTILINE)
    assert len(rows) == 18
    for command, figure in rows:
        given = dict(re.findall(r"--([\w-]+) (\S+)", command))
        rate = float(given["learning-rate"]) if "learning-rate" in given else None
        model = choose(days, Overrides(given.get("features", "all"), int(given["rounds"]), rate)).model
        assert f"{hits(model, days).mean():.1%}" == figure, command


def test_the_prose_holds_no_score_that_the_study_does_not_refresh():
    essay = ESSAY.read_text(encoding="utf-8")
    assert set(re.findall(r"[\d.]+%", PLACE.sub("", essay))) == {"95%"}
    assert not re.search(r"^<!--[\w ]+-->.", essay, re.MULTILINE), "Markdown would end the paragraph here"
    assert [(ESSAY.parent / file).is_file() for file, _ in CHART.findall(essay)] == [True, True]
