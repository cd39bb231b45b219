"""The report of `export`: how to feed the file, and how to read what comes out."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from stockboost.inputs import Baskets, Indicators
from stockboost.learners.model import Model
from stockboost.messages import counted, some
from stockboost.report.document import Report, Section, Table
from stockboost.report.tables.model import records

if TYPE_CHECKING:
    from stockboost.modelfile.onnx import Exported, Port


def export_report(model: Model, exported: Exported, path: Path) -> Report:
    numbers = _numbers_table(model, exported)
    inputs = _ports("Inputs", exported.inputs, _input_meanings(model, exported))
    outputs = _ports("Outputs", exported.outputs, _output_meanings(model, exported))
    sections: list[Section] = [inputs, outputs, *([numbers] if numbers.rows else [])]
    data = {
        "file": str(path),
        "inputs": [port._asdict() for port in exported.inputs],
        "outputs": [port._asdict() for port in exported.outputs],
        "numbers": records(numbers),
        "categories": {name: model.preprocessing.categories[c] for c, name in exported.text_inputs.items()},
        "classes": model.classes,
    }
    verdict = f"Wrote {path}: {counted(len(exported.content), 'byte')} of ONNX."
    return Report("Export", [verdict], sections, data, numbers)


def _ports(title: str, ports: list[Port], meanings: list[str]) -> Table:
    rows = [
        (port.name, port.type, " × ".join(map(str, port.shape)), meaning)
        for port, meaning in zip(ports, meanings, strict=True)
    ]
    return Table(title, ["name", "type", "shape", "holds"], rows)


def _input_meanings(model: Model, exported: Exported) -> list[str]:
    meanings = ["the columns below; NaN if missing"] if exported.numbers else []
    for column in exported.text_inputs:
        known = model.preprocessing.categories[column]
        meanings.append(
            f'{some(known)}; "" if missing' if exported.strings else f"{_numbered(known)}; -1 if missing"
        )
    return meanings


def _output_meanings(model: Model, exported: Exported) -> list[str]:
    if model.learner is None:
        return [f"the components {some(model.names.features)}"]
    if not model.classes:
        return [model.target or "the predicted value"]
    prediction = some(model.classes) if exported.strings else _numbered(model.classes)
    return [prediction, f"of {some(model.classes)}, in that order"]


def _numbered(labels: tuple[object, ...]) -> str:
    return some([f"{number} for {label}" for number, label in enumerate(labels)])


def _numbers_table(model: Model, exported: Exported) -> Table:
    title = "The columns of `numbers`"
    if isinstance(model.inputs, Indicators):
        from stockboost.report.inputs import indicator_table

        table = indicator_table(model.inputs, exported.numbers)
        return Table(title, table.columns, table.rows, note=table.note)
    note = "Each is the stock's close / open - 1 on the day." if isinstance(model.inputs, Baskets) else ""
    return Table(title, ["index", "name"], list(enumerate(exported.numbers)), note=note)
