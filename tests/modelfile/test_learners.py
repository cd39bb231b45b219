"""Edits that the checksum would catch, made to files that have none."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stockboost.errors import StockboostError
from stockboost.evaluation.applying import prediction_table
from stockboost.modelfile import load_model
from stockboost.report.tables.model import model_report
from stockboost.report.tables.parts import Detail
from stockboost.report.text import FORMATS
from tests.generated import orchard

FOLDER = Path(__file__).parent / "version_1"
ROWS = orchard(30)
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    2**31,
    10**400,
    0.5,
    1e308,
    -1e308,
    1e-320,
    "",
    "tree",
    "pca",
    [],
    [[]],
    [0],
    {},
]


def saved(name):
    document = json.loads((FOLDER / f"{name}.json").read_text())
    del document["checksum"]
    return document


def refusal(document, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(StockboostError, match=r"model\.json is damaged") as error:
        load_model(tmp_path / "model.json")
    return str(error.value)


@pytest.mark.parametrize(
    ("feature", "left"),
    [
        ([0, 0, -1, -1, -1], [1, 0, 0, 0, 0]),  # back to the root
        ([0, 0, -1, -1, -1], [3, 1, 0, 0, 0]),  # a node is its own child
        ([-1, 0, -1, 0, -1], [0, 3, 0, 1, 0]),  # a loop that the root never reaches
        ([0, 0, -1, -1, -1], [3, 3, 0, 0, 0]),  # two parents
        ([0, 0, -1, -1, -1], [1, 4, 0, 0, 0]),  # a right child past the end
        ([0, 0, -1, -1, -1], [1, -2, 0, 0, 0]),
        ([0, 0, -1, -1, -1], [1, 2**32 + 3, 0, 0, 0]),
        ([0, 6, -1, -1, -1], [1, 3, 0, 0, 0]),  # a feature past the end
        ([0, 0.5, -1, -1, -1], [1, 3, 0, 0, 0]),
        ([0, 0, -1, -1, -1], [1, 3, 0, 0]),
    ],
)
def test_a_tree_that_is_not_one_is_refused(feature, left, tmp_path):
    document = saved("tree-regression")
    document["learner"] |= dict.fromkeys(["threshold", "missing_left", "node_weight"], [0] * 5)
    document["learner"] |= {"feature": [0, 0, -1, -1, -1], "left": [1, 3, 0, 0, 0], "value": [[0]] * 5}
    (tmp_path / "sound.json").write_text(json.dumps(document))
    assert len(load_model(tmp_path / "sound.json").predict(ROWS)) == len(ROWS)
    document["learner"] |= {"feature": feature, "left": left}
    assert "learner." in refusal(document, tmp_path)


@pytest.mark.parametrize(
    ("key", "value"),
    [("feature", "height"), ("then", "perhaps"), ("above", "0.5"), ("weight", -1), ("else", None)],
)
def test_the_place_of_the_damage_is_named(key, value, tmp_path):
    document = saved("adaboost")
    document["learner"]["members"][2][key] = value
    assert f"learner.members[2].{key}" in refusal(document, tmp_path)


@pytest.mark.parametrize("change", [{"data": "AAAA"}, {"data": "é"}, {"nonzero": "AA=="}, {"type": "object"}])
def test_a_damaged_packed_array_is_refused(change, tmp_path):
    document = saved("forest-packed")
    document["learner"]["trees"][0]["threshold"] |= change
    assert "learner.trees[0].threshold" in refusal(document, tmp_path)


@pytest.mark.parametrize("classes", [["no", "no"], ["no", None], ["no", 10**400], [1, True], ["no"], []])
def test_unusable_classes_are_refused(classes, tmp_path):
    assert "class" in refusal(saved("logistic") | {"classes": classes}, tmp_path)


def mutate(document, draw):
    """Walk to a random place, then delete what is there or put something odd in its stead."""
    parent = document
    while True:
        key = draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (isinstance(parent[key], dict | list) and parent[key] and draw(st.integers(0, 5))):
            break
        parent = parent[key]
    if draw(st.integers(0, 5)):
        parent[key] = json.loads(json.dumps(draw(st.sampled_from(ODD_VALUES))))
    else:
        del parent[key]


@pytest.mark.filterwarnings("error")
@settings(max_examples=400)
@given(st.sampled_from(sorted(path.stem for path in FOLDER.glob("*.json"))), st.data())
def test_any_edit_gives_a_working_model_or_a_clear_error(tmp_path_factory, name, data):
    path, document = tmp_path_factory.getbasetemp() / "edited.json", saved(name)
    mutate(document, data.draw)
    path.write_text(json.dumps(document))
    try:
        report = model_report(load_model(path), Detail())
        assert all(render(report) for render in FORMATS.values())
        assert prediction_table(load_model(path), ROWS).notna().all(axis=None)
    except StockboostError as error:
        assert str(error).endswith(".")
