from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import options
from stockboost.cli.learner_options import key_value_pairs, table_learner_options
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


def _grid(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]]:
    pairs = key_value_pairs(context, option, texts).items()
    return {key: list(dict.fromkeys(value.strip() for value in values.split(","))) for key, values in pairs}


@click.command(cls=options.GroupedCommand)
@click.argument("table", type=options.INPUT_FILE)
@target_option
@table_learner_options
@click.option(
    "--grid",
    multiple=True,
    required=True,
    metavar="KEY=V1,V2",
    callback=_grid,
    help="Values of a setting to try. Repeat to try every combination.",
)
@click.option("--model", type=options.OUTPUT_FILE, help="Save the winner, fitted on every row, here.")
@scoring_options
@scheduler_option
@role_options
@split_options
@common_options
def tune(table: Path, model: Path | None, output_format: str, html: Path | None, **keywords: Any) -> None:
    """Rank settings by cross-validation, and save the best.

    A hold-out (--test-size) takes no part in the ranking, and scores the winner. Values of threshold, and
    usually of n_estimators, are scored from one fit. --grid threshold=auto tries every whole percentage.

    \b
    Example:
      stockboost tune titanic.csv --target Survived --learner adaboost \\
          --grid n_estimators=10,50,200 --grid learning_rate=0.3,1 --model best.json
    """
    refuse_overwriting([table], [model, html])
    result = stockboost.tune(table, model=model, **keywords)
    if model:
        notices.info(f"Wrote {model}.")
    emit(result.report, output_format, html)
