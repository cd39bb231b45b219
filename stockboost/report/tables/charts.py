"""Charts of a table, of a model's view of it, and of its predictions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from stockboost.arrays import Ints
from stockboost.evaluation import metrics
from stockboost.evaluation.scores import Predictions
from stockboost.learners.model import Model
from stockboost.learners.projection import Projection
from stockboost.report.charts import BLUE, GREY, ORANGE, PALETTE, bar_chart, short
from stockboost.report.document import Chart
from stockboost.tables.dataset import Dataset

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: More points than this make a page heavy, and a picture no clearer.
_MOST_POINTS = 1500
_MOST_HISTOGRAM_ROWS = 20_000
_MOST_HISTOGRAMS = 12
_MOST_BARS = 30


def roc_chart(predictions: Predictions) -> Chart:
    actual, probabilities = predictions.actual, predictions.probabilities
    assert probabilities is not None
    drawn = [1] if len(predictions.classes) == 2 else _commonest(actual)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="chance")
        for positive in drawn:
            false_alarms, hits = metrics.roc_curve(actual == positive, probabilities[:, positive])
            label = f"{_name(predictions.classes[positive])} (area {np.trapezoid(hits, false_alarms):.3f})"
            shown = _evenly(len(hits), _MOST_POINTS)
            axes.plot(false_alarms[shown], hits[shown], label=label)
        axes.set(xlabel="false positive rate", ylabel="true positive rate", aspect="equal")
        axes.legend(loc="lower left", bbox_to_anchor=(1.02, 0))

    return Chart("ROC curve", draw, "Each class against the rest." * (len(drawn) > 1))


def fit_chart(predictions: Predictions, target: str) -> Chart:
    def draw(figure: Figure) -> None:
        axes, shown = figure.subplots(), _evenly(len(predictions.actual), _MOST_POINTS)
        axes.scatter(predictions.actual[shown], predictions.predicted[shown], s=9, alpha=0.5, linewidths=0)
        ends = [predictions.actual.min(), predictions.actual.max()]
        axes.plot(ends, ends, color=GREY, linestyle=":")
        axes.set(xlabel=f"actual {short(target)}", ylabel="predicted")

    return Chart("Predicted against actual", draw, "A flawless model would lie on the dotted line.", height=4)


def scree_chart(projection: Projection) -> Chart:
    def draw(figure: Figure) -> None:
        shares = 100 * projection.explained[: 2 * _MOST_BARS]
        axes, numbers = figure.subplots(), np.arange(1, len(shares) + 1)
        colours = [BLUE if number <= len(projection.components) else GREY for number in numbers]
        axes.bar(numbers, shares, color=colours)
        axes.plot(numbers, shares.cumsum(), color=ORANGE, marker="o", markersize=3, label="cumulative")
        axes.set(
            xlabel="component", ylabel="% explained", ylim=(0, 104), xticks=numbers[:: len(numbers) // 20 + 1]
        )
        axes.grid(axis="y")
        axes.legend(loc="center right")

    return Chart("Scree plot", draw, "The components in blue are kept.", height=2.8)


def data_charts(model: Model, dataset: Dataset) -> list[Chart]:
    """Nothing is computed from the rows until a chart is drawn, but for the class counts."""
    charts = []
    if model.projection or model.output_projection:
        charts.append(_projection_chart(model, dataset))
    if dataset.classes:
        counts = np.bincount(dataset.target)
        order = np.argsort(-counts, kind="stable")[:_MOST_BARS]
        names = [str(dataset.classes[at]) for at in order]
        charts.append(bar_chart("Rows of each class", names, counts[order].tolist(), "rows"))
    return [*charts, _histograms(model, dataset)]


def _projection_chart(model: Model, dataset: Dataset) -> Chart:
    def draw(figure: Figure) -> None:
        axes, sample = figure.subplots(), dataset.take(_evenly(len(dataset), _MOST_POINTS))
        columns = model.components(sample.frame)
        names = tuple(columns or model.names.features)
        points = np.column_stack(list(columns.values())) if columns else model.transform(sample.frame)
        if len(names) == 1:
            _histogram(axes, points[:, 0], _groups(sample))
        else:
            for label, rows in _groups(sample):
                axes.scatter(points[rows, 0], points[rows, 1], s=12, alpha=0.7, linewidths=0, label=label)
        axes.set(xlabel=names[0], ylabel=names[1] if len(names) > 1 else "rows")
        _legend(figure, axes, sample)

    return Chart("The rows, projected", draw, height=4)


def _histograms(model: Model, dataset: Dataset) -> Chart:
    width = len(model.feature_names)
    count = min(width, _MOST_HISTOGRAMS)
    lines = -(-count // 3)

    def draw(figure: Figure) -> None:
        sample = dataset.take(_evenly(len(dataset), _MOST_HISTOGRAM_ROWS))
        features, groups = model.preprocessing.encode(sample.frame), _groups(sample)
        for place, at in enumerate(_most_telling(model)[:count], 1):
            axes = figure.add_subplot(lines, min(count, 3), place)
            _histogram(axes, features[:, at], groups)
            axes.set_title(short(model.feature_names[at]), fontsize=9.5)
        _legend(figure, axes, sample)

    title = "Features by class" if dataset.classes else "Features"
    return Chart(title, draw, f"{count} of {width:,} features." * (count < width), height=0.4 + 1.7 * lines)


def _most_telling(model: Model) -> Ints:
    width = len(model.feature_names)
    shares = None if model.projection else model.predictor.importances(width)
    return np.arange(width) if shares is None else np.argsort(-shares, kind="stable")


def _histogram(axes: Axes, values: np.ndarray, groups: list[tuple[str, np.ndarray]]) -> None:
    known = np.abs(values) < 1e150  # not missing, nor too large to draw
    distinct = np.unique(values[known])
    if not distinct.size:
        return
    low, high = distinct[0], distinct[-1]
    if high - low <= 24 and (distinct % 1 == 0).all() and abs(high) < 1e9:
        edges = np.arange(low - 0.5, high + 1)
        axes.locator_params(axis="x", integer=True, nbins=6)
    else:
        edges = np.linspace(low, max(high, low + abs(low) * 1e-9), 25)
    for colour, (label, rows) in zip(PALETTE, groups, strict=False):
        counts = np.histogram(values[rows & known], edges)[0]
        axes.stairs(counts, edges, fill=True, facecolor=(colour, 0.15), edgecolor=colour, lw=1.3, label=label)


def _groups(dataset: Dataset) -> list[tuple[str, np.ndarray]]:
    """The rows of as many classes as there are colours."""
    if not dataset.classes:
        return [("", np.ones(len(dataset), bool))]
    return [(_name(dataset.classes[at]), dataset.target == at) for at in _commonest(dataset.target)]


def _legend(figure: Figure, axes: Axes, dataset: Dataset) -> None:
    if dataset.classes:
        title = short(dataset.target_name or "", 20)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", title=title)


def _name(label: object) -> str:
    """The space keeps matplotlib from hiding a label that begins with an underscore."""
    return f" {short(str(label), 20)}"


def _commonest(classes: Ints) -> list[int]:
    counts = np.bincount(classes)
    return sorted(int(at) for at in np.argsort(-counts, kind="stable")[: len(PALETTE)] if counts[at])


def _evenly(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
