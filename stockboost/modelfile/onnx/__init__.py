"""A model as an ONNX graph. Importing this package needs the `onnx` extra."""

import json
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, ValueInfoProto, checker, helper

from stockboost.errors import StockboostError
from stockboost.inputs import Baskets
from stockboost.learners.formulas import scale_of
from stockboost.learners.model import Model
from stockboost.learners.voting.votes import simplified
from stockboost.modelfile.onnx.answers import class_numbers, probabilities_of
from stockboost.modelfile.onnx.graph import DOUBLE, INT64, Graph
from stockboost.modelfile.onnx.inputs import NUMBERS, features_of, text_input_names
from stockboost.modelfile.onnx.scores import scores_of

_PREDICTION, _PROBABILITIES = "prediction", "probabilities"


class Port(NamedTuple):
    """An input or an output."""

    name: str
    type: str
    shape: list[str | int]


class Exported(NamedTuple):
    content: bytes
    inputs: list[Port]
    outputs: list[Port]
    #: What each column of the input `numbers` holds.
    numbers: list[str]
    #: The input of each text column.
    text_inputs: dict[str, str]
    strings: bool


def to_onnx(model: Model, strings: bool = True) -> Exported:
    """Without `strings`, categories go in and classes come out as their numbers."""
    steps, fixed_names = model.preprocessing, [NUMBERS, _PREDICTION, _PROBABILITIES]
    text_inputs = text_input_names(steps, fixed_names)
    numbers = [column for column in steps.columns if column not in text_inputs]
    if isinstance(model.inputs, Baskets):
        numbers = list(model.inputs.tickers)
    graph = Graph([*fixed_names, *text_inputs.values()])
    _add_outputs(graph, model, features_of(graph, model, text_inputs, strings), strings)
    if graph.constant_bytes > checker.MAXIMUM_PROTOBUF - 2**26:
        raise StockboostError("This model is over ONNX's limit of 2 GB. Fit fewer or shallower trees.")
    categories = {name: steps.categories[column] for column, name in text_inputs.items()}
    metadata = {
        "target": model.target,
        "numbers": numbers,
        "categories": categories,
        "classes": model.classes,
    }
    proto = graph.to_model({key: json.dumps(value, ensure_ascii=False) for key, value in metadata.items()})
    inputs, outputs = ([_port(port) for port in ports] for ports in (proto.graph.input, proto.graph.output))
    return Exported(proto.SerializeToString(), inputs, outputs, numbers, text_inputs, strings)


def _add_outputs(graph: Graph, model: Model, features: str, strings: bool) -> None:
    if model.learner is None:
        graph.output(_PREDICTION, features, DOUBLE, len(model.names.features))
        return
    n_classes = len(model.classes)
    formula = simplified(model.learner.formula(), n_classes)
    scores = scores_of(graph, formula, features, n_classes)
    if not n_classes:
        graph.output(_PREDICTION, graph.op("Gather", scores, 0, axis=1), DOUBLE)
        return
    probabilities = probabilities_of(graph, model, scores, scale_of(formula, n_classes))
    numbers, labels = class_numbers(graph, model, probabilities), np.array(model.classes)
    if not strings:
        graph.output(_PREDICTION, numbers, INT64)
    else:
        labels = labels.astype(object) if labels.dtype.kind == "U" else labels
        graph.output(
            _PREDICTION, graph.op("Gather", labels, numbers), helper.np_dtype_to_tensor_dtype(labels.dtype)
        )
    graph.output(_PROBABILITIES, probabilities, DOUBLE, n_classes)


def _port(declared: ValueInfoProto) -> Port:
    tensor = declared.type.tensor_type
    element_type = TensorProto.DataType.Name(tensor.elem_type).lower()
    return Port(declared.name, element_type, [size.dim_param or size.dim_value for size in tensor.shape.dim])
