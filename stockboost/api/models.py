"""A trained model from Python: `load`, `predict`, `show` and `export`."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stockboost.api.keywords import Keywords, paths_among
from stockboost.api.results import FilePath, Result
from stockboost.checks import check_number, names_in
from stockboost.data.options import ReadOptions
from stockboost.errors import StockboostError, notices
from stockboost.evaluation.applying import load_for, prediction_table
from stockboost.files import refuse_overwriting, write_atomically
from stockboost.inputs import Indicators
from stockboost.learners.model import Model
from stockboost.modelfile import load_model, save_model
from stockboost.notifying import prints_notices
from stockboost.report.document import Report
from stockboost.tables.frames import Label, naming_file

if TYPE_CHECKING:
    import pandas as pd

    from stockboost.tables.dataset import Dataset
    from stockboost.tables.loading import TableLike


class TrainedModel(Result):
    """A model that can predict, explain and be saved, and that displays as its report."""

    def __init__(self, model: Model, trained_on: Dataset | None = None) -> None:
        def make_report() -> Report:
            from stockboost.report.tables.model import fit_report, model_report

            return model_report(model) if trained_on is None else fit_report(model, trained_on)

        super().__init__(make_report)
        self.model = model
        #: On unseen rows, as recorded in training. None if the model has none.
        self.score = model.training.score

    def __reduce__(self) -> tuple[type[TrainedModel], tuple[Model]]:
        """A pickle, as joblib makes to reach other processes, holds the model without its training rows."""
        return TrainedModel, (self.model,)

    @prints_notices
    def predict(
        self,
        table: TableLike,
        *,
        keep: str | Sequence[str] = (),
        explain: bool = False,
        explain_class: Label | None = None,
        features: TableLike | None = None,
        with_: TableLike | Sequence[TableLike] | None = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """A row for each row: the columns in `keep`, the prediction, and each class's probability.

        A strategy's model takes price bars, and gives its signal for the latest. If it learned from
        `features` or `with_`, it needs them again. For `explain` and `explain_class`, see `explain`.
        """
        model, options, keep = self.model, Keywords(reading, ReadOptions)[ReadOptions], names_in(keep)
        explain = explain or explain_class is not None
        if isinstance(model.inputs, Indicators):
            if keep:
                raise StockboostError(
                    "--keep applies to tables. This model gives one signal from price bars."
                )
            signal, latest = _latest_signal(model, table, options, features, () if with_ is None else with_)
            return _explained(model, signal, latest, explain_class) if explain else signal
        if features is not None or with_ is not None:
            raise StockboostError("--features and --with apply to a strategy. This model reads one table.")
        loaded = load_for(model, table, options, keep)
        with naming_file(loaded.path):
            answers = prediction_table(model, loaded.frame, keep)
            return _explained(model, answers, loaded.frame, explain_class) if explain else answers

    def explain(self, table: TableLike, **options: Any) -> pd.DataFrame:
        """`predict`, then `score` and its parts: `contribution_base`, and `contribution_NAME` by column.

        The score is that of the positive class of two, or of each row's predicted class of more, unless
        `explain_class` names another.
        """
        return self.predict(table, explain=True, **options)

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


def show(
    model: ModelLike, *, depth: int | None = None, tree: int | None = None, full: bool = False
) -> Result:
    """A model's rules, curves, coefficients, importances or components.

    `tree` picks one of an ensemble, from 1, and `depth` limits its levels. `full` cuts nothing short.
    """
    from stockboost.report.tables.model import model_report
    from stockboost.report.tables.parts import Detail

    for name, number in (("depth", depth), ("tree", tree)):
        if number is not None:
            check_number(name, number, 1, whole=True)
    report = model_report(as_trained(model).model, Detail(depth=depth, tree=tree, full=full))
    return Result(lambda: report)


def export(model: ModelLike, output: FilePath, *, strings: bool | None = None) -> Result:
    """Write the model as ONNX. The result lists the file's inputs and outputs.

    Without `strings`, categories go in and classes come out as numbers. That is the default for a strategy,
    since MetaTrader 5 has no tensors of strings.
    """
    refuse_overwriting(paths_among(model), [Path(output)])
    if find_spec("onnx") is None:
        raise StockboostError("Exporting needs the extra `onnx`: pip install 'onnx>=1.17'")
    from stockboost.modelfile.onnx import to_onnx
    from stockboost.report.export import export_report

    source = as_trained(model).model
    exported = to_onnx(source, not isinstance(source.inputs, Indicators) if strings is None else strings)
    report = export_report(source, exported, Path(output))
    write_atomically(Path(output), exported.content)
    return Result(lambda: report)


def _latest_signal(
    model: Model,
    prices: TableLike,
    reading: ReadOptions,
    features: TableLike | None,
    with_: TableLike | Sequence[TableLike],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row each: a strategy's signal at the latest bar, and the features behind it."""
    import pandas as pd

    from stockboost.trading.feature_options import FeatureOptions
    from stockboost.trading.saving import StrategyOnBars

    on_bars = StrategyOnBars(model, prices, reading, FeatureOptions(features=features, with_=with_))
    return pd.DataFrame([on_bars.latest_signal()]), on_bars.features[-1:]


def _explained(model: Model, answers: pd.DataFrame, rows: pd.DataFrame, label: Label | None) -> pd.DataFrame:
    import pandas as pd

    from stockboost.evaluation.explanation import Explanation

    explanation = Explanation(model, label)
    contributions = explanation.table(rows, taken=answers.columns).set_axis(answers.index)
    notices.info(f"The contributions add up to the score. {explanation.unit()}")
    return pd.concat([answers, contributions], axis="columns")
