"""From a learner's scores to the model's answers: probabilities, calibration and the choice of a class."""

import numpy as np

from stockboost.learners.description import threshold_of
from stockboost.learners.formulas import Scale
from stockboost.learners.model import Model
from stockboost.modelfile.onnx.graph import INT32, INT64, Graph, Tensor

#: Probabilities this close are tied. Sums in another order must not break a forest's tie of 50 votes to 50.
_TIE = 1e-12


def probabilities_of(graph: Graph, model: Model, scores: Tensor, scale: Scale) -> Tensor:
    probabilities = scores
    if scale == "log-odds":
        if len(model.classes) == 2:
            scores = graph.op("Concat", graph.each_row(np.zeros(1), scores), scores, axis=1)
        probabilities = graph.op("Softmax", scores, axis=1)
    if calibration := model.calibration:
        logarithms = graph.op("Log", graph.op("Add", probabilities, float(calibration.smoothing)))
        scores = graph.op("Mul", logarithms, np.full(len(model.classes), calibration.slope, float))
        probabilities = graph.op(
            "Softmax", graph.op("Add", scores, np.array(calibration.intercepts, float)), axis=1
        )
    return probabilities


def class_numbers(graph: Graph, model: Model, probabilities: Tensor) -> Tensor:
    """(rows,): the choice that `Model.decide` makes. A tie goes to the first class."""
    if len(model.classes) == 2:
        positive = graph.op("Gather", probabilities, 1, axis=1)
        return graph.op("Cast", graph.op("Greater", positive, threshold_of(model) * (1 + _TIE)), to=INT64)
    if model.class_weights:
        probabilities = graph.op("Mul", probabilities, np.array(model.class_weights, float))
    highest = graph.op(
        "Mul", graph.op("ReduceMax", probabilities, axes=[1]), np.full(len(model.classes), 1 - _TIE)
    )
    is_highest = graph.op("Cast", graph.op("Greater", probabilities, highest), to=INT32)
    return graph.op("ArgMax", is_highest, axis=1, keepdims=0)
