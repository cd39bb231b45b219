"""What every learner promises, whatever its algorithm."""

import numpy as np
import pandas as pd
import pytest

from stockboost.errors import StockboostError
from stockboost.evaluation.applying import prediction_table
from stockboost.learners.pipeline import fit_model
from stockboost.learners.registry import BUILT_IN
from stockboost.modelfile import load_model, model_to_json, save_model
from tests.generated import KINDS, fit_kind, orchard

CLASSIFIERS = [name for name, (target, _) in KINDS.items() if target in ("ripe", "variety")]
PREDICTORS = [name for name, (target, _) in KINDS.items() if target]
NEW_ROWS = orchard(200, seed=1)


def test_the_contract_covers_every_learner():
    assert {recipe.kind for _, recipe in KINDS.values()} == {*BUILT_IN, None}


@pytest.mark.parametrize("name", KINDS)
def test_a_reloaded_model_gives_the_very_same_answers_and_bytes(name, tmp_path):
    model = fit_kind(name)
    save_model(model, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    pd.testing.assert_frame_equal(
        prediction_table(loaded, NEW_ROWS), prediction_table(model, NEW_ROWS), rtol=1e-13, atol=1e-15
    )
    assert model_to_json(loaded) == model_to_json(model)


@pytest.mark.parametrize("name", KINDS)
def test_the_same_seed_gives_the_same_model_on_any_number_of_cores(name):
    frame = orchard(3000)
    assert model_to_json(fit_kind(name, frame, seed=7, jobs=1)) == model_to_json(
        fit_kind(name, frame, seed=7, jobs=2)
    )


@pytest.mark.parametrize("name", ["forest", "adaboost-regression"])
def test_another_seed_gives_another_model(name):
    assert not prediction_table(fit_kind(name, seed=1), NEW_ROWS).equals(
        prediction_table(fit_kind(name), NEW_ROWS)
    )


@pytest.mark.parametrize("name", PREDICTORS)
def test_it_beats_the_baseline_on_new_rows(name):
    model = fit_kind(name)
    predicted, actual = model.predict(NEW_ROWS), NEW_ROWS[model.target]
    if model.classes:
        assert np.mean(predicted == actual) > actual.value_counts(normalize=True).max() + 0.1
    else:
        assert np.mean((predicted - actual) ** 2) < actual.var() / 2


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_probabilities_sum_to_one_even_for_an_empty_row_and_an_unseen_category(name):
    rows = NEW_ROWS.head(3).assign(weight=np.nan, sugar=np.nan, colour=["blue", None, "red"], organic="maybe")
    probabilities = fit_kind(name).probabilities(rows)
    assert probabilities.min() >= 0
    assert probabilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("name", KINDS)
def test_columns_are_matched_by_name(name):
    model = fit_kind(name)
    rearranged = NEW_ROWS.iloc[:, ::-1].assign(extra=1).rename(columns=str.upper)
    pd.testing.assert_frame_equal(prediction_table(model, rearranged), prediction_table(model, NEW_ROWS))
    with pytest.raises(StockboostError, match="no column 'sugar'"):
        prediction_table(model, NEW_ROWS.drop(columns="sugar"))


@pytest.mark.parametrize("name", PREDICTORS)
def test_a_row_gets_the_same_answer_alone_as_among_others(name):
    model = fit_kind(name)
    alone = pd.concat([prediction_table(model, NEW_ROWS.iloc[[row]]) for row in range(5)])
    pd.testing.assert_frame_equal(alone, prediction_table(model, NEW_ROWS).head(5))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_one_class_gets_the_same_refusal(name):
    with pytest.raises(StockboostError, match="only one class, same"):
        fit_kind(name, orchard().assign(ripe="same", variety="same"))


@pytest.mark.parametrize("name", ["stump", "tree", "forest", "adaboost", "logistic", "lda"])
@pytest.mark.parametrize(
    "labels", [("down", "up"), (0, 1), (1, 2), (-1, 1), (False, True), (0.5, 1.5), ("1", "x")]
)
def test_the_users_own_labels_survive_saving(name, labels, tmp_path):
    frame = pd.DataFrame({"x": np.linspace(0, 1, 40), "y": np.repeat(labels, 20)})
    save_model(fit_model(frame, "y", KINDS[name][1]), tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    assert repr(model.classes) == repr(labels)
    assert repr(model.predict(frame.iloc[[0, -1]]).tolist()) == repr(list(labels))


@pytest.mark.parametrize("name", ["stump", "tree", "adaboost"])
@pytest.mark.parametrize("pair", [(16777216.0, 16777217.0), (1.0, np.nextafter(1.0, 2)), (-1e308, 1e308)])
def test_neighbouring_values_stay_apart_after_reloading(name, pair, tmp_path):
    frame = pd.DataFrame({"x": pair, "y": ["a", "b"]})
    save_model(fit_model(frame, "y", KINDS[name][1]), tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").predict(frame).tolist() == ["a", "b"]


@pytest.mark.parametrize("name", ["stump", "tree", "forest", "adaboost"])
def test_thresholds_learn_from_what_is_missing(name, tmp_path):
    frame = pd.DataFrame({"x": [1.0, 2.0, np.nan, np.nan] * 10, "y": ["a", "a", "b", "b"] * 10})
    save_model(fit_model(frame, "y", KINDS[name][1]), tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").predict(frame).tolist() == frame.y.tolist()
