"""The report on a model: after `fit`, or for `show`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from stockboost.data.messages import some
from stockboost.evaluation.record import recorded_claim, recorded_files, recorded_period
from stockboost.learners.dataset import Dataset
from stockboost.learners.pca import Pca
from stockboost.learners.pipeline import Model
from stockboost.modelfile import load_model
from stockboost.report.document import Listing, Report, Table, counted
from stockboost.report.tables.charts import data_charts
from stockboost.report.tables.parts import Detail, model_parts, shortened
from stockboost.report.tables.verdict import model_sentence, score_sentences

_ON_TRAINING_ROWS = (
    "A score on training rows flatters the model. `stockboost evaluate` scores it on unseen rows."
)


def fit_report(model: Model, dataset: Dataset) -> Report:
    report = _report(model, Detail(lines=30))
    return replace(report, sections=[*report.sections, *data_charts(model, dataset)])


def saved_model_report(path: Path, detail: Detail) -> Report:
    model = load_model(path)
    report = _report(model, detail)
    if "tickers" not in model.derived:
        return report
    from stockboost.course.saving import load_stumps
    from stockboost.report.course.stumps import basket_tables

    return replace(report, sections=[*report.sections, *basket_tables(load_stumps(path)[0])])


def _report(model: Model, detail: Detail) -> Report:
    parts = list(model_parts(model, detail))
    data: dict[str, Any] = {
        "learner": model.kind,
        "target": model.target,
        "classes": model.classes,
        "features": model.feature_names,
        "training": model.training,
    }
    for key, section in parts:
        if isinstance(section, Listing | Table):
            data[key] = section.lines if isinstance(section, Listing) else records(section)
    return Report(
        f"Model of {model.target}" if model.target else "Model",
        [*_outcome(model), " ".join([model_sentence(model), *_provenance(model)])],
        [shortened(section, detail.lines) for _, section in parts],
        data,
        next(section for _, section in parts if isinstance(section, Table)),
        [f"{name}, SHA-256 {digest}" for name, digest in recorded_files(model) if digest],
    )


def records(table: Table) -> list[dict[str, Any]]:
    """A table's rows for JSON."""
    keys = [column.replace(" ", "_") for column in table.columns]
    return [dict(zip(keys, row, strict=True)) for row in table.rows]


def _outcome(model: Model) -> list[str]:
    if isinstance(model.learner, Pca):
        kept = len(model.learner.components)
        with np.errstate(all="ignore"):
            share = model.learner.explained[:kept].sum()
        return [f"{share:.1%} of the variance lies in {counted(kept, 'component')}."]
    claim = recorded_claim(model)
    return (
        score_sentences(claim.score, claim.rows, None if claim.unseen else _ON_TRAINING_ROWS) if claim else []
    )


def _provenance(model: Model) -> list[str]:
    rows, files, period = model.training.get("rows"), recorded_files(model), recorded_period(model)
    if not isinstance(rows, int):
        return []
    source = f" of {some([name for name, _ in files])}" if files else ""
    return [
        f"Trained on {counted(rows, 'row')}{source}{f', from {period[1]} to {period[2]}' if period else ''}."
    ]
