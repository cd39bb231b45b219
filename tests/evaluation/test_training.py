import pandas as pd
import pytest

from stockboost.evaluation.record import as_score
from stockboost.evaluation.training import train
from stockboost.learners.recipe import Recipe
from stockboost.tables.dataset import Roles
from tests.generated import FEATURES, orchard

FOREST = Recipe.parse("forest", {"n_estimators": "20"})
LARGE = orchard(9000)


def claim(frame, recipe):
    score = train(recipe.dataset(frame, "ripe", Roles(use=FEATURES)), recipe).training.score
    return as_score(score), score.on, score.unseen


def test_a_small_table_is_cross_validated():
    score, rows, unseen = claim(orchard(), Recipe("tree"))
    assert (rows, unseen) == ("120 unseen rows (5 stratified folds)", True)
    assert score.baseline < score.low < score.value < 0.95


def test_a_large_forest_is_scored_out_of_bag():
    score, rows, unseen = claim(LARGE, FOREST)
    model = train(FOREST.dataset(LARGE, "ripe", Roles(use=FEATURES)), FOREST)
    later = orchard(9000, seed=1)
    assert unseen and "never saw it" in rows
    assert score.value == pytest.approx((model.predict(later) == later.ripe).mean(), abs=0.02)


@pytest.mark.parametrize(
    ("frame", "recipe"),
    [
        (LARGE, Recipe("tree")),
        (LARGE.assign(date=pd.date_range("2000-01-01", periods=9000)), FOREST),
        (LARGE, Recipe("forest", FOREST.settings, reduce="lda")),
    ],
)
def test_a_holdout_serves_where_out_of_bag_rows_are_lacking_or_would_flatter(frame, recipe):
    _, rows, unseen = claim(frame, recipe)
    assert unseen and rows.startswith("2,250 unseen rows") and "hold-out" in rows


def test_a_table_too_small_to_split_is_scored_on_its_training_rows_and_marked_so():
    assert claim(orchard(2).assign(ripe=["no", "yes"]), Recipe("tree"))[1:] == (
        "its own 2 training rows",
        False,
    )
