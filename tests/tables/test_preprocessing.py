import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stockboost.errors import StockboostError
from stockboost.tables import preprocessing
from stockboost.tables.preprocessing import fit_preprocessing
from tests.generated import orchard

NAN = np.nan


def fitted(scale=False, **columns):
    return fit_preprocessing(pd.DataFrame(columns), fill=scale, scale=scale)


def test_filling_and_scaling_match_scikit_learn_and_use_only_training_rows():
    train, test = (orchard(seed=seed)[["weight", "sugar"]] for seed in (0, 1))
    peer = make_pipeline(SimpleImputer(), StandardScaler()).fit(train)
    steps, features = fit_preprocessing(train, fill=True, scale=True)
    assert features == pytest.approx(peer.transform(train))
    assert steps.apply(test) == pytest.approx(peer.transform(test))


def test_text_becomes_named_indicators():
    steps, features = fitted(sex=["m", "f", None], age=[1, 2, 3], port=["S", "C", "Q"])
    assert steps.feature_names == ("sex=m", "age", "port=C", "port=Q", "port=S")
    np.testing.assert_equal(features, [[1, 1, 0, 0, 1], [0, 2, 1, 0, 0], [NAN, 3, 0, 1, 0]])


def test_an_unseen_category_is_none_of_the_known_ones_but_never_the_other_of_two():
    steps, _ = fitted(sex=["male", "female", "male"], port=["S", "C", "Q"])
    later = pd.DataFrame({"sex": ["other", "MALE"], "port": ["X", None]})
    np.testing.assert_equal(steps.apply(later), [[NAN, 0, 0, 0], [1, NAN, NAN, NAN]])
    assert steps.unseen_categories(later) == {"sex": ["other"], "port": ["X"]}


def test_categories_are_found_when_they_come_back_as_numbers():
    steps, _ = fitted(rooms=["1", "2", "3+"])
    assert steps.apply(pd.DataFrame({"rooms": [2.0, 1.0]})).tolist() == [[0, 1, 0], [1, 0, 0]]


def test_rare_values_are_pooled_and_that_is_said(caplog):
    caplog.set_level("INFO")
    towns = [f"town {number}" for number in range(500)] + ["zurich"] * 2
    steps, features = fitted(town=towns, rare=["a", "b", "c"] + [None] * 499)
    assert (len(steps.categories["town"]), len(steps.categories["rare"])) == (97, 3)
    assert "town=zurich" in steps.feature_names
    assert not features[499, :97].any()
    assert "too many values in 'town' to" in caplog.text


def test_a_table_with_rows_enough_keeps_every_category(caplog):
    caplog.set_level("INFO")
    steps, _ = fitted(town=[f"town {number}" for number in range(300)] * 10)
    assert len(steps.feature_names) == 300
    assert not caplog.text


def test_a_column_of_common_values_cannot_crowd_out_another():
    steps, _ = fitted(a=[f"a{row % 100}" for row in range(400)], b=[f"b{row}" for row in range(400)])
    assert [len(values) for values in steps.categories.values()] == [100, 12]


def test_one_hot_encoding_is_bounded_in_cells_and_makes_no_copy(monkeypatch):
    monkeypatch.setattr(preprocessing, "_MAX_ONE_HOT_CELLS", 4_000_000)
    monkeypatch.setattr(preprocessing, "_BLOCK_CELLS", 100_000)
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(500, size=20_000).astype(str) for name in "abcd"})
    tracemalloc.start()
    _, features = fit_preprocessing(frame, fill=True, scale=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert features.shape == (20_000, 200)
    assert peak < 1.3 * features.nbytes


def test_indicators_are_centred_but_not_scaled():
    _, features = fitted(scale=True, port=["C", "Q", "S", "S"])
    assert features[0].tolist() == [0.75, -0.25, -0.5]


def test_category_codes_keep_every_value():
    towns = [f"town {number:04}" for number in range(2000)]
    frame = pd.DataFrame({"town": pd.Categorical(towns[::-1], [*towns, "unused"]), "size": 1.0})
    steps, features = fit_preprocessing(frame, fill=False, scale=False, one_hot=False)
    assert steps.coded_categories == [tuple(towns), ()]
    assert features[:, 0].tolist() == list(range(1999, -1, -1))
    later = pd.DataFrame({"town": ["town 0007", "unused", None], "size": 2})
    np.testing.assert_equal(steps.apply(later), [[7, 2], [NAN, 2], [NAN, 2]])


@pytest.mark.parametrize("rows", [3, 300_000])
def test_a_column_that_differs_only_by_rounding_stays_constant(rows):
    _, features = fitted(scale=True, x=np.resize([0.3, 0.1 + 0.2, 0.3], rows), y=np.arange(rows))
    assert not features[:, 0].any()


def test_a_column_with_no_value_in_training_is_harmless():
    assert fitted(scale=True, x=[NAN, NAN], y=[1, 3])[1].tolist() == [[0, -1], [0, 1]]


def test_the_callers_frame_is_left_as_it_was():
    frame = pd.DataFrame({"x": [1.0, NAN, 5.0]})
    fit_preprocessing(frame, fill=True, scale=True)
    np.testing.assert_equal(frame.x.to_numpy(), [1, NAN, 5])


@pytest.mark.parametrize("cell", ["ten", np.inf])
def test_a_cell_that_is_no_finite_number_is_named(cell):
    steps, _ = fitted(age=[1, 2])
    with pytest.raises(StockboostError, match=f"Line 8 has '{cell}' in column 'age'"):
        steps.apply(pd.DataFrame({"age": [3, cell]}, index=[7, 8]))


def test_numbers_too_large_to_scale_are_refused():
    with pytest.raises(StockboostError, match="'x' holds numbers too large"):
        fitted(scale=True, x=[1e300, -1e300])


def test_two_features_cannot_share_a_name():
    with pytest.raises(StockboostError, match="'a=y'"):
        fitted(**{"a": ["x", "y"], "a=y": [1, 2]})
