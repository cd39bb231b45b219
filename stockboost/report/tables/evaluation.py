"""The report on a score: the verdict, then the confusion matrix and every other measure."""

from dataclasses import replace
from typing import Any

import numpy as np

from stockboost.evaluation import metrics
from stockboost.evaluation.scores import Predictions, metrics_for
from stockboost.evaluation.validation import Evaluation
from stockboost.report.charts import confusion_chart, short
from stockboost.report.document import Chart, Report, Section, Table
from stockboost.report.tables.charts import data_charts, fit_chart, roc_chart, scree_chart
from stockboost.report.tables.model import records
from stockboost.report.tables.parts import importances
from stockboost.report.tables.verdict import model_sentence, score_format, score_sentences
from stockboost.tables.dataset import Dataset

_CLASS_SCORES = ["precision", "recall", "specificity", "f1"]
_MOST_CLASSES_CHARTED = 60


def evaluation_report(evaluation: Evaluation, dataset: Dataset, source: str) -> Report:
    predictions, model = evaluation.predictions, evaluation.model
    measures, data = _measures(evaluation), score_data(evaluation)
    data |= {name: value for name, (_, value, _) in measures.items()}
    spec = ".3f" if predictions.classes else ".4g"
    scores = Table(
        "Scores",
        ["metric", "model", "baseline"],
        list(measures.values()),
        {"model": spec, "baseline": spec},
    )
    sections: list[Section] = [scores]
    if predictions.classes:
        per_class = _per_class(predictions)
        sections += [_confusion(predictions), per_class, *_class_charts(predictions)]
        data |= {
            "classes": predictions.classes,
            "confusion": predictions.confusion,
            "per_class": records(per_class),
        }
        data["positive"] = model.classes[1] if len(model.classes) == 2 else None
    else:
        sections.append(fit_chart(predictions, dataset.target_name or ""))
    if len(evaluation.folds) > 1:
        sections.append(folds := _folds(evaluation))
        data["folds"] = records(folds)
    return Report(
        f"Evaluation on {source}",
        [*score_sentences(evaluation.score, evaluation.rows, evaluation.caveat), model_sentence(model)],
        [*sections, *_model_charts(evaluation), *data_charts(model, dataset)],
        data,
        scores,
        [source],
    )


def score_data(evaluation: Evaluation) -> dict[str, Any]:
    """The verdict, for JSON."""
    score = evaluation.score
    return {
        "metric": score.metric,
        "score": score.value,
        "interval": [score.low, score.high],
        "baseline": score.baseline,
        "baseline_answer": score.baseline_answer,
        "rows": score.rows,
        "scored_on": evaluation.rows,
        "caveat": evaluation.caveat,
    }


def _measures(evaluation: Evaluation) -> dict[str, tuple[str, float, float | None]]:
    """Each metric's title and value, and its value for the answer that ignores the features."""
    predictions = evaluation.predictions
    trivial = predictions.trivial()
    measures: dict[str, tuple[str, float, float | None]] = {
        name: (metric.title, metric.of(predictions), metric.of(trivial))
        for name, metric in metrics_for(predictions.classes).items()
    }
    if not predictions.classes:
        score, width = evaluation.score, len(evaluation.model.names.features)
        adjusted = ("adjusted R²", metrics.adjusted_r_squared(score.value, score.rows, width), None)
        measures = {"r2": ("R²", score.value, score.baseline), "adjusted_r2": adjusted} | {
            name: measures[name] for name in ("mae", "rmse")
        }
    return measures


def _confusion(predictions: Predictions) -> Table:
    """As a grid if that fits a line; otherwise the commonest mistakes."""
    names, counts = [short(str(label), 14) for label in predictions.classes], predictions.confusion
    if 22 + sum(max(len(name), len(str(counts.max()))) + 4 for name in names) <= 100:
        rows = [(name, *row) for name, row in zip(names, counts.tolist(), strict=True)]
        return Table("Confusion matrix", ["actual \\ predicted", *names], rows)
    mistakes = counts * ~np.eye(len(names), dtype=bool)
    worst = zip(
        *np.unravel_index(np.argsort(-mistakes, axis=None, kind="stable")[:15], counts.shape), strict=True
    )
    labels = [str(label) for label in predictions.classes]
    rows = [
        (labels[truth], labels[call], int(mistakes[truth, call]))
        for truth, call in worst
        if mistakes[truth, call]
    ]
    note = "--format json has the whole confusion matrix."
    return Table("The commonest mistakes", ["actual", "predicted", "rows"], rows, note=note)


def _per_class(predictions: Predictions) -> Table:
    confusion = predictions.confusion
    *shares, support = metrics.class_scores(confusion)
    table, met = np.column_stack(shares), confusion.any(axis=0) | confusion.any(axis=1)
    rows = [
        (str(predictions.classes[at]), *table[at].tolist(), int(support[at])) for at in np.flatnonzero(met)
    ]
    for name, weights in (("macro mean", met), ("weighted mean", support)):
        rows.append((name, *np.average(table, axis=0, weights=weights).tolist(), int(support.sum())))
    return Table("By class", ["class", *_CLASS_SCORES, "support"], rows, dict.fromkeys(_CLASS_SCORES, ".3f"))


def _class_charts(predictions: Predictions) -> list[Chart]:
    if len(predictions.classes) > _MOST_CLASSES_CHARTED:
        return []
    shaded = confusion_chart([str(label) for label in predictions.classes], predictions.confusion)
    charts = [replace(shaded, title="Where the mistakes fall")]
    return [*charts, roc_chart(predictions)] if np.ptp(predictions.actual) else charts


def _folds(evaluation: Evaluation) -> Table:
    metric, spec = evaluation.score.metric, score_format(evaluation.score)
    rows = [
        (number, trained, score.rows, score.value, score.baseline)
        for number, (trained, score) in enumerate(evaluation.folds, 1)
    ]
    columns = ["fold", "training rows", "test rows", metric, "baseline"]
    return Table(
        "Folds", columns, rows, {metric: spec, "baseline": spec, "training rows": ",", "test rows": ","}
    )


def _model_charts(evaluation: Evaluation) -> list[Chart]:
    model = evaluation.model
    note = "From the model of the last fold." if len(evaluation.folds) > 1 else ""
    charts = [section for _, section in importances(model) if isinstance(section, Chart)]
    charts += [scree_chart(stage) for stage in (model.projection, model.output_projection) if stage]
    return [replace(chart, note=f"{chart.note} {note}".strip()) for chart in charts]
