"""TreeSHAP: each feature's Shapley value for a sum of trees, exactly, in one walk over the nodes.

A feature that is withheld sends a row down both branches, in the shares that the training rows took. On the
path to a leaf, let `z` be the product of those shares at a feature's splits, and `o` be 1 if the row itself
follows all of them, else 0. Shapley's average over subsets of the other features is then an integral:

    contribution = leaf value * integral from 0 to 1 of  slope(t) * product(t)  dt
    product(t) = the product over the path's features of  factor(t) = z * (1 - t) + o * t
    slope(t) = (o - z) / factor(t), for the feature in question

The integrand is a polynomial, so Gauss-Legendre quadrature is exact with half as many points as the path has
features. Going down, each branch multiplies `product` by the change in its feature's factor. Coming up, it
credits its feature with the change in its slope, times the sum of `value * product` over the leaves below.
"""

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.engine.compiler import inline, kernel, unsigned
from stockboost.engine.joined import JoinedTrees
from stockboost.threads import in_parallel

#: Every row visits every node, so a block of rows walks together, in loops that the compiler vectorises.
_ROWS_PER_BLOCK = 128
#: Blocks go to the threads in batches of about this many nodes.
_NODES_PER_BATCH = 20_000


def tree_shap(nodes: JoinedTrees, values: Floats, features: Floats, jobs: int | None) -> tuple[float, Floats]:
    """The mean of the trees' sum over the training rows, and (rows, features) contributions beyond it."""
    shares, means, all_zero, depth = _summarise(nodes, values)
    points, weights = _quadrature(min(depth, len(np.unique(nodes.feature[nodes.feature >= 0]))))
    contributions = np.empty(features.shape)

    def explain_block(start: int) -> None:
        columns = np.array(features[start : start + _ROWS_PER_BLOCK].T, float, order="C")
        credits = np.zeros(columns.shape)
        _walk(nodes, values, shares, all_zero, depth, points, weights, columns, credits)
        contributions[start : start + _ROWS_PER_BLOCK] = credits.T

    starts = range(0, len(features), _ROWS_PER_BLOCK)
    list(in_parallel(explain_block, starts, jobs, _NODES_PER_BATCH // len(values)))
    return float(means[nodes.roots].sum()), contributions


def _quadrature(features_on_a_path: int) -> tuple[Floats, Floats]:
    points, weights = np.polynomial.legendre.leggauss(max((features_on_a_path + 1) // 2, 1))
    return (points + 1) / 2, weights / 2


@kernel
def _summarise(nodes: JoinedTrees, values: Floats) -> tuple[Floats, Floats, Bools, int]:
    """Per node: its share of its parent's weight, its mean leaf value, and whether its leaves are all 0.

    The last result is the depth of the deepest tree.
    """
    count = len(values)
    shares, means, all_zero = np.empty(count), np.empty(count), np.empty(count, np.bool_)
    heights, depth = np.empty(count, np.int64), 0
    for node in range(count - 1, -1, -1):
        if nodes.feature[node] < 0:
            means[node], all_zero[node], heights[node] = values[node], values[node] == 0, 0
            continue
        left, right = nodes.left[node], nodes.left[node] + 1
        total = nodes.weight[left] + nodes.weight[right]
        shares[left] = nodes.weight[left] / total if total > 0 else 0.5
        shares[right] = nodes.weight[right] / total if total > 0 else 0.5
        means[node] = shares[left] * means[left] + shares[right] * means[right]
        all_zero[node] = all_zero[left] and all_zero[right]
        heights[node] = 1 + max(heights[left], heights[right])
        depth = max(depth, heights[node])
    return shares, means, all_zero, depth


@kernel
def _walk(
    nodes: JoinedTrees,
    values: Floats,
    shares: Floats,
    all_zero: Bools,
    depth: int,
    points: Floats,
    weights: Floats,
    columns: Floats,
    credits: Floats,
) -> None:
    """Add to `credits` the contributions of `columns`. Both are shaped (features, rows)."""
    rows, levels = unsigned(columns.shape[1]), depth + 1
    # By level of the current path. Level 0 is the root, and stands for "not split on yet": z = o = 1.
    path, branches_done = np.empty(levels, np.int64), np.empty(levels, np.int64)
    z, o = np.ones(levels), np.ones((levels, columns.shape[1]))
    product = np.ones((levels, len(points), columns.shape[1]))
    leaf_sum = np.zeros((levels, len(points), columns.shape[1]))
    # The level that last split on each feature, and for each level the one before it that did.
    last_level, earlier_level = np.zeros(len(columns), np.int64), np.empty(levels, np.int64)

    for root in nodes.roots:
        level, path[0], branches_done[0] = 0, root, 0
        while True:
            node = path[level]
            if nodes.feature[node] >= 0 and branches_done[level] < 2:
                child, feature = nodes.left[node] + branches_done[level], nodes.feature[node]
                branches_done[level] += 1
                if all_zero[child]:
                    continue
                level += 1
                earlier = last_level[feature]
                path[level], branches_done[level] = child, 0
                earlier_level[level], last_level[feature] = earlier, level
                share, value = shares[child], values[child] if nodes.feature[child] < 0 else 0.0
                z[level] = z[earlier] * share
                _follow(nodes, node, child, columns, o, earlier, level)
                for at, t in enumerate(points):
                    factor_before = z[earlier] * (1 - t) + t
                    if_leaving = z[level] * (1 - t) / factor_before
                    if_following = if_leaving + t / factor_before
                    for row in range(rows):
                        change = if_leaving if o[earlier, row] else share
                        change = if_following if o[level, row] else change
                        changed = product[level - 1, at, row] * change
                        product[level, at, row], leaf_sum[level, at, row] = changed, changed * value
            elif level:
                feature, earlier = nodes.feature[path[level - 1]], earlier_level[level]
                for at, t in enumerate(points):
                    slope_before = _slope(z[earlier], t)
                    if_following = weights[at] * (_slope(z[level], t) - slope_before)
                    if_leaving = weights[at] * (-1 / (1 - t) - slope_before)
                    for row in range(rows):
                        change = if_following if o[level, row] else if_leaving * o[earlier, row]
                        below = leaf_sum[level, at, row]
                        credits[feature, row] += below * change
                        leaf_sum[level - 1, at, row] += below
                last_level[feature] = earlier
                level -= 1
            else:
                break


@inline
def _slope(z: float, t: float) -> float:
    """Where `o` is 1. Where it is 0, the slope is -1 / (1 - t) whatever `z` is."""
    return (1 - z) / (z * (1 - t) + t)


@inline
def _follow(
    nodes: JoinedTrees, node: int, child: int, columns: Floats, o: Floats, earlier: int, level: int
) -> None:
    """Set `o` at `level`: whether each row goes to `child` and has followed the feature's earlier splits."""
    feature, is_left, set_row = nodes.feature[node], child == nodes.left[node], nodes.set_row[node]
    threshold, missing_left, rows = nodes.threshold[node], nodes.missing_left[node], unsigned(o.shape[1])
    if set_row < 0:
        for row in range(rows):
            value = columns[feature, row]
            goes_left = (value <= threshold) | (np.isnan(value) & missing_left)
            o[level, row] = o[earlier, row] * (goes_left == is_left)
    else:
        for row in range(rows):
            goes_left = missing_left
            if 0 <= columns[feature, row] < 8 * nodes.category_sets.shape[1]:
                code = int(columns[feature, row])
                goes_left = bool(nodes.category_sets[set_row, code >> 3] >> (code & 7) & 1)
            o[level, row] = o[earlier, row] * (goes_left == is_left)
