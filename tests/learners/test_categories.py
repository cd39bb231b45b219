"""Every tree learner splits categories as categories."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from stockboost.errors import StockboostError
from stockboost.learners.base import Examples
from stockboost.learners.boost import BoostSettings, fit_boost
from stockboost.learners.forest import ForestSettings, fit_forest
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.learners.tree import TreeSettings, fit_tree
from stockboost.modelfile import load_model, save_model
from tests.learners.brute_force import split_impurity

RECIPES = {
    "tree": Recipe.parse("tree", {"max_depth": 3}),
    "forest": Recipe.parse("forest", {"n_estimators": 10, "min_samples_leaf": 10}),
    "adaboost": Recipe.parse("adaboost", {"n_estimators": 5, "max_depth": 3}),
    "boost": Recipe("boost"),
    "additive": Recipe("additive"),
}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("n_classes", "criterion"), [(0, "squared_error"), (2, "gini"), (2, "entropy")])
def test_a_node_finds_the_best_set_there_is(seed, n_classes, criterion):
    random = np.random.default_rng(seed)
    codes, weights = random.integers(0, 7, 90), random.uniform(0.1, 2, 90)
    signal = random.normal(size=7)[codes] + random.normal(size=90)
    target, features = (
        (signal > 0).astype(int) if n_classes else signal,
        np.where(codes == 6, np.nan, codes)[:, None],
    )
    examples = Examples(features, target, n_classes, weights, categories=np.array([6]))
    tree = fit_tree(examples, TreeSettings(criterion, max_depth=1))
    sides = [np.array(chosen)[codes] for chosen in product([False, True], repeat=7)][1:-1]
    least = min(split_impurity(side, target, weights, criterion) for side in sides)
    assert split_impurity(tree.leaves(features) == 2, target, weights, criterion) == pytest.approx(least)
    assert (tree.goes_left(0, features[:, 0]) == (tree.leaves(features) == 1)).all()


@pytest.mark.parametrize("count", [20, 200, 600])
@pytest.mark.parametrize("learner", ["tree", "boost"])
def test_one_split_parts_any_two_sets(count, learner):
    odd = np.random.default_rng(0).random(count) < 0.5
    codes = np.arange(20_400) % count
    examples = Examples(codes[:, None].astype(float), odd[codes].astype(int), 2, categories=np.array([count]))
    if learner == "tree":
        tree = fit_tree(examples, TreeSettings(max_depth=1))
    else:
        (tree,) = fit_boost(examples, BoostSettings(1, max_depth=1, early_stopping=False)).member_trees()
    assert tree.is_categorical(0)
    assert tree.left_categories(0).tolist() == np.flatnonzero(~odd).tolist()
    unknown = np.array([[np.nan], [-1], [count], [1e18]])
    assert tree.leaves(unknown).tolist() == [1 if tree.missing_left[0] else 2] * 4


def ratings(rows, seed):
    """One column of many categories matters. Another is nearly an identifier, and means nothing."""
    effects, random = np.random.default_rng(0).normal(size=300), np.random.default_rng(seed + 1)
    teacher, topic = random.integers(0, 300, rows), random.integers(0, 6, rows)
    frame = pd.DataFrame({"teacher": teacher, "topic": topic, "form": random.integers(0, 1500, rows)})
    return frame.map("no. {}".format).assign(rating=effects[teacher] + topic % 2 + random.normal(size=rows))


@pytest.mark.parametrize("name", RECIPES)
def test_many_categories_are_learned_without_overfitting_and_survive_saving(name, tmp_path):
    model, unseen = fit_model(ratings(4000, 0), "rating", RECIPES[name]), ratings(2000, 1)
    save_model(model, tmp_path / "model.json")
    predicted = load_model(tmp_path / "model.json").answer(unseen).predicted
    assert model.feature_names == ("teacher", "topic", "form")
    assert (predicted == model.answer(unseen).predicted).all()
    assert np.std(predicted - unseen.rating) < 1.13  # the noise alone is 1, and the ratings 1.5


def test_many_categories_tell_many_classes_apart():
    codes = np.arange(3000) % 300
    examples = Examples(codes[:, None].astype(float), codes % 5, 5, categories=np.array([300]))
    assert (fit_tree(examples).predict(examples.features) == codes % 5).all()


def test_out_of_bag_answers_do_not_see_a_rows_target_through_its_category():
    random = np.random.default_rng(0)
    codes = np.arange(3000) // 3
    target = (random.normal(size=1000)[codes] + 2 * random.normal(size=3000) > 0).astype(int)
    examples = Examples(codes[:, None].astype(float), target, 2, categories=np.array([1000]))
    assert fit_forest(examples, ForestSettings(n_estimators=20, oob_score=True)).oob_score < 0.6


def test_a_split_that_names_no_set_is_refused(tmp_path):
    frame = pd.DataFrame({"colour": ["a", "b", "c"] * 5, "y": ["yes", "no", "yes"] * 5})
    save_model(fit_model(frame, "y", Recipe("tree")), path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    document["learner"]["threshold"][0] = 7
    path.write_text(json.dumps(document))
    with pytest.raises(StockboostError, match="splits on categories"):
        load_model(path)


def test_a_forest_does_not_fit_the_noise_of_many_categories_unless_told_to():
    random = np.random.default_rng(0)
    pupil, teacher = random.integers(300, size=(2, 12_000))
    effects = random.normal(0, 0.4, (2, 300))
    marks = effects[0, pupil] + effects[1, teacher] + random.normal(size=12_000)
    features = np.column_stack([pupil, teacher, random.integers(6, size=(12_000, 3))]).astype(float)
    examples = Examples(features[:8000], marks[:8000], 0, categories=np.array([300, 300, 0, 0, 0]))

    def unseen_error(**settings):
        forest = fit_forest(examples, ForestSettings(n_estimators=30, **settings))
        return np.mean((forest.predict(features[8000:]) - marks[8000:]) ** 2)

    assert unseen_error() == unseen_error(min_samples_leaf=5) < 0.95 * unseen_error(min_samples_leaf=1)
