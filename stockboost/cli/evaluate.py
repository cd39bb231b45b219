from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import options
from stockboost.cli.learner_options import table_learner_options
from stockboost.cli.output import emit
from stockboost.cli.table_options import (
    common_options,
    role_options,
    scoring_options,
    split_options,
    target_option,
)
from stockboost.errors import notices
from stockboost.files import refuse_overwriting


@click.command(cls=options.GroupedCommand)
@click.argument("table", type=options.INPUT_FILE)
@target_option
@table_learner_options
@click.option("--model", type=options.INPUT_FILE, help="Score this saved model instead.")
@click.option(
    "--predictions", type=options.OUTPUT_FILE, help="Write each row's out-of-fold answer here, as CSV."
)
@scoring_options
@role_options
@split_options
@common_options
def evaluate(
    table: Path,
    model: Path | None,
    predictions: Path | None,
    output_format: str,
    html: Path | None,
    **keywords: Any,
) -> None:
    """Score a learner on unseen rows, or a saved model on a table.

    The score comes with its 95% interval and the baseline that it has to beat. A table with a date column
    is split in time order, and rows of one group stay on one side.

    \b
    Example:
      stockboost evaluate titanic.csv --target Survived --learner forest --html report.html
      stockboost evaluate later.csv --model tree.json
    """
    refuse_overwriting([table, model], [predictions, html])
    result = stockboost.evaluate(table, model=model, predictions=predictions, **keywords)
    if predictions:
        notices.info(f"Wrote {predictions}.")
    emit(result.report, output_format, html)
