"""How far a score could be from the truth, given how few rows measured it."""

import math

import numpy as np

from stockboost.arrays import Floats

Z_95 = 1.959963984540054


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    """The 95% interval of a share, such as an accuracy, seen on `rows` independent rows."""
    pull = Z_95**2 / rows
    centre = (share + pull / 2) / (1 + pull)
    half_width = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(centre - half_width, 0.0), min(centre + half_width, 1.0)


def r_squared_interval(actual: Floats, predicted: Floats, rows: float) -> tuple[float, float]:
    """The 95% interval of R², by the delta method on log(1 - R²), which keeps it below 1."""
    errors, spreads = (actual - predicted) ** 2, (actual - actual.mean()) ** 2
    if not (np.ptp(actual) and spreads.mean()):
        return math.nan, math.nan
    if not errors.mean():
        return 1.0, 1.0
    unexplained = float(errors.mean() / spreads.mean())
    influence = errors / errors.mean() - spreads / spreads.mean()
    factor = math.exp(Z_95 * np.std(influence) / math.sqrt(rows))
    return 1 - unexplained * factor, 1 - unexplained / factor
