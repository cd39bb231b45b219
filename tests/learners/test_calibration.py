import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from stockboost.errors import StockboostError
from stockboost.learners import model as model_module
from stockboost.learners.calibration import HeldOut, fit_calibration
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.learners.registry import learner_named, learner_names
from stockboost.modelfile import load_model, save_model
from stockboost.tables.dataset import Roles
from tests.evaluation.tables import rare_events, true_probability
from tests.generated import FEATURES, orchard, random_walk

CLASSIFIERS = [name for name in learner_names() if learner_named(name).classifies]
TRAIN, TEST = rare_events(), rare_events(20_000, seed=1)


def test_two_classes_get_platts_sigmoid():
    random = np.random.default_rng(0)
    log_odds = random.normal(size=5000)
    target = (random.random(5000) < 1 / (1 + np.exp(1 - 3 * log_odds))) * 1
    own = np.column_stack([1 / (1 + np.exp(log_odds)), 1 / (1 + np.exp(-log_odds))])
    calibration = fit_calibration(HeldOut(own, target, np.ones(5000)), np.bincount(target) / 5000)
    expected = LogisticRegression(C=1e9).fit(log_odds[:, None], target).predict_proba(log_odds[:, None])
    assert calibration.apply(own) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_probability_means_what_it_says(kind, balance):
    model = fit_model(TRAIN, "y", Recipe(kind, balance=balance))
    stated, true = model.probabilities(TEST)[:, 1], true_probability(TEST).to_numpy()
    assert stated.mean() == pytest.approx(true.mean(), rel=0.2)
    likeliest = stated >= np.quantile(stated, 0.95)
    assert stated[likeliest].mean() == pytest.approx(true[likeliest].mean(), rel=0.3)


@pytest.mark.parametrize("kind", ["tree", "stump", "adaboost"])
def test_many_classes_are_calibrated_too(kind):
    later = orchard(2000, seed=1)
    raw, calibrated = (
        fit_model(orchard(600), "variety", Recipe(kind, calibrate=wanted), roles=Roles(use=FEATURES))
        for wanted in (False, None)
    )
    stated = calibrated.probabilities(later)
    assert log_loss(later.variety, stated) < log_loss(later.variety, raw.probabilities(later))
    assert stated.max(axis=1).mean() == pytest.approx(
        (calibrated.predict(later) == later.variety).mean(), abs=0.05
    )


def test_balance_finds_the_rare_class():
    hits = TEST[TEST.y == "hit"]
    plain, balanced = (fit_model(TRAIN, "y", Recipe("logistic", balance=on)) for on in (False, True))
    assert (plain.predict(hits) == "hit").mean() < 0.2 < 0.65 < (balanced.predict(hits) == "hit").mean()


def test_balance_trains_the_learner_on_balanced_classes():
    model = fit_model(TRAIN, "y", Recipe("logistic", balance=True, calibrate=False))
    assert model.probabilities(TRAIN)[:, 1].mean() > 0.3


def test_labels_that_overlap_are_less_evidence_of_skill():
    frame = TRAIN[["a"]].assign(y=TRAIN.a + 2 * TRAIN.noise > 0)
    apart, overlapping = (
        fit_model(frame.rename(columns={"y": name}), name, Recipe("stump")).probabilities(frame)[:, 1].std()
        for name in ("y_next_1", "y_next_100")
    )
    assert overlapping < 0.5 * apart


def test_weighted_rows_give_the_probabilities_of_the_weighted_population():
    hits, misses = TEST[TEST.y == "hit"], TEST[TEST.y == "miss"]
    sample = pd.concat([hits.assign(w=1), misses[::10].assign(w=10)])
    stated = fit_model(sample, "y", Recipe("adaboost"), roles=Roles(weight="w")).probabilities(TRAIN)[:, 1]
    assert stated.mean() == pytest.approx(
        true_probability(TRAIN).mean(), rel=0.25
    )  # unweighted, it is 6 times that


def test_a_forest_is_not_sure_of_a_random_walk():
    forest = Recipe.parse("forest", {"n_estimators": 20})
    for seed in range(3):
        bars = random_walk(seed=seed)
        stated = fit_model(bars[:1000], "direction_next_24", forest).probabilities(bars[1024:])[:, 1]
        assert stated.std() < 0.1


def test_a_forest_is_not_sure_of_new_groups_for_having_learned_the_old():
    random = np.random.default_rng(0)
    people = pd.DataFrame({"x": random.random(200), "z": random.random(200), "y": random.integers(0, 2, 200)})
    frame = people.loc[people.index.repeat(5)].rename_axis("who").reset_index()
    model = fit_model(frame[:500], "y", Recipe("forest"), roles=Roles(group="who"))
    assert model.probabilities(frame[500:])[:, 1].std() < 0.15


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_every_classifier_takes_a_threshold_and_keeps_it_in_its_file(kind, tmp_path):
    fitted = fit_model(TRAIN[:600], "y", Recipe.parse(kind, {"threshold": "0.05"}))
    save_model(fitted, tmp_path / "m.json")
    predicted, probabilities = load_model(tmp_path / "m.json").answer(TRAIN)
    assert np.array_equal(probabilities, fitted.probabilities(TRAIN))
    assert np.array_equal(predicted, probabilities[:, 1] > 0.05)
    assert predicted.any()


def test_balanced_decisions_among_many_classes_are_saved(tmp_path):
    frame = TRAIN.assign(y=TRAIN.y.where(TRAIN.b > -1.5, "third"))
    save_model(fit_model(frame, "y", Recipe("lda", balance=True)), tmp_path / "m.json")
    assert (load_model(tmp_path / "m.json").predict(frame[frame.y == "hit"]) == "hit").mean() > 0.6


@pytest.mark.parametrize(
    "change",
    [
        {"calibration": {"slope": 1, "intercepts": [0], "smoothing": 0.1}},
        {"calibration": {"slope": 1, "intercepts": [0, 0], "smoothing": 0}},
        {"threshold": 2},
        {"class_weights": [1, 2, 3]},
    ],
)
def test_a_damaged_decision_is_refused(change, tmp_path):
    save_model(fit_model(TRAIN, "y", Recipe("stump")), path := tmp_path / "m.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(StockboostError, match=next(iter(change))):
        load_model(path)


def test_rows_are_predicted_in_blocks_with_the_same_answers(monkeypatch):
    model = replace(fit_model(TRAIN, "y", Recipe("adaboost")), threshold=0.1)
    whole, sizes, transform = model.answer(TRAIN), [], model_module.Model.transform
    monkeypatch.setattr(model_module, "_BLOCK_CELLS", 2100)
    monkeypatch.setattr(
        model_module.Model, "transform", lambda m, rows: sizes.append(len(rows)) or transform(m, rows)
    )
    assert all(map(np.array_equal, model.answer(TRAIN), whole))
    assert sizes == [700, 700, 700, 700, 200]
