"""The types shared by the tree grower and its two split searches, exact and binned."""

from typing import NamedTuple

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.compiler import inline

#: Stands for no bin, and is greater than any.
NO_BIN = 0xFFFF


class BinnedTable(NamedTuple):
    """The features as bin numbers, in both memory layouts. Bin 0 holds missing values."""

    by_column: Ints  #: (columns, rows) the bin of each value
    by_row: Ints  #: the same, as (rows, columns)
    used: Ints  #: (columns,) the number of bins, not counting bin 0
    lowest: Floats  #: (columns, bins + 1) the smallest value in each bin
    highest: Floats  #: (columns, bins + 1) the largest value in each bin
    #: (columns,) whether the column's bins are unordered categories
    categorical: Bools


class Limits(NamedTuple):
    max_depth: int
    min_split_rows: int  #: a node with fewer is a leaf
    min_leaf_rows: int


class NodeSplit(NamedTuple):
    """Bins up to `below` go left. Categories are compared by their ranks in place of their bins."""

    column: int  #: -1 if there is no split
    below: int
    above: int  #: the first bin that goes right, or NO_BIN if only missing values do
    missing_left: bool


class CategoryOrder(NamedTuple):
    """One column's categories, sorted by their mean target in a node.

    A categorical split sends a prefix of this order left, so ranks can be scanned like numeric bins.
    """

    means: Floats  #: by bin; NaN for a category that the node lacks
    bins: Ints  #: by rank, from 1
    ranks: Ints  #: by bin; 0 for a missing value and for a category that the node lacks


@inline
def rank_categories(order: CategoryOrder, n_bins: int) -> int:
    """Fill `bins` and `ranks` from `means`, by insertion sort. Return how many categories the node has."""
    means, bins, ranks = order
    count = 0
    for category in range(1, n_bins + 1):
        ranks[category] = 0
        if means[category] == means[category]:  # not NaN
            count = rank = count + 1
            while rank > 1 and means[bins[rank - 1]] > means[category]:
                bins[rank] = bins[rank - 1]
                rank -= 1
            bins[rank] = category
    for rank in range(1, count + 1):
        ranks[bins[rank]] = rank
    return count
