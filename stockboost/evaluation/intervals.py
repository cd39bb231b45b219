"""How far a score could be from the truth, given how few rows measured it."""

import math

Z_95 = 1.959963984540054


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    """The 95% interval of a share, such as an accuracy, seen on `rows` independent rows."""
    pull = Z_95**2 / rows
    centre = (share + pull / 2) / (1 + pull)
    half_width = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(centre - half_width, 0.0), min(centre + half_width, 1.0)
