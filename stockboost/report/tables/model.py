"""The report on a model: after `fit`, or for `show`."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from stockboost.inputs import Baskets, Indicators
from stockboost.jsonio.fields import encode
from stockboost.learners.description import threshold_of
from stockboost.learners.model import Model
from stockboost.messages import counted, some
from stockboost.report.document import Listing, Report, Table
from stockboost.report.tables.charts import data_charts
from stockboost.report.tables.parts import DataOnly, Detail, Keyed, model_parts, shortened
from stockboost.report.tables.score_charts import reliability_chart
from stockboost.report.tables.verdict import model_sentence, record_sentences
from stockboost.tables.dataset import Dataset

_AFTER_FIT = Detail(lines=30, importances=10)


def fit_report(model: Model, dataset: Dataset) -> Report:
    report = model_report(model, replace(_AFTER_FIT, dataset=dataset))
    return replace(report, sections=[*report.sections, *data_charts(model, dataset)])


def model_report(model: Model, detail: Detail = Detail()) -> Report:
    parts = list(_parts(model, detail))
    contents = [(key, part.content if isinstance(part, DataOnly) else part) for key, part in parts if key]
    data: dict[str, Any] = {
        "learner": model.kind,
        "target": model.target,
        "classes": model.classes,
        "features": model.feature_names,
        "training": encode(model.training),
        "threshold": threshold_of(model) if model.learner and len(model.classes) == 2 else None,
        "calibration": model.calibration and asdict(model.calibration),
    }
    for key, content in contents:
        data.setdefault(key, _as_data(content))
    sections = [
        part if detail.full else shortened(part, detail.importances if key == "importances" else detail.lines)
        for key, part in parts
        if not isinstance(part, DataOnly)
    ]
    if model.training.reliability:
        sections.append(reliability_chart(model.training.reliability, model.classes))
    features = Table("Features", ["feature"], [[name] for name in model.feature_names])
    return Report(
        f"Model of {model.target}" if model.target else "Model",
        [*_outcome(model), " ".join([model_sentence(model), *_provenance(model)])],
        sections,
        data,
        next((content for _, content in contents if isinstance(content, Table)), features),
        [f"{file.name}, SHA-256 {file.sha256}" for file in model.training.files if file.sha256],
    )


def records(table: Table) -> list[dict[str, Any]]:
    """A table's rows for JSON."""
    keys = [column.replace(" ", "_") for column in table.columns]
    return [dict(zip(keys, row, strict=True)) for row in table.rows]


def _as_data(content: Any) -> Any:
    if isinstance(content, Table):
        return records(content)
    return content.lines if isinstance(content, Listing) else content


def _parts(model: Model, detail: Detail) -> Iterator[Keyed]:
    match model.inputs:
        case Baskets():
            from stockboost.report.course.model import model_sections

            # People read the assignment's own tables. Programs also get those of any model, which come first.
            for key, part in model_parts(model, detail):
                yield key, part if isinstance(part, DataOnly) else DataOnly(part)
            yield from model_sections(model).items()
        case Indicators():
            from stockboost.report.backtest.strategy import strategy_sentences
            from stockboost.report.inputs import indicator_table

            yield "", " ".join(strategy_sentences(model.inputs))
            yield from model_parts(model, detail)
            yield "inputs", indicator_table(model.inputs, model.preprocessing.columns)
        case _:
            yield from model_parts(model, detail)


def _outcome(model: Model) -> list[str]:
    if model.projection and not model.learner:
        kept = len(model.projection.components)
        with np.errstate(all="ignore"):
            share = model.projection.explained[:kept].sum()
        return [f"{share:.1%} of the variance lies in {counted(kept, 'component')}."]
    return record_sentences(model.training)


def _provenance(model: Model) -> list[str]:
    record = model.training
    if record.rows is None:
        return []
    source = f" of {some([file.name for file in record.files])}" if record.files else ""
    period = f", from {record.first} to {record.last}" if record.first else ""
    return [f"Trained on {counted(record.rows, 'row')}{source}{period}."]
