"""The report on a model: after `fit`, or for `show`."""

from dataclasses import replace
from typing import Any

import numpy as np

from stockboost.evaluation.record import as_score
from stockboost.inputs import Baskets
from stockboost.jsonio.fields import encode
from stockboost.learners.model import Model
from stockboost.messages import counted, some
from stockboost.report.document import Listing, Report, Table
from stockboost.report.tables.charts import data_charts
from stockboost.report.tables.parts import Detail, model_parts, shortened
from stockboost.report.tables.verdict import model_sentence, score_sentences
from stockboost.tables.dataset import Dataset

_ON_TRAINING_ROWS = (
    "A score on training rows flatters the model. `stockboost evaluate` scores it on unseen rows."
)


def fit_report(model: Model, dataset: Dataset) -> Report:
    report = model_report(model, Detail(lines=30))
    return replace(report, sections=[*report.sections, *data_charts(model, dataset)])


def model_report(model: Model, detail: Detail = Detail()) -> Report:
    report = _report(model, detail)
    if not isinstance(model.inputs, Baskets):
        return report
    from stockboost.course.saving import ensemble_of
    from stockboost.report.course.stumps import basket_tables

    return replace(report, sections=[*report.sections, *basket_tables(ensemble_of(model))])


def _report(model: Model, detail: Detail) -> Report:
    parts = list(model_parts(model, detail))
    data: dict[str, Any] = {
        "learner": model.kind,
        "target": model.target,
        "classes": model.classes,
        "features": model.feature_names,
        "training": encode(model.training),
    }
    for key, section in parts:
        if isinstance(section, Listing | Table):
            data[key] = section.lines if isinstance(section, Listing) else records(section)
    features = Table("Features", ["feature"], [[name] for name in model.feature_names])
    return Report(
        f"Model of {model.target}" if model.target else "Model",
        [*_outcome(model), " ".join([model_sentence(model), *_provenance(model)])],
        [shortened(section, detail.lines) for _, section in parts],
        data,
        next((section for _, section in parts if isinstance(section, Table)), features),
        [f"{file.name}, SHA-256 {file.sha256}" for file in model.training.files if file.sha256],
    )


def records(table: Table) -> list[dict[str, Any]]:
    """A table's rows for JSON."""
    keys = [column.replace(" ", "_") for column in table.columns]
    return [dict(zip(keys, row, strict=True)) for row in table.rows]


def _outcome(model: Model) -> list[str]:
    if model.projection and not model.learner:
        kept = len(model.projection.components)
        with np.errstate(all="ignore"):
            share = model.projection.explained[:kept].sum()
        return [f"{share:.1%} of the variance lies in {counted(kept, 'component')}."]
    if (score := model.training.score) is None:
        return []
    return score_sentences(as_score(score), score.on, None if score.unseen else _ON_TRAINING_ROWS)


def _provenance(model: Model) -> list[str]:
    record = model.training
    if record.rows is None:
        return []
    source = f" of {some([file.name for file in record.files])}" if record.files else ""
    period = f", from {record.first} to {record.last}" if record.first else ""
    return [f"Trained on {counted(record.rows, 'row')}{source}{period}."]
