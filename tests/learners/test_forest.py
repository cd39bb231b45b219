import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from stockboost.errors import StockboostError
from stockboost.learners.base import Examples
from stockboost.learners.forest import ForestSettings, fit_forest
from tests.learners.brute_force import awkward_table


def table(n_classes, rows=600):
    features, target, _ = awkward_table(4, rows, 4, n_classes)
    return Examples(features, target, n_classes)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_soft_voting_averages_the_trees_at_every_size(n_classes):
    examples = table(n_classes)
    forest = fit_forest(examples, ForestSettings(n_estimators=7, max_depth=4))
    ballots = np.array([tree.value[tree.leaves(examples.features)] for tree in forest.trees])
    predicted, probabilities = forest.answer(examples.features)
    assert (probabilities if forest.n_classes else predicted[:, None]) == pytest.approx(ballots.mean(axis=0))
    for size, (predicted, _) in zip([2, 5], forest.staged(examples.features, [2, 5]), strict=True):
        mean = ballots[:size].mean(axis=0)
        assert predicted == pytest.approx(mean.argmax(axis=1) if n_classes else mean[:, 0])


def test_hard_and_threshold_voting_count_trees():
    examples = table(2)
    forest = fit_forest(examples, ForestSettings(n_estimators=9, max_depth=2, voting="hard", threshold=0.8))
    in_favour = sum(tree.predict(examples.features) for tree in forest.trees)
    assert forest.probabilities(examples.features)[:, 1] == pytest.approx(in_favour / 9)
    assert (forest.predict(examples.features) == (in_favour >= 8)).all()


@pytest.mark.parametrize("n_classes", [0, 2])
def test_the_out_of_bag_score_is_scikit_learns_within_noise(n_classes):
    examples = table(n_classes, 2000)
    peer = (RandomForestClassifier if n_classes else RandomForestRegressor)(
        60, oob_score=True, random_state=0
    )
    expected = peer.fit(examples.features, examples.target).oob_score_
    forest = fit_forest(examples, ForestSettings(n_estimators=60, oob_score=True))
    assert forest.oob_score == pytest.approx(expected, abs=0.02)


def test_each_tree_sees_a_bootstrap_sample():
    values = np.arange(1000.0)
    trees = fit_forest(Examples(values[:, None], values, 0), ForestSettings(n_estimators=20)).trees
    assert {tree.weight[0] for tree in trees} == {1000}
    assert np.mean([(tree.feature < 0).sum() for tree in trees]) == pytest.approx(
        1000 * (1 - 1 / np.e), rel=0.02
    )


def test_features_are_drawn_afresh_at_each_split():
    random = np.random.default_rng(0)
    features = random.normal(size=(200, 4))
    examples = Examples(features, (features[:, 0] > 0).astype(int), 2)
    trees = fit_forest(examples, ForestSettings(n_estimators=400, max_features=1, max_depth=2)).trees
    assert np.bincount([tree.feature[0] for tree in trees]) == pytest.approx([100] * 4, abs=30)
    assert any(len(set(tree.feature[:3])) == 3 for tree in trees)


def test_twin_columns_share_their_importance():
    features, target, _ = awkward_table(0, 300, 1, 0)
    forest = fit_forest(Examples(features.repeat(2, axis=1), target, 0))
    assert forest.importances(2) == pytest.approx([0.5, 0.5], abs=0.15)


def test_bootstrap_samples_of_one_class_are_fine():
    examples = Examples(np.arange(4.0)[:, None], np.array([0, 0, 0, 1]), 2)
    forest = fit_forest(examples)
    assert any(len(tree.feature) == 1 for tree in forest.trees)
    assert forest.predict(examples.features).tolist() == [0, 0, 0, 1]


def test_a_threshold_needs_two_classes():
    with pytest.raises(StockboostError, match="two classes"):
        fit_forest(table(3), ForestSettings(threshold=0.7))


def test_rows_are_drawn_by_weight():
    examples = Examples(np.zeros((1000, 1)), np.arange(1000) % 2, 2, 1.0 + 8 * (np.arange(1000) % 2))
    trees = fit_forest(examples, ForestSettings(n_estimators=20)).trees
    assert {tree.weight[0] for tree in trees} == {1000}
    assert np.mean([tree.value[0, 1] for tree in trees]) == pytest.approx(0.9, abs=0.01)


def test_each_tree_is_scored_on_the_rows_that_it_left_out():
    random = np.random.default_rng(0)
    examples = Examples(random.normal(size=(600, 3)), random.integers(0, 2, 600), 2)
    forest = fit_forest(examples, ForestSettings(n_estimators=1))
    probabilities = forest.out_of_bag(examples)
    left_out = ~np.isnan(probabilities[:, 0])
    right = forest.predict(examples.features) == examples.target
    assert right[~left_out].all()
    assert forest.tree_scores == (right[left_out].mean(),)
    assert (probabilities[left_out] == forest.probabilities(examples.features)[left_out]).all()
    assert fit_forest(examples, ForestSettings(n_estimators=1, bootstrap=False)).tree_scores == ()


def test_a_thousand_classes_are_refused_at_the_first_tree():
    examples = Examples(np.random.default_rng(0).normal(size=(2000, 2)), np.arange(2000) % 1000, 1000)
    with pytest.raises(StockboostError, match=r"1,000 classes would need .* GB"):
        fit_forest(examples)
