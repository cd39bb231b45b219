"""How much each of the user's columns counts in a model."""

from collections.abc import Iterator

from stockboost.evaluation.explanation import column_importances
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
    yield "", bar_chart("The columns that count most", names, percents, axis)
