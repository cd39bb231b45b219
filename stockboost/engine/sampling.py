"""Random draws inside kernels, from a seed that is passed along: no state for threads to share."""

import numpy as np

from stockboost.arrays import Floats
from stockboost.engine.compiler import inline, kernel, signed


@kernel
def bootstrap(rows: int, cumulative_weights: Floats, seed: int) -> Floats:
    """How often each row comes up in as many draws as there are rows: by weight, if weights are given."""
    counts = np.zeros(rows)
    for _ in range(rows):
        if len(cumulative_weights):
            seed, fraction = draw(seed, 2**32)
            row = np.searchsorted(cumulative_weights, (fraction + 0.5) / 2**32 * cumulative_weights[-1])
        else:
            seed, row = draw(seed, rows)
        counts[row] += 1
    return counts


@inline
def draw(seed: int, choices: int) -> tuple[int, int]:
    """One step of the SplitMix64 generator: the next seed, and a uniform integer in `range(choices)`."""
    seed = signed(np.uint64(seed) + np.uint64(0x9E3779B97F4A7C15))
    return seed, signed(((np.uint64(scramble(seed)) >> np.uint64(32)) * np.uint64(choices)) >> np.uint64(32))


@inline
def scramble(seed: int) -> int:
    """SplitMix64's mixing function, which hashes a seed to 64 random-looking bits."""
    bits = np.uint64(seed)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return signed(bits ^ (bits >> np.uint64(31)))
