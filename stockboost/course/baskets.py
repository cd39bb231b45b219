"""Baskets: weighted sums of one day's returns, fitted so that a single threshold says as much as it can.

Every function takes (days, stocks) training returns and gives (baskets, stocks) weights. The constants were
settled on the bundled history up to the end of `SETTLED_UNTIL`, and only confirmed on the years after it.
"""

import numpy as np

from stockboost.arrays import Bools, Floats, Ints

SETTLED_UNTIL = 2006

#: Ridge penalty on standardised returns: as strong as this many days of evidence that a stock is irrelevant.
_PENALTY = 60
#: How much of one stock a tilted basket adds to the main one, both standardised.
_TILT = 0.6
#: A patch is this many parts the main basket to one part of what made its day unusual.
_ANCHOR = 3
#: A patch tries to put this many deviations between its day and every day that went the other way.
_CLEARANCE = 0.2
_CLEARING_STEPS = 40
#: Keeps a direction in which the stocks never differed from looking infinitely unusual.
_NOISE_FLOOR = 0.05


def basket_values(returns: Floats, weights: Floats) -> Floats:
    """(days, baskets). Unlike a matrix product, this gives the same bits on any processor and batch."""
    values = np.zeros((len(returns), len(weights)))
    for stock_returns, stock_weights in zip(returns.T, weights.T, strict=True):
        values += np.multiply.outer(stock_returns, stock_weights)
    return values


def main_basket(returns: Floats, index_returns: Floats) -> Floats:
    """The one basket that tracks the index best: a ridge regression on the index's return, through zero.

    The size of a move teaches more than its sign. Calm days count for more, since they are the close calls
    and a crash would otherwise settle the weights alone. A stock whose weight comes out against its own
    correlation with the index is most likely fitting noise, so it is dropped.
    """
    turbulence = np.sqrt(np.mean(returns**2, axis=1))
    emphasis = 1 / np.maximum(turbulence, turbulence.mean() / 4 or 1)
    root = np.sqrt(emphasis / emphasis.mean())
    weighted = returns * root[:, np.newaxis]
    sizes = _typical_size(weighted)
    standard = weighted / sizes
    products = standard.T @ standard + _PENALTY * np.eye(len(sizes))
    agreement = standard.T @ (index_returns * root)

    kept = np.ones(len(sizes), bool)
    while True:
        weights = np.zeros(len(sizes))
        weights[kept] = np.linalg.solve(products[np.ix_(kept, kept)], agreement[kept])
        contrary = weights * agreement < 0
        if not contrary.any():
            return _tidy(weights / sizes)[np.newaxis]
        kept &= ~contrary


def tilted_baskets(returns: Floats, main: Floats) -> Floats:
    """The main basket with more of each stock in turn, then with less of each."""
    tilts = np.diag(_TILT / _typical_size(returns))
    return _tidy(main / _typical_size(returns @ main.T) + np.vstack([tilts, -tilts]))


def patch_baskets(returns: Floats, went_up: Bools, main: Floats, missed: Ints) -> Floats:
    """For each day that the main basket `missed`, a basket on which that day stands out on its true side.

    Among 30 stocks, the pattern by which one day's returns strayed from the market is nearly unique. Leaning
    the main basket towards that pattern lifts the day above every day that went the other way, and hardly
    changes the answer on days still to come.
    """
    main = main / _typical_size(returns @ main.T)
    level = returns @ main.T
    to_pattern = _pattern_map(returns, main)
    patterns = returns @ to_pattern
    side = np.where(went_up[missed], 1.0, -1.0)
    is_rival = went_up[:, np.newaxis] != went_up[missed]
    patches = np.arange(len(missed))

    leans = patterns[missed] / (np.linalg.norm(patterns[missed], axis=1, keepdims=True) + 1e-6)
    for _ in range(_CLEARING_STEPS):  # lean away from the strongest rival, just far enough to clear it
        scores = patterns @ leans.T + _ANCHOR * side * level
        rivals = np.where(is_rival, scores, -np.inf).argmax(axis=0)
        lead = scores[missed, patches] - scores[rivals, patches]
        shortfall = np.where(lead < _CLEARANCE / 2, _CLEARANCE - lead, 0)
        if not shortfall.any():
            break
        away = patterns[missed] - patterns[rivals]
        leans += away * (shortfall / (np.sum(away**2, axis=1) + 1e-6))[:, np.newaxis]
    return _tidy(_ANCHOR * main + side[:, np.newaxis] * leans @ to_pattern.T)


def _pattern_map(returns: Floats, main: Floats) -> Floats:
    """The matrix that takes the standardised main basket out of a day's returns and whitens what is left."""
    exposures = main @ returns.T @ returns / len(returns)
    to_rest = (np.eye(main.size) - main.T @ exposures) / _typical_size(returns)
    rest = returns @ to_rest
    covariance = rest.T @ rest / len(rest) + _NOISE_FLOOR * np.eye(main.size)
    return to_rest @ np.linalg.inv(np.linalg.cholesky(covariance)).T


def _typical_size(returns: Floats) -> Floats:
    """Each column's root mean square. Dividing by the infinity given for a constant leaves it out."""
    sizes = np.sqrt(np.mean(returns**2, axis=0))
    return np.where(sizes > 0, sizes, np.inf)


def _tidy(weights: Floats) -> Floats:
    """Scale a basket to a portfolio of size 1. Rounding drops the last bits, which vary by processor."""
    total = np.abs(weights).sum(axis=-1, keepdims=True)
    return np.round(weights / np.where(total > 0, total, 1), 4) + 0.0  # adding 0 turns -0 into 0
