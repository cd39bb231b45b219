from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import options
from stockboost.cli.feature_options import extra_options
from stockboost.cli.output import emit_frame
from stockboost.cli.reading import reading_options, text_option
from stockboost.cli.table_options import column_names
from stockboost.files import refuse_overwriting


@click.command(cls=options.GroupedCommand)
@click.argument("table", type=options.INPUT_FILE)
@click.option("--model", type=options.INPUT_FILE, required=True, help="A saved model.")
@click.option(
    "--keep",
    multiple=True,
    metavar="COLUMNS",
    callback=column_names,
    help="Copy these columns, such as an identifier, to the output.",
)
@click.option("--explain", is_flag=True, help="Add the model's score, and each column's contribution to it.")
@click.option(
    "--explain-class",
    metavar="CLASS",
    help="Explain this class's score.  [default: the positive class of two, else the predicted one]",
)
@options.output
@extra_options
@options.option_group("Reading the file", reading_options, text_option)
def predict(
    table: Path,
    model: Path,
    output: Path | None,
    features: Path | None,
    with_: tuple[Path, ...],
    **keywords: Any,
) -> None:
    """Predict each row of a table with a saved model.

    Prints CSV in the order of the rows: the prediction, the probability of each class and, for lda and
    pca, the projection. With a model saved by backtest, give price bars to get the latest signal.

    \b
    Example:
      stockboost predict passengers.csv --model tree.json --keep PassengerId -o answers.csv
      stockboost predict passengers.csv --model tree.json --explain
    """
    refuse_overwriting([table, model, features, *with_], [output])
    emit_frame(stockboost.predict(table, model, features=features, with_=with_ or None, **keywords), output)
