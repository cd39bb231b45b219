import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stockboost.learners.formulas import TermSum
from stockboost.learners.model import Model
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.learners.terms import Axis, Term
from stockboost.report.charts import to_svg
from stockboost.report.document import Chart
from stockboost.report.tables.model import model_report
from stockboost.report.tables.parts import Detail
from stockboost.report.tables.scorecard import short_scorecard
from stockboost.report.text import as_data, as_text
from tests.awkward import model_named
from tests.generated import orchard


def holds(words, value):
    """Read a line of the scorecard as a person would."""
    if pd.isna(value):
        return words.startswith("missing")
    if isinstance(value, str):
        return value in re.split(", | or ", words)
    ends = [float(number.replace(",", "")) for number in re.findall(r"-?\d[\d,.]*", words)]
    if words.startswith(("up to", "over")):
        return (value > ends[0]) == words.startswith("over")
    return words == "any value" or (bool(ends) and ends[0] < value <= ends[1])


@pytest.mark.parametrize("name", ["calibrated stumps", "additive of two classes"])
def test_the_points_add_up_by_hand_to_the_log_odds(name):
    model, rows = replace(model_named(name), calibration=None), orchard(40, seed=3)
    rows[["weight", "sugar"]] += 1e-4  # off the cuts, which are printed to ten digits
    start, *lines = as_data(model_report(model))["scorecard"]
    for (_, row), (no, yes) in zip(rows.iterrows(), model.probabilities(rows), strict=True):
        points = [
            line["points"]
            for line in lines
            if all(map(holds, line["value"].split(" × "), row[line["column"].split(" × ")]))
        ]
        assert start["points"] + sum(points) == pytest.approx(np.log(yes / no))


def test_adaboosts_stumps_are_merged_in_the_text_and_kept_in_json():
    model = model_named("calibrated stumps")
    report = model_report(model)
    assert "Scorecard" in as_text(report)
    assert "if missing" not in as_text(report)
    assert "if missing" in as_text(model_report(model, Detail(full=True)))
    assert len(as_data(report)["stumps"]) == len(model.learner.members)
    assert list(as_data(report)["stumps"][0]) == [
        "round",
        "if",
        "then",
        "else",
        "if_missing",
        "vote",
        "error",
    ]


def test_the_summary_joins_steps_where_the_curve_is_flat():
    levels = np.repeat([0.0, 5, 1, 9, 2, 7, 3, 8], [1, 20, 2, 3, 9, 1, 3, 1])
    wiggles = 0.01 * (-1.0) ** np.arange(40)
    term = Term(
        (Axis(0, 1000.0 * np.arange(1, 40)),),
        np.append(levels + wiggles, 0)[:, None],
        np.append([0.025] * 40, 0),
    )
    model = Model.over_columns(model_named("ridge").learner, ["x"], "y", ())
    model = replace(model, training=replace(model.training, importances={"x": 1.0}))
    table = short_scorecard(model, TermSum([term], np.zeros(1), "value"), 30)
    _, values, shares, points = zip(*table.rows[1:], strict=True)
    assert values[:3] + values[-1:] == ("up to 1000", "1000 to 21,000", "21,000 to 23,000", "over 39,000")
    assert shares[:3] == pytest.approx([0.025, 0.5, 0.05])
    assert points == pytest.approx([0, 5, 1, 9, 2, 7, 3, 8], abs=0.011)
    assert "--full" in table.note


def test_a_stump_on_whether_a_value_is_there_leaves_no_step_beyond_all_numbers():
    frame = pd.DataFrame({"x": [1.5, 2.5, np.nan] * 8, "y": list("aab") * 8})
    lines = as_data(model_report(fit_model(frame, "y", Recipe("adaboost"))))["scorecard"]
    assert [(line["value"], np.sign(line["points"])) for line in lines[1:]] == [
        ("any value", -1),
        ("missing", 1),
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["additive of three classes", "stumps on components", "version 1 adaboost"])
def test_curves_are_drawn(name):
    charts = [section for section in model_report(model_named(name)).sections if isinstance(section, Chart)]
    assert charts[0].title == "What each column adds"
    assert all("<svg" in to_svg(chart) for chart in charts if chart.title.startswith("What"))
