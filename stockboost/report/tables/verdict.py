"""The sentences that open a report: the score beside its baseline, its warnings, and what the model is."""

from collections.abc import Sequence

from stockboost.evaluation.scores import METRICS
from stockboost.learners.model import Model
from stockboost.learners.record import Score, TrainingRecord, Underfit
from stockboost.messages import counted, some
from stockboost.report.document import number_text


def score_format(metric: str) -> str:
    if metric.endswith("accuracy"):
        return ".1%"
    return ".4g" if metric in ("mae", "rmse") else ".3f"


def score_text(metric: str, value: float) -> str:
    spec = score_format(metric)
    return number_text(value) if spec == ".4g" else format(value, spec)


def metric_title(metric: str) -> str:
    """For the start of a sentence."""
    title = METRICS[metric].title
    return title[0].upper() + title[1:]


def score_sentences(score: Score, caveat: str | None = None) -> list[str]:
    """The score, then how it stands to the baseline; or, if the score flatters, why."""
    if score.metric not in METRICS:  # of a model file that was written by hand
        return []
    if score.value is None:
        return [f"{metric_title(score.metric)} has no meaning on {score.on}: the target never changes there."]
    headline = f"{metric_title(score.metric)} {score_text(score.metric, score.value)}"
    if score.low is not None and score.high is not None:
        headline += (
            f" (95% interval {score_text(score.metric, score.low)} to {score_text(score.metric, score.high)})"
        )
    sentences = [f"{headline} on {score.on}."]
    if score.baseline is not None:
        baseline = f"{_baseline_phrase(score)} scores {score_text(score.metric, score.baseline)}"
        sentences.append(f"{baseline}{'' if caveat else _standing(score)}.")
    return [*sentences, *filter(None, [caveat]), *_odd_fold(score)]


def warning_sentences(leaks: Sequence[str], underfit: Underfit | None = None) -> list[str]:
    sentences = []
    if leaks:
        gives, known = ("gives", "it is") if len(leaks) == 1 else ("give", "they are")
        sentences.append(
            f"{some(leaks, 12)} all but {gives} the target away. Unless {known} known before the answer is, "
            "that is a leak: use --drop."
        )
    if underfit:
        sentences.append(
            f"Stumps underfit here: they get {underfit.stumps:.1%} of one fold right, and a single deep tree "
            f"gets {underfit.full_tree:.1%}. Try --learner boost, or --learner adaboost --set max_depth=8."
        )
    return sentences


def record_sentences(record: TrainingRecord) -> list[str]:
    """The score that a model recorded, and what must be read beside it."""
    if (score := record.score) is None:
        return []
    caveat = None if score.unseen else "A score on training rows flatters the model."
    return [*score_sentences(score, caveat), *warning_sentences(record.leaks, record.underfit)]


def _baseline_phrase(score: Score) -> str:
    metric, answer = METRICS[score.metric], score.baseline_answer
    if metric.needs_probabilities:
        return "Giving every row the same probabilities"
    if not metric.for_classes and isinstance(answer, float):
        return f"Always answering the mean, {number_text(answer, 6)},"
    return f"Always answering {answer}"


def _standing(score: Score) -> str:
    if score.low is None or score.high is None or score.baseline is None:
        return ""
    above, below = score.low > score.baseline, score.high < score.baseline
    if not (above or below):
        return ": these rows do not show that the model does better"
    return (
        ": the model does worse"
        if above == METRICS[score.metric].lower_is_better
        else ": the model does better"
    )


def _odd_fold(score: Score) -> list[str]:
    others = {number: value for number, value in enumerate(score.folds, 1) if value is not None}
    if score.odd_fold not in others or len(others) < 2:
        return []
    odd = score_text(score.metric, others.pop(score.odd_fold))
    ends = dict.fromkeys(score_text(score.metric, end(others.values())) for end in (min, max))
    return [
        f"The folds disagree, and the interval allows for that: fold {score.odd_fold} scores {odd}, and the "
        f"rest {' to '.join(ends)}."
    ]


def model_sentence(model: Model) -> str:
    features = counted(len(model.feature_names), "feature")
    if len(columns := model.preprocessing.columns) != len(model.feature_names):
        features = f"{counted(len(columns), 'column')} ({features})"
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
