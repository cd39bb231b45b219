"""What a model remembers of its training, so that `testtraining` can find the same days from any folder."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stockboost.arrays import Bools
from stockboost.course.days import Days
from stockboost.course.source import Source
from stockboost.data.options import DEFAULTS, ReadOptions
from stockboost.data.prices import price_files
from stockboost.errors import StockboostError
from stockboost.files import bundled
from stockboost.inputs import Baskets
from stockboost.jsonio.fields import CorruptModelError, Field
from stockboost.learners.record import RecordedScore, SourceFile, TrainingRecord

if TYPE_CHECKING:
    from stockboost.course.choosing import Choice

_BUNDLED = "bundled:"
_VALIDATED_SIZES = (1, 3, 5, 10, 25, 50, 100, 200)
_GIVE_FILES = "To score the model on files as they are now, give --prices and --index."


@dataclass(frozen=True)
class Training:
    source: Source
    first: datetime
    last: datetime
    hashes: Mapping[Path, str | None]
    #: The estimate that `learn` printed, and the days behind it.
    unseen_accuracy: float
    unseen_days: int
    #: The chosen options' accuracy on those days, by number of stumps.
    validation: Mapping[int, float]

    def covers(self, days: Days) -> Bools:
        return (days.dates >= np.datetime64(self.first)) & (days.dates <= np.datetime64(self.last))

    def source_for(
        self,
        prices: Sequence[Path],
        index: Path | None,
        first: datetime | None,
        last: datetime | None,
        reading: ReadOptions,
    ) -> Source:
        """The training days or, if any file or date is given, all the days that these select."""
        if not (prices or index or first or last):
            first, last = self.first, self.last
        if not prices and reading == DEFAULTS:
            reading = self.source.reading
        source = self.source.given(prices, index, first, last, reading)
        remembered = [*(() if prices else source.prices), *(() if index else [source.index])]
        if gone := [path for path in remembered if not path.is_file()]:
            raise StockboostError(f"The model learned from {_listed(gone)}, which has moved. {_GIVE_FILES}")
        if prices or index:
            return source
        if changed := [path for path in remembered if SourceFile.of(path).sha256 != self.hashes[path]]:
            raise StockboostError(
                f"{_listed(changed)} has changed since the model learned from it. {_GIVE_FILES}"
            )
        return source


def record_training(choice: Choice, source: Source) -> TrainingRecord:
    stumps, unseen = len(choice.ensemble), len(choice.unseen_hits)
    sizes = [*(size for size in _VALIDATED_SIZES if size < stumps), stumps]
    accuracy = round(float(choice.unseen_hits.mean()), 6)
    return TrainingRecord(
        files=tuple(map(_record_file, [*price_files(source.prices), source.index])),
        rows=len(choice.days),
        date_column="date",
        first=str(choice.days.dates[0]),
        last=str(choice.days.dates[-1]),
        learner="adaboost",
        settings=asdict(choice.chosen.options),
        score=RecordedScore("accuracy", accuracy, rows=unseen, on=f"{unseen:,} unseen days"),
        validation={size: round(float(choice.validation_curve[size]), 6) for size in sizes},
    )


def read_training(record: TrainingRecord, inputs: Baskets) -> Training:
    paths = [_located(file.path) for file in record.files if file.path]
    if len(paths) < max(len(record.files), 2) or not record.score or record.score.value is None:
        raise CorruptModelError("training must give the price files, the index and a score")
    return Training(
        Source(tuple(paths[:-1]), paths[-1], inputs.tickers, reading=inputs.reading),
        _read_date(Field(record.first or "", "training.first")),
        _read_date(Field(record.last or "", "training.last")),
        {path: file.sha256 for path, file in zip(paths, record.files, strict=True)},
        record.score.value,
        record.score.rows,
        record.validation,
    )


def _record_file(path: Path) -> SourceFile:
    """A bundled file goes by its place in the bundle, which is the same on every machine."""
    path, bundle = path.resolve(), bundled("data").resolve()
    place = _BUNDLED + path.relative_to(bundle).as_posix() if path.is_relative_to(bundle) else str(path)
    return replace(SourceFile.of(path), path=os.fsencode(place).decode(errors="replace"))


def _located(place: str) -> Path:
    return bundled("data") / place.removeprefix(_BUNDLED) if place.startswith(_BUNDLED) else Path(place)


def _listed(paths: list[Path]) -> str:
    return str(paths[0]) + f" (and {len(paths) - 1:,} more)" * (len(paths) > 1)


def _read_date(field: Field) -> datetime:
    try:
        return datetime.strptime(field.text(), "%Y-%m-%d")
    except ValueError:
        field.refuse("be a date such as 2012-01-31")
