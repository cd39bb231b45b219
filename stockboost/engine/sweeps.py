"""Sending many rows down many small trees.

Each value is first replaced by its rank among the thresholds of its feature, which fits in a byte. A sweep
then visits every split of a tree in turn, and moves on the rows that wait there. That is more comparisons
than walking each row to its leaf, but the processor does dozens of bytes at once: 100 trees of depth 6
take under a third of the time. Walks remain for few rows, and for trees too large or finely cut for bytes.
"""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.compiler import inline, kernel, signed, unsigned

ROWS_PER_SWEEP = 512
#: Rank 0 is for a missing value.
_RANKS = 256


class RankedTrees(NamedTuple):
    #: The features that any tree reads. The next two have a row for each.
    features: Ints
    #: Each feature's ascending thresholds from position 1, then infinity.
    thresholds: Floats
    by_set: Bools
    # By node.
    column: Ints  #: the place of its feature in `features`, or -1 at a leaf
    cut: Ints  #: the last rank that goes left, or the row of `sets`
    left: Ints  #: counted from the tree's root
    missing_left: Bools
    #: (sets, ranks): 1 for a rank that goes right. A category's rank is its code plus 1.
    sets: Ints


def rank_trees(
    feature: Ints,
    threshold: Floats,
    left: Ints,
    missing_left: Bools,
    category_sets: Ints,
    split_by_sets: Bools,
) -> RankedTrees | None:
    """None if a byte cannot hold the ranks or the children."""
    splits = np.flatnonzero(feature >= 0)
    splits = splits[feature[splits].argsort(kind="stable")]
    features, starts = np.unique(feature[splits], return_index=True)
    if not len(splits) or left.max() >= _RANKS - 1:
        return None
    thresholds = np.full((len(features), _RANKS), np.inf)
    column, cut = np.full(len(feature), -1, np.int32), np.zeros(len(feature), np.int32)
    sets = np.zeros((len(category_sets), _RANKS), np.uint8)
    for at, nodes in enumerate(np.split(splits, starts[1:])):
        column[nodes] = at
        if split_by_sets[features[at]]:
            cut[nodes] = rows = threshold[nodes].astype(np.intp)
            bits = np.unpackbits(category_sets[rows].astype(np.uint8), axis=1, bitorder="little")[
                :, : _RANKS - 1
            ]
            sets[rows] = ~missing_left[nodes, np.newaxis]
            sets[rows, 1 : 1 + bits.shape[1]] = 1 - bits
            continue
        distinct = np.unique(threshold[nodes])
        distinct = distinct[distinct < np.finfo(float).max]  # no value is over that one
        if len(distinct) > _RANKS - 2:
            return None
        thresholds[at, 1 : 1 + len(distinct)] = distinct
        cut[nodes] = 1 + distinct.searchsorted(threshold[nodes])
    return RankedTrees(
        features.astype(np.int64),
        thresholds,
        split_by_sets[features],
        column,
        cut,
        left.astype(np.uint8),
        missing_left,
        sets,
    )


@kernel
def add_by_sweeps(trees: RankedTrees, spans: Ints, values: Floats, features: Floats, tally: Floats) -> None:
    """As `PackedTrees.add_up`, for the trees whose first and last nodes are in `spans`."""
    width = values.shape[1]
    ranks, node_of = (
        np.empty((len(trees.features), ROWS_PER_SWEEP), np.uint8),
        np.empty(ROWS_PER_SWEEP, np.uint8),
    )
    numbers, found = np.empty(ROWS_PER_SWEEP), np.empty(ROWS_PER_SWEEP, np.uint64)
    sums = np.empty((tally.shape[1], ROWS_PER_SWEEP))
    for start in range(0, len(features), ROWS_PER_SWEEP):
        n_rows = min(ROWS_PER_SWEEP, len(features) - start)
        for column in range(len(ranks)):
            for row in range(n_rows):
                numbers[row] = features[unsigned(start + row), unsigned(trees.features[column])]
            _rank(trees, column, numbers, n_rows, found, ranks)
        for output in range(len(sums)):
            for row in range(n_rows):
                sums[output, row] = tally[unsigned(start + row), output]
        for tree in range(len(spans)):
            root = spans[tree, 0]
            _sweep(trees, root, spans[tree, 1], ranks, node_of)
            first_output = unsigned(tree * width % len(sums))
            for output in range(unsigned(width)):
                for row in range(n_rows):
                    sums[first_output + output, row] += values[unsigned(root) + node_of[row], output]
        for output in range(len(sums)):
            for row in range(n_rows):
                tally[unsigned(start + row), output] = sums[output, row]


@inline
def _rank(trees: RankedTrees, column: int, numbers: Floats, n_rows: int, found: Ints, ranks: Ints) -> None:
    if trees.by_set[column]:
        for row in range(n_rows):
            ranks[column, row] = signed(numbers[row]) + 1 if 0 <= numbers[row] < _RANKS - 1 else 0
        return
    # Binary search, a step at a time for all the rows: no branch to mispredict and no load to wait for.
    for row in range(n_rows):
        found[row] = 0
    step = np.uint64(_RANKS // 2)
    while step:
        if trees.thresholds[column, step] < np.inf:
            for row in range(n_rows):
                found[row] += step * np.uint64(trees.thresholds[column, found[row] + step] < numbers[row])
        step >>= np.uint64(1)
    for row in range(n_rows):
        ranks[column, row] = found[row] + np.uint64(1) if numbers[row] == numbers[row] else np.uint64(0)


@inline
def _sweep(trees: RankedTrees, root: int, end: int, ranks: Ints, node_of: Ints) -> None:
    """Leave each row's leaf, counted from the root, in `node_of`. A node comes before its children."""
    for row in range(ROWS_PER_SWEEP):
        node_of[row] = 0
    for node in range(unsigned(root), unsigned(end)):
        if trees.column[node] < 0:
            continue
        column, here, left = unsigned(trees.column[node]), np.uint8(signed(node) - root), trees.left[node]
        if trees.by_set[column]:
            own_set = unsigned(trees.cut[node])
            for row in range(ROWS_PER_SWEEP):
                child = np.uint8(left + trees.sets[own_set, ranks[column, row]])
                node_of[row] = np.uint8(node_of[row] + (node_of[row] == here) * (child - here))
        else:
            # If missing values go right, taking 1 off every rank wraps theirs around to the top.
            shift = np.uint8(not trees.missing_left[node])
            top, right = np.uint8(trees.cut[node] - shift), np.uint8(left + 1)
            for row in range(ROWS_PER_SWEEP):
                child = right if np.uint8(ranks[column, row] - shift) > top else left
                node_of[row] = child if node_of[row] == here else node_of[row]
