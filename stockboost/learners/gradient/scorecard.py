"""An additive model's terms in a model file, written so that a person can add up a row's score by hand.

    {"column": "Age", "steps": [
        {"up_to": 6.5, "points": 1.2, "share": 0.05},
        {"over": 6.5, "points": -0.08, "share": 0.75},
        {"missing": true, "points": 0.0, "share": 0.2}]}

A step of a text column lists its `categories`. A pair has the steps of both its columns and a grid of points.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from stockboost.jsonio.fields import Field
from stockboost.learners.interface import Names
from stockboost.learners.terms import Axis, Term


def term_json(term: Term, names: Names) -> dict[str, Any]:
    assert term.weights is not None
    axes = [_axis_json(axis, names) for axis in term.axes]
    points = (term.values[..., 0] if term.values.shape[-1] == 1 else term.values).tolist()
    if len(axes) == 2:
        return {"down": axes[0], "across": axes[1], "points": points, "share": term.weights.tolist()}
    for step, own_points, share in zip(axes[0]["steps"], points, term.weights.tolist(), strict=True):
        step |= {"points": own_points, "share": share}
    return axes[0]


def read_term(field: Field, names: Names, outputs: int) -> Term:
    def points_in(cell: Field) -> Any:
        return cell.floats((outputs,)) if outputs > 1 else [cell.number()]

    if field.optional("down") is None:
        axis, steps = _read_axis(field, names), field["steps"].items()
        points = np.array([points_in(step["points"]) for step in steps])
        return Term((axis,), points, np.array([step["share"].number(0, 1) for step in steps]))

    down, across = _read_axis(field["down"], names), _read_axis(field["across"], names)
    shape = (down.missing_step + 1, across.missing_step + 1)
    grid = [row.items() for row in field["points"].items()]
    if [len(row) for row in grid] != [shape[1]] * shape[0]:
        field["points"].refuse(f"hold {shape[0]} rows of {shape[1]} points")
    points = np.array([[points_in(cell) for cell in row] for row in grid])
    return Term((down, across), points, field["share"].floats(shape, 0, 1))


def _axis_json(axis: Axis, names: Names) -> dict[str, Any]:
    steps: list[dict[str, Any]]
    if axis.cuts is not None:
        cuts = axis.cuts.tolist()
        ranges = (
            {"over": over, "up_to": up_to} for over, up_to in zip([None, *cuts], [*cuts, None], strict=True)
        )
        steps = [{key: cut for key, cut in ends.items() if cut is not None} for ends in ranges]
    else:
        assert axis.category_steps is not None
        steps = [{"categories": []} for _ in range(axis.missing_step)]
        for category, step in zip(names.categories[axis.feature], axis.category_steps, strict=True):
            steps[step]["categories"].append(category)
    return {"column": names.features[axis.feature], "steps": [*steps, {"missing": True}]}


def _read_axis(field: Field, names: Names) -> Axis:
    feature = field["column"].look_up(names.feature_numbers)
    *steps, last = field["steps"].items()
    if not steps or last["missing"].value is not True:
        field["steps"].refuse("hold the steps for values, then the one for a missing value")
    if known := names.categories[feature]:
        listed = [(name, at) for at, step in enumerate(steps) for name in step["categories"].names()]
        step_of = dict(listed)
        if len(listed) != len(known) or step_of.keys() != set(known):
            field["steps"].refuse("list each of the column's categories once")
        return Axis(feature, None, np.array([step_of[name] for name in known]))
    cuts = [step["up_to"].number() for step in steps[:-1]]
    if cuts != [step["over"].number() for step in steps[1:]] or cuts != sorted(set(cuts)):
        field["steps"].refuse("ascend, each beginning where the one before ends")
    return Axis(feature, np.array(cuts, float))
