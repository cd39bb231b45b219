import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stockboost as sb
from stockboost.api.models import TrainedModel
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.modelfile import save_model
from tests.awkward import NAMES, VERSION_1, model_named


@pytest.mark.parametrize("name", NAMES)
def test_every_kind_is_shown_in_every_format(cli, name):
    model = model_named(name)
    save_model(model, Path("m.json"))
    text, csv, data = (cli("show", "m.json", "--format", kind).stdout for kind in ("table", "csv", "json"))
    assert "sugar" in text
    assert max(map(len, text.splitlines())) <= 100
    assert len(csv.splitlines()) > 1
    assert json.loads(data)["learner"] == model.kind
    if model.learner:
        ranked = [row["feature"] for row in json.loads(data)["importances"]]
        assert sorted(ranked) == sorted(model.preprocessing.columns)


def test_one_tree_of_a_forest_to_a_depth(cli):
    arguments = ["show", VERSION_1 / "forest.json", "--depth", 1, "--format", "json", "--tree"]
    assert len(json.loads(cli(*arguments, 5).stdout)["rules"]) == 2
    assert "this model has 5 trees" in cli(*arguments, 6, fails=True).stderr


def test_the_assignments_model_comes_with_its_baskets(cli):
    path = Path(__file__).parents[2] / "models" / "best.json"
    text, data = cli("show", path).stdout, json.loads(cli("show", path, "--format", "json").stdout)
    assert "The basket" in text
    assert "Scorecard" not in text
    assert {"round", "if", "then", "vote"} <= data["stumps"][0].keys()
    assert {"importances", "baskets", "shares"} <= data.keys()


def shown(model, **options):
    return sb.show(TrainedModel(model), **options)


def test_recorded_importances_come_before_the_learners_own():
    model = model_named("forest")
    recorded = {"organic": 0.5, "weight": 0.25, "colour": 0.0, "sugar": -0.01}
    result = shown(replace(model, training=replace(model.training, importances=recorded)))
    assert result.to_dict()["importances"] == [{"feature": k, "importance": v} for k, v in recorded.items()]
    assert "shuffled" in str(result)


def test_an_old_models_one_hot_importances_are_summed_by_column():
    model = model_named("version 1 logistic")
    own = model.learner.importances(len(model.feature_names))
    of_colour = sum(share for name, share in zip(model.feature_names, own, strict=True) if "colour=" in name)
    assert {"feature": "colour", "importance": pytest.approx(of_colour)} in shown(model).to_dict()[
        "importances"
    ]


def test_ridge_coefficients_are_in_the_users_units():
    frame = pd.DataFrame({"area": np.linspace(30, 200, 500), "town": ["Cork", "Hull"] * 250})
    frame["price"] = 1000 + 2000 * frame["area"] + 37_650 * (frame["town"] == "Hull")
    result = shown(fit_model(frame, "price", Recipe.parse("linear", {"alpha": "1e-9"})))
    found = {row["feature"]: row["coefficient"] for row in result.to_dict()["coefficients"]}
    assert found == pytest.approx({"(intercept)": 1000, "area": 2000, "town=Hull": 37_650})
    assert "37,650" in str(result)


def test_the_threshold_is_the_one_that_the_model_uses():
    assert "exceeds 0.4." in str(shown(model_named("version 1 forest")))
    text = str(shown(model_named("calibrated with a threshold")))
    assert "calibrated" in text
    assert "exceeds 0.3." in text


def test_a_boosted_tree_says_which_class_it_serves():
    assert "Tree 5, which adds to the log-odds of fuji" in str(
        shown(model_named("boost of three classes"), tree=5)
    )


def test_a_strategy_shows_its_exits_and_its_inputs(cli):
    text = cli("show", VERSION_1 / "strategy.json").stdout
    assert "stop-loss" in text
    assert "formula" in text


def test_boosting_a_wide_table_reports_on_one_screen():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 40))).add_prefix("x")
    result = sb.fit(frame.assign(y=frame["x7"] + frame["x9"]), "y", settings={"n_estimators": 20})
    assert len(str(result).splitlines()) <= 25
    assert len(result.to_dict()["importances"]) == 40
