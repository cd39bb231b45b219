"""Ways to split rows into those that train a model and those that test it."""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Ints


class Fold(NamedTuple):
    train: Ints
    test: Ints


def walk_forward(
    rows: int, first_test: int, step: int, *, gap: int = 0, window: int | None = None
) -> list[Fold]:
    """Test on each block of `step` rows from `first_test` on, training only on rows before it.

    The `gap` rows just before a block are left out, since their labels reach into it. Training takes
    the latest `window` rows, or all earlier ones.
    """
    folds = []
    for start in range(first_test, rows, step):
        end = max(start - gap, 0)
        train = np.arange(0 if window is None else max(end - window, 0), end)
        folds.append(Fold(train, np.arange(start, min(start + step, rows))))
    return folds
