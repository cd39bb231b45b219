"""Boosting's passes over the row weights. Losses are booleans for classes and fractions for regression."""

import math

import numpy as np

from stockboost.arrays import Floats
from stockboost.engine.compiler import kernel, lean_kernel, unsigned

#: No weight falls below this, so that a wrong row always counts and arithmetic never turns subnormal.
LEAST_WEIGHT = 1e-100

_LANES = 256


@kernel
def weighted_mean(losses: np.ndarray, weights: Floats) -> float:
    """`sum(weights * losses)`, in lanes: quick, and added in the same order on every processor."""
    lanes = np.zeros(_LANES)
    for start in range(0, len(weights), _LANES):
        for lane in range(min(_LANES, len(weights) - start)):
            lanes[lane] += weights[unsigned(start + lane)] * losses[unsigned(start + lane)]
    total = 0.0
    for lane in range(_LANES):
        total += lanes[lane]
    return total


@lean_kernel
def reweigh(weights: Floats, losses: np.ndarray, error: float, step: float) -> tuple[float, float]:
    """Multiply the weights by `exp(step * losses)` and scale them to sum to 1, in place.

    Return the factors that a right and a wrong row got.
    """
    shrink, fractions = math.exp(-step), False  # right rows shrink instead, so that nothing overflows
    wrong = 1 / (error + (1 - error) * shrink)  # the new sum is known beforehand if every loss is 0 or 1
    right = wrong * shrink
    for row in range(len(weights)):
        loss = losses[row]
        fractions |= 0 < loss < 1
        weight = weights[row] * (
            right if loss == 0 else wrong if loss == 1 else wrong * math.exp(step * (loss - 1))
        )
        weights[row] = weight if weight > LEAST_WEIGHT else LEAST_WEIGHT
    if fractions:
        total = 0.0
        for row in range(len(weights)):
            total += weights[row]
        for row in range(len(weights)):
            weights[row] /= total
    return right, wrong
