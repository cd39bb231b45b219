"""Boosting's passes over the row weights. Losses are booleans for classes and fractions for regression."""

import math

import numpy as np

from stockboost.arrays import Floats
from stockboost.engine.compiler import kernel

#: No weight falls below this, so that a wrong row always counts and arithmetic never turns subnormal.
LEAST_WEIGHT = 1e-100


@kernel
def weighted_mean(losses: np.ndarray, weights: Floats) -> float:
    """`sum(weights * losses)`, added in an order that is the same on every processor."""
    whole = len(weights) - len(weights) % 4
    a = b = c = d = 0.0  # four sums, since each addition must wait for the one before
    for row in range(0, whole, 4):
        a += weights[np.uintp(row)] * losses[np.uintp(row)]
        b += weights[np.uintp(row + 1)] * losses[np.uintp(row + 1)]
        c += weights[np.uintp(row + 2)] * losses[np.uintp(row + 2)]
        d += weights[np.uintp(row + 3)] * losses[np.uintp(row + 3)]
    for row in range(whole, len(weights)):
        a += weights[row] * losses[row]
    return (a + b) + (c + d)


@kernel
def reweigh(weights: Floats, losses: np.ndarray, step: float) -> Floats:
    """`weights * exp(step * losses)`, scaled to sum to 1. Right rows shrink instead, so nothing overflows."""
    shrink = math.exp(-step)
    factors = np.empty(len(weights))
    for row in range(len(weights)):
        loss = losses[row]
        factors[row] = shrink if loss == 0 else 1.0 if loss == 1 else math.exp(step * (loss - 1))
    scale = 1 / weighted_mean(factors, weights)
    for row in range(len(weights)):
        factors[row] = max(weights[row] * factors[row] * scale, LEAST_WEIGHT)
    return factors
