"""A sum of curves as a table of points, which a person can add up by hand."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.evaluation.explanation import column_importances
from stockboost.learners.formulas import TermSum
from stockboost.learners.model import Model
from stockboost.learners.record import Distribution
from stockboost.learners.terms import Term
from stockboost.messages import counted
from stockboost.report.charts import short
from stockboost.report.document import Table
from stockboost.report.tables.rules import ANY_VALUE, Wording

#: The short table joins a curve's steps into this many bands, and has points for this many classes.
_MOST_BANDS, _MOST_CLASSES = 8, 5


def ranked_terms(model: Model, formula: TermSum) -> list[Term]:
    """Curves before pairs, each in the order of their columns' importance."""
    importance, wording = column_importances(model), Wording(model)

    def rank(term: Term) -> tuple[int, float]:
        if len(term.axes) == 2 or model.projection:
            return len(term.axes), -float(spread(term).sum())
        return 1, -importance.get(wording.column(term.axes[0].feature), 0)

    return sorted(map(_without_empty_step, formula.terms), key=rank)


def step_weights(term: Term) -> Floats:
    """The training weight of each step, or equal weights if the model does not know them."""
    return np.ones(term.values.shape[:-1]) if term.weights is None else term.weights


def distribution_of(model: Model, curve: Term) -> Distribution | None:
    """Of the curve's column, if the model recorded it."""
    if model.projection:
        return None
    return model.training.distributions.get(model.preprocessing.sources[curve.axes[0].feature][0])


def had_missing(model: Model, curve: Term) -> bool:
    """Whether training rows lacked the curve's column, or may have."""
    if curve.weights is not None:
        return bool(curve.weights[-1] > 0)
    seen = distribution_of(model, curve)
    return seen.missing > 0 if seen else not model.projection


def spread(term: Term) -> Floats:
    """(outputs,): the variance of the term's points."""
    values, weights = term.values.reshape(-1, term.values.shape[-1]), step_weights(term).ravel() + 1e-12
    return np.average((values - np.average(values, 0, weights)) ** 2, 0, weights)


def full_scorecard(model: Model, formula: TermSum) -> Table:
    """Every step of every term."""
    wording = Wording(model, full=True)
    rows: list[Sequence[Any]] = [("(start)", "", None, *formula.intercepts.tolist())]
    for term in ranked_terms(model, formula):
        name = " × ".join(wording.column(axis.feature) for axis in term.axes)
        steps = [[wording.steps(axis, [step]) for step in range(axis.missing_step + 1)] for axis in term.axes]
        points = term.values.reshape(-1, len(formula.intercepts)).tolist()
        shares = [None] * len(points) if term.weights is None else term.weights.ravel().tolist()
        rows += [
            (name, " × ".join(cell), share, *own)
            for cell, share, own in zip(product(*steps), shares, points, strict=True)
        ]
    return _table(model, rows, _how_to_read(model))


def short_scorecard(model: Model, formula: TermSum, lines: int) -> Table:
    """The chief curves in so many lines, with neighbouring steps joined where there are many."""
    wording, terms = Wording(model), ranked_terms(model, formula)
    curves, pairs = ([term for term in terms if len(term.axes) == n_axes] for n_axes in (1, 2))
    rows: list[Sequence[Any]] = [("(start)", "", None, *formula.intercepts.tolist())]
    shown, notes = 0, [_how_to_read(model)]
    for curve in curves:
        own = list(_curve_rows(wording, curve, had_missing(model, curve)))
        if len(rows) + len(own) > lines:
            break
        rows, shown = rows + own, shown + 1
    omissions = {
        counted(len(curves) - shown, "curve"): shown < len(curves),
        f"{counted(len(pairs), 'pair')} ({_pair_names(wording, pairs)})": bool(pairs),
        f"all but {_MOST_CLASSES} classes": len(formula.intercepts) > _MOST_CLASSES,
    }
    if any(term.axes[0].missing_step > _MOST_BANDS for term in curves[:shown]):
        notes.append("Similar steps are joined here, at their mean.")
    if left_out := [omission for omission, applies in omissions.items() if applies]:
        notes.append(f"Left out: {'; '.join(left_out)}.")
    if len(notes) > 1:
        notes.append("`stockboost show --full` prints every step.")
    return _table(model, [row[: 3 + _MOST_CLASSES] for row in rows], " ".join(notes))


