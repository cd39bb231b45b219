"""Laying the trees of one fit end to end."""

from collections.abc import Sequence

import numpy as np

from stockboost.engine.joined import JoinedTrees
from stockboost.learners.nodes import Nodes


def join_trees(trees: Sequence[Nodes]) -> JoinedTrees:
    """The result reads features as the trees' `categories.encode` gives them."""
    sizes = np.array([len(tree.feature) for tree in trees])
    roots, categories = np.cumsum(sizes) - sizes, trees[0].categories
    feature = np.concatenate([tree.feature for tree in trees], dtype=np.int64)
    threshold = np.concatenate([tree.threshold for tree in trees])
    by_set = (feature >= 0) & categories.split_by_sets[feature]
    sets: list[np.ndarray] = [np.zeros((0, categories.set_bytes), np.uint8)]
    if by_set.any():
        for tree, own in zip(trees, np.split(by_set, roots[1:]), strict=True):
            sets.append(tree.category_sets[tree.threshold[own].astype(np.intp)])
    return JoinedTrees(
        roots,
        feature,
        threshold,
        np.concatenate([tree.left for tree in trees]) + roots.repeat(sizes),
        np.concatenate([tree.missing_left for tree in trees]),
        np.concatenate([tree.weight for tree in trees]),
        np.where(by_set, np.cumsum(by_set) - 1, -1),
        np.concatenate(sets),
    )
