from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import options
from stockboost.cli.output import emit_frame
from stockboost.cli.reading import reading_options, text_option
from stockboost.cli.table_options import column_names
from stockboost.files import refuse_overwriting


@click.command()
@click.argument("table", type=options.INPUT_FILE)
@click.option("--model", type=options.INPUT_FILE, required=True, help="A saved model.")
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
def predict(table: Path, model: Path, output: Path | None, **keywords: Any) -> None:
    """Predict each row of a table with a saved model.

    Prints CSV in the order of the rows: the prediction, the probability of each class and, for lda and
    pca, the projection. With a model saved by backtest, give price bars to get the latest signal.

    \b
    Example:
      stockboost predict passengers.csv --model tree.json --keep PassengerId -o answers.csv
    """
    refuse_overwriting([table, model], [output])
    emit_frame(stockboost.predict(table, model, **keywords), output)
