"""DISCUSSION.md against the study: its numbers, and each thing that its prose says about them."""

import re
from pathlib import Path

import numpy as np
import pytest

from stockboost.course.source import DOW
from stockboost.course.study import USUAL, history_source, study_source
from stockboost.report.course.discussion import CHART, PLACE, with_figures
from stockboost.report.course.study import tables

ESSAY = Path(__file__).parents[3] / "DISCUSSION.md"


def test_the_essay_is_true_to_the_study():
    """One test, so that the study runs once however the tests are shared out."""
    study, essay = study_source(history_source(DOW)), ESSAY.read_text(encoding="utf-8")
    assert with_figures(essay, study) == essay, "run `make discussion`"
    learned = study.learned()
    assert learned.training >= 0.99
    assert learned.unseen_hits.mean() >= 0.875

    rows = {name: table.rows for name, table in tables(study).items()}
    check_options(study, {name: scores for name, *scores in rows["options"]})
    check_small_sets(rows["best stump"], rows["small sets"])
    check_differences({name: (points, verdict) for name, points, _, verdict in rows["differences"]})
    patched = study.unseen_curve(USUAL["patched"]).mean(axis=1)[1:]
    assert np.ptp(patched[[0, 9, 24, 49, 99, 199]]) < 0.003, "with patches the unseen score stays level"
    assert all(study.year.training[options][-1] == 1 for options in USUAL.values())
    *_, literal_training, literal_unseen = rows["update rules"]
    assert max(min(literal_training[2:]), min(literal_unseen[2:])) < 0.5, "the literal rule swings"


def check_options(study, options):
    (early, late), (tilted_early, tilted_late), (stocks_early, stocks_late) = (
        options[name][-2:] for name in ("learn", "tilted baskets at rate 0.5", "learn --features stocks")
    )
    assert early > tilted_early + 0.01
    assert late == pytest.approx(tilted_late, abs=0.005)
    assert 0 < late - stocks_late < early - stocks_early
    assert 0 < tilted_late - stocks_late < tilted_early - stocks_early

    days, hits = study.unseen_days, study.learned().unseen_hits
    assert np.mean([window.choice.unseen_hits.mean() for window, _ in study.windows]) <= hits.mean()
    years = days.by_year(hits)
    assert min(years, key=lambda year: years[year].mean()) == 2012
    assert np.median(np.abs(days.index_returns[~hits])) < np.median(np.abs(days.index_returns)) / 2
    first, second = study.year.choice.ensemble.stumps[:2]
    assert (second.feature, second.threshold, second.above) == (first.feature, first.threshold, first.below)


def check_small_sets(single, sets):
    stocks = np.array([row[-2:] for row in [single[0], *sets[::2]]])
    baskets = np.array([row[-2:] for row in [single[1], *sets[1::2]]])
    assert "MSFT.return" in single[0][1]
    assert baskets[0, 1] == pytest.approx(baskets[0, 0], abs=0.01)
    assert (np.diff(stocks, axis=0) > 0).all()
    assert (np.diff(baskets[:, 0]) > 0).all()
    assert baskets[:, 1].max() == baskets[0, 1] > stocks[-1, 1]


def check_differences(differences):
    signs = {name: np.sign(points) * (verdict == "clear") for name, (points, verdict) in differences.items()}
    assert signs == {
        "learn over learn --features stocks": 1,
        "the same, to 2006": 1,
        "the same, from 2007": 0,
        "learn over mean return above 0": 1,
        "learn over tilted baskets that fit every day": 0,
        "learn over its first stump alone": 0,
        "single stocks: 10 stumps over 1": 1,
        "single stocks: 50 stumps over 10": 1,
        "single stocks: 200 stumps over 50": -1,
        "tilted baskets: 200 stumps over 10": -1,
    }


def test_the_prose_holds_no_score_that_the_study_does_not_refresh():
    essay = ESSAY.read_text(encoding="utf-8")
    assert set(re.findall(r"[\d.]+%", PLACE.sub("", essay))) == {"95%"}
    assert not re.search(r"^<!--[\w ]+-->.", essay, re.MULTILINE), "Markdown would end the paragraph here"
    assert [(ESSAY.parent / file).is_file() for file, _ in CHART.findall(essay)] == [True, True]
