"""Building an ONNX graph, one operator at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from stockboost import __version__

DOUBLE, INT32, INT64, STRING = TensorProto.DOUBLE, TensorProto.INT32, TensorProto.INT64, TensorProto.STRING

#: Old versions, which most runtimes read. 13 is the first with a softmax along one axis.
_OPSETS = {"": 13, "ai.onnx.ml": 2}

#: The name of a tensor of the graph.
Tensor = str
#: A tensor, or a constant, which keeps the type that numpy gives it.
Operand = Tensor | np.ndarray | np.generic | float | Sequence[int]


class Graph:
    def __init__(self, public_names: Sequence[str]) -> None:
        """`public_names` are those of the inputs and outputs, which no other tensor may take."""
        self._names: Iterator[str] = (name for at in count() if (name := f"t{at}") not in public_names)
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self._domains = {""}
        self.constant_bytes = 0

    def input(self, name: str, element_type: int, columns: int) -> Tensor:
        self._inputs.append(helper.make_tensor_value_info(name, element_type, ["rows", columns]))
        return name

    def output(self, name: str, tensor: Tensor, element_type: int, *columns: int) -> None:
        self._nodes.append(helper.make_node("Identity", [tensor], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, element_type, ["rows", *columns]))

    def constant(self, value: Operand) -> Tensor:
        if isinstance(value, str):
            return value
        name, array = next(self._names), np.asarray(value)
        self.constant_bytes += array.nbytes
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def op(self, operator: str, *operands: Operand, **attributes: Any) -> Tensor:
        return self.op_with_outputs(1, operator, *operands, **attributes)[0]

    def op_with_outputs(
        self, outputs: int, operator: str, *operands: Operand, **attributes: Any
    ) -> list[Tensor]:
        names = [next(self._names) for _ in range(outputs)]
        self._domains.add(attributes.get("domain", ""))
        self._nodes.append(
            helper.make_node(operator, list(map(self.constant, operands)), names, **attributes)
        )
        return names

    def affine(self, matrix: Tensor, slopes: np.ndarray, intercepts: np.ndarray) -> Tensor:
        """`matrix @ slopes.T + intercepts`"""
        return self.op("Gemm", matrix, slopes, intercepts, transB=1)

    def columns(self, matrix: Tensor, which: Sequence[int]) -> Tensor:
        return self.op("Gather", matrix, np.array(which, np.int64), axis=1)

    def each_row(self, row: Operand, like: Tensor) -> Tensor:
        """A matrix that repeats `row` for each row of the matrix `like`."""
        return self.op("Expand", row, self.op("Shape", self.columns(like, [0])))

    def loop(
        self, times: Operand, start: Tensor, element_type: int, step: Callable[[Tensor, Tensor], Tensor]
    ) -> Tensor:
        """Replace a matrix by `step(iteration, matrix)`, so many times."""
        outer, self._nodes = self._nodes, []
        iteration, going, matrix = (next(self._names) for _ in range(3))
        stepped, still_going = step(iteration, matrix), self.op("Identity", going)
        declare = helper.make_tensor_value_info
        body = helper.make_graph(
            self._nodes,
            next(self._names),
            [
                declare(iteration, INT64, []),
                declare(going, TensorProto.BOOL, []),
                declare(matrix, element_type, [None, None]),
            ],
            [declare(still_going, TensorProto.BOOL, []), declare(stepped, element_type, [None, None])],
        )
        self._nodes = outer
        return self.op("Loop", times, np.True_, start, body=body)

    def to_model(self, metadata: dict[str, str]) -> ModelProto:
        opsets = [helper.make_opsetid(domain, _OPSETS[domain]) for domain in sorted(self._domains)]
        model = helper.make_model(
            helper.make_graph(self._nodes, "stockboost", self._inputs, self._outputs, self._constants),
            opset_imports=opsets,
            ir_version=helper.find_min_ir_version_for(opsets),
            producer_name="stockboost",
            producer_version=__version__,
        )
        helper.set_model_props(model, metadata)
        return model
