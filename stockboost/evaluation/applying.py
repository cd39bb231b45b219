"""Using a saved model on another table: to predict its rows, or to be scored on them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stockboost.data.options import ReadOptions
from stockboost.errors import StockboostError, notices
from stockboost.evaluation.scores import score_of
from stockboost.evaluation.splitting import independent_rows
from stockboost.evaluation.validation import Evaluation, predictions_for
from stockboost.inputs import Baskets, Columns
from stockboost.learners.model import Model
from stockboost.learners.recipe import PREDICTS_NOTHING
from stockboost.learners.record import SourceFile
from stockboost.messages import quoted, some
from stockboost.tables.dataset import MAX_CLASSES, Dataset, labelled_rows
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
from stockboost.tables.schema import Schema


def load_for(model: Model, table: TableLike, reading: ReadOptions, keep: Sequence[str] = ()) -> LoadedTable:
    """Read a table as in training: text stays text, even in a file where it looks like numbers."""
    if isinstance(model.inputs, Baskets):
        raise StockboostError("This model reads a day's prices, not a table. Use testoneday or testtraining.")
    labels: dict[str, Sequence[Label]] = dict(model.preprocessing.categories)
    if model.target and model.classes and isinstance(model.classes[0], str):
        labels[model.target] = model.classes
    schema = model.inputs.schema if isinstance(model.inputs, Columns) else Schema()
    return load_like(table, reading, schema, labels, _unused_by(model, keep))


def prediction_table(model: Model, frame: pd.DataFrame, keep: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each row: the columns in `keep`, the prediction, the probabilities, and any projection."""
    kept = {name: frame[name] for name in columns_named(frame, keep)}
    columns: dict[str, np.ndarray] = {}
    if model.learner:
        predicted, probabilities = model.answer(frame)
        columns["prediction"] = np.array(model.classes, object)[predicted] if model.classes else predicted
        if probabilities is not None:
            columns |= zip((f"probability_{label}" for label in model.classes), probabilities.T, strict=True)
    columns |= model.components(frame)
    _tell_of_surprises(model, frame)
    if taken := kept.keys() & columns:
        raise TableError(f"--keep cannot copy {some(sorted(taken))}: the output has a column of that name.")
    return pd.DataFrame(kept | columns, index=frame.index)


def score_model(model: Model, table: LoadedTable, target: str | None) -> tuple[Evaluation, Dataset]:
    """Score the model as it is. If the table runs past the training period, only later rows count."""
    frame = table.frame
    if model.learner is None:
        raise StockboostError(PREDICTS_NOTHING)
    if not (target := target or model.target):
        raise TableError("The model does not name its target. Name the column of answers with --target.")
    [target] = columns_named(frame, [target])
    frame, dates, caveat = _after_training(model, labelled_rows(frame, target), target)
    digest = table.path and SourceFile.of(table.path).sha256
    if digest and any(digest == file.sha256 for file in model.training.files) and (caveat or dates is None):
        caveat = "This is the file that trained the model, so the score flatters it."
    dataset = _with_answers(model, frame, target, dates)
    predictions = predictions_for(dataset, model)
    _tell_of_surprises(model, frame)
    score = score_of(predictions, independent_rows(dataset, np.arange(len(dataset))))
    return Evaluation(predictions, score, f"{len(frame):,} rows of {table.name}", model, caveat), dataset


def _after_training(
    model: Model, frame: pd.DataFrame, target: str
) -> tuple[pd.DataFrame, pd.Series | None, str | None]:
    """The rows to score, their dates, and a caveat if the model has seen their period."""
    column, last = model.training.date_column, model.training.last
    if not (column and last) or (at := positions_in(list(frame.columns), [column])[0]) < 0:
        return frame, None, None
    dates = frame.iloc[:, at]
    try:
        later = dates > (pd.Timestamp(last) if dates.dtype.kind == "M" else float(last))
    except (TypeError, ValueError):
        raise TableError(f"Column {dates.name!r} does not hold dates such as {quoted(last)}.") from None
    # The labels of the last training rows reach this far into the later ones.
    later &= dates.where(later).rank(method="dense") > label_horizon(target)
    if not later.any():
        return (
            frame,
            dates,
            f"The model was trained on rows up to {last}, so it has seen this period or later.",
        )
    if not later.all():
        notices.info(
            f"Rows not clear of the training period, which ends {last}, are not scored: {(~later).sum():,}."
        )
    return frame[later], dates[later], None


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


def _tell_of_surprises(model: Model, frame: pd.DataFrame) -> None:
    for column, values in model.preprocessing.unseen_categories(frame).items():
        notices.info(f"In column {column!r}, the model has no feature for: {some(values)}.")
