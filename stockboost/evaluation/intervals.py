"""Confidence intervals for scores."""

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


def t_95(degrees: int) -> float:
    """The two-sided 95% point of Student's t, to within 1%."""
    return {1: 12.706, 2: 4.303, 3: 3.182}.get(degrees, Z_95 + 2.37 / degrees + 3.3 / degrees**2)


def jackknife_margin(values: Floats) -> float:
    """Half the width of a 95% interval, from a statistic's values with each block of rows left out."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return math.nan
    return t_95(len(values) - 1) * math.sqrt((len(values) - 1) * values.var())


def folds_disagree(fold_scores: Floats, margin: float) -> bool:
    """Whether they differ by more than sampling error explains. `margin` is that of all the rows.

    If they did not, the ratio of the two variances would average 1. The limit is three deviations above that.
    """
    count = len(fold_scores)
    if count < 2:
        return False
    limit = 1 + 3 * math.sqrt(2 / (count - 1))
    return bool(fold_scores.var(ddof=1) / count > limit * (margin / Z_95) ** 2 + 1e-12)


def fold_margin(fold_scores: Floats) -> float:
    """Half the width of Student's 95% interval of their mean."""
    return t_95(len(fold_scores) - 1) * float(fold_scores.std(ddof=1)) / math.sqrt(len(fold_scores))
