"""A trained model from Python: `load`, `predict` and `show`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stockboost.api.keywords import Keywords
from stockboost.api.results import FilePath, Result
from stockboost.checks import names_in
from stockboost.data.options import ReadOptions
from stockboost.errors import StockboostError
from stockboost.evaluation.applying import load_for, prediction_table
from stockboost.inputs import Indicators
from stockboost.learners.model import Model
from stockboost.modelfile import load_model, save_model
from stockboost.report.document import Report
from stockboost.tables.frames import naming_file

if TYPE_CHECKING:
    import pandas as pd

    from stockboost.tables.dataset import Dataset
    from stockboost.tables.loading import TableLike


class TrainedModel(Result):
    """A model that can predict and be saved, and that displays as its report."""

    def __init__(self, model: Model, trained_on: Dataset | None = None) -> None:
        def make_report() -> Report:
            from stockboost.report.tables.model import fit_report, model_report

            return model_report(model) if trained_on is None else fit_report(model, trained_on)

        super().__init__(make_report)
        self.model = model

    def predict(self, table: TableLike, *, keep: str | Sequence[str] = (), **reading: Any) -> pd.DataFrame:
        """A row for each row: the columns in `keep`, the prediction, and each class's probability.

        A strategy's model takes price bars, and gives its signal for the latest.
        """
        options, keep = Keywords(reading, ReadOptions)[ReadOptions], names_in(keep)
        if isinstance(self.model.inputs, Indicators):
            from stockboost.trading.saving import latest_signal

            if keep:
                raise StockboostError(
                    "--keep applies to tables. This model gives one signal from price bars."
                )
            return latest_signal(self.model, Path(table), options)
        loaded = load_for(self.model, table, options, keep)
        with naming_file(loaded.path):
            return prediction_table(self.model, loaded.frame, keep)

    def save(self, path: FilePath) -> None:
        save_model(self.model, Path(path))


ModelLike = TrainedModel | FilePath


def load(path: FilePath) -> TrainedModel:
    """Open a model that any command, function or estimator saved."""
    return TrainedModel(load_model(Path(path)))


def as_trained(model: ModelLike) -> TrainedModel:
    return model if isinstance(model, TrainedModel) else load(model)


def predict(table: TableLike, model: ModelLike, **options: Any) -> pd.DataFrame:
    """`TrainedModel.predict`, for a model or its file."""
    return as_trained(model).predict(table, **options)


def show(model: ModelLike, *, depth: int | None = None, tree: int | None = None) -> Result:
    """A model's rules, coefficients, importances or components. `tree` picks one of an ensemble, from 1."""
    from stockboost.report.tables.model import model_report
    from stockboost.report.tables.parts import Detail

    report = model_report(as_trained(model).model, Detail(depth=depth, tree=tree))
    return Result(lambda: report)
