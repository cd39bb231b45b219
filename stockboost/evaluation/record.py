"""What a model remembers of its training: its files, its period and its score."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from stockboost.evaluation.scores import PREVIOUS, Score
from stockboost.learners.pipeline import Model
from stockboost.modelfile import fingerprint
from stockboost.modelfile.fields import Damage, Field


class Claim(NamedTuple):
    score: Score
    #: Which rows were scored, such as "891 unseen rows (5 stratified folds)".
    rows: str
    unseen: bool


def with_record(model: Model, sources: Sequence[Path], claim: Claim | None) -> Model:
    training = {"files": [fingerprint(path) for path in sources], **model.training}
    if claim:
        known = {key: value for key, value in claim.score._asdict().items() if value == value}
        training["score"] = known | {"on": claim.rows, "unseen": claim.unseen}
    return replace(model, training=training)


# Other commands keep other things under `training`, so what is not as `with_record` writes it is passed over.


def recorded_claim(model: Model) -> Claim | None:
    try:
        field = Field(model.training)["score"]
        value, low, high = (
            number.number() if (number := field.optional(key)) else math.nan
            for key in ("value", "low", "high")
        )
        answer = field["baseline_answer"]
        score = Score(
            field["metric"].choice(["accuracy", "r2"]),
            value,
            low,
            high,
            field["baseline"].number(),
            answer.value if answer.value in (*model.classes, PREVIOUS) else answer.number(),
            field["rows"].whole(),
        )
        return Claim(score, field["on"].text(), field["unseen"].choice([True, False]))
    except Damage:
        return None


def recorded_files(model: Model) -> list[tuple[str, object]]:
    """The name and the hash of each file that trained the model."""
    try:
        files = Field(model.training)["files"].items()
        return [(file["name"].text(), file.mapping().get("sha256")) for file in files]
    except Damage:
        return []


def recorded_period(model: Model) -> tuple[str, str, str] | None:
    """The date column of the training rows, and their first and last dates."""
    try:
        training = Field(model.training)
        return training["date_column"].text(), training["first"].text(), training["last"].text()
    except Damage:
        return None
