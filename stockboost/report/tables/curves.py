"""Charts of a sum of curves: each curve over its column's distribution, and each pair as a heat map."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from stockboost.arrays import Floats
from stockboost.learners.formulas import TermSum
from stockboost.learners.model import Model
from stockboost.learners.record import Distribution
from stockboost.learners.terms import Axis, Term
from stockboost.report.charts import PALETTE, short
from stockboost.report.document import Chart
from stockboost.report.tables.panels import (
    panel_grid,
    plain_ticks,
    shade_histogram,
    shade_quantiles,
    shade_shares,
)
from stockboost.report.tables.rules import Wording, value_text
from stockboost.report.tables.scorecard import (
    distribution_of,
    had_missing,
    ranked_terms,
    spread,
    step_weights,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CURVES, _MOST_PAIRS, _MOST_CATEGORIES, _MOST_TICKS = 60, 12, 12, 8


def curve_charts(model: Model, formula: TermSum) -> Iterator[Chart]:
    terms = ranked_terms(model, formula)
    if curves := [term for term in terms if len(term.axes) == 1]:
        yield _curves(model, curves)
    if pairs := [term for term in terms if len(term.axes) == 2]:
        yield _pairs(model, pairs)


def _unit(model: Model) -> str:
    if len(model.classes) == 2:
        return f"log-odds of {short(str(model.classes[1]), 14)}"
    return "log-odds" if model.classes else short(model.target or "points", 24)


def _curves(model: Model, terms: Sequence[Term]) -> Chart:
    shown, wording = terms[:_MOST_CURVES], Wording(model)

    def draw(figure: Figure) -> None:
        panels = panel_grid(figure, len(shown), 3, _unit(model))
        for axes, term in zip(panels, shown, strict=True):
            [axis], column = term.axes, wording.column(term.axes[0].feature)
            seen = distribution_of(model, term)
            axes.set_title(short(column), fontsize=9.5)
            axes.axhline(0, color="#9ca3af", linewidth=0.6)
            if axis.cuts is None:
                _draw_categories(axes, term, model.names.categories[axis.feature], seen)
            elif not len(axis.cuts) or (column in model.preprocessing.categories and not model.projection):
                labels = [wording.steps(axis, [step]) for step in range(axis.missing_step)]
                _draw_points(axes, labels, term.values[:-1])
            else:
                _draw_steps(axes, term, axis.cuts, seen)
            if had_missing(model, term):
                for points, colour in zip(term.values[-1], PALETTE, strict=False):
                    axes.axhline(points, color=colour, linestyle=":", linewidth=1.2)
        if len(model.classes) > 2:
            _class_legend(figure, model)

    note = "What each value adds to the score, on one scale. A dotted line is what a missing value adds."
    if shown[0].weights is not None or distribution_of(model, shown[0]):
        note += " Grey shows where the training rows lie."
    if len(shown) < len(terms):
        note += f" These are the first {len(shown)} of {len(terms):,} curves."
    if len(model.classes) > len(PALETTE):
        note += f" Only the first {len(PALETTE)} of {len(model.classes):,} classes are drawn."
    return Chart("What each column adds", draw, note, height=0.5 + 2.0 * -(-len(shown) // 3))


def _draw_steps(axes: Axes, term: Term, cuts: Floats, seen: Distribution | None) -> None:
    quantiles = np.array(seen.quantiles if seen else ())
    # A long tail beyond the last cut is flat, so most of it is left out.
    inner = np.concatenate([cuts, quantiles[1:-1]])
    margin = 0.15 * (np.ptp(inner) or abs(cuts[0]) or 1)
    low, high = inner.min() - margin, inner.max() + margin
    edges = np.concatenate([[low], cuts, [high]])
    for points, colour in zip(term.values[:-1].T, PALETTE, strict=False):
        axes.stairs(points, edges, baseline=None, color=colour, linewidth=1.6)
    axes.set_xlim(low, high)
    if quantiles.size and quantiles[0] < quantiles[-1]:
        slack = 0.06 * (min(high, quantiles[-1]) - max(low, quantiles[0]))
        axes.set_xlim(max(low, quantiles[0] - slack), min(high, quantiles[-1] + slack))
    plain_ticks(axes.xaxis)
    if quantiles.size:
        shade_quantiles(axes, quantiles)
    elif term.weights is not None:
        shade_histogram(axes, edges, np.append(0, term.weights[:-1].cumsum()))


def _draw_categories(axes: Axes, term: Term, names: Sequence[str], seen: Distribution | None) -> None:
    """The commonest categories, from the lowest points to the highest."""
    steps = term.axes[0].category_steps
    assert steps is not None
    shares = step_weights(term)[steps] / np.bincount(steps)[steps]
    if seen:
        shares = np.array([seen.categories.get(name, 0.0) for name in names])
    codes = np.argsort(-shares, kind="stable")[:_MOST_CATEGORIES]
    codes = codes[np.argsort(term.values[steps[codes], spread(term).argmax()], kind="stable")]
    _draw_points(axes, [names[code] for code in codes], term.values[steps[codes]])
    if seen or term.weights is not None:
        shade_shares(axes, shares[codes])
    if len(codes) < len(names):
        axes.set_xlabel(f"the commonest {len(codes)} of {len(names):,}", fontsize=8)


def _draw_points(axes: Axes, labels: Sequence[str], values: Floats) -> None:
    for points, colour in zip(values.T, PALETTE, strict=False):
        axes.plot(points, "o", color=colour, markersize=5)
    axes.set_xlim(-0.6, len(labels) - 0.4)
    _label_ticks(axes, range(len(labels)), labels)


def _label_ticks(axes: Axes, places: Sequence[float], labels: Sequence[str]) -> None:
    labels = [short(label, 12) for label in labels]
    crowded = len(labels) * max(map(len, labels), default=0) > 26
    axes.set_xticks(places, labels, rotation=90 if crowded else 0, fontsize=8)


def _class_legend(figure: Figure, model: Model) -> None:
    from matplotlib.lines import Line2D

    lines = [Line2D([], [], color=colour) for colour in PALETTE[: len(model.classes)]]
    labels = [f" {short(str(label), 16)}" for label in model.classes[: len(lines)]]
    figure.legend(lines, labels, loc="outside upper center", ncols=4)


def _pairs(model: Model, terms: Sequence[Term]) -> Chart:
    shown, wording = terms[:_MOST_PAIRS], Wording(model)

    def draw(figure: Figure) -> None:
        for place, term in enumerate(shown, 1):
            axes, output = figure.add_subplot(-(-len(shown) // 2), 2, place), int(spread(term).argmax())
            weights = step_weights(term)
            across, up = (
                _steps_drawn(term.axes[0], weights.sum(axis=1)),
                _steps_drawn(term.axes[1], weights.sum(axis=0)),
            )
            points = np.ma.masked_where(weights == 0, term.values[..., output])[np.ix_(across, up)]
            limit = float(np.abs(points).max()) or 1
            axes.set_facecolor("#d1d5db")
            mesh = axes.pcolormesh(points.T, cmap="RdBu", vmin=-limit, vmax=limit, rasterized=True)
            plain_ticks(figure.colorbar(mesh, ax=axes).ax.yaxis)
            _label_ticks(axes, *_ticks(wording, term.axes[0], across))
            places, labels = _ticks(wording, term.axes[1], up)
            axes.set_yticks(places, [short(label, 12) for label in labels], fontsize=8)
            axes.set_xlabel(short(wording.column(term.axes[0].feature)))
            axes.set_ylabel(short(wording.column(term.axes[1].feature)))
            if len(model.classes) > 2:
                axes.set_title(f"for {short(str(model.classes[output]))}", fontsize=9.5)

    note = (
        f"What a pair of values adds beyond the two curves, in {_unit(model)}. Steps are drawn equally wide, "
        "and grey cells held no training rows."
    )
    if len(shown) < len(terms):
        note += f" These are the first {len(shown)} of {len(terms):,} pairs."
    return Chart("What pairs of columns add", draw, note, height=0.2 + 2.7 * -(-len(shown) // 2))


def _steps_drawn(axis: Axis, weights: Floats) -> list[int]:
    """Every step of numbers, or the commonest of categories; and that of missing values if it had rows."""
    steps = np.arange(axis.missing_step)
    if axis.cuts is None:
        steps = np.sort(np.argsort(-weights[:-1], kind="stable")[:_MOST_CATEGORIES])
    return steps.tolist() + ([axis.missing_step] if weights[-1] > 0 else [])


def _ticks(wording: Wording, axis: Axis, steps: Sequence[int]) -> tuple[list[float], list[str]]:
    """Cuts are marked between steps, and categories in the middle of theirs."""
    ticks = {}
    if axis.cuts is not None:
        stride = -(-len(axis.cuts) // _MOST_TICKS) or 1
        last = len(axis.cuts) - stride // 2
        ticks = {at + 1.0: value_text(axis.cuts[at], 6) for at in range(stride // 2, last, stride)}
    for place, step in enumerate(steps):
        if step == axis.missing_step:
            ticks[place + 0.5] = "missing"
        elif axis.cuts is None:
            ticks[place + 0.5] = wording.steps(axis, [step])
    return list(ticks), list(ticks.values())
