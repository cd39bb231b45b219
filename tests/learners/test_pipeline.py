import numpy as np
import pandas as pd
import pytest

from stockboost.errors import StockboostError
from stockboost.learners.logistic import Logistic
from stockboost.learners.model import Model
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from tests.generated import orchard


def test_each_setting_goes_to_the_stage_that_has_it():
    recipe = Recipe.parse("lda", {"Shrinkage": "0.2", "n-components": "1", "reduce.n_components": "3"}, "pca")
    assert (recipe.settings.shrinkage, recipe.settings.n_components) == (0.2, 1)
    assert recipe.reduce_settings.n_components == 3
    assert Recipe.parse("tree", {"n_components": "kaiser"}, "pca").reduce_settings.n_components == "kaiser"


def test_varying_a_recipe_keeps_its_other_settings():
    recipe = Recipe.parse("forest", {"max_features": "1.0", "bootstrap": "no"}).varied({"max_depth": "2"})
    assert repr((recipe.settings.max_features, recipe.settings.bootstrap)) == "(1.0, False)"
    assert recipe.settings.max_depth == 2


def test_thresholds_are_in_the_users_units_even_if_scaling_is_asked_for():
    frame = pd.DataFrame({"x": [1000, 2000, 5000, 7000], "y": list("aabb")})
    assert fit_model(frame, "y", Recipe("stump", scale=True)).learner.threshold == 3500


def test_a_classifier_refuses_a_quantity():
    with pytest.raises(StockboostError, match="logistic needs classes, but column 'price'"):
        fit_model(orchard(), "price", Recipe("logistic"))


def test_pca_without_a_target_leaves_text_out():
    assert fit_model(orchard(), None, Recipe.parse("pca", {})).feature_names == ("weight", "sugar", "price")


def test_a_missing_value_never_passes_through_a_model_with_no_rule_for_it():
    model = Model.over_columns(Logistic(np.ones((1, 1)), np.zeros(1)), ["x"], "y", ["down", "up"])
    assert model.predict(pd.DataFrame({"x": [-1, 1]})).tolist() == ["down", "up"]
    with pytest.raises(StockboostError, match="Line 1 lacks 'x'"):
        model.predict(pd.DataFrame({"x": [1, np.nan]}))


def test_overflow_is_refused_rather_than_read_as_the_first_class():
    model = Model.over_columns(Logistic(np.full((1, 1), 10.0), np.zeros(1)), ["x"], "y", ["down", "up"])
    with pytest.raises(StockboostError, match="too large"):
        model.predict(pd.DataFrame({"x": [1e308]}))
