"""The basket: the weighted sum of one day's returns that tracks the index best."""

import numpy as np

from stockboost.arrays import Floats
from stockboost.learners.linear import solve_ridge

BASKET = "basket"
#: The constants were tuned on the bundled history up to the end of this year, and only checked after it.
TUNED_UNTIL = 2006

#: Ridge penalty on standardised returns: as strong as this many days of evidence that a stock is irrelevant.
_PENALTY = 60


def fit_basket(returns: Floats, index_returns: Floats) -> Floats:
    """Each stock's weight: a ridge regression, through zero, of the index's return on (days, stocks) returns.

    Calm days count for more, since they are the close calls and a crash would otherwise settle the weights
    alone. A stock whose weight comes out against its own correlation with the index is most likely fitting
    noise, so it is dropped.
    """
    volatility = np.sqrt(np.mean(returns**2, axis=1))
    day_weights = 1 / np.maximum(volatility, volatility.mean() / 4 or 1)
    roots = np.sqrt(day_weights / day_weights.mean())
    weighted, target = returns * roots[:, np.newaxis], index_returns * roots
    scales = np.sqrt(np.mean(weighted**2, axis=0))
    scales[scales == 0] = np.inf  # which leaves a constant stock out
    standardised = weighted / scales
    covariances = standardised.T @ target

    kept = np.ones(len(scales), bool)
    while True:
        weights = np.zeros(len(scales))
        weights[kept] = solve_ridge(standardised[:, kept], target, _PENALTY)
        contrary = weights * covariances < 0
        if not contrary.any():
            return _as_portfolio(weights / scales)
        kept &= ~contrary


def _as_portfolio(weights: Floats) -> Floats:
    """Scaled so that the sizes sum to 1. Rounding drops the last bits, which vary by processor."""
    return np.round(weights / float(np.abs(weights).sum() or 1), 4) + 0.0  # adding 0 turns -0 into 0
