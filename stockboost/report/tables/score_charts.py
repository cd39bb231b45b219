"""Charts of predictions against the truth."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np

from stockboost.arrays import Floats
from stockboost.evaluation import metrics
from stockboost.evaluation.intervals import wilson_interval
from stockboost.evaluation.predictions import Predictions
from stockboost.learners.record import ReliabilityBin
from stockboost.report.charts import BLUE, GREY, short
from stockboost.report.document import Chart
from stockboost.report.tables.charts import MAX_POINTS, commonest_classes, evenly_spaced, legend_name
from stockboost.tables.frames import Label

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def roc_chart(predictions: Predictions) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="chance")
        for name, positive, probabilities in _against_rest(predictions):
            false_alarms, hits = metrics.roc_curve(positive, probabilities, predictions.weights)
            shown = evenly_spaced(len(hits), MAX_POINTS)
            axes.plot(
                false_alarms[shown],
                hits[shown],
                label=f"{name} (area {np.trapezoid(hits, false_alarms):.3f})",
            )
        axes.set(xlabel="false positive rate", ylabel="true positive rate", aspect="equal")
        axes.legend(loc="lower left", bbox_to_anchor=(1.02, 0))

    return Chart("ROC curve", draw, _against_rest_note(predictions))


def precision_recall_chart(predictions: Predictions) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for name, positive, probabilities in _against_rest(predictions):
            recall, precision = metrics.precision_recall_curve(positive, probabilities, predictions.weights)
            label = f"{name} (average {np.diff(recall, prepend=0) @ precision:.3f})"
            shown = evenly_spaced(len(recall), MAX_POINTS)
            axes.step(np.append(0, recall[shown]), np.append(precision[0], precision[shown]), label=label)
        if len(predictions.classes) == 2:
            axes.axhline(precision[-1], color=GREY, linestyle=":", label="chance")
        axes.set(xlabel="recall", ylabel="precision", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
        axes.legend(loc="lower left", bbox_to_anchor=(1.02, 0))

    return Chart("Precision-recall curve", draw, _against_rest_note(predictions))


def reliability_chart(bins: Sequence[ReliabilityBin], classes: Sequence[Label]) -> Chart:
    event = short(str(classes[1])) if len(classes) == 2 else "the predicted class"

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        stated, observed, rows = zip(*map(astuple, bins), strict=True)
        lows, highs = zip(*map(wilson_interval, observed, rows), strict=True)
        top = min(1.1 * max(*stated, *highs), 1.02)
        axes.plot([0, top], [0, top], color=GREY, linestyle=":")
        axes.vlines(stated, lows, highs, color=BLUE, alpha=0.4)
        axes.plot(stated, observed, color=BLUE, marker="o", markersize=4)
        axes.set(
            xlabel=f"probability given to {event}", ylabel="share of rows where it is right", aspect="equal"
        )

    note = "Probabilities that mean what they say lie on the dotted line. The bars are 95% intervals."
    return Chart("Reliability curve", draw, note)


def fit_chart(predictions: Predictions, target: str) -> Chart:
    def draw(figure: Figure) -> None:
        axes, shown = figure.subplots(), evenly_spaced(len(predictions.actual), MAX_POINTS)
        axes.scatter(predictions.actual[shown], predictions.predicted[shown], s=9, alpha=0.5, linewidths=0)
        ends = [predictions.actual.min(), predictions.actual.max()]
        axes.plot(ends, ends, color=GREY, linestyle=":")
        axes.set(xlabel=f"actual {short(target)}", ylabel="predicted")

    return Chart("Predicted against actual", draw, "A flawless model would lie on the dotted line.", height=4)


def _against_rest(predictions: Predictions) -> Iterator[tuple[str, np.ndarray, Floats]]:
    """The name, the rows and the probabilities of the positive class, or of each of the commonest."""
    assert predictions.probabilities is not None
    for at in [1] if len(predictions.classes) == 2 else commonest_classes(predictions.actual):
        yield legend_name(predictions.classes[at]), predictions.actual == at, predictions.probabilities[:, at]


def _against_rest_note(predictions: Predictions) -> str:
    return "Each class against the rest." if len(predictions.classes) > 2 else ""
