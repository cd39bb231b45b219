import numpy as np
import pytest

from stockboost.engine.traversal import PackedTrees
from stockboost.learners.base import Examples
from stockboost.learners.boost import BoostSettings, fit_boost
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


def test_sweeps_and_walks_agree_with_each_tree_in_turn():
    random = np.random.default_rng(0)
    features = np.column_stack([random.normal(size=(1300, 2)), random.integers(0, 12, 1300)])
    target = np.digitize(features[:, 0] + features[:, 2] % 3 + random.normal(size=1300), [0, 2])
    features[random.random(features.shape) < 0.1] = np.nan
    examples = Examples(features[:600], target[:600], 3, categories=np.array([0, 0, 12]))
    model = fit_boost(examples, BoostSettings(15, early_stopping=False, min_samples_leaf=3))
    nodes = model.trees.nodes
    features[700:720, 0], features[720:723, 2] = nodes.threshold[nodes.feature == 0][:20], [-1, 12, 300]
    expected = np.zeros((1300, 3))
    for at, tree in enumerate(model.member_trees()):
        reached = np.zeros(1300, int)
        for node in np.flatnonzero(tree.feature >= 0):
            right = ~tree.goes_left(node, features[:, tree.feature[node]])
            reached = np.where(reached == node, tree.left[node] + right, reached)
        expected[:, at % 3] += tree.value[reached, 0]
    in_small_batches = np.vstack(
        [model.scores(batch) for batch in np.split(features, [1, *range(50, 1300, 200)])]
    )
    assert (model.scores(features) == expected + model.intercepts).all()
    assert (in_small_batches == expected + model.intercepts).all()
