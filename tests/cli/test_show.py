import json
from pathlib import Path

import pytest

from stockboost.modelfile import save_model
from tests.awkward import NAMES, model_named

FOLDER = Path(__file__).parents[1] / "modelfile" / "version_1"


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
    arguments = ["show", FOLDER / "forest.json", "--depth", 1, "--format", "json", "--tree"]
    assert len(json.loads(cli(*arguments, 5).stdout)["rules"]) == 2
    assert "this model has 5 trees" in cli(*arguments, 6, fails=True).stderr


def test_the_assignments_model_comes_with_its_baskets(cli):
    assert "The baskets" in cli("show", Path(__file__).parents[2] / "models" / "best.json").stdout
