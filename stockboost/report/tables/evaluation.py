"""The report on a score: the verdict, then the confusion matrix and every other measure."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from stockboost.evaluation import metrics
from stockboost.evaluation.predictions import Predictions
from stockboost.evaluation.scores import DOMINANT_SHARE, METRICS, metrics_for
from stockboost.evaluation.validation import Evaluation
from stockboost.learners.record import Score
from stockboost.report.charts import confusion_chart, short
from stockboost.report.document import Chart, Report, Section, Table
from stockboost.report.tables.charts import data_charts, scree_chart
from stockboost.report.tables.importances import importances
from stockboost.report.tables.model import records
from stockboost.report.tables.score_charts import (
    fit_chart,
    precision_recall_chart,
    reliability_chart,
    roc_chart,
)
from stockboost.report.tables.verdict import model_sentence, score_format, score_sentences, warning_sentences
from stockboost.tables.dataset import Dataset

_CLASS_SCORES = ["precision", "recall", "specificity", "f1"]
_MOST_CLASSES_CHARTED = 60


def evaluation_report(evaluation: Evaluation, dataset: Dataset, source: str) -> Report:
    predictions, model = evaluation.predictions, evaluation.model
    measures, data = _measures(evaluation), score_data(evaluation.score, evaluation.caveat)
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
        data["reliability"] = [asdict(each) for each in predictions.reliability()]
        data["positive"] = model.classes[1] if len(model.classes) == 2 else None
    else:
        sections.append(fit_chart(predictions, dataset.target_name or ""))
    if len(evaluation.folds) > 1:
        sections.append(folds := _folds(evaluation))
        data["folds"] = records(folds)
    data["importances"] = [
        {"feature": name, "importance": value} for name, value in model.training.importances.items()
    ]
    data["leaks"] = evaluation.leaks
    return Report(
        f"Evaluation on {source}",
        [
            *score_sentences(evaluation.score, evaluation.caveat),
            *warning_sentences(evaluation.leaks, evaluation.underfit),
            *_missed_positives(evaluation),
            model_sentence(model),
        ],
        [*sections, *_model_charts(evaluation), *data_charts(model, dataset)],
        data,
        scores,
        [source],
    )


def score_data(score: Score, caveat: str | None = None) -> dict[str, Any]:
    """The verdict, for JSON."""
    return {
        "metric": score.metric,
        "score": score.value,
        "interval": [score.low, score.high],
        "baseline": score.baseline,
        "baseline_answer": score.baseline_answer,
        "rows": score.rows,
        "scored_on": score.on,
        "caveat": caveat,
        "odd_fold": score.odd_fold,
    }


def _missed_positives(evaluation: Evaluation) -> list[str]:
    """Honest probabilities of a rare class seldom pass a half, so a good ranking may still predict few."""
    predictions, model = evaluation.predictions, evaluation.model
    if len(predictions.classes) != 2 or model.threshold is not None:
        return []
    found = predictions.predicted[predictions.actual == 1]
    if not 0 < len(found) < (1 - DOMINANT_SHARE) * len(predictions) or found.mean() >= 0.5:
        return []
    return [
        f"At a threshold of 0.5 it finds {found.mean():.0%} of the rows that are {predictions.classes[1]}. "
        "To find more, use --balance or --set threshold=P; `tune --grid threshold=auto` chooses P."
    ]


def _measures(evaluation: Evaluation) -> dict[str, tuple[str, float, float | None]]:
    """Each metric's title and value, and its value for the answer that ignores the features."""
    predictions = evaluation.predictions
    measures: dict[str, tuple[str, float, float | None]] = {}
    for name, metric in metrics_for(predictions.classes).items():
        measures[name] = metric.title, metric.of(predictions), metric.baseline(predictions)[1]
        if name == "r2":
            adjusted = metrics.adjusted_r_squared(
                measures[name][1], len(predictions), len(evaluation.model.names.features)
            )
            measures["adjusted_r2"] = "adjusted R²", adjusted, None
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
    confusion = metrics.confusion_matrix(
        predictions.actual, predictions.predicted, len(predictions.classes), predictions.weights
    )
    *shares, totals = metrics.class_scores(confusion)
    support = predictions.confusion.sum(axis=1)
    table, met = np.column_stack(shares), confusion.any(axis=0) | confusion.any(axis=1)
    rows = [
        (str(predictions.classes[at]), *table[at].tolist(), int(support[at])) for at in np.flatnonzero(met)
    ]
    for name, weights in (("macro mean", met), ("weighted mean", totals)):
        rows.append((name, *np.average(table, axis=0, weights=weights).tolist(), int(support.sum())))
    return Table("By class", ["class", *_CLASS_SCORES, "support"], rows, dict.fromkeys(_CLASS_SCORES, ".3f"))


def _class_charts(predictions: Predictions) -> list[Chart]:
    if len(predictions.classes) > _MOST_CLASSES_CHARTED:
        return []
    shaded = confusion_chart([str(label) for label in predictions.classes], predictions.confusion)
    charts = [replace(shaded, title="Where the mistakes fall")]
    if np.ptp(predictions.actual):
        charts += [
            roc_chart(predictions),
            precision_recall_chart(predictions),
            reliability_chart(predictions.reliability(), predictions.classes),
        ]
    return charts


def _folds(evaluation: Evaluation) -> Table:
    """By the headline's metric, and by accuracy or R² if that is another."""
    metric = evaluation.score.metric
    names = list(dict.fromkeys(["accuracy" if evaluation.predictions.classes else "r2", metric]))
    rows = [
        (
            number,
            trained,
            len(fold),
            *(METRICS[name].of(fold) for name in names),
            METRICS[metric].baseline(fold)[1],
        )
        for number, (trained, fold) in enumerate(evaluation.folds, 1)
    ]
    formats = {name: score_format(name) for name in names}
    formats |= {"baseline": score_format(metric), "training rows": ",", "test rows": ","}
    return Table("Folds", ["fold", "training rows", "test rows", *names, "baseline"], rows, formats)


def _model_charts(evaluation: Evaluation) -> list[Chart]:
    model = evaluation.model
    charts = [scree_chart(stage) for stage in (model.projection, model.output_projection) if stage]
    if len(evaluation.folds) > 1:
        charts = [replace(chart, note=f"{chart.note} From the model of the last fold.") for chart in charts]
    return [*(section for _, section in importances(model) if isinstance(section, Chart)), *charts]
