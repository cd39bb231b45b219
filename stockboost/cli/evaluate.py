from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import options
from stockboost.cli.learner_options import learner_options
from stockboost.cli.output import emit
from stockboost.cli.reading import reading_options, text_option
from stockboost.cli.table_options import role_options, split_options
from stockboost.files import refuse_overwriting


@click.command()
@click.argument("table", type=options.INPUT_FILE)
@role_options
@learner_options
@click.option("--model", type=options.INPUT_FILE, help="Score this saved model instead.")
@split_options
@reading_options
@text_option
@options.output_format
@options.html
@options.seed
@options.jobs
def evaluate(table: Path, model: Path | None, output_format: str, html: Path | None, **keywords: Any) -> None:
    """Score a learner on unseen rows, or a saved model on a table.

    The score comes with its 95% interval and the baseline that it has to beat. A table with a date column
    is split in time order.

    \b
    Example:
      stockboost evaluate titanic.csv --target Survived --learner forest --html report.html
      stockboost evaluate later.csv --model tree.json
    """
    refuse_overwriting([table, model], [html])
    emit(stockboost.evaluate(table, model=model, **keywords).report, output_format, html)
