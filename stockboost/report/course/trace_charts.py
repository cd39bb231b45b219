"""Charts of boosting at work. Each takes the rounds as a function, which runs only if a page is drawn."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from stockboost.arrays import Floats
from stockboost.course.choosing import Choice
from stockboost.course.days import Days
from stockboost.course.model import features_of
from stockboost.course.trace import TracedRound, error_bounds
from stockboost.learners.stump import Stump
from stockboost.report.charts import BLUE, GREY, ORANGE, PALETTE, short
from stockboost.report.course.charts import percent_axis, whole_ticks
from stockboost.report.course.model import largest_first
from stockboost.report.document import Chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Rounds = Callable[[], list[TracedRound]]

_DAYS_NAMED, _MOST_DAYS_DRAWN, _MOST_ROUNDS_DRAWN = 4, 260, 200


def threshold_chart(choice: Choice, rounds: Rounds) -> Chart:
    def draw(figure: Figure) -> None:
        axes, first, days = figure.subplots(), rounds()[0], choice.days
        features = features_of(choice.model, days.returns)
        stumps = [stump for stump, _ in [(first.stump, 0), *first.runners_up[:2]] if not stump.is_constant]
        for stump, colour in zip(stumps, PALETTE, strict=False):
            thresholds, errors = _errors_by_threshold(stump, features[:, stump.feature], days)
            name = short(choice.model.feature_names[stump.feature])
            axes.step(
                thresholds, errors, where="post", color=colour, label=f"{name}, least {errors.min():.1%}"
            )
            axes.plot(stump.threshold, errors.min(), "o", color=colour)
        if stumps:
            axes.set_xlim(*np.quantile(features[:, [stump.feature for stump in stumps]], [0.02, 0.98]))
            figure.legend(loc="outside upper center", ncols=3)
        axes.set(xlabel="threshold", ylabel="weighted error", ylim=(0, None))
        percent_axis(axes.xaxis)
        percent_axis(axes.yaxis)
        axes.grid(axis="y")

    note = (
        "The search sweeps a threshold along every feature, and keeps the lowest point of all. These are the "
        "winner of round 1 and its two closest rivals."
    )
    return Chart("The first stump: error against threshold", draw, note)


def weights_chart(choice: Choice, rounds: Rounds) -> Chart:
    def draw(figure: Figure) -> None:
        axes, days, traced = figure.subplots(), choice.days, rounds()[:_MOST_ROUNDS_DRAWN]
        weights = len(days) * np.array([traced[0].weights, *(done.next_weights for done in traced)])
        order = largest_first(weights.mean(axis=0))
        others = order[_DAYS_NAMED :: 1 + len(days) // _MOST_DAYS_DRAWN]
        axes.plot(weights[:, others], color=GREY, alpha=0.15, linewidth=0.6)
        for day, colour in zip(order[:_DAYS_NAMED], PALETTE, strict=False):
            axes.plot(
                weights[:, day], color=colour, label=f"{days.dates[day]}, {days.index_returns[day]:+.2%}"
            )
        axes.set(yscale="log", xlabel="rounds done", ylabel="weight, as a multiple of its first")
        axes.set(xlim=(0, len(traced)), ylim=(max(weights.min(), 1e-3) / 1.2, weights.max() * 1.2))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        whole_ticks(axes.xaxis)
        figure.legend(loc="outside upper center", ncols=_DAYS_NAMED)

    note = (
        "A line a day. Its weight rises when a stump gets the day wrong, and falls when one gets it right. "
        "The days that weighed most are named, with the index's move."
    )
    return Chart("The days' weights over the rounds", draw, note, height=3.8)


def bound_chart(choice: Choice, rounds: Rounds, training_errors: Floats) -> Chart:
    def draw(figure: Figure) -> None:
        axes, sizes = figure.subplots(), range(1, len(training_errors) + 1)
        bounds = error_bounds(rounds(), literal=choice.chosen.options.update == "literal")
        marker = "o" if len(sizes) < 12 else ""
        axes.plot(sizes, np.minimum(bounds, 1), color=ORANGE, marker=marker, label="theoretical bound")
        axes.plot(sizes, training_errors, color=BLUE, marker=marker, label="training error")
        axes.set(xlabel="stumps", ylim=(0, None))
        whole_ticks(axes.xaxis)
        percent_axis(axes.yaxis)
        axes.grid(axis="y")
        figure.legend(loc="outside upper center", ncols=2)

    note = (
        "The training error cannot exceed the bound: the product, over the rounds, of the sum of the weights "
        "before they are scaled back to 1. With the halved update, every stump that beats chance lowers it."
    )
    return Chart("Training error under its bound", draw, note, height=3)


def _errors_by_threshold(stump: Stump, values: Floats, days: Days) -> tuple[Floats, Floats]:
    """The unweighted error of a stump of this direction, with its threshold at each of the values."""
    thresholds, wants_above = np.unique(values), days.went_up == stump.above
    wrong_below = np.sort(values[wants_above]).searchsorted(thresholds, "right")
    wrong_above = (~wants_above).sum() - np.sort(values[~wants_above]).searchsorted(thresholds, "right")
    return thresholds, (wrong_below + wrong_above) / len(days)
