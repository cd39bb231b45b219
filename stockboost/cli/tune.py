from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stockboost.cli import options
from stockboost.cli.learner_options import key_value_pairs, learner_options
from stockboost.cli.output import emit
from stockboost.cli.reading import reading_options, text_option
from stockboost.cli.table_options import role_options, split_options
from stockboost.errors import notices
from stockboost.files import refuse_overwriting

if TYPE_CHECKING:
    from stockboost.data.options import ReadOptions
    from stockboost.evaluation.splitting import SplitPlan
    from stockboost.learners.dataset import Roles
    from stockboost.learners.pipeline import Recipe


def _grid(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]]:
    pairs = key_value_pairs(context, option, texts).items()
    return {key: list(dict.fromkeys(value.strip() for value in values.split(","))) for key, values in pairs}


@click.command()
@click.argument("table", type=options.INPUT_FILE)
@role_options
@learner_options()
@click.option(
    "--grid",
    multiple=True,
    required=True,
    metavar="KEY=V1,V2",
    callback=_grid,
    help="Values of a setting to try. Repeat to try every combination.",
)
@click.option(
    "--metric",
    metavar="NAME",
    help="Rank by accuracy, macro_f1, log_loss or roc_auc; or r2, mae or rmse.  [default: accuracy or r2]",
)
@click.option(
    "--model", "model_path", type=options.OUTPUT_FILE, help="Save the winner, fitted on every row, here."
)
@split_options
@click.option("--scheduler", metavar="ADDRESS", help="Run the fits on this Dask cluster.")
@reading_options
@text_option
@options.output_format
@options.html
@options.seed
@options.jobs
def tune(
    table: Path,
    target: str | None,
    roles: Roles,
    recipe: Recipe,
    grid: dict[str, list[str]],
    metric: str | None,
    model_path: Path | None,
    plan: SplitPlan,
    scheduler: str | None,
    reading: ReadOptions,
    output_format: str,
    html: Path | None,
    seed: int,
    jobs: int | None,
) -> None:
    """Rank settings by cross-validation, and save the best.

    A hold-out (--test-size) takes no part in the ranking, and scores the winner. All values of
    n_estimators are scored from one fit, so listing many costs next to nothing.

    \b
    Example:
      stockboost tune titanic.csv --target Survived --learner adaboost \\
          --grid n_estimators=10,50,200 --grid learning_rate=0.3,1 --model best.json
    """
    from stockboost.data.table import read_table
    from stockboost.evaluation.search import fit_winner, search
    from stockboost.learners.cells import naming_file
    from stockboost.modelfile import save_model
    from stockboost.report.tables.search import search_report

    refuse_overwriting([table], [model_path, html])
    with naming_file(table):
        dataset = recipe.dataset(read_table(table, reading), target, roles)
        result = search(dataset, recipe, grid, plan, metric, seed=seed, jobs=jobs, scheduler=scheduler)
        if model_path:
            save_model(fit_winner(dataset, result, [table], seed=seed, jobs=jobs), model_path)
            notices.info(f"Wrote {model_path}.")
    emit(search_report(result, table), output_format, html)
