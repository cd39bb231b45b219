"""Charts of accuracy, and of the stocks behind it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.course.days import Days
from stockboost.course.ensemble import Ensemble
from stockboost.evaluation.intervals import wilson_interval
from stockboost.report.charts import GREY, PALETTE, bar_chart
from stockboost.report.document import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS = 40


class Curve(NamedTuple):
    sizes: Sequence[int]
    accuracy: Sequence[float] | Floats

    @classmethod
    def from_none_on(cls, accuracy: Floats) -> Curve:
        """From the accuracy at 0, 1, 2... stumps."""
        return cls(range(1, len(accuracy)), accuracy[1:])


def curves_chart(panels: Mapping[str, Mapping[str, Curve]], note: str = "") -> Chart:
    """Accuracy against the number of stumps: one panel a title, one line a label."""

    def draw(figure: Figure) -> None:
        row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (title, curves) in zip(row, panels.items(), strict=True):
            for label, curve in curves.items():
                axes.plot(*curve, label=label, marker="o" if len(curve.sizes) < 12 else "", markersize=4)
            longest = max(curve.sizes[-1] for curve in curves.values())
            ticks = [*(size for size in (1, 3, 10, 30, 100, 300, 1000) if 2.5 * size <= longest), longest]
            axes.set(title=title, xscale="log", xlabel="stumps")
            axes.set_xticks(ticks, map(str, ticks))
            axes.minorticks_off()
            _percent_axis(axes)
        figure.legend(*row[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)

    return Chart("Accuracy against the number of stumps", draw, note)


def years_chart(days: Days, hits: Mapping[str, Bools], note: str = "") -> Chart:
    """Each series' accuracy in each year, the first with its 95% interval."""

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        colours = [*PALETTE[: len(hits) - 1], GREY]
        for at, (label, series) in enumerate(hits.items()):
            years = days.by_year(series)
            accuracy = [year.mean() for year in years.values()]
            if at == 0:
                low, high = np.transpose([wilson_interval(year.mean(), len(year)) for year in years.values()])
                axes.vlines(list(years), low, high, color=colours[at], alpha=0.3, linewidth=6)
            axes.plot(list(years), accuracy, marker="o", markersize=4, label=label, color=colours[at])
        axes.set_xticks(list(years)[:: 1 + len(years) // 16])
        axes.set_xlim(min(years) - 0.5, max(years) + 0.5)
        _percent_axis(axes)
        figure.legend(loc="outside upper center", ncols=4)

    return Chart("Accuracy by year", draw, f"{note} Bars are 95% intervals.".strip(), height=3)


def influence_chart(ensemble: Ensemble) -> Chart:
    influences = 100 * ensemble.influences()
    largest = np.argsort(-np.abs(influences), kind="stable")[:_MOST_BARS]
    order = sorted(largest, key=lambda at: -influences[at])
    return bar_chart(
        "Each stock's influence",
        [ensemble.tickers[at] for at in order],
        [influences[at] for at in order],
        "share of the vote, %",
        "A stock's weight in each stump's feature, times that stump's vote. A rise in a stock with a "
        "negative share counts towards down.",
    )


def _percent_axis(axes: Axes) -> None:
    from matplotlib.ticker import PercentFormatter

    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
