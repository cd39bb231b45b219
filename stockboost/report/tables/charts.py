"""Charts of a table, and of a model's view of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from stockboost.arrays import Ints
from stockboost.learners.model import Model
from stockboost.learners.projection import Projection
from stockboost.report.charts import BLUE, GREY, ORANGE, PALETTE, bar_chart, short
from stockboost.report.document import Chart
from stockboost.tables.dataset import Dataset

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: More points than this make a page heavy, and a picture no clearer.
MAX_POINTS = 1500
_MAX_HISTOGRAM_ROWS = 20_000
_MAX_HISTOGRAMS = 12
_MAX_BARS = 30
_MAX_NAMED_CATEGORIES = 6


def scree_chart(projection: Projection) -> Chart:
    def draw(figure: Figure) -> None:
        shares = 100 * projection.explained[: 2 * _MAX_BARS]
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
        order = np.argsort(-counts, kind="stable")[:_MAX_BARS]
        names = [str(dataset.classes[at]) for at in order]
        charts.append(bar_chart("Rows of each class", names, counts[order].tolist(), "rows"))
    return [*charts, _histograms(model, dataset)]


def _projection_chart(model: Model, dataset: Dataset) -> Chart:
    def draw(figure: Figure) -> None:
        axes, sample = figure.subplots(), dataset.take(evenly_spaced(len(dataset), MAX_POINTS))
        columns = model.components(sample.frame)
        names = tuple(columns or model.names.features)
        points = np.column_stack(list(columns.values())) if columns else model.transform(sample.frame)
        if len(names) == 1:
            _histogram(axes, points[:, 0], _rows_by_class(sample))
        else:
            for label, rows in _rows_by_class(sample):
                axes.scatter(points[rows, 0], points[rows, 1], s=12, alpha=0.7, linewidths=0, label=label)
        axes.set(xlabel=names[0], ylabel=names[1] if len(names) > 1 else "rows")
        _legend(figure, axes, sample)

    return Chart("The rows, projected", draw, height=4)


def _histograms(model: Model, dataset: Dataset) -> Chart:
    width = len(model.preprocessing.columns)
    count = min(width, _MAX_HISTOGRAMS)
    lines = -(-count // 3)

    def draw(figure: Figure) -> None:
        sample = dataset.take(evenly_spaced(len(dataset), _MAX_HISTOGRAM_ROWS))
        features, groups = model.preprocessing.encode(sample.frame), _rows_by_class(sample)
        for place, at in enumerate(_features_by_importance(model)[:count], 1):
            axes = figure.add_subplot(lines, min(count, 3), place)
            _histogram(axes, features[:, at], groups)
            if 0 < len(categories := model.preprocessing.coded_categories[at]) <= _MAX_NAMED_CATEGORIES:
                axes.set_xticks(
                    range(len(categories)), [short(name, 28 // len(categories)) for name in categories]
                )
            axes.set_title(short(model.feature_names[at]), fontsize=9.5)
        _legend(figure, axes, sample)

    title = "Features by class" if dataset.classes else "Features"
    return Chart(title, draw, f"{count} of {width:,} columns." * (count < width), height=0.4 + 1.7 * lines)


def _features_by_importance(model: Model) -> list[int]:
    """One feature of each number column and of each one-hot column, by the column's importance."""
    first = {column: at for at, (column, _) in reversed(list(enumerate(model.preprocessing.sources)))}
    columns = sorted(
        model.preprocessing.columns, key=lambda column: -model.training.importances.get(column, 0)
    )
    return [first[column] for column in columns if column in first]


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


def _rows_by_class(dataset: Dataset) -> list[tuple[str, np.ndarray]]:
    """The rows of as many classes as there are colours."""
    if not dataset.classes:
        return [("", np.ones(len(dataset), bool))]
    return [
        (legend_name(dataset.classes[at]), dataset.target == at) for at in commonest_classes(dataset.target)
    ]


def _legend(figure: Figure, axes: Axes, dataset: Dataset) -> None:
    if dataset.classes:
        title = short(dataset.target_name or "", 20)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", title=title)


def legend_name(label: object) -> str:
    """The space keeps matplotlib from hiding a label that begins with an underscore."""
    return f" {short(str(label), 20)}"


def commonest_classes(classes: Ints) -> list[int]:
    counts = np.bincount(classes)
    return sorted(int(at) for at in np.argsort(-counts, kind="stable")[: len(PALETTE)] if counts[at])


def evenly_spaced(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
