from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stockboost.cli import options
from stockboost.cli.output import emit_frame
from stockboost.cli.reading import reading_options, text_option
from stockboost.cli.table_options import column_names
from stockboost.files import refuse_overwriting

if TYPE_CHECKING:
    from stockboost.data.options import ReadOptions


@click.command()
@click.argument("table", type=options.INPUT_FILE)
@click.option("--model", "model_path", type=options.INPUT_FILE, required=True, help="A saved model.")
@click.option(
    "--keep",
    multiple=True,
    metavar="COLUMNS",
    callback=column_names,
    help="Copy these columns, such as an identifier, to the output.",
)
@reading_options
@text_option
@options.output
def predict(
    table: Path, model_path: Path, keep: tuple[str, ...], reading: ReadOptions, output: Path | None
) -> None:
    """Predict each row of a table with a saved model.

    Prints CSV in the order of the rows: the prediction, the probability of each class and, for lda and
    pca, the projection. With a model saved by backtest, give price bars to get the latest signal.

    \b
    Example:
      stockboost predict passengers.csv --model tree.json --keep PassengerId -o answers.csv
    """
    from stockboost.evaluation.applying import prediction_table, read_for
    from stockboost.learners.cells import naming_file
    from stockboost.modelfile import load_model

    refuse_overwriting([table, model_path], [output])
    model = load_model(model_path)
    if "indicators" in model.derived:
        from stockboost.trading.saving import latest_signal

        if keep:
            raise click.UsageError("--keep applies to tables. This model gives one signal from price bars.")
        predictions = latest_signal(model, model_path, table, reading)
    else:
        with naming_file(table):
            predictions = prediction_table(model, read_for(model, table, reading, keep), keep)
    emit_frame(predictions, output)
