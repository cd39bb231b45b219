from itertools import combinations
from math import comb

import numpy as np
import pytest

from benchmarks.peers.shap_trees import shap_explainer
from stockboost.engine.joined import JoinedTrees
from stockboost.engine.tree_shap import tree_shap
from stockboost.learners.base import Examples
from stockboost.learners.forest import ForestSettings, fit_forest
from stockboost.learners.trees.joining import join_trees


def forest_and_rows(columns, depth, categories=()):
    random = np.random.default_rng(columns)
    counts = np.array([*categories, *[0] * (columns - len(categories))])
    features = random.normal(size=(900, columns)).astype(np.float32).astype(float)
    for at, count in enumerate(categories):
        features[:, at] = random.permutation(900) % count
    target = np.sin(3 * features).sum(axis=1) + np.cos(features[:, 0]) * features[:, -1]
    features[random.random(features.shape) < 0.1] = np.nan
    examples = Examples(features, target, 0, categories=counts if categories else None)
    return fit_forest(examples, ForestSettings(n_estimators=3, max_depth=depth)).trees, features


def explained(trees, features, jobs=1):
    values = np.concatenate([tree.value[:, 0] for tree in trees])
    return tree_shap(join_trees(trees), values, trees[0].categories.encode(features), jobs)


def expected_value(tree, row, known, node=0):
    """The tree's answer when only the `known` features of the row are told."""
    feature, left = tree.feature[node], tree.left[node]
    if feature < 0:
        return tree.value[node, 0]
    if feature in known:
        return expected_value(tree, row, known, left + (not tree.goes_left(node, row[[feature]])[0]))
    sides = [expected_value(tree, row, known, child) for child in (left, left + 1)]
    return np.average(sides, weights=tree.weight[left : left + 2])


def test_it_gives_shapleys_average_over_every_subset():
    trees, features = forest_and_rows(4, 5, categories=(11, 300))
    assert all(any((tree.feature == at).any() for tree in trees) for at in range(4))
    rows = np.vstack([features[:6], [np.nan] * 4])
    base, contributions = explained(trees, rows)
    for row, found in zip(rows, contributions, strict=True):
        subsets = [frozenset(subset) for size in range(5) for subset in combinations(range(4), size)]
        worth = {known: sum(expected_value(tree, row, known) for tree in trees) for known in subsets}
        shapley = [
            sum((worth[s | {at}] - worth[s]) / (4 * comb(3, len(s))) for s in subsets if at not in s)
            for at in range(4)
        ]
        assert base == pytest.approx(worth[frozenset()])
        np.testing.assert_allclose(found, shapley, atol=1e-12)


@pytest.mark.parametrize(("columns", "depth"), [(1, 3), (5, None), (30, None)])
def test_it_agrees_with_the_shap_package(columns, depth):
    pytest.importorskip("shap")
    trees, features = forest_and_rows(columns, depth)
    peer = shap_explainer(trees, [tree.value for tree in trees])
    base, contributions = explained(trees, features[:140])
    assert base == pytest.approx(np.ravel(peer.expected_value)[0])
    np.testing.assert_allclose(contributions, peer.shap_values(features[:140]), atol=1e-9)


def test_threads_change_nothing():
    trees, features = forest_and_rows(5, None)
    np.testing.assert_array_equal(explained(trees, features, 1)[1], explained(trees, features, 2)[1])


def test_a_tree_of_thousands_of_levels_with_empty_leaves_adds_up():
    """Level k asks whether feature k mod 40 is at most k. If so the answer is k, and otherwise it asks on."""
    levels, random = 3000, np.random.default_rng(0)
    nodes = np.arange(2 * levels + 1)
    level, splits = nodes // 2, (nodes % 2 == 0) & (nodes < 2 * levels)
    weight = np.where(nodes % 2, level % 3, 0).astype(float)
    weight[::2] = np.append(weight[1::2][::-1].cumsum()[::-1], 0)
    tree = JoinedTrees(
        np.array([0]),
        np.where(splits, level % 40, -1),
        level.astype(float),
        nodes + 1,
        np.zeros(len(nodes), bool),
        weight,
        np.full(len(nodes), -1),
        np.zeros((0, 0), np.uint8),
    )
    rows = np.floor(random.uniform(0, 200, (5, 40))) + random.uniform(0, 2700, (5, 1)).round()
    base, contributions = tree_shap(tree, level.astype(float), rows, 1)
    answers = [next(k for k in range(levels) if row[k % 40] <= k) for row in rows]
    np.testing.assert_allclose(base + contributions.sum(axis=1), answers, rtol=1e-9)
