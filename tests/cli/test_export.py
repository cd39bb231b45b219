import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stockboost as sb
from stockboost.data.options import ReadOptions
from stockboost.files import bundled
from stockboost.trading.feature_options import FeatureOptions
from stockboost.trading.saving import StrategyOnBars
from tests.awkward import VERSION_1

onnxruntime = pytest.importorskip("onnxruntime")
pytest.importorskip("onnx")


def exported(cli, name, *options):
    printed = cli("export", VERSION_1 / f"{name}.json", "-o", "m.onnx", "--format", "json", *options).stdout
    return json.loads(printed), onnxruntime.InferenceSession("m.onnx")


def test_the_command_lists_the_files_own_inputs_and_outputs(cli):
    listed, session = exported(cli, "logistic")
    for side, ports in (("inputs", session.get_inputs()), ("outputs", session.get_outputs())):
        assert [(p["name"], f"tensor({p['type']})") for p in listed[side]] == [
            (p.name, p.type) for p in ports
        ]
    assert [(port["name"], port["shape"]) for port in listed["inputs"]] == [
        ("numbers", ["rows", 2]),
        ("colour", ["rows", 1]),
        ("organic", ["rows", 1]),
    ]
    assert [column["name"] for column in listed["numbers"]] == ["weight", "sugar"]
    assert (
        "0 for green, 1 for red"
        in cli("export", VERSION_1 / "tree.json", "-o", "m.onnx", "--no-strings").stdout
    )


def test_the_assignments_model_takes_the_days_returns(cli):
    listed, session = exported(cli, "assignment")
    for day in sorted(bundled("data/days").iterdir()):
        bars = sb.read_prices(day).set_index("ticker").loc[[column["name"] for column in listed["numbers"]]]
        returns = (bars["close"] / bars["open"] - 1).to_numpy()[np.newaxis]
        [prediction], [(down, up)] = session.run(None, {"numbers": returns})
        answer = json.loads(
            cli("testoneday", day, "--model", VERSION_1 / "assignment.json", "--format", "json").stdout
        )
        assert prediction == answer["predicted"]
        assert np.log(up / down) / 2 == pytest.approx(answer["margin"])


def test_a_strategy_lists_its_formulas_and_holds_no_strings_unless_asked(cli):
    listed, session = exported(cli, "strategy")
    assert all(column["formula"] for column in listed["numbers"])
    model = sb.load(VERSION_1 / "strategy.json").model
    features = StrategyOnBars(
        model, bundled("data/dow30-history.txt.gz"), ReadOptions(), FeatureOptions()
    ).features
    feed = {"numbers": features[[column["name"] for column in listed["numbers"]]].to_numpy()}
    predicted, probabilities = session.run(None, feed)
    assert predicted.tolist() == model.answer(features).predicted.tolist()
    np.testing.assert_allclose(probabilities, model.probabilities(features))
    assert (
        exported(cli, "strategy", "--strings")[1].run(None, feed)[0].tolist()
        == model.predict(features).tolist()
    )


def test_the_model_is_not_written_over(cli):
    sb.fit(pd.DataFrame({"x": [1.5, 2.5, 3.5, 4.5], "y": list("aabb")}), "y", learner="stump", model="m.json")
    assert "is an input" in cli("export", "m.json", "-o", "m.json", fails=True).stderr


def test_the_missing_package_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "pip install 'onnx" in cli("export", VERSION_1 / "tree.json", "-o", "m.onnx", fails=True).stderr
    assert not Path("m.onnx").exists()
