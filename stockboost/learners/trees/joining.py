"""An ensemble's trees in the form that TreeSHAP and the ONNX export read."""

from collections.abc import Sequence

import numpy as np

from stockboost.engine.joined import JoinedTrees
from stockboost.learners.trees.nodes import Ensemble, Nodes


def join_trees(trees: Sequence[Nodes]) -> JoinedTrees:
    """Concatenate the trees. The result expects features that have been through `categories.encode`."""
    joined = Ensemble.joined([Ensemble(tree, np.array([len(tree.feature)])) for tree in trees])
    nodes, roots = joined.nodes, joined.roots
    by_set = (nodes.feature >= 0) & nodes.categories.split_by_sets[nodes.feature]
    return JoinedTrees(
        roots,
        nodes.feature.astype(np.int64),
        nodes.threshold,
        nodes.left + roots.repeat(joined.sizes),
        nodes.missing_left,
        nodes.weight,
        np.where(by_set, nodes.threshold, -1).astype(np.int64),
        nodes.category_sets,
    )
