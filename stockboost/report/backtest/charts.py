"""The charts of one instrument's backtest: its trades, and its grid of stops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from stockboost.report.backtest.verdict import span
from stockboost.report.charts import BLUE, GREEN, GREY, RED
from stockboost.report.document import Chart
from stockboost.report.trading_parts import draw_line, format_time_axis
from stockboost.trading.backtest import Backtest, Tuning
from stockboost.trading.distances import Distance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TRADES_DRAWN = 60


def trades_chart(test: Backtest) -> Chart:
    bars, trades = test.bars[test.period], test.run.trades[-TRADES_DRAWN:]
    is_detail = len(trades) < len(test.run.trades)

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1 + is_detail, squeeze=False, height_ratios=[1, 2][: 1 + is_detail])[:, 0]
        dates, scale = bars["date"].to_numpy(), bars["scale"].iloc[-1]
        closes, axes = bars["close"].to_numpy() / scale, panels[-1]
        shown = slice(trades["entry_bar"][0] - 1, trades["exit_bar"][-1] + 2) if is_detail else slice(None)
        if is_detail:
            draw_line(panels[0], dates, closes, color=GREY)
            panels[0].axvspan(dates[shown][0], dates[shown][-1], color=BLUE, alpha=0.35)
        draw_line(axes, dates[shown], closes[shown], color=GREY, alpha=0.6)
        for side, marker, name in ((1, "^", "Buy"), (-1, "v", "Sell")):
            own = trades[trades["side"] == side]
            axes.plot(
                dates[own["entry_bar"]],
                own["entry_price"] / scale,
                marker,
                color="black",
                markersize=4,
                label=name,
                zorder=3,
            )
        for own, colour, name in (
            (trades[trades["profit"] > 0], GREEN, "Won"),
            (trades[trades["profit"] <= 0], RED, "Lost"),
        ):
            # Each trade is a stroke from its entry to its exit; the NaN lifts the pen.
            times = dates[np.column_stack([own["entry_bar"], own["exit_bar"], own["exit_bar"]])]
            prices = (
                np.column_stack([own["entry_price"], own["exit_price"], np.full(len(own), np.nan)]) / scale
            )
            axes.plot(times.ravel(), prices.ravel(), color=colour, linewidth=1.8, label=name)
        figure.legend(loc="outside lower center", ncols=4)
        for panel in panels:
            panel.set_ylabel("price")
            format_time_axis(panel)

    notes = []
    if is_detail:
        notes.append(f"The whole period, and below it the marked stretch with the last {len(trades)} trades.")
    if bars["scale"].nunique() > 1:
        notes.append("Earlier prices are adjusted for splits and dividends.")
    return Chart("Trades on the price chart", draw, " ".join(notes), height=4.8 if is_detail else 3.4)


def heat_maps(test: Backtest, tuning: Tuning) -> Chart:
    stops, targets = test.plan.stops, test.plan.targets

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, 2, sharey=True)
        nets = [
            figures["net_profit"].reshape(len(stops), len(targets))
            for figures in (tuning.earlier, tuning.later)
        ]
        reach = float(np.abs(nets).max()) or 1.0
        titles = [f"Tuned on\n{span(test, tuning.period)}", f"Traded later\n{span(test, test.period)}"]
        row, column = divmod(tuning.chosen, len(targets))
        for axes, net, title in zip(panels, nets, titles, strict=True):
            image = axes.imshow(
                net, cmap="RdBu", vmin=-reach, vmax=reach, origin="lower", aspect="auto", interpolation="none"
            )
            axes.plot(column, row, "o", markerfacecolor="white", markeredgecolor="black")
            axes.set_title(title, fontsize="medium")
            axes.set_xticks(*_ticks(targets))
            axes.set_xlabel(_axis_name("take-profit", targets))
        panels[0].set_yticks(*_ticks(stops))
        panels[0].set_ylabel(_axis_name("stop-loss", stops))
        figure.colorbar(image, ax=panels, label="net profit", format="{x:+,.10g}")

    note = "The dot is the setting that did best on the left. A pattern that is gone on the right was chance."
    return Chart("Stop-loss and take-profit", draw, note, height=3.9)


def _ticks(distances: Sequence[Distance | None]) -> tuple[range, list[str]]:
    places = range(0, len(distances), -(-len(distances) // 7))
    return places, [f"{distance.amount:g}" if (distance := distances[at]) else "none" for at in places]


def _axis_name(name: str, distances: Sequence[Distance | None]) -> str:
    return f"{name}, {distances[0].unit}" if distances[0] and distances[0].unit else name
