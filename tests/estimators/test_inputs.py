"""Frames and sparse matrices go in as they are."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import linear_model
from sklearn.base import is_regressor
from sklearn.utils import get_tags

from stockboost import estimators
from stockboost.errors import StockboostError
from tests.estimators.each import NAMES, answers, small
from tests.generated import FEATURES, orchard

FRUIT = orchard()
PLAIN = FRUIT[list(FEATURES)].assign(
    colour=FRUIT.colour.mask(FRUIT.index % 17 == 0),
    seeds=(FRUIT.sugar // 2).mask(FRUIT.index % 11 == 0),
    bruised=(FRUIT.sugar > 13).astype(float).mask(FRUIT.index % 13 == 0),
)
NULLABLE = PLAIN.astype(
    {"weight": "Float64", "colour": "category", "organic": "string", "seeds": "Int64", "bruised": "boolean"}
)
OBJECTS = NULLABLE.astype(object).assign(sugar=[Decimal(str(sugar)) for sugar in PLAIN.sugar])
NUMBERS = PLAIN[["sugar", "seeds", "bruised"]].fillna(0)


def fitted(name, features):
    estimator = small(name)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    return estimator.fit(features, FRUIT.price if is_regressor(estimator) else FRUIT.ripe)


@pytest.mark.parametrize("name", NAMES)
def test_every_kind_of_frame_gives_the_same_model_and_is_matched_by_name(name):
    plain = fitted(name, PLAIN)
    expected = answers(plain, PLAIN)
    for frame in (NULLABLE, OBJECTS, pl.from_pandas(NULLABLE)):
        estimator = fitted(name, frame)
        assert estimator.feature_names_in_.tolist() == list(PLAIN)
        assert answers(estimator, PLAIN) == pytest.approx(expected)
        assert answers(plain, frame[list(PLAIN)[::-1]]) == pytest.approx(expected)


@pytest.mark.parametrize("name", NAMES)
def test_a_sparse_matrix_gives_the_dense_model(name):
    dense, matrix = NUMBERS.to_numpy(), sparse.csc_array(NUMBERS.to_numpy())
    assert answers(fitted(name, matrix), matrix) == pytest.approx(answers(fitted(name, dense), dense))


def test_a_sparse_matrix_too_large_to_make_dense_is_refused_at_once():
    with pytest.raises(StockboostError, match="over the limit"):
        estimators.Ridge().fit(sparse.eye_array(100_000), np.arange(100_000))


def test_text_is_one_hot_encoded_and_gaps_take_the_mean():
    encoded = pd.get_dummies(
        FRUIT[["weight", "colour"]].fillna({"weight": FRUIT.weight.mean()}), prefix_sep="="
    )
    ours, peer = fitted("Ridge", FRUIT[["weight", "colour"]]), linear_model.Ridge().fit(encoded, FRUIT.price)
    assert ours.encoded_feature_names_.tolist() == list(encoded)
    assert ours.coef_ == pytest.approx(peer.coef_)


def test_a_gap_that_first_appears_when_predicting_takes_the_training_mean():
    ridge = fitted("Ridge", NUMBERS)
    assert ridge.predict(NUMBERS.head(1) * np.nan) == pytest.approx([FRUIT.price.mean()])


def test_a_text_column_stays_text_when_later_rows_hold_only_booleans():
    frame = pd.DataFrame({"answer": [True, False, "maybe"]})
    ridge = estimators.Ridge(alpha=0).fit(frame, [1, 2, 9])
    assert ridge.predict(frame.head(2)) == pytest.approx([1, 2])


def test_importances_are_by_the_frames_own_columns():
    frame = FRUIT[["colour", "sugar", "organic"]]
    tree = estimators.DecisionTreeClassifier().fit(frame, FRUIT.organic)
    assert tree.feature_importances_.tolist() == [0, 0, 1]


def test_a_frame_without_names_goes_by_position():
    unnamed = PLAIN.set_axis(range(6), axis=1)
    estimator = fitted("Ridge", unnamed)
    assert not hasattr(estimator, "feature_names_in_")
    assert estimator.predict(unnamed) == pytest.approx(fitted("Ridge", PLAIN).predict(PLAIN))
    with pytest.raises(ValueError, match="5 features"):
        estimator.predict(unnamed.iloc[:, :5])


def test_what_cannot_be_read_is_named():
    with pytest.raises(StockboostError, match="'picked' holds dates"):
        fitted("Ridge", PLAIN.assign(picked=pd.Timestamp("2024-01-01")))
    with pytest.raises(StockboostError, match="needs a pandas or polars DataFrame"):
        fitted("Ridge", PLAIN).predict(np.ones((1, 6)))
    with pytest.raises(ValueError, match="infinity"):
        fitted("DecisionTreeRegressor", NUMBERS.to_numpy()).predict(np.full((1, 3), np.inf))


def test_the_learners_settings_say_whether_arrays_may_have_gaps():
    boosted = estimators.AdaBoostClassifier()
    assert get_tags(boosted).input_tags.allow_nan
    assert not get_tags(boosted.set_params(estimator=estimators.LogisticRegression())).input_tags.allow_nan
