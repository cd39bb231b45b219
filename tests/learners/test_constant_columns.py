"""A column of 0.3 and 0.1 + 0.2 is constant to every linear stage, even where it matches the target."""

import numpy as np
import pytest

from stockboost.data.table import read_table
from stockboost.learners.base import Examples
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.tables.dataset import Roles

STAGES = [("lda", {}), ("logistic", {"C": "inf"}), ("linear", {"alpha": 0})]


@pytest.mark.parametrize("scale", [None, False])
@pytest.mark.parametrize("reduce", [None, "pca"])
@pytest.mark.parametrize(("kind", "settings"), STAGES)
def test_in_a_table(cases, kind, settings, reduce, scale):
    frame = read_table(cases / "rounding-only-column.csv")
    assert frame.a.nunique() == 2
    recipe = Recipe.parse(kind, settings, reduce, scale)
    both, alone = (fit_model(frame, "y", recipe, roles=Roles(use=use)) for use in (("a", "x"), ("x",)))
    assert both.predict(frame) == pytest.approx(alone.predict(frame))


@pytest.mark.parametrize("unit", [1, 2.0**60])
@pytest.mark.parametrize(("kind", "settings"), STAGES)
def test_in_an_array(kind, settings, unit):
    target = np.arange(400) % 2
    features = np.column_stack([np.where(target, 0.3, 0.1 + 0.2) * unit, np.arange(400)])
    recipe = Recipe.parse(kind, settings)
    model = recipe.learner.fit(Examples(features, target, 2 * recipe.learner.classifies), recipe.settings)
    assert np.abs(model.formula().slopes[0, 0]) < 1e-9
