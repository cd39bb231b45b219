import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stockboost.learners.formulas import TermSum
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.learners.terms import Axis, Term
from tests.awkward import NAMES, awkward_rows, model_named

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

from stockboost.modelfile.onnx import to_onnx  # noqa: E402
from stockboost.modelfile.onnx.graph import DOUBLE, Graph  # noqa: E402
from stockboost.modelfile.onnx.scores import scores_of  # noqa: E402


def session_of(content):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options)


def run(model, frame, strings=True, missing=""):
    """Feed the file from what it says of itself, as a program without stockboost would."""
    content = to_onnx(model, strings).content
    onnx.checker.check_model(content, full_check=True)
    session = session_of(content)
    about = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
    feed = {"numbers": frame[about["numbers"]].to_numpy(float)} if about["numbers"] else {}
    for name, known in about["categories"].items():
        texts = frame[name.rstrip("_")].fillna(missing)
        codes = {"": -1} | {category: code for code, category in enumerate(known)}
        feed[name] = np.array([[text if strings else codes.get(text, len(known))] for text in texts])
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, feed), strict=True))


def assert_same_answers(model, frame):
    outputs = run(model, frame)
    if model.learner is None:
        np.testing.assert_allclose(outputs.pop("prediction"), model.transform(frame), rtol=0, atol=1e-11)
    elif model.classes:
        np.testing.assert_allclose(
            outputs.pop("probabilities"), model.probabilities(frame), rtol=0, atol=1e-11
        )
        assert outputs.pop("prediction").tolist() == model.predict(frame).tolist()
    else:
        np.testing.assert_allclose(outputs.pop("prediction"), model.predict(frame), rtol=1e-11)
    assert not outputs


@pytest.mark.parametrize("name", NAMES)
def test_onnxruntime_answers_as_we_do(name):
    model = model_named(name)
    assert_same_answers(model, awkward_rows(model))


@pytest.mark.parametrize("name", ["forest", "logistic-multiclass"])
def test_without_strings_the_file_holds_none(name):
    model = model_named(name)
    frame = awkward_rows(model)
    assert run(model, frame, strings=False)["prediction"].tolist() == model.answer(frame).predicted.tolist()
    proto = onnx.load_from_string(to_onnx(model, strings=False).content)
    assert [opset.domain for opset in proto.opset_import] == [""]
    assert onnx.TensorProto.STRING not in {constant.data_type for constant in proto.graph.initializer}


def test_a_missing_category_may_be_spelt_as_in_files():
    model = model_named("logistic")
    frame = awkward_rows(model)
    np.testing.assert_allclose(run(model, frame, missing="NA")["probabilities"], model.probabilities(frame))


@pytest.mark.parametrize(("trees", "classes"), [(18, "ab"), (30, "abc")])
def test_a_tied_vote_goes_to_the_first_class_however_its_sum_rounds(trees, classes):
    random = np.random.default_rng(0)
    frame = (
        pd.DataFrame(random.normal(size=(900, 4))).add_prefix("x").assign(y=random.choice(list(classes), 900))
    )
    model = replace(
        fit_model(frame[:100], "y", Recipe.parse("forest", {"n_estimators": trees})), calibration=None
    )
    ordered = np.sort(model.probabilities(frame))
    assert (ordered[:, -1] == ordered[:, -2]).sum() > 10
    assert_same_answers(model, frame)


def test_neighbouring_doubles_fall_on_either_side():
    frame = pd.DataFrame({"x": [1.0, np.nextafter(1, 2)] * 10, "y": [3, 7] * 10})
    for learner in ("stump", "tree"):
        model = fit_model(frame.astype({"y": str}), "y", Recipe(learner))
        assert run(model, frame[:2])["prediction"].astype(int).tolist() == [3, 7]


@pytest.mark.parametrize("labels", [(False, True), (1, 2), (0.5, 1.5), ("é", "ü")])
def test_a_class_comes_out_as_the_users_own_label(labels):
    model = replace(model_named("logistic"), classes=labels)
    predicted = run(model, awkward_rows(model))["prediction"].tolist()
    assert {(type(label), label) for label in predicted} == {(type(label), label) for label in labels}


def test_text_columns_may_take_any_name_and_need_no_numbers():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {name: random.choice(list("abc"), 60) for name in ("numbers", "prediction", "t0", "t3")}
    )
    model = fit_model(frame.assign(y=frame["t0"]), "y", Recipe("logistic"))
    assert [port.name for port in to_onnx(model).inputs] == ["numbers_", "prediction_", "t0", "t3"]
    assert_same_answers(model, frame)


def test_a_tree_of_one_leaf_and_one_of_hundreds_of_levels():
    frame = pd.DataFrame({"x": np.arange(200) / 2, "y": 3.0 ** np.arange(200) + 0.5})
    for settings in ({"min_samples_split": "500"}, {}):
        assert_same_answers(fit_model(frame, "y", Recipe.parse("tree", settings)), frame)


def test_one_column_is_scaled_in_double_precision():
    frame = pd.DataFrame({"x": np.arange(30) / 7, "y": np.arange(30) / 3 + 0.1})
    assert_same_answers(fit_model(frame, "y", Recipe("linear")), frame)


def test_pairs_of_numbers_and_categories():
    random = np.random.default_rng(0)
    number, other = Axis(0, np.array([1.0, 2.0, 4.0, 5.0])), Axis(2, np.empty(0))
    category = Axis(1, None, np.array([1, 0, 2, 1]))
    terms = [
        Term(axes, random.normal(size=(*(axis.missing_step + 1 for axis in axes), 3)))
        for axes in [(number,), (category,), (other,), (number, category), (category, other)]
    ]
    features = np.column_stack([random.choice([*range(top), np.nan], 200) for top in (7, 4, 2)])
    graph = Graph(["x", "y"])
    formula = TermSum(terms, np.ones(3), "log-odds")
    graph.output("y", scores_of(graph, formula, graph.input("x", DOUBLE, 3), 3), DOUBLE, 3)
    [scores] = session_of(graph.to_model({}).SerializeToString()).run(None, {"x": features})
    np.testing.assert_allclose(scores, 1 + sum(term.at(features) for term in terms))
