from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import options
from stockboost.cli.output import emit
from stockboost.cli.table_options import (
    common_options,
    role_options,
    scheduler_option,
    scoring_options,
    split_options,
    target_option,
)
from stockboost.errors import notices
from stockboost.files import refuse_overwriting


@click.command(cls=options.GroupedCommand)
@click.argument("table", type=options.INPUT_FILE)
@target_option
@click.option("--model", type=options.OUTPUT_FILE, help="Save the winner, fitted on every row, here.")
@scoring_options
@scheduler_option
@role_options
@split_options
@common_options
def compare(table: Path, model: Path | None, output_format: str, html: Path | None, **keywords: Any) -> None:
    """Rank every learner that applies, on the same folds.

    Says which gaps to the best are more than noise, and whether a readable model is as good. The score
    quoted for the winner comes from rows that took no part in choosing it.

    \b
    Example:
      stockboost compare titanic.csv --target Survived --model best.json --html compare.html
    """
    refuse_overwriting([table], [model, html])
    result = stockboost.compare(table, model=model, **keywords)
    if model:
        notices.info(f"Wrote {model}.")
    emit(result.report, output_format, html)
