"""The parts of a report that a backtest and a portfolio share: an equity curve beside its baseline."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.report.charts import BLUE, GREY, ORANGE, RED, bar_chart
from stockboost.report.document import Chart, Section, Table
from stockboost.trading.luck import Luck
from stockboost.trading.performance import equity_figures, returns_by_year

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: Long series are thinned to the extremes of this many stretches, so that the page stays light.
STRETCHES = 500
#: Equity is drawn on a log scale if its highest point is this many times its lowest.
LOG_SCALE_RATIO = 10
_MOST_UNFOLDED_ROWS = 8
_FEATURES_IN_TEXT, _FEATURES_IN_CHART = 4, 15

_COMPARED = {
    "net_profit": ("Net profit", "+,.2f"),
    "growth_rate": ("Growth a year", "+.1%"),
    "sharpe_ratio": ("Sharpe ratio", ".2f"),
    "max_drawdown_share": ("Largest drawdown", ".1%"),
}


class EquityCurve(NamedTuple):
    """Where several are given, the first is the strategy's and the second its baseline's."""

    name: str
    equity: Floats


def comparison_table(dates: np.ndarray, curves: Sequence[EquityCurve]) -> Table:
    figures = [equity_figures(dates, curve.equity) for curve in curves]
    if dates[-1] - dates[0] < np.timedelta64(90, "D"):  # a few weeks say nothing of a year
        figures = [own | {"growth_rate": np.nan} for own in figures]
    rows = [
        [curve.name, *(own[key] for key in _COMPARED)] for curve, own in zip(curves, figures, strict=True)
    ]
    return Table("", ["", *(title for title, _ in _COMPARED.values())], rows, dict(_COMPARED.values()))


def yearly_data(dates: np.ndarray, curves: Sequence[EquityCurve]) -> list[dict[str, Any]]:
    own, baseline = (returns_by_year(dates, curve.equity) for curve in curves[:2])
    return [{"year": year, "return": own[year], "buy_and_hold": baseline[year]} for year in own.index]


def yearly_table(dates: np.ndarray, curves: Sequence[EquityCurve], page_only: bool = False) -> Table:
    names = [curve.name for curve in curves[:2]]
    rows = [[str(row["year"]), row["return"], row["buy_and_hold"]] for row in yearly_data(dates, curves)]
    formats = dict.fromkeys(names, "+.1%")
    return folded(Table("Returns by year", ["Year", *names], rows, formats, page_only=page_only))


def folded(table: Table) -> Table:
    """A long, narrow table as two halves side by side, so that the verdict stays near it on the screen."""
    if len(table.rows) <= _MOST_UNFOLDED_ROWS:
        return table
    half, blank = (len(table.rows) + 1) // 2, ["", *[None] * (len(table.columns) - 1)]
    rows = [
        [*left, *right] for left, right in zip_longest(table.rows[:half], table.rows[half:], fillvalue=blank)
    ]
    return replace(table, columns=[*table.columns, *table.columns], rows=rows)


def headline(doubts: Sequence[str], remark: str = "") -> str:
    if doubts:
        return f"No evidence of an edge: {'; '.join(doubts)}."
    return (
        f"Some evidence of an edge: it made money after costs, and luck seldom does as well{remark}. "
        "That holds only if this is not the best of many tries."
    )


def luck_data(luck: Luck) -> dict[str, float]:
    return luck._asdict() | {"chance": luck.chance}


def reliance(importances: Mapping[str, float]) -> list[Section]:
    """What the latest model relied on, in a sentence and a chart. `importances` has the largest first."""
    if not (shares := list(importances.items())):
        return []
    listed = ", ".join(f"{name} ({share:.0%})" for name, share in shares[:_FEATURES_IN_TEXT])
    names, values = zip(*shares[:_FEATURES_IN_CHART], strict=True)
    chart = bar_chart("What the model relied on", names, values, "share of importance")
    return [f"The latest model relied most on {listed}.", chart]


def luck_line(luck: Luck, shifted: str) -> str:
    if not luck.shifts:
        return "Luck test: the period is too short for one."
    return (
        f"Luck test: shifted in time, the same {shifted} did as well in {luck.as_good:,} of {luck.shifts:,} "
        f"tries ({luck.as_good / luck.shifts:.1%})."
    )


def dividends_line(counted: int, of: int = 1) -> str:
    """`counted` of the instruments have an adjusted close."""
    if counted == of:
        return "Dividends are counted, from the adjusted close."
    if not counted:
        return "Dividends are not counted: the bars have no adjusted close."
    return f"Dividends are counted for the {counted:,} of {of:,} tickers that have an adjusted close."


def equity_chart(dates: np.ndarray, curves: Sequence[EquityCurve], note: str = "") -> Chart:
    lowest, highest = min(curve.equity.min() for curve in curves), max(curve.equity.max() for curve in curves)
    is_log = lowest > 0 and highest >= LOG_SCALE_RATIO * lowest

    def draw(figure: Figure) -> None:
        from matplotlib.ticker import LogLocator, NullFormatter

        top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
        for curve, colour in reversed(list(zip(curves, (BLUE, GREY, ORANGE), strict=False))):
            draw_line(top, dates, curve.equity, color=colour, label=curve.name)
        if is_log:
            top.set_yscale("log")
            top.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if highest < 1000 * lowest else (1,)))
            top.yaxis.set_minor_formatter(NullFormatter())
        top.set_ylabel("equity, log scale" if is_log else "equity")
        top.yaxis.set_major_formatter("{x:,.10g}")
        figure.legend(loc="outside upper center", ncols=3, reverse=True)

        drawdown = 100 * (curves[0].equity / np.maximum.accumulate(curves[0].equity) - 1)
        shown = outline(drawdown)
        bottom.fill_between(dates[shown], drawdown[shown], color=RED, alpha=0.5, linewidth=0)
        bottom.set_ylabel("drawdown, %")
        for axes in (top, bottom):
            format_time_axis(axes)

    return Chart("Equity and drawdown", draw, note, height=4.4)


def outline(values: Floats) -> Ints:
    """The places of the ends and of each stretch's extremes, so that no peak or trough is lost."""
    width = -(-len(values) // STRETCHES)
    stretches = np.pad(values, (0, -len(values) % width), mode="edge").reshape(-1, width)
    starts = np.arange(len(stretches)) * width
    return np.unique(
        [0, len(values) - 1, *starts + stretches.argmin(axis=1), *starts + stretches.argmax(axis=1)]
    )


def draw_line(
    axes: Axes, dates: np.ndarray, values: Floats, *, color: str, label: str = "", alpha: float = 1
) -> None:
    shown = outline(values)
    axes.plot(dates[shown], values[shown], linewidth=1, color=color, label=label, alpha=alpha)


def format_time_axis(axes: Axes) -> None:
    from matplotlib.dates import ConciseDateFormatter

    axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    axes.grid()
