"""Means and covariances, and the principal axes that LDA, PCA and logistic regression take from them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats
from stockboost.errors import StockboostError

_SAMPLE_ROWS = 64
_BLOCK_CELLS = 2**19
#: An eigenvalue under this fraction of the largest is rounding error.
NEGLIGIBLE_VARIANCE = 1e-13


class Axes(NamedTuple):
    variances: Floats  #: descending
    directions: Floats  #: (axes, features), of unit length


@np.errstate(over="ignore", invalid="ignore")  # refuse_gaps reports it later
def near_origin(features: Floats) -> tuple[Floats, Floats]:
    """The features less an offset, and that offset. Sums of squares lose digits far from the origin.

    Most tables are near enough as they are, and are not copied.
    """
    sample = features[:: max(len(features) // _SAMPLE_ROWS, 1)]
    typical = sample.mean(axis=0)
    near = np.abs(typical) <= 30 * np.abs(sample - typical).mean(axis=0)
    # A rare category's column looks constant in the sample, so check the full range too.
    if near.all() or (near | (np.abs(typical) <= np.ptp(features, axis=0))).all():
        return features, np.zeros(features.shape[1])
    return features - typical, typical


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of the rows, each short enough for an array this wide to stay in the processor's cache."""
    size = max(_BLOCK_CELLS // width, 256)
    return (slice(start, start + size) for start in range(0, rows, size))


def weighted_rows(features: Floats, weights: Floats | None) -> Floats:
    """Rows scaled so that `rows.T @ rows` is the weighted sum of squares. Without weights, no copy."""
    return features if weights is None else features * np.sqrt(weights)[:, np.newaxis]


def gram(features: Floats, weights: Floats | None) -> Floats:
    """The weighted `features.T @ features`, without a copy of the table."""
    if weights is None:
        return features.T @ features
    total = np.zeros((features.shape[1],) * 2)
    for rows in row_blocks(*features.shape):
        block = weighted_rows(features[rows], weights[rows])
        total += block.T @ block
    return total


def refuse_gaps(sums: Floats) -> None:
    """A missing or infinite value shows in any sum over the rows, so the cells need no check of their own."""
    if not np.isfinite(sums).all():
        raise StockboostError("This learner takes no NaN, infinity or number over 1e150. Fill or drop them.")


def axes_of_covariance(covariance: Floats) -> Axes:
    variances, directions = np.linalg.eigh(covariance)
    return Axes(variances[::-1].clip(0), directions.T[::-1])


def axes_of_rows(centred: Floats, divisor: float) -> Axes:
    """The axes of `centred.T @ centred / divisor`, found on the smaller side when columns outnumber rows."""
    variances, row_vectors = axes_of_covariance(centred @ centred.T / divisor)
    nonzero = variances > variances[0] * NEGLIGIBLE_VARIANCE
    directions = np.zeros((len(variances), centred.shape[1]))
    directions[nonzero] = (
        row_vectors[nonzero] @ centred / np.sqrt(variances[nonzero] * divisor)[:, np.newaxis]
    )
    return Axes(variances * nonzero, directions)


def with_fixed_signs(directions: Floats) -> Floats:
    """Each direction turned so that its largest entry, the first of any that tie, is positive."""
    sizes = np.abs(directions)
    largest = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)
    signs = np.where(directions[np.arange(len(directions)), largest] < 0, -1, 1)
    return directions * signs[:, np.newaxis] + 0.0  # adding 0 turns -0 into 0
