"""Random draws inside kernels, from a seed that is passed along: no state for threads to share."""

import numpy as np

from stockboost.arrays import Floats
from stockboost.engine.compiler import inline, kernel, signed


@kernel
def bootstrap(weights: Floats, seed: int) -> Floats:
    """Each row's weight times how often it comes up in as many draws as there are rows."""
    drawn = np.zeros(len(weights))
    for _ in range(len(weights)):
        seed, row = draw(seed, len(weights))
        drawn[row] += weights[row]
    return drawn


@inline
def draw(seed: int, choices: int) -> tuple[int, int]:
    """The next seed, and a number below `choices`."""
    seed = signed(np.uint64(seed) + np.uint64(0x9E3779B97F4A7C15))
    return seed, signed(((np.uint64(scramble(seed)) >> np.uint64(32)) * np.uint64(choices)) >> np.uint64(32))


@inline
def scramble(seed: int) -> int:
    """SplitMix64's scrambler."""
    bits = np.uint64(seed)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return signed(bits ^ (bits >> np.uint64(31)))
