"""Our trees in the form that the shap package reads. They must not split on categories."""

import numpy as np


def shap_explainer(trees, node_values):
    import shap

    described = [
        {
            "children_left": np.where(tree.feature < 0, -1, tree.left),
            "children_right": np.where(tree.feature < 0, -1, tree.left + 1),
            "children_default": np.where(tree.feature < 0, -1, tree.left + ~tree.missing_left),
            "features": tree.feature,
            "thresholds": tree.threshold,
            "values": values.reshape(-1, 1),
            "node_sample_weight": tree.weight,
        }
        for tree, values in zip(trees, node_values, strict=True)
    ]
    return shap.TreeExplainer({"trees": described})
