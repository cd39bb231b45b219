import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import stockboost as sb
from tests.evaluation.tables import rare_events
from tests.generated import FEATURES, orchard


def record(frame, target="y", **options):
    return sb.fit(frame, target, **options).model.training


def test_a_small_table_is_cross_validated_and_a_large_one_has_a_holdout():
    small, large = (
        record(orchard(rows), "ripe", learner="tree", use=FEATURES).score for rows in (120, 20_000)
    )
    assert small.on == "120 unseen rows (5 stratified folds)"
    assert large.on == "5,000 unseen rows (a stratified hold-out of 25%)"
    assert large.baseline < large.low < large.value < 0.95


def test_boosting_on_many_rows_is_scored_on_those_that_stopped_it():
    frame, fresh = (
        rare_events(52_000, seed).assign(y=lambda f: f.a > f.noise).drop(columns="noise") for seed in (0, 1)
    )
    trained = sb.fit(frame, "y", metric="log_loss")
    score = trained.model.training.score
    assert score.on == "5,200 unseen rows (the hold-out for early stopping)"
    first_fit, rows = trained.model.predictor.held_out_fit()
    probabilities = first_fit.probabilities(frame[["a", "b"]].to_numpy()[rows])
    assert score.value == pytest.approx(log_loss(frame.y.iloc[rows], probabilities))
    assert score.low < sb.evaluate(fresh, model=trained, metric="log_loss").score.value < score.high
    assert "stratified hold-out" in record(frame, reduce="pca", settings={"n_estimators": 5}).score.on


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": pd.Series([0, 1])}, "target must be the name of a column, not a Series"),
        ({"group": np.arange(2)}, "group must be the name of a column"),
        ({"folds": 2.5}, "--folds must be a whole number"),
        ({"gap": -1}, "--gap must be a whole number"),
        ({"seed": None}, "seed must be a whole number"),
    ],
)
def test_a_wrong_keyword_from_python_is_named(options, message):
    with pytest.raises(sb.StockboostError, match=message):
        sb.evaluate(rare_events(50), **{"target": "y"} | options)


def test_a_trained_model_can_be_pickled():
    frame = rare_events(300)
    trained = sb.fit(frame, "y")
    copy = pickle.loads(pickle.dumps(trained))
    assert copy.score == trained.score
    pd.testing.assert_frame_equal(copy.predict(frame), trained.predict(frame))


def test_under_five_rows_each_is_a_fold():
    frame = pd.DataFrame({"x": [0.5, 1, 2, 4], "y": [1.1, 2, 4, 8]})
    assert record(frame, learner="linear").score.on == "4 unseen rows (4 random folds)"


def test_linear_refuses_classes_and_names_the_learner_for_them():
    with pytest.raises(sb.StockboostError, match=r"linear predicts a quantity.*--learner logistic"):
        record(rare_events(50), learner="linear")


@pytest.mark.parametrize("options", [{"learner": "forest"}, {"learner": "logistic", "reduce": "pca"}])
def test_importances_are_by_the_users_column_and_noise_has_none(options):
    frame = rare_events().assign(town=np.resize(list("pqrs"), 3000))
    importances = record(frame, **options).importances
    assert next(iter(importances)) == "a"
    assert set(importances) == {"a", "b", "noise", "town"}
    assert max(abs(importances["noise"]), abs(importances["town"])) < 0.15 * importances["a"]


def test_an_importance_is_the_share_of_the_baselines_error_that_shuffling_adds():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 4000))
    importances = record(pd.DataFrame({"a": a, "b": b, "y": 2 * a + b + noise}), learner="linear").importances
    assert importances == pytest.approx({"a": 2 * 4 / 6, "b": 2 * 1 / 6}, rel=0.15)


def numbers():
    return pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (600, 5)), columns=list("abcde"))


