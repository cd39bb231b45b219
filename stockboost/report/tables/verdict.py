"""The sentences that open a report: the score beside its baseline, and what the model is."""

import math

from stockboost.data.messages import some
from stockboost.evaluation.scores import Score
from stockboost.learners.adaboost import AdaBoost
from stockboost.learners.forest import Forest
from stockboost.learners.pipeline import Fitted, Model, kind_of
from stockboost.learners.tree import Tree
from stockboost.report.document import counted

_NAMES = {"stump": "stump", "tree": "tree", "logistic": "logistic regression"}


def score_format(score: Score) -> str:
    return ".1%" if score.metric == "accuracy" else ".3f"


def score_sentences(score: Score, rows: str, caveat: str | None = None) -> list[str]:
    """The score, then how it stands to the baseline; or, if the score flatters, why."""
    if math.isnan(score.value):
        return [f"R² has no meaning on {rows}: the target never changes there."]
    spec, classes = score_format(score), score.metric == "accuracy"
    interval = "" if math.isnan(score.low) else f" (95% interval {score.low:{spec}} to {score.high:{spec}})"
    answer = score.baseline_answer
    if not classes and isinstance(answer, float):
        answer = f"the mean, {answer:.6g},"
    baseline = f"Always answering {answer} scores {score.baseline:{spec}}"
    return [
        f"{'Accuracy' if classes else 'R²'} {score.value:{spec}}{interval} on {rows}.",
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
    if model.reducer:
        features = (
            f"{counted(len(model.input_names), f'{kind_of(model.reducer).upper()} component')} of {features}"
        )
    if model.kind == "pca":
        return f"{learner_phrase(model.learner)} of {features}."
    return f"{learner_phrase(model.learner)} that predicts {_target_phrase(model)} from {features}."


def learner_phrase(learner: Fitted) -> str:
    match learner:
        case Tree():
            leaves = int((learner.feature < 0).sum())
            return f"A tree of {leaves:,} {'leaf' if leaves == 1 else 'leaves'}"
        case Forest():
            return f"A forest of {counted(len(learner.trees), 'tree')}"
        case AdaBoost():
            return f"AdaBoost over {counted(len(learner.members), _NAMES[kind_of(learner.members[0])])}"
    kind = kind_of(learner)
    return f"A {_NAMES[kind]}" if kind in _NAMES else {"lda": "An LDA", "pca": "A PCA"}[kind]


def _target_phrase(model: Model) -> str:
    name = model.target or "its target"
    if len(model.classes) == 2:
        return f"{name} ({some(model.classes[:1])}, or the positive class {some(model.classes[1:])})"
    return f"{name} ({some(model.classes)})" if model.classes else name
