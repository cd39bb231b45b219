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
    target_option,
)
from stockboost.errors import notices
from stockboost.files import refuse_overwriting


@click.command(cls=options.GroupedCommand)
@click.argument("table", type=options.INPUT_FILE)
@target_option
@table_learner_options
@click.option("--model", type=options.OUTPUT_FILE, help="Save the model to this file.")
@scoring_options
@role_options
@common_options
def fit(table: Path, model: Path | None, output_format: str, html: Path | None, **keywords: Any) -> None:
    """Train a model on any table.

    Text is encoded, gaps are handled, and identifiers and dates are left out. The score and the
    importances come from rows that were held out, and the saved model is trained on all of them.

    \b
    Example:
      stockboost fit titanic.csv --target Survived --learner tree --set max_depth=3 --model tree.json
    """
    refuse_overwriting([table], [model, html])
    trained = stockboost.fit(table, model=model, **keywords)
    notices.info(f"Wrote {model}." if model else "The model is not saved; --model FILE saves it.")
    emit(trained.report, output_format, html)
