"""Step curves as a binary search on every axis at once, then one look-up."""

from collections.abc import Sequence

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.learners.terms import Axis, Term
from stockboost.modelfile.onnx.graph import INT64, Graph, Tensor


def sum_of_terms(graph: Graph, features: Tensor, terms: Sequence[Term]) -> Tensor:
    """(rows, outputs). The terms all have one axis, or all have two."""
    steps = [_steps(graph, features, axes) for axes in zip(*(term.axes for term in terms), strict=True)]
    cell = steps[0]
    if len(steps) == 2:
        cell = graph.op("Add", graph.op("Mul", cell, [term.values.shape[1] for term in terms]), steps[1])
    tables = [term.values.reshape(-1, term.values.shape[-1]) for term in terms]
    return graph.op("ReduceSum", _look_up(graph, tables, cell), [1], keepdims=0)


def _steps(graph: Graph, features: Tensor, axes: Sequence[Axis]) -> Tensor:
    """(rows, axes): what `Axis.steps` gives for each."""
    values = graph.columns(features, [axis.feature for axis in axes])
    cuts, steps = zip(*map(_as_cuts, axes), strict=True)
    halvings = max(map(len, cuts)).bit_length()
    padded = [np.pad(own, (0, 2**halvings - len(own)), constant_values=np.inf) for own in cuts]
    table, starts = graph.constant(np.concatenate(padded)), np.arange(len(axes)) * 2**halvings
    cuts_below = graph.each_row(np.zeros(len(axes), np.int64), features)
    for stride in 2 ** np.arange(halvings)[::-1]:
        cut = graph.op("Gather", table, graph.op("Add", cuts_below, starts + stride - 1))
        passed = graph.op("Cast", graph.op("Greater", values, cut), to=INT64)
        cuts_below = graph.op("Add", cuts_below, graph.op("Mul", passed, stride))
    place = graph.op("Where", graph.op("IsNaN", values), [len(own) + 1 for own in cuts], cuts_below)
    return _look_up(graph, steps, place)


def _as_cuts(axis: Axis) -> tuple[Floats, Ints]:
    """Cuts, and the step of each stretch between them, then of missing values. Each code is a stretch."""
    if axis.cuts is not None:
        return axis.cuts, np.arange(len(axis.cuts) + 2)
    assert axis.category_steps is not None
    steps = np.append(axis.category_steps, axis.missing_step).astype(np.int64)
    return np.arange(0.5, len(axis.category_steps) - 1, dtype=float), steps


def _look_up(graph: Graph, tables: Sequence[np.ndarray], places: Tensor) -> Tensor:
    """Each column of `places` indexes a table of its own."""
    starts = np.cumsum([0, *map(len, tables[:-1])])
    return graph.op("Gather", np.concatenate(tables), graph.op("Add", places, starts))
