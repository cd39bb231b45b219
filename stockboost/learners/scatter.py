"""Means and covariances, and the principal axes that LDA, PCA and logistic regression take from them."""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats
from stockboost.errors import StockboostError

_SAMPLE_ROWS = 64


class Axes(NamedTuple):
    variances: Floats  #: descending
    directions: Floats  #: (axes, features), of unit length


def near_origin(features: Floats) -> tuple[Floats, Floats]:
    """The features less an offset, and that offset. Sums of squares lose digits far from the origin.

    Most tables are near enough as they are, which spares a copy.
    """
    sample = features[:: max(len(features) // _SAMPLE_ROWS, 1)]
    typical = sample.mean(axis=0)
    if (np.abs(typical) <= 30 * np.abs(sample - typical).mean(axis=0)).all():
        return features, np.zeros(features.shape[1])
    return features - typical, typical


def refuse_gaps(sums: Floats) -> None:
    """Any missing or infinite value shows in a sum over the rows, which saves looking at each."""
    if not np.isfinite(sums).all():
        raise StockboostError("This learner takes no NaN, infinity or number over 1e150. Fill or drop them.")


def axes_of_covariance(covariance: Floats) -> Axes:
    variances, directions = np.linalg.eigh(covariance)
    return Axes(variances[::-1].clip(0), directions.T[::-1])


def axes_of_rows(centred: Floats, divisor: float) -> Axes:
    """The axes of `centred.T @ centred / divisor`, found on the smaller side when columns outnumber rows."""
    variances, mixes = axes_of_covariance(centred @ centred.T / divisor)
    real = variances > variances[0] * 1e-13
    directions = np.zeros((len(variances), centred.shape[1]))
    directions[real] = mixes[real] @ centred / np.sqrt(variances[real] * divisor)[:, np.newaxis]
    return Axes(variances * real, directions)


def with_fixed_signs(directions: Floats) -> Floats:
    """Each direction turned so that its largest entry, the first of any that tie, is positive."""
    sizes = np.abs(directions)
    largest = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)
    return directions * np.where(directions[np.arange(len(directions)), largest] < 0, -1, 1)[:, np.newaxis]
