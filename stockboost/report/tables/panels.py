"""Small charts side by side, one for each column, with the column's distribution behind."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from stockboost.arrays import Floats
from stockboost.report.tables.rules import value_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

_SHADE = "#e5e7eb"
#: The tallest bar of a distribution, as a share of the panel's height.
_SHADE_HEIGHT = 0.45
_BINS = 20


def panel_grid(figure: Figure, count: int, across: int, unit: str) -> list[Axes]:
    """Panels that share their vertical scale."""
    grid = figure.subplots(-(-count // across), min(count, across), sharey=True, squeeze=False)
    for unused in grid.flat[count:]:
        unused.remove()
    for axes in grid[:, 0]:
        axes.set_ylabel(unit)
    plain_ticks(grid[0, 0].yaxis)
    return list(grid.flat[:count])


def plain_ticks(axis: Axis) -> None:
    """Few enough for a small panel, and written as people write numbers."""
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: value_text(round(value, 12), 8))


def shade_quantiles(axes: Axes, quantiles: Floats) -> None:
    """Draw the distribution that has these evenly spaced quantiles. A few whole values get a bar each."""
    values, counts = np.unique(quantiles, return_counts=True)
    if 1 < len(values) <= len(quantiles) // 3 and (values % 1 == 0).all():
        left, right = axes.get_xlim()
        _shade(
            axes, values, counts.astype(float) - 0.5, max(min(0.6, (right - left) / 8), (right - left) / 40)
        )
    else:
        shade_histogram(axes, quantiles, np.linspace(0, 1, len(quantiles)))


def shade_histogram(axes: Axes, values: Floats, shares_below: Floats) -> None:
    """Draw, within the panel's limits, the distribution that has these shares of rows below these values."""
    edges = np.linspace(*axes.get_xlim(), _BINS + 1)
    shares = np.diff(np.interp(edges, values, shares_below))
    _shade(axes, (edges[1:] + edges[:-1]) / 2, shares, edges[1] - edges[0])


def shade_shares(axes: Axes, shares: Floats) -> None:
    """A bar behind each of the categories at 0, 1, 2..."""
    _shade(axes, np.arange(len(shares), dtype=float), shares, 0.8)


def _shade(axes: Axes, places: Floats, shares: Floats, width: float) -> None:
    from matplotlib.patches import Rectangle

    for place, share in zip(places, shares, strict=True):
        if share > 0:
            height = _SHADE_HEIGHT * share / shares.max()
            bar = Rectangle((place - width / 2, 0), width, height, color=_SHADE, linewidth=0, zorder=0)
            # Its width is in the column's units and its height in the panel's, so the scale is left alone.
            bar.set_transform(axes.get_xaxis_transform())
            axes.add_artist(bar)
