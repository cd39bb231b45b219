from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stockboost.cli import options
from stockboost.cli.learner_options import learner_options
from stockboost.cli.output import emit
from stockboost.cli.reading import reading_options, text_option
from stockboost.cli.table_options import role_options, split_options
from stockboost.files import refuse_overwriting

if TYPE_CHECKING:
    from stockboost.data.options import ReadOptions
    from stockboost.evaluation.splitting import SplitPlan
    from stockboost.learners.dataset import Roles
    from stockboost.learners.pipeline import Recipe


@click.command()
@click.argument("table", type=options.INPUT_FILE)
@role_options
@learner_options(required=False)
@click.option("--model", "model_path", type=options.INPUT_FILE, help="Score this saved model instead.")
@split_options
@reading_options
@text_option
@options.output_format
@options.html
@options.seed
@options.jobs
def evaluate(
    table: Path,
    target: str | None,
    roles: Roles,
    recipe: Recipe | None,
    model_path: Path | None,
    plan: SplitPlan,
    reading: ReadOptions,
    output_format: str,
    html: Path | None,
    seed: int,
    jobs: int | None,
) -> None:
    """Score a learner on unseen rows, or a saved model on a table.

    The score comes with its 95% interval and the baseline that it has to beat. A table with a date column
    is split in time order.

    \b
    Example:
      stockboost evaluate titanic.csv --target Survived --learner forest --html report.html
      stockboost evaluate later.csv --model tree.json
    """
    from stockboost.data.table import read_table
    from stockboost.evaluation.applying import read_for, score_model
    from stockboost.evaluation.splitting import split_rows
    from stockboost.evaluation.validation import cross_validate
    from stockboost.learners.cells import naming_file
    from stockboost.modelfile import load_model
    from stockboost.report.tables.evaluation import evaluation_report

    refuse_overwriting([table, model_path], [html])
    with naming_file(table):
        if recipe and not model_path:
            plan = plan.for_one_split()
            dataset = recipe.dataset(read_table(table, reading), target, roles)
            evaluation = cross_validate(
                dataset, recipe, split_rows(dataset, plan, seed), seed=seed, jobs=jobs
            )
        elif model_path and not recipe:
            if any(value is not None and value != () for value in (vars(roles) | vars(plan)).values()):
                raise click.UsageError(
                    "A saved model is scored as it is. Only --learner takes those options."
                )
            model = load_model(model_path)
            frame = read_for(model, table, reading)
            evaluation, dataset = score_model(model, frame, table, target)
        else:
            raise click.UsageError(
                "Give either --learner, to cross-validate, or --model, to score a saved one."
            )
    emit(evaluation_report(evaluation, dataset, table), output_format, html)
