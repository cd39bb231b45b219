import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stockboost.errors import StockboostError
from stockboost.jsonio.fields import Field
from stockboost.learners.base import Examples
from stockboost.learners.interface import Names
from stockboost.learners.stump import ExactSearch, Stump, fit_stump
from stockboost.learners.stumps.searches import BinnedSearch, SearchWithGaps
from tests.learners.brute_force import awkward_table, least_stump_error

NAN = np.nan


def stump_on(columns, target, weights=None):
    return fit_stump(Examples(np.array(columns, float).T, np.array(target), 2, weights))


@given(st.integers(0, 10**6), st.integers(5, 120), st.integers(1, 6), st.integers(2, 5))
def test_no_stump_has_less_weighted_error(seed, rows, columns, n_classes):
    features, target, weights = awkward_table(seed, rows, columns, n_classes)
    stump = fit_stump(Examples(features, target, n_classes, weights))
    error = weights @ (stump.predict(features) != target)
    least = least_stump_error(features, target, weights, n_classes)
    assert error == pytest.approx(least, abs=1e-9 * weights.sum())


@given(st.integers(0, 10**6), st.integers(5, 120), st.integers(1, 6))
def test_the_exact_and_the_binned_search_agree(seed, rows, columns):
    features, target, weights = awkward_table(seed, rows, columns, 2)
    features, weights = np.nan_to_num(features), (weights + 0.01) / (weights + 0.01).sum()
    exact, answers = ExactSearch(features, target).best(weights)
    binned, binned_answers = BinnedSearch(features, target, 2, rows, jobs=1).best(weights)
    assert exact == binned
    assert answers.tolist() == binned_answers.tolist() == exact.predict(features).tolist()


@given(st.integers(0, 10**6), st.integers(5, 120), st.integers(1, 6))
def test_the_searches_agree_on_a_table_with_gaps(seed, rows, columns):
    features, target, _ = awkward_table(seed, rows, columns, 2)
    weights = np.random.default_rng(seed).dirichlet(np.ones(rows))
    exact, answers = SearchWithGaps(features, target).best(weights)
    binned, binned_answers = BinnedSearch(features, target, 2, rows, jobs=1).best(weights)
    assert exact == binned
    assert answers.tolist() == binned_answers.tolist() == exact.predict(features).tolist()


@pytest.mark.parametrize(("rows", "n_classes"), [(1024, 2), (512, 3)])
def test_the_search_is_exact_up_to_its_limit(rows, n_classes):
    values = np.random.default_rng(0).permutation(rows)[:, None] * 1.0
    for last_below in (250, 251, 252, 253):
        examples = Examples(values, (values[:, 0] > last_below).astype(int), n_classes)
        assert fit_stump(examples).threshold == last_below + 0.5


def test_a_stump_votes_one_way_when_no_threshold_does_better():
    stump = stump_on([[1, 2, 3, 4, 5]], [1, 1, 0, 1, 1])
    assert stump == Stump.constant(1)
    assert stump.predict(np.array([[-9], [3], [NAN]])).tolist() == [1, 1, 1]
    assert stump.importances(1).tolist() == [0]
    assert stump.formula().intercepts.tolist() == [0, 1]
    names = Names(["x"], ["no", "yes"])
    assert stump.to_json(names) == {"always": "yes"}
    assert Stump.from_json(Field({"always": "yes"}), names) == stump


def test_an_empty_column_is_never_the_rule_of_a_binned_stump():
    features = np.array([[NAN] * 5, [1, 2, 3, 4, 5]]).T
    stump, _ = BinnedSearch(features, np.array([1, 1, 0, 1, 1]), 2, 5, jobs=1).best(np.full(5, 0.2))
    assert stump == Stump.constant(1)


def test_rows_with_another_number_of_columns_are_refused():
    with pytest.raises(StockboostError, match="trained on 1 column, but these rows have 2"):
        stump_on([[1, 2]], [0, 1]).predict(np.ones((3, 2)))


def test_a_larger_table_is_cut_within_a_bin_of_the_truth():
    values = np.random.default_rng(0).permutation(51_000)
    assert abs(stump_on([values], (values > 12_345).astype(int)).threshold - 12_345) <= 51_000 / 255


def test_a_rare_value_keeps_its_own_bin_on_a_large_table():
    values = np.arange(50_000) == 777
    assert stump_on([values], values.astype(int)).threshold == 0.5


def test_both_directions_are_tried():
    assert stump_on([[1, 2, 3, 4]], [1, 1, 0, 0]) == Stump(0, 2.5, above=0, below=1, missing=1)


def test_ties_go_to_the_first_feature_and_the_lowest_threshold_at_any_scale_of_weights():
    twins, target = [[1, 2, 3, 4, 5, 6]] * 2, [1, 1, 0, 1, 0, 0]
    stump = stump_on(twins, target)
    assert (stump.feature, stump.threshold) == (0, 2.5)
    assert stump_on(twins, target, np.full(6, 0.01)) == stump


def test_no_cut_falls_between_equal_values():
    assert stump_on([[1, 1, 1, 2]], [1, 0, 1, 0]).threshold == 1.5


@pytest.mark.parametrize(
    ("lower", "upper"),
    [
        (16777216, 16777217),
        (1.0, np.nextafter(1, 2)),
        (np.nextafter(1, 0), 1.0),
        (1e308, 1.7e308),
        (0, 5e-324),
    ],
)
def test_the_closest_values_are_told_apart(lower, upper):
    stump = stump_on([[lower, upper]], [0, 1])
    assert lower <= stump.threshold < upper
    assert stump.predict(np.array([[lower], [stump.threshold], [upper]])).tolist() == [0, 0, 1]


def test_missing_values_vote_for_their_own_majority():
    assert stump_on([[1, 2, 3, 4, NAN, NAN]], [0, 0, 0, 1, 1, 1]) == Stump(0, 3.5, 1, 0, missing=1)


@pytest.mark.parametrize(("target", "heavier"), [([0, 1, 1, 1], 1), ([0, 0, 0, 1], 0)])
def test_a_value_first_missing_when_predicting_votes_with_the_heavier_side(target, heavier):
    assert stump_on([[1, 2, 3, 4]], target).predict(np.array([[NAN]])) == [heavier]


def test_being_missing_can_be_the_whole_rule():
    stump = stump_on([[5, 5, NAN, NAN]], [0, 0, 1, 1])
    assert stump.predict(np.array([[4], [5], [6], [NAN]])).tolist() == [0, 0, 0, 1]


def test_constant_features_are_refused():
    with pytest.raises(StockboostError, match="constant"):
        stump_on([[1, 1], [NAN, NAN]], [0, 1])