@pytest.mark.parametrize(
    ("change", "learner", "leaks"),
    [
        (lambda f: f.assign(y=f.a + f.c), "boost", {"a", "c"}),
        (lambda f: f.assign(y=f.a + f.c), "adaboost", {"a", "c"}),
        (lambda f: f.assign(y=(f.a + 0.01 * f.c).round(4)), "linear", {"a"}),
        (lambda f: f.assign(y=np.exp(3 * f.b)), "linear", {"b"}),
        (
            lambda f: f.assign(y=f.a > 1.7, status=np.where(f.a > 1.7, "closed", "open")).drop(columns="a"),
            "lda",
            {"status"},
        ),
        (lambda f: f.assign(y=f.a > 1.7, a=f.b.where(f.a > 1.7)), "logistic", {"a"}),
        (lambda f: f.assign(y=(f.a > 1.5) & (f.b > 1.3)), "tree", {"a", "b"}),
        (lambda f: f.assign(y=f.a + f.c + 0.3 * f.e).drop(columns="e"), "linear", set()),
        (lambda f: f.assign(y=f.a + 0.5 * f.e > 2.25).drop(columns="e"), "logistic", set()),
    ],
)
def test_columns_that_give_the_target_away_are_named(change, learner, leaks):
    trained = sb.fit(change(numbers()), "y", learner=learner)
    assert set(trained.model.training.leaks) == leaks
    assert ("the target away" in " ".join(trained.report.verdict)) == bool(leaks)


@pytest.mark.parametrize(
    ("change", "leaks"),
    [
        (lambda f: f.assign(y=f.price.shift(-1)), ()),
        (lambda f: f.assign(y=f.price).drop(columns="price"), ()),
        (lambda f: f.assign(y=f.population > 1300).drop(columns="price"), ()),
        (lambda f: f.assign(y=f.price * 1.2), ("price",)),
    ],
)
def test_in_a_slow_series_a_trend_or_the_last_value_is_no_leak(change, leaks):
    steps = np.random.default_rng(0).normal(0.2, 1, 600)
    frame = pd.DataFrame({"price": steps.cumsum(), "population": 1000 + np.arange(600.0)})
    frame["date"] = pd.date_range("2020-01-01", periods=600)
    assert record(change(frame), learner="tree").leaks == leaks


def test_a_formula_names_only_its_own_terms():
    frame = numbers().head(60).assign(y=lambda f: ((f.a + f.c) / 2).round(3))
    assert record(frame, learner="linear").leaks == ("a", "c")


def test_many_drifting_columns_share_a_warning(caplog):
    sb.fit(numbers().assign(y=np.arange(600.0)), "y", learner="linear").predict(numbers() * 100)
    assert caplog.text.count("lies far outside") == 3
    assert "Also far outside the training range: d, e." in caplog.text


def test_later_years_are_no_drift(caplog):
    frame = numbers().head(40).assign(year=range(1980, 2020), y=lambda f: f.a + f.e).drop(columns="e")
    sb.fit(frame[:25], "y", learner="linear").predict(frame[25:])
    assert "far outside" not in caplog.text


def test_a_class_too_rare_for_a_holdout_keeps_the_folds():
    frame = rare_events(20_000).assign(y=lambda f: f.a + f.noise > 3.5).drop(columns="noise").assign(c=0.0)
    assert record(frame, learner="stump").score.rows == 20_000


def test_folds_before_the_first_event_are_skipped():
    frame = rare_events(600).assign(date=pd.date_range("2020-01-01", periods=600))
    frame.loc[:249, "y"] = "miss"
    score = sb.evaluate(frame, "y", learner="logistic").score
    assert score.on == "300 unseen rows (5 walk-forward folds, less 2 whose training rows hold one class)"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda f: f, False),
        (lambda f: f.assign(b=f.b * 1.05), False),
        (lambda f: f.assign(b=f.b * 1000).head(1), True),
        (lambda f: f.assign(b=f.b / 100), True),
    ],
)
def test_predicting_names_a_column_far_outside_its_training_range(change, named, caplog, tmp_path):
    frame = numbers().assign(y=lambda f: f.a + f.e).drop(columns="e")
    sb.fit(frame, "y", learner="linear", model=tmp_path / "m.json")
    sb.predict(change(frame), tmp_path / "m.json")
    assert caplog.text.count("far outside") == caplog.text.count("Column 'b' lies far outside") == named


def test_the_reliability_curve_of_unseen_rows_is_on_record():
    bins = record(rare_events(), learner="logistic").reliability
    assert sum(each.rows for each in bins) == 3000
    assert [each.observed for each in bins] == pytest.approx([each.stated for each in bins], abs=0.06)
    assert bins[-1].stated > 0.25
