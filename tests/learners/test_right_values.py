"""Scores on real tables against scikit-learn 1.9's, over its own 30 splits of 70 to 30."""

import numpy as np
import pytest
from sklearn.model_selection import train_test_split

from stockboost.data.table import read_table
from stockboost.evaluation import metrics
from stockboost.evaluation.scores import METRICS
from stockboost.evaluation.validation import predictions_for
from stockboost.learners.pipeline import fit_dataset, fit_model
from stockboost.learners.recipe import Recipe
from stockboost.tables.dataset import Roles

IRIS, AIRFOIL = ("iris.csv", "species", "accuracy"), ("airfoil_self_noise.dat", "Pressure", "r2")
SIX_COLUMNS = ("Pclass", "Sex", "Age", "SibSp", "Parch", "Fare")


def mean_scores(dataset, recipe, *names):
    scores = []
    for seed in range(30):
        train, test = train_test_split(np.arange(len(dataset)), test_size=0.3, random_state=seed)
        predictions = predictions_for(dataset, test, fit_dataset(dataset.take(train), recipe, seed=seed))
        scores.append([METRICS[name].of(predictions) for name in names])
    return np.mean(scores, axis=0)


@pytest.mark.parametrize(
    ("table", "recipe", "mean", "deviation"),
    [
        (IRIS, Recipe.parse("adaboost", {"n_estimators": "10"}), 0.946, 0.030),
        (IRIS, Recipe.parse("tree", {"max_depth": "3"}, "lda"), 0.970, 0.028),
        (
            IRIS,
            Recipe.parse("tree", {"max_depth": "3", "n_components": "2"}, "pca", scale=False),
            0.921,
            0.038,
        ),
        (IRIS, Recipe.parse("tree", {"max_depth": "3", "n_components": "2"}, "pca"), 0.893, 0.041),
        (AIRFOIL, Recipe.parse("tree", {"max_depth": "3"}), 0.444, 0.038),
        (AIRFOIL, Recipe.parse("tree", {"max_depth": "4"}), 0.543, 0.034),
        (AIRFOIL, Recipe("forest"), 0.925, 0.008),
        (AIRFOIL, Recipe("adaboost"), 0.674, 0.026),
        (AIRFOIL, Recipe.parse("adaboost", {"max_depth": "8"}), 0.900, 0.010),
    ],
)
def test_the_mean_score_is_within_two_standard_errors(samples, table, recipe, mean, deviation):
    file, target, metric = table
    [score] = mean_scores(recipe.dataset(read_table(samples / file), target), recipe, metric)
    assert score == pytest.approx(mean, abs=2 * deviation / np.sqrt(30))


@pytest.mark.parametrize(("columns", "expected"), [(("Age",), [0.618, 0.664]), (SIX_COLUMNS, [0.794, 0.454])])
def test_unpenalised_logistic_regression_on_the_titanic(samples, columns, expected):
    recipe = Recipe.parse("logistic", {"C": "inf"})
    dataset = recipe.dataset(read_table(samples / "titanic.csv"), "Survived", Roles(use=columns))
    assert mean_scores(dataset, recipe, "accuracy", "log_loss") == pytest.approx(expected, abs=0.001)


def test_a_regression_tree_on_all_of_airfoil(samples):
    frame = read_table(samples / "airfoil_self_noise.dat")
    model = fit_model(frame, "Pressure", Recipe.parse("tree", {"max_depth": "4"}))
    r2 = metrics.r_squared(frame.Pressure.to_numpy(), model.predict(frame))
    assert r2 == pytest.approx(0.5937442611327517, abs=1e-12)
