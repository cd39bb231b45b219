"""Boosting's passes over the row weights. Losses are booleans for classes and fractions for regression."""

import math

import numpy as np

from stockboost.arrays import Floats
from stockboost.engine.compiler import kernel

#: No weight falls below this, so that a wrong row always counts and arithmetic never turns subnormal.
LEAST_WEIGHT = 1e-100

_LANES = 64


@kernel
def weighted_mean(losses: np.ndarray, weights: Floats) -> float:
    """`sum(weights * losses)`, in lanes: quick, and added in the same order on every processor."""
    lanes = np.zeros(_LANES)
    for start in range(0, len(weights), _LANES):
        some_weights, some_losses = weights[start : start + _LANES], losses[start : start + _LANES]
        for lane in range(len(some_weights)):
            lanes[lane] += some_weights[lane] * some_losses[lane]
    total = 0.0
    for lane in range(_LANES):
        total += lanes[lane]
    return total


@kernel
def reweigh(weights: Floats, losses: np.ndarray, error: float, step: float) -> Floats:
    """`weights * exp(step * losses)`, scaled to sum to 1. Right rows shrink instead, so nothing overflows."""
    shrink, new, fractions = math.exp(-step), np.empty(len(weights)), False
    scale = 1 / (error + (1 - error) * shrink)  # the new sum is known beforehand if every loss is 0 or 1
    for row in range(len(weights)):
        loss = losses[row]
        fractions |= 0 < loss < 1
        factor = shrink if loss == 0 else 1.0 if loss == 1 else math.exp(step * (loss - 1))
        new[row] = max(weights[row] * (factor * scale), LEAST_WEIGHT)
    if fractions:
        total = 0.0
        for row in range(len(new)):
            total += new[row]
        for row in range(len(new)):
            new[row] /= total
    return new
