import numpy as np
import pandas as pd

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
