import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from stockboost.errors import StockboostError
from stockboost.learners.base import Examples
from stockboost.learners.tree import TreeSettings, fit_tree
from tests.learners.brute_force import awkward_table, impurity, least_split_impurity, split_impurity

TASKS = [(0, "squared_error"), (2, "gini"), (2, "entropy"), (5, "gini"), (5, "entropy")]


@given(st.integers(0, 10**6), st.integers(6, 50), st.sampled_from(TASKS), st.sampled_from([1, 1, 3]))
def test_every_node_has_the_best_split_there_is(seed, rows, task, leaf_rows):
    n_classes, criterion = task
    features, target, weights = awkward_table(seed, rows, 3, n_classes)
    weights += 1e-6
    settings = TreeSettings(criterion, min_samples_leaf=leaf_rows)
    tree = fit_tree(Examples(features, target, n_classes, weights), settings)
    leaves, pending = tree.leaves(features), [(0, np.arange(rows))]
    while pending:
        node, members = pending.pop()
        here = target[members], weights[members], criterion
        least = least_split_impurity(features[members], *here, leaf_rows)
        assert tree.weight[node] == pytest.approx(weights[members].sum())
        if tree.feature[node] < 0:
            assert least is None or len(set(target[members])) == 1
            assert (leaves[members] == node).all()
            continue
        values = features[members, tree.feature[node]]
        right = np.where(np.isnan(values), not tree.missing_left[node], values > tree.threshold[node])
        assert split_impurity(right, *here) == pytest.approx(least, abs=1e-7 * impurity(*here))
        pending += [(tree.left[node], members[~right]), (tree.left[node] + 1, members[right])]


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@pytest.mark.parametrize(
    "limit",
    [
        {"min_samples_leaf": 40},
        {"min_samples_split": 300},
        {"min_weight_fraction_leaf": 0.03},
        {"min_samples_leaf": 0.05, "min_samples_split": 0.2},
    ],
)
def test_a_tie_free_tree_is_scikit_learns(n_classes, criterion, limit):
    random = np.random.default_rng(0)
    features, unseen = random.normal(size=(2, 4000, 5)).astype("f4").astype(float)
    signal, weights = features[:, :3].sum(axis=1) + 3 * random.normal(size=4000), random.uniform(1, 2, 4000)
    target = signal.argsort().argsort() * n_classes // 4000 if n_classes else signal
    ours = fit_tree(Examples(features, target, n_classes, weights), TreeSettings(criterion, 4, **limit))
    peer = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(criterion=criterion, max_depth=4)
    peer.set_params(**limit).fit(features, target, weights)
    expected = peer.predict_proba(unseen) if n_classes else peer.predict(unseen)[:, None]
    assert ours.value[ours.leaves(unseen)] == pytest.approx(expected)
    assert ours.importances(5) == pytest.approx(peer.feature_importances_)


def test_a_large_table_is_cut_more_finely_deeper_down():
    values = np.random.default_rng(0).permutation(40_960).astype(float)
    tree = fit_tree(Examples(values[:, None], values, 0))
    misses = abs(tree.predict(values[:, None]) - values)
    assert 4000 < (tree.feature < 0).sum() <= 4096
    assert misses.max() < 8  # half of the widest bin, which is π/2 times the mean of 10 rows
    assert misses[(values < 20) | (values > 40_950)].max() <= 0.5


def test_a_large_full_tree_fits_every_row_across_many_kernel_calls(monkeypatch):
    features, target, _ = awkward_table(0, 20_000, 1, 3)
    features = np.column_stack([features, np.random.default_rng(0).normal(size=(20_000, 3))])
    features[::7, 2] = np.nan
    whole = fit_tree(Examples(features, target, 3))
    monkeypatch.setattr("stockboost.engine.grower._CELLS_PER_CALL", 5000)
    in_parts = fit_tree(Examples(features, target, 3))
    assert (whole.predict(features) == target).all()
    assert (whole.threshold == in_parts.threshold).all()


@pytest.mark.parametrize("depth", [1, 3, None])
def test_growing_branches_on_threads_gives_the_same_tree(monkeypatch, depth):
    features, target, weights = awkward_table(1, 3000, 4, 0)
    examples = Examples(features, target, 0, weights)
    in_one_go = fit_tree(examples, TreeSettings(max_depth=depth))
    monkeypatch.setattr("stockboost.engine.grower._CELLS_FOR_A_THREAD", 100)
    one, two = (fit_tree(examples, TreeSettings(max_depth=depth), jobs=jobs) for jobs in (1, 2))
    assert (one.predict(features) == in_one_go.predict(features)).all()
    assert (one.left == two.left).all()
    assert sorted(one.left[one.feature >= 0]) == list(range(1, len(in_one_go.left), 2))


def test_a_tree_thousands_deep():
    values = np.arange(3000.0)[:, None]
    target = np.arange(3000) % 2
    assert (fit_tree(Examples(values, target, 2)).predict(values) == target).all()


def test_a_small_signal_on_a_large_level():
    values = np.arange(8.0)[:, None]
    target = 1e9 + 1e-3 * (values[:, 0] > 2)
    assert fit_tree(Examples(values, target, 0)).threshold.tolist() == [2.5, 0, 0]


@pytest.mark.parametrize(("target", "heavier"), [([0, 1, 1, 1], 1), ([0, 0, 0, 1], 0)])
def test_a_value_first_missing_when_predicting_goes_to_the_heavier_side(target, heavier):
    tree = fit_tree(Examples(np.arange(4.0)[:, None], np.array(target), 2))
    assert tree.predict(np.array([[np.nan]])) == [heavier]


def test_twin_columns_tie_to_the_first():
    features, target, _ = awkward_table(0, 200, 1, 2)
    assert fit_tree(Examples(features.repeat(2, axis=1), target, 2)).feature.max() == 0


def test_too_few_columns_never_reach_the_kernel():
    tree = fit_tree(Examples(np.array([[0.0, 0], [0, 1]]), np.array([0, 1]), 2))
    with pytest.raises(StockboostError, match="2 columns"):
        tree.predict(np.zeros((1, 1)))


def test_a_criterion_for_the_other_task_is_refused():
    with pytest.raises(StockboostError, match="does not apply"):
        fit_tree(Examples(np.eye(2), np.array([0.0, 1]), 0), TreeSettings("gini"))


@pytest.mark.parametrize("weight", [1e307, 1e-320])
def test_uniform_weights_of_any_size_give_the_unweighted_tree(weight):
    features, target, _ = awkward_table(0, 200, 3, 2)
    weighted = fit_tree(Examples(features, target, 2, np.full(200, weight)))
    assert weighted.threshold.tolist() == fit_tree(Examples(features, target, 2)).threshold.tolist()