def _table(model: Model, rows: list[Sequence[Any]], note: str) -> Table:
    outputs = len(rows[0]) - 3
    points = ["points"] if outputs == 1 else [f"points {label}" for label in model.classes[:outputs]]
    columns, formats = ["column", "value", "rows", *points], {"rows": ".1%"}
    # A quantity's points have four digits at their largest, and as many decimals throughout.
    largest = max((abs(row[3]) for row in rows[1:]), default=0) or 1
    decimals = 3 if model.classes else int(np.clip(3 - np.floor(np.log10(largest)), 0, 15))
    formats |= dict.fromkeys(points, f"+z,.{decimals}f")
    if all(row[2] is None for row in rows):
        columns, rows = [*columns[:2], *points], [(*row[:2], *row[3:]) for row in rows]
    return Table("Scorecard", columns, rows, formats, note)


def _how_to_read(model: Model) -> str:
    before = ", before calibration" if model.calibration else ""
    if not model.classes:
        meaning = f"The sum is the predicted {model.target or 'value'}."
    elif len(model.classes) == 2:
        meaning = f"The probability of {model.classes[1]} is 1 / (1 + exp(-sum)){before}."
    else:
        meaning = f"A class's probability is its share of every class's exp(sum){before}."
    return f"Add to the start the points of each column's value; a range includes its upper end. {meaning}"


def _pair_names(wording: Wording, pairs: Sequence[Term]) -> str:
    names = [" × ".join(short(wording.column(axis.feature)) for axis in pair.axes) for pair in pairs[:3]]
    return ", ".join(names) + ("…" if len(pairs) > len(names) else "")


def _curve_rows(wording: Wording, term: Term, with_missing: bool) -> Iterator[Sequence[Any]]:
    [axis], weights = term.axes, step_weights(term)
    steps = np.arange(axis.missing_step)
    if axis.cuts is None:
        steps = np.argsort(-term.values[:-1, spread(term).argmax()], kind="stable")
    name = short(wording.column(axis.feature))
    bands = _bands(steps, term.values, weights + 1e-12)
    for band in [*bands, np.array([axis.missing_step])] if with_missing else bands:
        points = np.average(term.values[band], 0, weights[band] + 1e-12)
        share = None if term.weights is None else float(weights[band].sum())
        yield name, wording.steps(axis, band.tolist()), share, *points.tolist()
        name = ""


def _bands(steps: Ints, values: Floats, weights: Floats) -> list[Ints]:
    """Cut the steps into runs, each time where that explains the most variance of their points."""
    if len(steps) <= _MOST_BANDS:
        return list(steps[:, np.newaxis])
    weight_before = np.append(0, weights[steps].cumsum())
    sum_before = np.pad((values[steps] * weights[steps, np.newaxis]).cumsum(axis=0), [(1, 0), (0, 0)])

    def explained(start: Ints | int, stop: Ints | int) -> Floats:
        return ((sum_before[stop] - sum_before[start]) ** 2).sum(axis=-1) / (
            weight_before[stop] - weight_before[start]
        )

    edges = [0, len(steps)]
    while len(edges) <= _MOST_BANDS:
        gains = np.full(len(steps), -np.inf)
        for start, stop in pairwise(edges):
            inside = np.arange(start + 1, stop)
            gains[inside] = explained(start, inside) + explained(inside, stop) - explained(start, stop)
        edges = sorted([*edges, int(gains.argmax())])
    return [steps[start:stop] for start, stop in pairwise(edges)]


def _without_empty_step(term: Term) -> Term:
    """A stump that asks only whether a value is missing leaves a step above every number."""
    axis = term.axes[0]
    if len(term.axes) > 1 or axis.cuts is None or not (empty := np.flatnonzero(axis.cuts >= ANY_VALUE)).size:
        return term
    weights = None if term.weights is None else np.delete(term.weights, empty + 1)
    return Term(
        (axis._replace(cuts=np.delete(axis.cuts, empty)),), np.delete(term.values, empty + 1, 0), weights
    )
