import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stockboost.jsonio.fields import CorruptModelError, Field
from stockboost.learners.adaboost import AdaBoostSettings, fit_adaboost
from stockboost.learners.base import Examples
from stockboost.learners.interface import Names
from stockboost.learners.stump import fit_stump
from stockboost.learners.stumps.categorical import CategoryColumn, CategoryStump
from tests.learners.brute_force import awkward_table, least_stump_error

NAMES = Names(["size", "colour"], ["no", "yes"], [(), ("blue", "green", "red")])


@given(st.integers(0, 10**6), st.integers(10, 80), st.integers(2, 4))
def test_no_stump_on_numbers_or_on_a_few_categories_has_less_error(seed, rows, n_classes):
    numbers, target, weights = awkward_table(seed, rows, 2, n_classes)
    codes = np.random.default_rng(seed).choice([0, 1, 2, 3, 4, np.nan], rows)
    features = np.column_stack([codes, numbers])
    stump = fit_stump(Examples(features, target, n_classes, weights, categories=np.array([5, 0, 0])))
    groups = np.nan_to_num(codes, nan=5)
    right = sum(np.bincount(target, weights * (groups == group)).max() for group in range(6))
    least = min(weights.sum() - right, least_stump_error(numbers, target, weights, n_classes))
    assert weights @ (stump.predict(features) != target) == pytest.approx(least, abs=1e-9 * weights.sum())


def test_the_order_of_the_codes_does_not_matter():
    codes = np.arange(600.0)[:, None] % 20
    target = np.isin(codes[:, 0], [1, 4, 5, 11, 19]).astype(int)
    stump = fit_stump(Examples(codes, target, 2, categories=np.array([20])))
    assert stump.exceptions == dict.fromkeys([1, 4, 5, 11, 19], 1)
    assert stump.predict(np.array([[np.nan], [20], [-1], [4]])).tolist() == [0, 0, 0, 1]


def test_many_categories_compete_by_their_leave_one_out_error():
    random = np.random.default_rng(0)
    codes, classes = np.arange(240) % 20, random.integers(3, size=240, dtype=np.uint8)
    weights = random.dirichlet(np.ones(240))
    error = 0.0
    for row in range(240):
        others = (codes == codes[row]) & (np.arange(240) != row)
        error += weights[row] * (np.bincount(classes[others], weights[others]).argmax() != classes[row])
    assert CategoryColumn(0, codes * 1.0, 20, classes, 3).error(weights, 1e-11) == pytest.approx(error)


@pytest.mark.parametrize("n_categories", [100, 1000])
def test_noise_with_many_categories_does_not_crowd_out_a_weak_signal(n_categories):
    random = np.random.default_rng(0)
    features = np.column_stack([random.integers(n_categories, size=2000), random.normal(size=2000)])
    target = (0.2 * features[:, 1] + random.normal(size=2000) > 0).astype(int)
    examples = Examples(features, target, 2, categories=np.array([n_categories, 0]))
    model = fit_adaboost(examples, AdaBoostSettings(10))
    assert model.members[0].feature == 1
    assert model.importances(2)[0] < 0.3


def test_a_rare_category_among_many_gets_no_answer_of_its_own():
    codes = np.append(np.arange(300) % 10, [10, 10, 10])[:, None] * 1.0
    target = np.isin(codes[:, 0], [0, 10]).astype(int)
    target[-1] = 0
    stump = fit_stump(Examples(codes, target, 2, categories=np.array([12])))
    assert stump.answers[10] == stump.answers[11] == stump.missing


def test_it_is_saved_by_name_and_its_formula_gives_its_answers():
    stump = CategoryStump(1, (1, 0, 1), missing=0)
    saved = {"feature": "colour", "categories": {"blue": "yes", "red": "yes"}, "else": "no"}
    assert stump.to_json(NAMES) == saved
    assert CategoryStump.from_json(Field(saved), NAMES) == stump
    rows = np.array([[9, 0], [9, 1], [9, 2], [9, np.nan]])
    assert stump.formula().terms[0].at(rows).argmax(axis=1).tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("change", [{"feature": "size"}, {"categories": {"pink": "yes"}}])
def test_a_file_that_names_an_unknown_category_is_refused(change):
    with pytest.raises(CorruptModelError, match="only categories"):
        CategoryStump.from_json(Field({"feature": "colour", "categories": {}, "else": "no"} | change), NAMES)
