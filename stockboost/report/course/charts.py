"""Charts of a model's accuracy and margins, and of the stocks behind it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.course.days import Days
from stockboost.course.model import inputs_of, margins, vote_shares
from stockboost.evaluation.intervals import wilson_interval
from stockboost.learners.model import Model
from stockboost.report.charts import BLUE, GREY, ORANGE, PALETTE, short
from stockboost.report.course.model import by_net_share, largest_first
from stockboost.report.document import Chart

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

_MOST_STOCKS = 40
_LEAST_YEARS = 3


class Curve(NamedTuple):
    sizes: Sequence[int]
    accuracy: Sequence[float] | Floats

    @classmethod
    def of_every_size(cls, accuracy: Floats) -> Curve:
        """From the accuracy with 1, 2, 3... stumps."""
        return cls(range(1, len(accuracy) + 1), accuracy)


def curves_chart(panels: Mapping[str, Mapping[str, Curve]], note: str = "") -> Chart:
    """Accuracy against the number of stumps: one panel a title, one line a label."""

    def draw(figure: Figure) -> None:
        row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (title, curves) in zip(row, panels.items(), strict=True):
            for label, curve in curves.items():
                axes.plot(*curve, label=label, marker="o" if len(curve.sizes) < 12 else "", markersize=4)
            longest = max(max(curve.sizes, default=1) for curve in curves.values())
            ticks = [*(size for size in (1, 3, 10, 30, 100, 300, 1000) if 2 * size <= longest), longest]
            axes.set(title=title, xscale="log", xlabel="stumps")
            axes.set_xticks(ticks, map(str, ticks))
            axes.minorticks_off()
            percent_axis(axes.yaxis)
            axes.grid(axis="y")
        figure.legend(*row[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)

    return Chart("Accuracy against the number of stumps", draw, note)


def margins_chart(model: Model, days: Days) -> Chart:
    def draw(figure: Figure) -> None:
        axes, values = figure.subplots(), margins(model, days.returns)
        limit = np.abs(values).max() or 1
        sides, labels = [values[~days.went_up], values[days.went_up]], ["the index fell", "the index rose"]
        axes.hist(
            sides, np.linspace(-limit, limit, 41).tolist(), stacked=True, color=[ORANGE, BLUE], label=labels
        )
        axes.axvline(0, color=GREY, linewidth=1)
        axes.set(xlabel="margin: votes for up less votes for down, as a part of all", ylabel="days")
        percent_axis(axes.xaxis)
        whole_ticks(axes.yaxis)
        figure.legend(loc="outside upper center", ncols=2)

    note = (
        "The stumps answer up to the right of the line, and down to the left. Days near it are close calls."
    )
    return Chart("The margins", draw, note, height=3)


def shares_chart(model: Model) -> Chart:
    tickers, shares = inputs_of(model).tickers, vote_shares(model)
    order = by_net_share(shares, _MOST_STOCKS)

    def draw(figure: Figure) -> None:
        axes, places, through = figure.subplots(), range(len(order)), shares.through_baskets[order]
        if through.any():
            axes.bar(places, through, color=ORANGE, label="through the basket")
        axes.bar(places, shares.own[order], bottom=through, color=BLUE, label="by stumps on the stock itself")
        axes.plot(places, shares.net[order], "D", color="black", markersize=3.5, label="net")
        axes.set_xticks(places, [short(tickers[at], 10) for at in order], rotation=90)
        axes.set(xlim=(-0.6, len(order) - 0.4), ylabel="share of the vote")
        percent_axis(axes.yaxis)
        axes.grid(axis="y")
        figure.legend(loc="outside upper center", ncols=3)

    return Chart("Where each stock's share comes from", draw, height=3)


def years_charts(days: Days, hits: Mapping[str, Bools], note: str = "") -> list[Chart]:
    """Each series' accuracy in each year, the first with its 95% interval; no chart for too few years."""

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
        percent_axis(axes.yaxis)
        axes.grid(axis="y")
        figure.legend(loc="outside upper center", ncols=4)

    chart = Chart("Accuracy by year", draw, f"{note} Bars are 95% intervals.".strip(), height=3)
    return [chart] if len(days.by_year(days.dates)) >= _LEAST_YEARS else []


def stocks_by_year_chart(tickers: Sequence[str], accuracy: Mapping[int, Floats]) -> Chart:
    """For each year, the accuracy of each stock's own best stump."""

    def draw(figure: Figure) -> None:
        axes, grid = figure.subplots(), np.array(list(accuracy.values()))
        order = largest_first(grid.mean(axis=0))[:_MOST_STOCKS]
        cells = axes.pcolormesh(grid[:, order], cmap="Blues")
        axes.set_xticks(np.arange(len(order)) + 0.5, [short(tickers[at], 10) for at in order], rotation=90)
        axes.set_yticks(np.arange(len(grid)) + 0.5, map(str, accuracy))
        axes.invert_yaxis()
        axes.spines[:].set_visible(False)
        scale = figure.colorbar(cells, label="days right with one stump", pad=0.02)
        percent_axis(scale.ax.yaxis)

    note = "The best stump on each stock alone, fitted and scored within the year. The best come first."
    return Chart("Which stocks move with the index", draw, note, height=1.6 + 0.16 * min(len(accuracy), 40))


def percent_axis(axis: Axis) -> None:
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6) + 0.0:g}%")


def whole_ticks(axis: Axis) -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
