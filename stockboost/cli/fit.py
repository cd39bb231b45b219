from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import options
from stockboost.cli.learner_options import learner_options
from stockboost.cli.output import emit
from stockboost.cli.reading import reading_options, text_option
from stockboost.cli.table_options import role_options
from stockboost.errors import notices
from stockboost.files import refuse_overwriting


@click.command()
@click.argument("table", type=options.INPUT_FILE)
@role_options
@learner_options
@click.option("--model", type=options.OUTPUT_FILE, help="Save the model to this file.")
@reading_options
@text_option
@options.output_format
@options.html
@options.seed
@options.jobs
def fit(table: Path, model: Path | None, output_format: str, html: Path | None, **keywords: Any) -> None:
    """Train a model on any table.

    Text is encoded, gaps are handled, and identifiers and dates are left out. The score printed is
    one on unseen rows, unless the table is too large or too small for that.

    \b
    Example:
      stockboost fit titanic.csv --target Survived --learner tree --set max_depth=3 --model tree.json
    """
    refuse_overwriting([table], [model, html])
    trained = stockboost.fit(table, model=model, **keywords)
    notices.info(f"Wrote {model}." if model else "The model is not saved; --model FILE saves it.")
    emit(trained.report, output_format, html)
