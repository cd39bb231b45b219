"""Several trees as one set of arrays, for code that needs every node's weight and children."""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats, Ints


class JoinedTrees(NamedTuple):
    roots: Ints
    #: -1 at a leaf.
    feature: Ints
    threshold: Floats
    #: A split's children are `left` and `left + 1`, counted from the start of the arrays.
    left: Ints
    missing_left: Bools
    #: Of the training rows that reached the node.
    weight: Floats
    #: The row of `category_sets` that a node asks about, or -1 if it compares with its threshold.
    set_row: Ints
    #: (sets, bytes): a bit for each category, the lowest bit first, which is 1 if the category goes left.
    category_sets: np.ndarray
