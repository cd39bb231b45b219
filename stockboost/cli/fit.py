from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stockboost.cli import options
from stockboost.cli.learner_options import learner_options
from stockboost.cli.output import emit
from stockboost.cli.reading import reading_options, text_option
from stockboost.cli.table_options import role_options
from stockboost.errors import notices
from stockboost.files import refuse_overwriting

if TYPE_CHECKING:
    from stockboost.data.options import ReadOptions
    from stockboost.learners.dataset import Roles
    from stockboost.learners.pipeline import Recipe


@click.command()
@click.argument("table", type=options.INPUT_FILE)
@role_options
@learner_options()
@click.option("--model", "model_path", type=options.OUTPUT_FILE, help="Save the model to this file.")
@reading_options
@text_option
@options.output_format
@options.html
@options.seed
@options.jobs
def fit(
    table: Path,
    target: str | None,
    roles: Roles,
    recipe: Recipe,
    model_path: Path | None,
    reading: ReadOptions,
    output_format: str,
    html: Path | None,
    seed: int,
    jobs: int | None,
) -> None:
    """Train a model on any table.

    Text is encoded, gaps are handled, and identifiers and dates are left out. The score printed is
    one on unseen rows, unless the table is too large or too small for that.

    \b
    Example:
      stockboost fit titanic.csv --target Survived --learner tree --set max_depth=3 --model tree.json
    """
    from stockboost.data.table import read_table
    from stockboost.evaluation.training import train
    from stockboost.learners.cells import naming_file
    from stockboost.modelfile import save_model
    from stockboost.report.tables.model import fit_report

    refuse_overwriting([table], [model_path, html])
    with naming_file(table):
        dataset = recipe.dataset(read_table(table, reading), target, roles)
        model = train(dataset, recipe, [table], seed=seed, jobs=jobs)
    if model_path:
        save_model(model, model_path)
    notices.info(f"Wrote {model_path}." if model_path else "The model is not saved; --model FILE saves it.")
    emit(fit_report(model, dataset), output_format, html)
