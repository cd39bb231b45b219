"""A model from `stockboost fit`, opened as an estimator, speaks in the user's columns and units."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import get_scorer

from stockboost import estimators
from stockboost.learners.calibration import Calibration
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.modelfile import save_model
from stockboost.tables.dataset import Roles
from tests.generated import FEATURES, KINDS, fit_kind, orchard

FRUIT = orchard(seed=1).dropna()
ENCODED = pd.get_dummies(FRUIT[list(FEATURES)], prefix_sep="=", dtype=float).drop(columns="organic=no")


@pytest.fixture
def reopened(tmp_path):
    def reopen(model):
        save_model(model, tmp_path / "model.json")
        return estimators.load(tmp_path / "model.json")

    return reopen


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_answers_as_its_model_and_has_attributes_that_line_up(name, reopened):
    model = fit_kind(name)
    loaded = reopened(model)
    assert loaded.feature_names_in_.tolist() == list(FEATURES)
    if model.learner:
        assert loaded.predict(FRUIT).tolist() == model.predict(FRUIT).tolist()
    if hasattr(loaded, "feature_importances_"):
        assert (len(loaded.feature_importances_), loaded.feature_importances_.sum()) == (4, pytest.approx(1))
    if hasattr(loaded, "coef_"):
        assert loaded.encoded_feature_names_.tolist() == list(ENCODED)
        scores = getattr(loaded, "decision_function", loaded.predict)(FRUIT)
        by_hand = ENCODED.to_numpy() @ loaded.coef_.T + loaded.intercept_
        assert by_hand.reshape(scores.shape) == pytest.approx(scores)
    clone(loaded).fit(FRUIT[list(FEATURES)], FRUIT[model.target or "ripe"])


def test_components_are_in_the_users_units(reopened):
    pca, lda = reopened(fit_kind("pca")), reopened(fit_kind("lda"))
    assert (ENCODED.to_numpy() - pca.mean_) @ pca.components_.T == pytest.approx(pca.transform(FRUIT))
    assert np.diff(ENCODED @ lda.scalings_, axis=0) == pytest.approx(np.diff(lda.transform(FRUIT), axis=0))


def test_the_saved_calibration_and_threshold_apply(reopened):
    plain = replace(fit_kind("logistic"), calibration=None)
    loaded = reopened(replace(plain, calibration=Calibration(0.5, (0.0, 1.0), 1e-30), threshold=0.8))
    expected = expit(0.5 * reopened(plain).decision_function(FRUIT) + 1)
    assert loaded.predict_proba(FRUIT)[:, 1] == pytest.approx(expected)
    assert (loaded.predict(FRUIT) == "yes").tolist() == (expected > 0.8).tolist()
    assert loaded.threshold == 0.8


def test_classes_are_sorted_even_if_the_positive_one_sorts_first(reopened):
    labels = FRUIT.ripe.map({"yes": "fit", "no": "green"})
    recipe = Recipe.parse("logistic", {"threshold": 0.75, "calibrate": False})
    model = fit_model(FRUIT, "ripe", recipe, roles=Roles(use=FEATURES))
    loaded = reopened(replace(model, classes=("green", "fit")))
    assert (loaded.classes_.tolist(), loaded.threshold) == (["fit", "green"], 0.25)
    assert loaded.predict_proba(FRUIT) == pytest.approx(model.probabilities(FRUIT)[:, ::-1])
    assert (loaded.predict(FRUIT) == "fit").tolist() == (model.predict(FRUIT) == "yes").tolist()
    assert get_scorer("roc_auc")(loaded, FRUIT, labels) > 0.9
    assert loaded.coef_[0, 1] < 0  # sugar speaks against "green"
