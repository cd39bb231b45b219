"""What a model remembers of its training. Give a new field a default, and every saved model still opens."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from stockboost.checks import check_number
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
class Score:
    metric: str
    #: None where the metric has no meaning, as R² on a constant target.
    value: float | None = None
    #: The 95% interval.
    low: float | None = None
    high: float | None = None
    #: Of the best answer that ignores the features: a class, the mean, "the median" or "the previous value".
    baseline: float | None = None
    baseline_answer: Label | None = None
    rows: int = 0
    #: Which rows were scored, such as "891 unseen rows (5 stratified folds)".
    on: str = ""
    unseen: bool = True
    folds: tuple[float | None, ...] = ()
    #: If the folds disagree, the one farthest from the others, from 1.
    odd_fold: int | None = None


@dataclass(frozen=True)
class ReliabilityBin:
    """Unseen rows that were given about the same probability."""

    stated: float
    observed: float
    rows: int

    def __post_init__(self) -> None:
        check_number("stated", self.stated, 0, 1)
        check_number("observed", self.observed, 0, 1)
        check_number("rows", self.rows, 1, 2**63)


@dataclass(frozen=True)
class Underfit:
    """Accuracies on the same unseen rows."""

    stumps: float
    full_tree: float


@dataclass(frozen=True)
class Distribution:
    """The values that one column held in training."""

    #: Of a number column, at 0%, 5%, ... 100%.
    quantiles: tuple[float, ...] = ()
    #: Of a text column, the share of the rows that each of its commonest values has.
    categories: dict[str, float] = field(default_factory=dict)
    missing: float = 0.0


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
    score: Score | None = None
    #: The score on unseen rows, by the number of members.
    validation: dict[int, float] = field(default_factory=dict)
    group_column: str | None = None
    weight_column: str | None = None
    balance: bool = False
    #: By the user's column, largest first: how much the loss on unseen rows grows when the column is
    #: shuffled, as a share of the baseline's loss. The loss is log-loss or squared error.
    importances: dict[str, float] = field(default_factory=dict)
    distributions: dict[str, Distribution] = field(default_factory=dict)
    #: Columns that all but give the target away.
    leaks: tuple[str, ...] = ()
    #: Of the positive class or, of more than two, of the predicted one.
    reliability: tuple[ReliabilityBin, ...] = ()
    underfit: Underfit | None = None
    #: On how many held-out rows the probabilities were checked, whether or not they needed correcting.
    calibration_rows: int | None = None
