"""Putting a model's files and its score on its record, and reading the score back."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stockboost.evaluation.scores import Score
from stockboost.learners.model import Model
from stockboost.learners.record import RecordedScore, SourceFile


def with_record(model: Model, sources: Sequence[Path], score: RecordedScore | None) -> Model:
    files = tuple(map(SourceFile.of, sources))
    return replace(model, training=replace(model.training, files=files, score=score))


def recorded(score: Score, rows: str, *, unseen: bool) -> RecordedScore:
    known = {key: value for key, value in score._asdict().items() if value == value}  # JSON has no NaN
    return RecordedScore(**known, on=rows, unseen=unseen)


def as_score(score: RecordedScore) -> Score:
    value, low, high, baseline = (
        math.nan if number is None else number
        for number in (score.value, score.low, score.high, score.baseline)
    )
    answer = "" if score.baseline_answer is None else score.baseline_answer
    return Score(score.metric, value, low, high, baseline, answer, score.rows)
