"""How much each of the user's columns counts in a model."""

from collections.abc import Iterator

import numpy as np

from stockboost.arrays import Floats
from stockboost.evaluation.explanation import by_column
from stockboost.learners.base import as_shares
from stockboost.learners.model import Model
from stockboost.report.charts import bar_chart
from stockboost.report.document import Section, Table

_MOST_BARS = 25
_HELD_OUT = (
    "How much the loss on unseen rows grows when the column is shuffled, as a share of the baseline's loss."
)
_IN_TRAINING = "Each column's share of what the learner gained on its training rows, which can flatter noise."


def importances(model: Model) -> Iterator[tuple[str, Section]]:
    """A table and a chart, each with its key in JSON."""
    if not (ranked := column_importances(model)):
        return
    held_out = bool(model.training.importances)
    note = _HELD_OUT if held_out else _IN_TRAINING
    rows = list(ranked.items())
    yield (
        "importances",
        Table("Feature importance", ["feature", "importance"], rows, {"importance": "z.1%"}, note),
    )
    names, percents = list(ranked)[:_MOST_BARS], [100 * value for value in ranked.values()][:_MOST_BARS]
    axis = "% of the baseline's loss" if held_out else "% of the gain in training"
    yield "", bar_chart("The features that count most", names, percents, axis)


def column_importances(model: Model) -> dict[str, float]:
    """Largest first. They are those of the record, or else the learner's own; empty if it has none."""
    columns = model.preprocessing.columns
    if recorded := model.training.importances:
        values = [recorded.get(column, 0.0) for column in columns]
    elif (shares := _feature_shares(model)) is not None:
        values = by_column(model.preprocessing, shares).tolist()
    else:
        return {}
    return dict(sorted(zip(columns, values, strict=True), key=lambda pair: -pair[1]))


def _feature_shares(model: Model) -> Floats | None:
    """A component's share goes to the features by their squared loadings."""
    with np.errstate(all="ignore"):
        shares = model.predictor.importances(len(model.names.features))
        if shares is None and (own := model.predictor.projection()):
            shares = _spread(own.explained[: len(own.components)], own.components)
        if shares is not None and model.projection:
            shares = _spread(shares, model.projection.components)
    return shares


def _spread(shares: Floats, components: Floats) -> Floats:
    return as_shares(shares @ np.array([as_shares(loadings**2) for loadings in components]))
