"""Using a saved model on another table: to predict its rows, or to be scored on them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stockboost.arrays import Ints
from stockboost.data.options import ReadOptions
from stockboost.data.schema import Schema
from stockboost.errors import StockboostError, notices
from stockboost.evaluation.drift import find_drift
from stockboost.evaluation.scores import choose_metric, score_of
from stockboost.evaluation.splitting import blocks_of
from stockboost.evaluation.validation import Evaluation, predictions_for
from stockboost.inputs import Baskets, Columns, Indicators
from stockboost.learners.interface import Answers
from stockboost.learners.model import Model
from stockboost.learners.recipe import PREDICTS_NOTHING
from stockboost.learners.record import SourceFile
from stockboost.messages import quoted, some
from stockboost.tables.dataset import (
    Dataset,
    Roles,
    check_column_name,
    labelled_rows,
    read_groups,
    read_weights,
    weighted_rows,
)
from stockboost.tables.frames import (
    Label,
    TableError,
    as_numbers,
    columns_named,
    distinct_values,
    positions_in,
)
from stockboost.tables.loading import LoadedTable, TableLike, load_like
from stockboost.tables.roles import label_horizon
from stockboost.tables.target import MAX_CLASSES

_MOST_DRIFTS_DESCRIBED = 3


def load_for(model: Model, table: TableLike, reading: ReadOptions, keep: Sequence[str] = ()) -> LoadedTable:
    """Read a table as in training: text stays text, even in a file where it looks like numbers."""
    if isinstance(model.inputs, Baskets):
        raise StockboostError("This model reads a day's prices, not a table. Use testoneday or testtraining.")
    labels: dict[str, Sequence[Label]] = dict(model.preprocessing.categories)
    if model.target and model.classes and isinstance(model.classes[0], str):
        labels[model.target] = model.classes
    schema = model.inputs.schema if isinstance(model.inputs, Columns) else Schema()
    return load_like(table, reading, schema, labels, _unused_by(model, keep), target=model.target)


def prediction_table(model: Model, frame: pd.DataFrame, keep: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each row: the columns in `keep`, the prediction, the probabilities, and any projection."""
    kept = {name: frame[name] for name in columns_named(frame, keep)}
    columns = answer_columns(model.classes, model.answer(frame)) if model.learner else {}
    columns |= model.components(frame)
    _report_unfamiliar_values(model, frame)
    if taken := kept.keys() & columns:
        raise TableError(f"--keep cannot copy {some(sorted(taken))}: the output has a column of that name.")
    return pd.DataFrame(kept | columns, index=frame.index)


def answer_columns(classes: Sequence[Label], answers: Answers) -> dict[str, np.ndarray]:
    predicted, probabilities = answers
    if probabilities is None:
        return {"prediction": predicted}
    names = (f"probability_{label}" for label in classes)
    return {"prediction": np.array(classes, object)[predicted]} | dict(
        zip(names, probabilities.T, strict=True)
    )


def score_model(
    model: Model, table: LoadedTable, target: str | None, metric: str | None, roles: Roles, jobs: int | None
) -> tuple[Evaluation, Dataset]:
    """Score the model as it is. If the table runs past the training period, only later rows count.

    Rows are grouped and weighted as `roles` says, or else as in training if the table has those columns.
    """
    frame, record = table.frame, model.training
    if model.learner is None:
        raise StockboostError(PREDICTS_NOTHING)
    if isinstance(model.inputs, Indicators) and not _column_if_present(frame, model.preprocessing.columns[0]):
        raise StockboostError(
            "This model is a trading strategy. Test it on the bars after its training with: "
            "stockboost backtest BARS --model FILE."
        )
    check_column_name("target", target)
    if not (target := target or model.target):
        raise TableError("The model does not name its target. Name the column of answers with --target.")
    [target] = columns_named(frame, [target])
    weight, group = (
        columns_named(frame, [asked])[0] if asked else _column_if_present(frame, trained)
        for asked, trained in ((roles.weight, record.weight_column), (roles.group, record.group_column))
    )
    rows = labelled_rows(frame, target)
    rows = weighted_rows(frame, weight, rows) if weight else rows
    later, dates, caveat = _after_training(model, frame.iloc[rows], target)
    frame = frame.iloc[rows[later]]
    digest = table.path and SourceFile.of(table.path).sha256
    if digest and any(digest == file.sha256 for file in record.files) and (caveat or dates is None):
        caveat = "This is the file that trained the model, so the score flatters it."
    dataset = replace(
        _with_answers(model, frame, target, dates),
        weights=read_weights(frame[weight]) if weight else None,
        groups=read_groups(frame[group]) if group else None,
        positions=rows[later],
    )
    tested = np.arange(len(dataset))
    predictions = predictions_for(dataset, tested, model, jobs)
    _report_unfamiliar_values(model, frame)
    metric = choose_metric(metric, dataset, balance=record.balance)
    score = score_of(predictions, metric, blocks_of(dataset, tested), f"{len(frame):,} rows of {table.name}")
    return Evaluation(predictions, tested, score, model, caveat), dataset


