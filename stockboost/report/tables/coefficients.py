"""A linear model's coefficients in the user's units, and a logistic regression's sigmoid."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from stockboost.arrays import Floats
from stockboost.evaluation.explanation import column_importances
from stockboost.learners.description import Coefficients
from stockboost.learners.model import Model
from stockboost.report.charts import BLUE, GREY, ORANGE, short
from stockboost.report.document import Chart, Table
from stockboost.report.tables.panels import panel_grid, plain_ticks, shade_quantiles
from stockboost.tables.dataset import Dataset

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS, _MOST_ROWS, _MOST_POINTS, _GROUPS = 6, 20_000, 1000, 10
_PER_DEVIATION = " Per deviation is the coefficient times the feature's standard deviation."


def coefficient_table(model: Model, linear: Coefficients) -> Table:
    if not model.classes:
        rows = list(_coefficients(model, linear.slopes[0], linear.intercepts[0]))
        note = f"One more unit of a feature adds its coefficient to the predicted {model.target or 'value'}."
        columns = ["feature", "coefficient", "per deviation"]
        return Table("Coefficients", columns, rows, note=note + _PER_DEVIATION)
    with np.errstate(all="ignore"):
        by_class = [
            (str(label), name, slope, np.exp(slope) if at else None, per_deviation)
            for label, *own in zip(model.classes[-len(linear.intercepts) :], *linear, strict=True)
            for at, (name, slope, per_deviation) in enumerate(_coefficients(model, *own))
        ]
    note = "Before calibration, one" if model.calibration else "One"
    note += " more unit of a feature adds its coefficient to the class's log-odds"
    if len(model.classes) == 2:
        note += ", and multiplies the odds by its odds ratio."
    else:
        note += " against the average class."
    return Table(
        "Coefficients",
        ["class", "feature", "coefficient", "odds ratio", "per deviation"],
        by_class,
        note=note + _PER_DEVIATION,
    )


def _coefficients(model: Model, standard: Floats, intercept: float) -> Iterator[tuple[str, float, Any]]:
    """The intercept, then the features, largest first, in the user's units and not the solver's."""
    steps, slopes = model.preprocessing, standard
    scaled = np.zeros(len(standard), bool)
    if not model.projection and steps.scales is not None and steps.centres is not None:
        with np.errstate(all="ignore"):
            slopes = standard / steps.scales
            intercept -= float(slopes @ steps.centres)
        is_one_hot = np.array([category is not None for _, category in steps.sources])
        scaled = ~(is_one_hot & (steps.scales == 1))
    yield "(intercept)", intercept, None
    for at in np.argsort(-np.abs(standard), kind="stable"):
        yield model.names.features[at], slopes[at], standard[at] if scaled[at] else None


def sigmoid_charts(model: Model, dataset: Dataset | None) -> Iterator[Chart]:
    """Of a logistic regression on two classes."""
    if dataset is not None:
        yield _rows_on_the_sigmoid(model, dataset)
    steps = model.preprocessing
    columns = [column for column in column_importances(model) if column not in steps.categories]
    if columns and steps.centres is not None and steps.scales is not None:
        yield _sigmoid_by_column(model, columns[:_MOST_PANELS], steps.centres, steps.scales)


def _probability_of(model: Model) -> str:
    return f"probability of {short(str(model.classes[1]), 12)}"


def _rows_on_the_sigmoid(model: Model, dataset: Dataset) -> Chart:
    def draw(figure: Figure) -> None:
        random = np.random.default_rng(0)
        sample = dataset.take(random.permutation(len(dataset))[:_MOST_ROWS])
        against, in_favour = np.log(np.maximum(model.probabilities(sample.frame), 1e-15)).T
        scores, positive = in_favour - against, sample.target == 1
        axes, line = figure.subplots(), np.linspace(min(scores.min(), -3), max(scores.max(), 3), 200)
        heights = (positive + random.uniform(-0.03, 0.03, len(scores)))[:_MOST_POINTS]
        axes.scatter(scores[:_MOST_POINTS], heights, s=8, alpha=0.4, color=GREY, linewidths=0, label="rows")
        axes.plot(line, 1 / (1 + np.exp(-line)), color=BLUE, label="fitted")
        groups = np.array_split(np.argsort(scores), min(_GROUPS, len(scores)))
        observed = [(scores[rows].mean(), positive[rows].mean()) for rows in groups]
        axes.plot(*zip(*observed, strict=True), "o", color=ORANGE, label="share in each tenth of the rows")
        axes.set(xlabel="log-odds", ylabel=_probability_of(model))
        axes.legend(loc="center right")

    return Chart("The fitted sigmoid", draw, "The training rows lie at 0 or 1, by their class.")


def _sigmoid_by_column(model: Model, columns: list[str], centres: Floats, scales: Floats) -> Chart:
    def draw(figure: Figure) -> None:
        steps = model.preprocessing
        for axes, column in zip(
            panel_grid(figure, len(columns), 3, _probability_of(model)), columns, strict=True
        ):
            at, seen = steps.sources.index((column, None)), model.training.distributions.get(column)
            ends = centres[at] + 3 * scales[at] * np.array([-1, 1])
            quantiles = np.array(seen.quantiles if seen else ())
            if quantiles.size and quantiles[0] < quantiles[-1]:
                ends = quantiles[[0, -1]]
            rows = np.tile(centres, (100, 1))
            rows[:, at] = np.linspace(ends[0], ends[1], len(rows))
            features = (
                model.projection.transform(steps.finish(rows)) if model.projection else steps.finish(rows)
            )
            probabilities = model.answer_features(features).probabilities
            assert probabilities is not None
            axes.plot(rows[:, at], probabilities[:, 1], color=BLUE)
            axes.set(xlim=ends + 0.06 * np.ptp(ends) * np.array([-1, 1]), ylim=(0, 1))
            axes.set_title(short(column), fontsize=9.5)
            plain_ticks(axes.xaxis)
            if quantiles.size:
                shade_quantiles(axes, quantiles)

    note = "One column varies, and the others stay at their means."
    if model.training.distributions:
        note += " Grey shows where the training rows lie."
    return Chart("The sigmoid, column by column", draw, note, height=0.3 + 2.0 * -(-len(columns) // 3))
