"""Vectorised prediction, for many rows and many small trees.

Each value is first replaced by its rank among the thresholds of its feature, which fits in a byte. A *sweep*
then visits every split of a tree in order, and moves the rows that are at that node to one of its children:

    the node of rows a to e      a  b  c  d  e
    at the start                 0  0  0  0  0
    after node 0 (to 1 or 2)     1  2  2  1  2
    after node 2 (to 3 or 4)     1  4  3  1  3      node 1 is a leaf

That takes more comparisons than walking each row to its leaf, but SIMD instructions compare dozens of bytes
at once: 100 trees of depth 6 take under a third of the time. `traversal.py` walks instead when there are few
rows, or when a tree's nodes or a feature's thresholds are too many to number in a byte.
"""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.compiler import inline, kernel, signed, unsigned

ROWS_PER_SWEEP = 512
#: The values of a byte. Rank 0 is for a missing value.
_N_RANKS = 256


class RankedTrees(NamedTuple):
    #: The features that any tree reads. The next two have a row for each.
    features: Ints
    #: (features, ranks) each feature's ascending thresholds from position 1, padded with infinity.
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
    """Convert trees' thresholds to ranks. None if there is no split, or a rank or child exceeds a byte."""
    splits = np.flatnonzero(feature >= 0)
    splits = splits[feature[splits].argsort(kind="stable")]
    features, starts = np.unique(feature[splits], return_index=True)
    if not len(splits) or left.max() >= _N_RANKS - 1:
        return None
    thresholds = np.full((len(features), _N_RANKS), np.inf)
    column, cut = np.full(len(feature), -1, np.int32), np.zeros(len(feature), np.int32)
    sets = np.zeros((len(category_sets), _N_RANKS), np.uint8)
    for at, nodes in enumerate(np.split(splits, starts[1:])):
        column[nodes] = at
        if split_by_sets[features[at]]:
            cut[nodes] = rows = threshold[nodes].astype(np.intp)
            bits = np.unpackbits(category_sets[rows].astype(np.uint8), axis=1, bitorder="little")
            bits = bits[:, : _N_RANKS - 1]
            sets[rows] = ~missing_left[nodes, np.newaxis]
            sets[rows, 1 : 1 + bits.shape[1]] = 1 - bits
            continue
        distinct = np.unique(threshold[nodes])
        distinct = distinct[distinct < np.finfo(float).max]  # that one only tests for missing values
        if len(distinct) > _N_RANKS - 2:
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
    """`PackedTrees.add_up` by sweeps. `spans` (trees, 2) is the start and stop of each tree's nodes."""
    width = values.shape[1]
    ranks = np.empty((len(trees.features), ROWS_PER_SWEEP), np.uint8)
    node_of = np.empty(ROWS_PER_SWEEP, np.uint8)
    numbers, found = np.empty(ROWS_PER_SWEEP), np.empty(ROWS_PER_SWEEP, np.uint64)
    sums = np.empty((tally.shape[1], ROWS_PER_SWEEP))
    for start in range(0, len(features), ROWS_PER_SWEEP):
        n_rows = min(ROWS_PER_SWEEP, len(features) - start)
        for column in range(len(ranks)):
            for row in range(n_rows):
                numbers[row] = features[unsigned(start + row), unsigned(trees.features[column])]
            _rank_values(trees, column, numbers, n_rows, found, ranks)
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
def _rank_values(
    trees: RankedTrees, column: int, numbers: Floats, n_rows: int, found: Ints, ranks: Ints
) -> None:
    """Set `ranks[column]` to 1 + the count of thresholds below each number; 0 for NaN. `found` is scratch."""
    if trees.by_set[column]:
        for row in range(n_rows):
            ranks[column, row] = signed(numbers[row]) + 1 if 0 <= numbers[row] < _N_RANKS - 1 else 0
        return
    # A branchless binary search. All the rows take each step together, so that their loads overlap.
    for row in range(n_rows):
        found[row] = 0
    step = np.uint64(_N_RANKS // 2)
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
            set_row = unsigned(trees.cut[node])
            for row in range(ROWS_PER_SWEEP):
                child = np.uint8(left + trees.sets[set_row, ranks[column, row]])
                # A branchless form of: child if node_of[row] == here else node_of[row]
                node_of[row] = np.uint8(node_of[row] + (node_of[row] == here) * (child - here))
        else:
            # If missing values go right, subtracting 1 wraps their rank 0 to 255, as in `growth._partition`.
            shift = np.uint8(not trees.missing_left[node])
            last_left, right = np.uint8(trees.cut[node] - shift), np.uint8(left + 1)
            for row in range(ROWS_PER_SWEEP):
                child = right if np.uint8(ranks[column, row] - shift) > last_left else left
                node_of[row] = child if node_of[row] == here else node_of[row]
