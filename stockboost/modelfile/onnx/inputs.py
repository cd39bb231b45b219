"""From the user's columns to what the learner reads: encoding, filling, scaling and the projection."""

from collections.abc import Collection, Sequence

import numpy as np

from stockboost.data.values.labels import MISSING
from stockboost.inputs import Baskets
from stockboost.learners.model import Model
from stockboost.modelfile.onnx.graph import DOUBLE, INT64, STRING, Graph, Tensor
from stockboost.tables.preprocessing import Preprocessing

NUMBERS = "numbers"
#: The codes of a text column that are no category.
MISSING_CODE, UNKNOWN_CODE = -1, -2


def text_input_names(steps: Preprocessing, taken: Collection[str]) -> dict[str, str]:
    """Each text column's input has its name, with trailing underscores if that is taken."""
    names = {}
    for column in filter(steps.categories.__contains__, steps.columns):
        name = column
        while not name or name in taken or (name != column and name in steps.columns):
            name += "_"
        names[column] = name
    return names


def features_of(graph: Graph, model: Model, text_inputs: dict[str, str], strings: bool) -> Tensor:
    """Declare the inputs, and return what `Model.transform` gives."""
    steps = model.preprocessing
    if isinstance(model.inputs, Baskets):
        returns, weights = (
            graph.input(NUMBERS, DOUBLE, len(model.inputs.tickers)),
            model.inputs.weights(steps.columns),
        )
        features = graph.affine(returns, weights, np.zeros(len(weights)))
    else:
        features = _encoded(graph, steps, text_inputs, strings)
    if steps.fills is not None:
        features = graph.op("Where", graph.op("IsNaN", features), steps.fills, features)
    if steps.centres is not None and steps.scales is not None:
        features = graph.op("Div", graph.op("Sub", features, steps.centres), steps.scales)
    if projection := model.projection:
        centred = graph.op("Sub", features, projection.mean)
        features = graph.affine(centred, projection.components, np.zeros(len(projection.components)))
    return features


def _encoded(graph: Graph, steps: Preprocessing, text_inputs: dict[str, str], strings: bool) -> Tensor:
    """What `Preprocessing.encode` gives."""
    sources = [source for source in steps.sources if source[0] not in text_inputs]
    blocks = [graph.input(NUMBERS, DOUBLE, len(sources))] if sources else []
    if not text_inputs:
        return blocks[0]
    for column, name in text_inputs.items():
        known, own = steps.categories[column], [source for source in steps.sources if source[0] == column]
        codes = graph.input(name, STRING if strings else INT64, 1)
        if strings:
            codes = _codes(graph, codes, known)
        # Of a column that has a feature for every category, an unknown value is none of them.
        is_missing = graph.op("Equal", codes, MISSING_CODE)
        if not steps.one_hot or len(known) == 2:
            is_missing = graph.op(
                "Or", graph.op("Less", codes, 0), graph.op("Greater", codes, len(known) - 1)
            )
        if steps.one_hot:
            codes = graph.op("Equal", codes, np.arange(len(known) - len(own), len(known)))
        blocks.append(graph.op("Where", is_missing, np.nan, graph.op("Cast", codes, to=DOUBLE)))
        sources += own
    places = {source: at for at, source in enumerate(sources)}
    return graph.columns(graph.op("Concat", *blocks, axis=1), [places[source] for source in steps.sources])


def _codes(graph: Graph, texts: Tensor, known: Sequence[str]) -> Tensor:
    codes = dict.fromkeys(sorted(MISSING), MISSING_CODE) | {
        category: code for code, category in enumerate(known)
    }
    return graph.op(
        "LabelEncoder",
        texts,
        domain="ai.onnx.ml",
        keys_strings=list(codes),
        values_int64s=list(codes.values()),
        default_int64=UNKNOWN_CODE,
    )
