"""What a model remembers of its training. Give a new field a default, and every saved model still opens."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from stockboost.tables.frames import Label


@dataclass(frozen=True)
class SourceFile:
    name: str
    #: None for a pipe, which can be read only once.
    sha256: str | None = None
    #: Where to find it again. Only `learn` records this, for `testtraining`.
    path: str | None = None

    @classmethod
    def of(cls, path: Path) -> Self:
        digest = None
        if path.is_file():
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(os.fsencode(path.name).decode(errors="replace"), digest)


@dataclass(frozen=True)
class RecordedScore:
    metric: str
    #: None where the metric has no meaning, as R² on a constant target.
    value: float | None = None
    #: The 95% interval.
    low: float | None = None
    high: float | None = None
    baseline: float | None = None
    baseline_answer: Label | None = None
    rows: int = 0
    #: Which rows were scored, such as "891 unseen rows (5 stratified folds)".
    on: str = ""
    unseen: bool = True


@dataclass(frozen=True)
class TrainingRecord:
    #: Of `learn`, the price files and then the index.
    files: tuple[SourceFile, ...] = ()
    rows: int | None = None
    date_column: str | None = None
    first: str | None = None
    last: str | None = None
    learner: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    reduce: str | None = None
    reduce_settings: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    score: RecordedScore | None = None
    #: The score on unseen rows, by the number of members.
    validation: dict[int, float] = field(default_factory=dict)
