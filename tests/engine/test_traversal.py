import numpy as np
import pytest

from stockboost.engine.traversal import PackedTrees
from stockboost.learners.base import Examples
from stockboost.learners.forest import ForestSettings, fit_forest


def walk(tree, row):
    node = 0
    while tree.feature[node] >= 0:
        value = row[tree.feature[node]]
        goes_left = tree.missing_left[node] if np.isnan(value) else value <= tree.threshold[node]
        node = tree.left[node] + (not goes_left)
    return node


@pytest.mark.parametrize("depth", [1, 3, 4, None])
@pytest.mark.parametrize("rows", [1, 129, 700])
def test_rows_end_where_a_plain_walk_does(rows, depth):
    random = np.random.default_rng(0)
    training, features = random.normal(size=(500, 4)), random.normal(size=(rows, 4))
    target = training[:, 0] + random.normal(size=500)
    training[random.random(training.shape) < 0.1] = np.nan
    features[400:][random.random(features[400:].shape) < 0.2] = np.nan  # so only the last chunk has gaps
    trees = fit_forest(Examples(training, target, 0), ForestSettings(max_depth=depth, n_estimators=3)).trees
    leaves = [[walk(tree, row) for row in features] for tree in trees]

    packed, tally = PackedTrees(trees, np.zeros(4, bool)), np.zeros((rows, 1))
    packed.add_up(features, np.concatenate([tree.value for tree in trees]), slice(None), tally, jobs=2)

    assert packed.leaves(features).tolist() == leaves[0]
    assert tally.tolist() == sum(tree.value[ends] for tree, ends in zip(trees, leaves, strict=True)).tolist()
