"""What each column held in training, and the columns of a later table that lie far from that."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stockboost.arrays import Floats
from stockboost.learners.record import Distribution
from stockboost.tables.frames import as_numbers, columns_named, is_text

if TYPE_CHECKING:
    import pandas as pd

_QUANTILES = np.linspace(0, 1, 21)
_MAX_CATEGORIES = 30
#: In a shorter table, most rows may lie just outside the range by chance.
_MIN_ROWS = 10


class Drift(NamedTuple):
    column: str
    #: How many rows lie outside the training range, and the value that lies farthest.
    rows: int
    farthest: float
    low: float
    high: float


def distributions(frame: pd.DataFrame) -> dict[str, Distribution]:
    return {
        name: _of_text(column)
        if is_text(column.dtype)
        else _of_numbers(column.to_numpy(float, na_value=np.nan))
        for name, column in frame.items()
    }


def find_drift(frame: pd.DataFrame, training: Mapping[str, Distribution]) -> Iterator[Drift]:
    """Columns with most rows outside the training range, or one more than its width outside it."""
    ranges = {
        name: (known.quantiles[0], known.quantiles[-1]) for name, known in training.items() if known.quantiles
    }
    numbers = as_numbers(frame[columns_named(frame, list(ranges))])
    for (name, (low, high)), values in zip(ranges.items(), numbers.T, strict=True):
        outside = values[(values < low) | (values > high)]
        if not outside.size:
            continue
        distances = np.maximum(low - outside, outside - high)
        mostly = len(values) >= _MIN_ROWS and len(outside) > len(values) / 2
        if mostly or distances.max() > high - low:
            yield Drift(name, len(outside), float(outside[distances.argmax()]), low, high)


def _of_numbers(values: Floats) -> Distribution:
    present = np.sort(values[~np.isnan(values)])
    quantiles = present[np.round(_QUANTILES * (len(present) - 1)).astype(int)] if present.size else present
    return Distribution(tuple(quantiles.tolist()), missing=round(1 - len(present) / len(values), 6))


def _of_text(column: pd.Series) -> Distribution:
    counts = column.value_counts().head(_MAX_CATEGORIES)
    shares = {str(value): round(count / len(column), 6) for value, count in counts.items() if count}
    return Distribution(categories=shares, missing=round(float(column.isna().mean()), 6))
