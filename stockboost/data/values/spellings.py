"""Reducing a column to what must be parsed: a million cells may have few spellings, and only ten shapes."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from stockboost.arrays import Ints

# Zero stays, because 0,125 cannot be a hundred and twenty-five.
_DIGITS_TO_ONE = str.maketrans("23456789", "1" * 8)


def spellings_of(cells: pd.Series) -> tuple[Ints, np.ndarray]:
    """Each row's place among the column's distinct texts (-1 if it is empty), and those texts."""
    if cells.dtype == object:
        return pd.factorize(cells.to_numpy())
    codes, distinct = cells.factorize()
    return codes, np.array([*map(str, distinct.tolist())], dtype=object)


def shapes_of(cells: Collection[str]) -> list[str]:
    """The cells with their digits made alike."""
    shapes = "\0".join(cells).translate(_DIGITS_TO_ONE).split("\0")  # one call is much faster than many
    return shapes if len(shapes) == len(cells) else [cell.translate(_DIGITS_TO_ONE) for cell in cells]
