import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stockboost.evaluation.splitting import SplitPlan, split_rows
from stockboost.evaluation.validation import cross_validate
from stockboost.learners.recipe import Recipe
from tests.generated import orchard, random_walk


def validated(frame, target, recipe, **plan):
    dataset = recipe.dataset(frame, target)
    split = split_rows(dataset, SplitPlan(**plan), seed=0)
    return cross_validate(dataset, recipe, split), split.folds


def test_it_matches_a_scikit_learn_pipeline_on_the_same_folds():
    frame = orchard()[["weight", "sugar", "variety"]]
    evaluation, folds = validated(frame, "variety", Recipe("logistic"))
    peer = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(tol=1e-10))
    expected = cross_val_predict(peer, frame.iloc[:, :2], frame.variety, cv=folds, method="predict_proba")
    tested = np.concatenate([fold.test for fold in folds])
    assert evaluation.predictions.probabilities == pytest.approx(expected[tested], abs=1e-5)


def test_a_random_walk_scores_about_chance_where_shuffling_would_flatter():
    forest = Recipe.parse("forest", {"n_estimators": "20", "calibrate": "false"})
    honest, shuffled = (
        [
            validated(random_walk(seed=seed), "direction_next_24", forest, split=method)[0].score
            for seed in range(4)
        ]
        for method in (None, "folds")
    )
    assert np.mean([score.value for score in honest]) == pytest.approx(0.5, abs=0.08)
    assert all(score.low < score.baseline for score in honest)
    assert np.mean([score.value for score in shuffled]) > 0.8


def test_a_projection_never_sees_the_labels_of_test_rows():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(100, 80))).add_prefix("x").assign(y=["a", "b"] * 50)
    assert validated(noise, "y", Recipe("tree", reduce="lda"))[0].score.value < 0.65


def test_editing_later_rows_changes_no_earlier_prediction():
    frame = random_walk()
    edited = frame.assign(mean_5=frame.mean_5.where(frame.index < 1300, 1e6))
    (before, folds), (after, _) = (
        validated(f, "direction_next_24", Recipe("logistic")) for f in (frame, edited)
    )
    earlier = np.concatenate([fold.test for fold in folds]) < 1300
    assert np.array_equal(before.predictions.probabilities[earlier], after.predictions.probabilities[earlier])


def test_a_class_that_a_fold_never_met_counts_as_a_miss_and_shifts_no_other():
    frame = pd.DataFrame({"x": [9.0] + [0.0, 1.0] * 10, "y": ["a"] + ["b", "c"] * 10})
    assert validated(frame, "y", Recipe("tree"))[0].predictions.confusion.tolist() == [
        [0, 0, 1],
        [0, 10, 0],
        [0, 0, 10],
    ]


def test_a_price_is_held_against_its_previous_value_not_its_mean():
    frame = random_walk()[["date", "mean_20", "mean_5"]]
    evaluation, folds = validated(frame, "mean_5", Recipe("tree"))
    tested = frame.index >= folds[0].test[0]
    expected = r2_score(frame.mean_5[tested], frame.mean_5.shift()[tested])
    assert evaluation.score.baseline_answer == "the previous value"
    assert evaluation.score.baseline == pytest.approx(expected, abs=1e-4)
    assert evaluation.score.high < evaluation.score.baseline


def test_the_previous_value_is_as_old_as_the_label_looks_ahead():
    frame = random_walk()[["date", "mean_20", "mean_5"]].rename(columns={"mean_5": "mean_next_24"})
    evaluation, folds = validated(frame, "mean_next_24", Recipe("linear"))
    tested = frame.index >= folds[0].test[0]
    expected = r2_score(frame.mean_next_24[tested], frame.mean_next_24.shift(24)[tested])
    assert evaluation.score.baseline == pytest.approx(expected)