def _column_if_present(frame: pd.DataFrame, name: str | None) -> str | None:
    at = positions_in(list(frame.columns), [name])[0] if name else -1
    return frame.columns[at] if at >= 0 else None


def _after_training(
    model: Model, frame: pd.DataFrame, target: str
) -> tuple[Ints, pd.Series | None, str | None]:
    """The rows to score, their dates, and a caveat if the model has seen their period."""
    every_row = np.arange(len(frame))
    column, last = _column_if_present(frame, model.training.date_column), model.training.last
    if not (column and last):
        return every_row, None, None
    dates = frame[column]
    try:
        later = dates > (pd.Timestamp(last) if dates.dtype.kind == "M" else float(last))
    except (TypeError, ValueError):
        raise TableError(f"Column {dates.name!r} does not hold dates such as {quoted(last)}.") from None
    # The labels of the last training rows reach this far into the later ones.
    later &= dates.where(later).rank(method="dense") > label_horizon(target)
    if not later.any():
        return (
            every_row,
            dates,
            f"The model was trained on rows up to {last}, so it has seen this period or later.",
        )
    if not later.all():
        notices.info(
            f"Rows not clear of the training period, which ends {last}, are not scored: {(~later).sum():,}."
        )
    return np.flatnonzero(later), dates[later], None


def _with_answers(model: Model, frame: pd.DataFrame, target: str, dates: pd.Series | None) -> Dataset:
    """The rows with their answers numbered as the model numbers them. New classes follow its own."""
    features = frame[columns_named(frame, model.preprocessing.columns)]
    if not model.classes:
        return Dataset(features, target, as_numbers(frame[[target]])[:, 0], (), dates)
    codes, labels = distinct_values(frame[target])
    places = np.array(positions_in(model.classes, labels))
    new = [label for label, at in zip(labels, places, strict=True) if at < 0]
    if len(new) == len(labels) or len(new) > MAX_CLASSES:
        raise TableError(
            f"Column {target!r} holds {some(labels)}, but the model answers {some(model.classes)}."
        )
    if new:
        notices.info(f"The model never met these classes, so it gets all their rows wrong: {some(new)}.")
    places[places < 0] = len(model.classes) + np.arange(len(new))
    return Dataset(features, target, places[codes], (*model.classes, *new), dates)


def _unused_by(model: Model, names: Sequence[str]) -> list[str]:
    places = positions_in(model.preprocessing.columns, names)
    return [name for name, at in zip(names, places, strict=True) if at < 0]


def _report_unfamiliar_values(model: Model, frame: pd.DataFrame) -> None:
    for column, values in model.preprocessing.unseen_categories(frame).items():
        notices.info(f"In column {column!r}, the model has no feature for: {some(values)}.")
    record = model.training
    # Later periods are what a model is there to predict.
    drifts = [
        drift for drift in find_drift(frame, record.distributions) if drift.column != record.date_column
    ]
    for drift in drifts[:_MOST_DRIFTS_DESCRIBED]:
        notices.warning(
            f"Column {drift.column!r} lies far outside its training range, {drift.low:,.8g} to "
            f"{drift.high:,.8g}: it reaches {drift.farthest:,.8g}, and is outside on {drift.rows:,} of "
            f"{len(frame):,} rows. Check its unit, and do not trust those answers."
        )
    if others := [drift.column for drift in drifts[_MOST_DRIFTS_DESCRIBED:]]:
        notices.warning(f"Also far outside the training range: {some(others, 12)}.")
