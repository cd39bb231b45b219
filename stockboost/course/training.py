"""What a model records of its training, so that `testtraining` can find the same days from any folder."""

from __future__ import annotations

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stockboost.arrays import Bools
from stockboost.course.days import Days
from stockboost.course.model import inputs_of, stumps_of
from stockboost.course.selection import DaySelection, Prices, as_day, name_of
from stockboost.data.options import DEFAULTS
from stockboost.data.prices import price_files
from stockboost.errors import StockboostError
from stockboost.evaluation.intervals import wilson_interval
from stockboost.files import bundled
from stockboost.learners.model import Model
from stockboost.learners.record import Score, SourceFile, TrainingRecord

if TYPE_CHECKING:
    from stockboost.course.choosing import Choice

_BUNDLED = "bundled:"
_VALIDATED_SIZES = (1, 3, 5, 10, 25, 50, 100, 200)
_GIVE_FILES = "To score the model on files as they are now, give --prices and --index."


def recorded_model(choice: Choice, selection: DaySelection) -> Model:
    """The chosen model, with the record of its training."""
    stumps, unseen = len(stumps_of(choice.model)), choice.unseen_hits
    sizes = [*(size for size in _VALIDATED_SIZES if size < stumps), stumps]
    low, high = wilson_interval(unseen.mean(), len(unseen))
    score = Score(
        "accuracy",
        value=_rounded(unseen.mean()),
        low=_rounded(low),
        high=_rounded(high),
        baseline=_rounded(choice.majority_hits.mean()),
        baseline_answer="the earlier days' majority",
        rows=len(unseen),
        on=f"{len(unseen):,} unseen days",
    )
    record = TrainingRecord(
        files=(*_record_files(selection.prices), *_record_files(selection.index)),
        rows=len(choice.days),
        date_column="date",
        first=str(choice.days.dates[0]),
        last=str(choice.days.dates[-1]),
        learner="adaboost",
        settings=asdict(choice.chosen.options),
        score=score,
        validation={size: _rounded(choice.validation_curve[size - 1]) for size in sizes},
    )
    inputs = replace(inputs_of(choice.model), reading=selection.reading)
    return replace(choice.model, inputs=inputs, training=record)


def check_record(record: TrainingRecord) -> None:
    """Refuse a record that `learn` could not have made."""
    score = record.score
    if (
        len(record.files) < 2
        or not score
        or score.value is None
        or not 0 <= score.value <= 1
        or score.rows < 1
    ):
        raise StockboostError("Its training must give the price files, the index and a score.")
    as_day("training.first", record.first or "")
    as_day("training.last", record.last or "")


def is_training_day(record: TrainingRecord, days: Days) -> Bools:
    return (days.dates >= np.datetime64(record.first)) & (days.dates <= np.datetime64(record.last))


def days_to_score(model: Model, given: DaySelection, *, own_prices: bool, own_index: bool) -> DaySelection:
    """The training days or, if any file or date was given, all the days that these select.

    `own_prices` and `own_index` ask for the model's files in place of those in `given`.
    """
    record, inputs = model.training, inputs_of(model)
    selection = replace(given, tickers=inputs.tickers)
    unchanged = own_prices and own_index
    if own_prices:
        selection = replace(selection, prices=_found_again(record.files[:-1], check_content=unchanged))
    if own_index:
        selection = replace(selection, index=_found_again(record.files[-1:], check_content=unchanged))
    if own_prices and given.reading == DEFAULTS:
        selection = replace(selection, reading=inputs.reading)
    if unchanged and given.first is None and given.last is None:
        selection = replace(selection, first=as_day("first", record.first), last=as_day("last", record.last))
    return selection


def _found_again(files: tuple[SourceFile, ...], *, check_content: bool) -> tuple[Path, ...]:
    paths = tuple(_located(file.path) for file in files if file.path)
    if len(paths) < len(files):
        raise StockboostError(f"The model learned from a frame or a pipe, not from a file. {_GIVE_FILES}")
    if gone := [path for path in paths if not path.is_file()]:
        raise StockboostError(f"The model learned from {_listed(gone)}, which has moved. {_GIVE_FILES}")
    pairs = zip(paths, files, strict=True)
    if check_content and (
        changed := [path for path, file in pairs if SourceFile.of(path).sha256 != file.sha256]
    ):
        raise StockboostError(
            f"{_listed(changed)} has changed since the model learned from it. {_GIVE_FILES}"
        )
    return paths


def _record_files(prices: Prices) -> list[SourceFile]:
    if isinstance(prices, pd.DataFrame):
        return [SourceFile(name_of(prices))]
    return [replace(SourceFile.of(path), path=_place_of(path)) for path in price_files(prices)]


def _place_of(path: Path) -> str | None:
    """A bundled file goes by its place in the bundle, which is the same on every machine."""
    if not path.is_file():
        return None
    path, bundle = path.resolve(), bundled("data").resolve()
    place = _BUNDLED + path.relative_to(bundle).as_posix() if path.is_relative_to(bundle) else str(path)
    return os.fsencode(place).decode(errors="replace")


def _located(place: str) -> Path:
    return bundled("data") / place.removeprefix(_BUNDLED) if place.startswith(_BUNDLED) else Path(place)


def _listed(paths: list[Path]) -> str:
    return str(paths[0]) if len(paths) == 1 else f"{paths[0]} (and {len(paths) - 1:,} more)"


def _rounded(share: float) -> float:
    return round(float(share), 6)
