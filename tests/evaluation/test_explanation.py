from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import stockboost as sb
from stockboost.evaluation import explanation
from stockboost.evaluation.explanation import Explanation
from stockboost.learners.contributions import Explainer
from stockboost.learners.formulas import TermSum
from stockboost.learners.pipeline import fit_model
from stockboost.learners.projection import Projection
from stockboost.learners.recipe import Recipe
from stockboost.learners.terms import Axis, Term
from tests.awkward import NAMES, awkward_rows, model_named
from tests.generated import FEATURES, orchard


def checked_score(model, frame, label=None):
    table = Explanation(model, label).table(frame)
    columns = [f"contribution_{column}" for column in ("base", *model.preprocessing.columns)]
    assert list(table) == ["score", *columns]
    np.testing.assert_allclose(table[columns].sum(axis=1), table["score"], atol=1e-12)
    return table["score"].to_numpy()


@pytest.mark.parametrize("name", [name for name in NAMES if name.split()[-1] != "pca"])
def test_contributions_lead_to_the_answer_as_the_unit_says(name):
    model = model_named(name)
    frame = awkward_rows(model)
    score, unit = checked_score(model, frame), Explanation(model).unit()
    if not model.classes:
        assert unit == "The score is the prediction."
        np.testing.assert_allclose(score, model.predict(frame), rtol=1e-10)
        return
    scores = np.column_stack([checked_score(model, frame, label) for label in model.classes])
    explained = 1 if len(model.classes) == 2 else model.answer(frame).predicted
    np.testing.assert_allclose(score, scores[np.arange(len(frame)), explained], atol=1e-12)
    if "1 / (1 + exp(-score))" in unit:
        scores = 1 / (1 + np.exp(-scores))
    elif "exp(score)" in unit:
        scores = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    judged = replace(model, calibration=None) if "before calibration" in unit else model
    np.testing.assert_allclose(scores, judged.probabilities(frame), atol=1e-10)


@pytest.mark.parametrize(("reduce", "scale"), [(None, None), (None, False), ("pca", False)])
def test_a_linear_models_contribution_is_what_the_column_adds_to_the_mean_row(reduce, scale):
    frame = orchard()[[*FEATURES, "price"]]
    model = fit_model(frame, "price", Recipe.parse("linear", {}, reduce, scale))
    table = Explanation(model).table(frame)
    assert table["contribution_base"].to_numpy() == pytest.approx(frame["price"].mean())
    for column in FEATURES:
        without = model.predict(frame.assign(**{column: frame[column].where(frame.index < 0)}))
        np.testing.assert_allclose(
            table[f"contribution_{column}"], model.predict(frame) - without, atol=1e-12
        )


def test_a_term_goes_to_its_feature_and_a_pair_is_halved():
    first, last = Axis(0, np.array([0.0])), Axis(2, np.array([0.0]))
    terms = [
        Term((first,), np.array([[1.0], [2], [3]])),
        Term((first, last), 10 * np.arange(9.0).reshape(3, 3, 1)),
    ]
    explainer = Explainer(TermSum(terms, np.array([7.0]), "value"), None, np.zeros(3), 0, 1)
    base, by_feature = explainer.explain(np.array([[1.0, 5, np.nan]]), 0)
    assert (base, by_feature.tolist()) == (7, [[2 + 25, 0, 25]])


@pytest.mark.parametrize(
    ("learner", "settings", "reduce"),
    [("tree", {"max_depth": "2"}, "lda"), ("adaboost", {"base": "logistic", "n_estimators": "1"}, None)],
)
def test_where_credit_is_shared_out_it_goes_to_the_column_that_matters(learner, settings, reduce):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=["noise", "signal", "more"])
    frame["y"] = np.where(frame["signal"] > 0.3, "yes", "no")
    table = Explanation(fit_model(frame, "y", Recipe.parse(learner, settings, reduce=reduce))).table(frame)
    assert table["contribution_signal"].abs().mean() > 10 * table["contribution_noise"].abs().mean()
    assert (table["contribution_signal"][frame["signal"] > 1] > 0).all()


def test_a_components_contribution_goes_to_the_columns_that_moved_it_to_its_side():
    curve = TermSum([Term((Axis(0, np.array([0.0])),), np.array([[-6.0], [8], [0]]))], np.zeros(1), "value")
    projection = Projection("pca", np.ones(3), np.array([[1.0, 1, -1]]), np.ones(1))
    rows = np.array([[4.0, 2, 3], [2, 0, 3], [1, 1, 1]])
    by_feature = Explainer(curve, projection, np.ones(3), 0, 1).explain(rows, 0).by_feature
    np.testing.assert_allclose(by_feature, [[6, 2, 0], [0, -2, -4], [-2, -2, -2]])


def test_calibration_scales_a_rows_contributions_alike():
    model = model_named("calibrated with a threshold")
    frame = awkward_rows(model)
    calibrated, plain = (
        Explanation(m).table(frame).iloc[:, 2:] for m in (model, replace(model, calibration=None))
    )
    ratios = (calibrated / plain).to_numpy()
    assert (ratios > 0).all()
    np.testing.assert_allclose(ratios, ratios[:, :1].repeat(4, axis=1))


def test_blocks_change_nothing(monkeypatch):
    model = model_named("boost of three classes")
    frame = awkward_rows(model)
    whole = Explanation(model).table(frame)
    monkeypatch.setattr(explanation, "_BLOCK_CELLS", 200)
    pd.testing.assert_frame_equal(Explanation(model).table(frame), whole)


def test_columns_called_base_and_score_lose_nothing():
    frame = orchard()[["sugar", "weight", "price"]].set_axis(["base", "base_", "score"], axis="columns")
    table = sb.fit(frame, "score", learner="linear").explain(frame.set_axis([7] * len(frame)), keep="score")
    assert list(table) == [
        *("score", "prediction", "score_"),
        *("contribution_base", "contribution_base__", "contribution_base_"),
    ]
    assert table["score_"].to_numpy() == pytest.approx(table["prediction"].to_numpy())


@pytest.mark.parametrize(
    ("name", "message"), [("forest", "no class 'maybe'. The classes are: no, yes"), ("ridge", "a quantity")]
)
def test_a_class_that_the_model_lacks_is_refused(name, message):
    with pytest.raises(sb.StockboostError, match=message):
        Explanation(model_named(name), "maybe")
