"""The look of every chart, and the charts that several reports share."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from stockboost.report.document import Chart, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The Okabe-Ito palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#6b7280"
PALETTE = [BLUE, ORANGE, GREEN, RED, "#cc79a7", "#56b4e9", GREY]

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "font.size": 9.5,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
    "svg.hashsalt": "stockboost",  # the same chart gives the same bytes
    "text.parse_math": False,  # a column named $x^$ is not a formula
}


def to_svg(chart: Chart) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(8, chart.height), layout="constrained")
        chart.draw(figure)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return printable(svg.getvalue())


def short(name: str, width: int = 28) -> str:
    """A name cut to fit an axis."""
    name = printable(name)
    return name if len(name) <= width else name[: width - 1] + "…"


def bar_chart(title: str, names: Sequence[str], values: Sequence[float], axis: str, note: str = "") -> Chart:
    """Horizontal bars, the first on top."""

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.barh(range(len(names)), values, color=[BLUE if value >= 0 else RED for value in values])
        axes.set_yticks(range(len(names)), [short(name) for name in names])
        axes.set(xlabel=axis, ylim=(len(names) - 0.4, -0.6))
        axes.grid(axis="x")

    return Chart(title, draw, note, height=0.9 + 0.19 * len(names))


def confusion_chart(classes: Sequence[str], counts: np.ndarray) -> Chart:
    """`counts[actual, predicted]` as a shaded grid."""

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.imshow(counts, cmap="Blues", vmin=0)
        names = [short(name, 16) for name in classes]
        axes.set_xticks(range(len(names)), names, rotation=90 if len(names) > 5 else 0)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="predicted", ylabel="actual")
        axes.spines[:].set_visible(False)
        if len(names) <= 15:
            for (actual, predicted), count in np.ndenumerate(counts):
                colour = "white" if count > counts.max() / 2 else "black"
                axes.text(predicted, actual, f"{count:,}", ha="center", va="center", color=colour)

    return Chart("Confusion matrix", draw, height=min(2.2 + 0.3 * len(classes), 7))
