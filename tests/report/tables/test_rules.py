from dataclasses import replace

import numpy as np
import pandas as pd

from stockboost.learners.calibration import Calibration
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.report.tables.rules import Wording, depth_within


def rules(depth=9, **columns):
    model = fit_model(pd.DataFrame(columns), "y", Recipe("tree"))
    return list(Wording(model).tree(model.learner, depth))


TABLE = {"sex": list("fffffmmm"), "age": [8, 9, 30, 30, 30, 4, 8, 9], "y": ["lives"] * 6 + ["dies"] * 2}


def test_rules_use_the_tables_own_words():
    assert rules(**TABLE) == [
        "sex is f *: lives (100% of 5 rows)",
        "sex is m",
        "|  age <= 6: lives (100% of 1 row)",
        "|  age > 6 *: dies (100% of 2 rows)",
    ]


def test_a_branch_cut_short_gives_its_majority():
    assert rules(depth=1, **TABLE)[1] == "sex is m: dies (67% of 3 rows) ..."


def test_a_split_on_whether_a_value_is_there():
    assert rules(x=[1, 2, np.nan], y=list("aab")) == [
        "x is known: a (100% of 2 rows)",
        "x is missing *: b (100% of 1 row)",
    ]


def test_a_large_tree_is_cut_to_whole_levels():
    tree = fit_model(
        pd.DataFrame({"x": np.arange(64) / 2, "y": np.arange(64) / 2}), "y", Recipe("tree")
    ).learner
    assert [depth_within(tree, lines) for lines in (1, 13, 14, 30)] == [1, 2, 3, 4]


def test_a_split_on_categories_names_only_those_that_reach_it():
    port = [*"ab", *"cdefgh", *"ij"] * 4
    assert sorted(
        line.strip("| ").replace(" *", "").split(":")[0] for line in rules(port=port, y=[*"xxyyyyyyzz"] * 4)
    ) == [
        "port is a or b",
        "port is a, b, i or j",
        "port is i or j",
        "port is not a, b, i or j",
    ]


def test_thresholds_are_written_as_people_write_numbers():
    assert rules(pay=[37_600.0, 37_700.0] * 2, y=list("abab"))[1].startswith("pay > 37,650")


def test_a_stump_on_categories():
    model = fit_model(pd.DataFrame({"port": list("abcc") * 5, "y": list("xxyy") * 5}), "y", Recipe("stump"))
    assert Wording(model).stump(model.learner) in [
        ("port is c", "y", "x", "x"),
        ("port is a or b", "x", "y", "y"),
    ]


def test_a_leaf_answers_as_the_model_does_under_its_threshold():
    model = replace(fit_model(pd.DataFrame(TABLE), "y", Recipe("tree")), threshold=0.8, calibration=None)
    assert list(Wording(model).tree(model.learner, 1))[1] == "sex is m: lives (33% of 3 rows) ..."


def test_a_leaf_that_calibration_overrules_says_what_its_rows_were():
    always_first = Calibration(slope=0.01, intercepts=(0.0, -1.0), smoothing=0.5)
    model = replace(fit_model(pd.DataFrame(TABLE), "y", Recipe("tree")), calibration=always_first)
    line = list(Wording(model).tree(model.learner, 1))[1]
    assert line == "sex is m: lives (probability 73%, 3 rows, 67% of them dies) ..."


def test_a_year_has_no_separator():
    assert rules(year=[2007, 2008] * 2, y=list("abab"))[1].startswith("year > 2007.5")
