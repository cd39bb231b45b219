import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tests.generated import orchard

FIT = ["fit", "fruit.csv", "--target", "ripe"]


@pytest.fixture(autouse=True)
def fruit(cli):
    orchard().to_csv("fruit.csv", index=False)


def test_raw_titanic_just_works(cli, samples):
    result = cli(
        "fit", samples / "titanic.csv", "--target", "Survived", "--learner", "tree", "--set", "max_depth=3"
    )
    assert "PassengerId, Name, Ticket (nearly every row differs" in result.stderr
    assert "Cabin (77% empty" in result.stderr
    assert "Always answering 0 scores 61.6%: the model does better." in result.stdout
    assert "\nSex is female\n" in result.stdout
    assert max(map(len, result.output.splitlines())) <= 100


def test_a_refit_gives_the_same_bytes(cli):
    for name, jobs in (("a.json", 1), ("b.json", 2)):
        cli(*FIT, "--learner", "forest", "--model", name, "--jobs", jobs)
    assert Path("a.json").read_bytes() == Path("b.json").read_bytes()


def test_a_table_too_small_to_split_gets_no_score(cli):
    pd.DataFrame({"x": [1, 2], "ripe": ["no", "yes"]}).to_csv("fruit.csv", index=False)
    result = cli(*FIT, "--learner", "tree")
    assert "no score, as no rows could be held out" in result.stderr
    assert "Accuracy" not in result.stdout


def test_a_column_whose_name_ends_in_id_is_no_identifier(cli, cases):
    result = cli(
        "fit", cases / "amount-paid.csv", "--target", "y", "--learner", "logistic", "--format", "json"
    )
    assert json.loads(result.stdout)["training"]["score"]["value"] > 0.9


def test_coefficients_and_odds_ratios_are_in_the_users_units(cli):
    frame = orchard()
    arguments = ["--learner", "logistic", "--set", "C=inf", "--use", "sugar,price", "--format", "json"]
    rows = {row["feature"]: row for row in json.loads(cli(*FIT, *arguments).stdout)["coefficients"]}
    peer = LogisticRegression(C=1e12, tol=1e-10, solver="newton-cholesky").fit(
        frame[["sugar", "price"]], frame.ripe
    )
    assert rows["(intercept)"]["coefficient"] == pytest.approx(peer.intercept_[0], rel=1e-5)
    assert [rows[name]["odds_ratio"] for name in ("sugar", "price")] == pytest.approx(
        np.exp(peer.coef_[0]), rel=1e-5
    )


def test_xor_is_refused_and_no_empty_model_is_saved(cli):
    pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "ripe": [0, 1, 1, 0]}).to_csv(
        "fruit.csv", index=False
    )
    assert (
        "no better than chance" in cli(*FIT, "--learner", "adaboost", "--model", "m.json", fails=True).stderr
    )
    assert not Path("m.json").exists()


def test_boosting_that_stops_early_says_why(cli):
    Path("fruit.csv").write_text("x,ripe\n1,no\n2,no\n3,yes\n4,yes\n")
    cli(*FIT, "--learner", "adaboost", "--model", "m.json")
    shown = cli("show", "m.json").stdout
    assert "2.5" in shown
    assert "stopped after 1 round: the last model fits every training row" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--learner tree", "--target: weight, sugar"),
        ("--learner tree --target rype", "fruit.csv: There is no column 'rype'. The columns are: weight"),
        ("--learner tree --target ripe --drop smell", "no column 'smell'"),
        ("--learner tree --target ripe --set depth=3", "Did you mean max_depth?"),
        ("--learner tree --target ripe --set max_depth", "KEY=VALUE"),
        ("--learner tree --target ripe --task regress", "Line 2 has"),
        ("--learner stump --target price", "needs classes"),
        ("--learner tree --target ripe --model fruit.csv", "is an input"),
        ("--learner tree --target ripe --model m --html m", "two outputs"),
    ],
)
def test_a_mistake_gets_its_fix(cli, arguments, message):
    assert message in cli("fit", "fruit.csv", *arguments.split(), fails=True).stderr
