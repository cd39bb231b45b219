"""The sentences that open a report: the score beside its baseline, and what the model is."""

import math

from stockboost.evaluation.record import as_score
from stockboost.evaluation.scores import Score
from stockboost.learners.model import Model
from stockboost.learners.record import TrainingRecord
from stockboost.messages import counted, some


def score_format(score: Score) -> str:
    return ".1%" if score.metric == "accuracy" else ".3f"


def score_sentences(score: Score, rows: str, caveat: str | None = None) -> list[str]:
    """The score, then how it stands to the baseline; or, if the score flatters, why."""
    if math.isnan(score.value):
        return [f"R² has no meaning on {rows}: the target never changes there."]
    spec, classes = score_format(score), score.metric == "accuracy"
    interval = "" if math.isnan(score.low) else f" (95% interval {score.low:{spec}} to {score.high:{spec}})"
    headline = f"{'Accuracy' if classes else 'R²'} {score.value:{spec}}{interval} on {rows}."
    if math.isnan(score.baseline):
        return [headline]
    answer = score.baseline_answer
    if not classes and isinstance(answer, float):
        answer = f"the mean, {answer:.6g},"
    baseline = f"Always answering {answer} scores {score.baseline:{spec}}"
    return [
        headline,
        *([f"{baseline}.", caveat] if caveat else [f"{baseline}{_standing(score)}."]),
    ]


def _standing(score: Score) -> str:
    if score.low > score.baseline:
        return ": the model does better"
    if score.high < score.baseline:
        return ": the model does worse"
    return "" if math.isnan(score.low) else ": these rows do not show that the model does better"


def model_sentence(model: Model) -> str:
    features = counted(len(model.feature_names), "feature")
    if model.learner is None:
        return f"A {model.kind.upper()} of {features}."
    if model.projection:
        components = counted(len(model.names.features), f"{model.projection.kind.upper()} component")
        features = f"{components} of {features}"
    return f"{model.learner.summary()} that predicts {_target_phrase(model)} from {features}."


def _target_phrase(model: Model) -> str:
    name = model.target or "its target"
    if len(model.classes) == 2:
        return f"{name} ({some(model.classes[:1])}, or the positive class {some(model.classes[1:])})"
    return f"{name} ({some(model.classes)})" if model.classes else name


def record_sentences(record: TrainingRecord) -> list[str]:
    """The score that a model recorded, and what must be read beside it."""
    if (score := record.score) is None:
        return []
    caveat = None if score.unseen else "A score on training rows flatters the model."
    return [*score_sentences(as_score(score), score.on, caveat), *record.warnings]
