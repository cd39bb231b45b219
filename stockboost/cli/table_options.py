"""The options that say what a table's columns are for, how its rows are split, and how they are scored."""

import click

from stockboost.cli import options
from stockboost.cli.options import Command, option_group, with_options
from stockboost.cli.reading import reading_options, text_option

target_option = click.option("--target", metavar="COLUMN", help="The column to predict.")
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Run the fits on this Dask cluster.")


def column_names(
    _context: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> tuple[str, ...]:
    """Names from an option that may be repeated, or may list them with commas."""
    return tuple(name.strip() for text in texts for name in text.split(",") if name.strip())


def role_options(command: Command) -> Command:
    return option_group(
        "Columns",
        click.option(
            "--use",
            multiple=True,
            metavar="COLUMNS",
            callback=column_names,
            help="Learn from only these columns.",
        ),
        click.option(
            "--drop", multiple=True, metavar="COLUMNS", callback=column_names, help="Do not learn from these."
        ),
        click.option(
            "--date",
            metavar="COLUMN",
            help="The column that orders the rows in time, or none.  "
            "[default: a date, or a series' year or time]",
        ),
        click.option(
            "--group",
            metavar="COLUMN",
            help="Keep rows with the same value here on one side of every split, or none.  "
            "[default: a repeated identifier]",
        ),
        click.option(
            "--weight", metavar="COLUMN", help="How much each row counts, in training and in scores."
        ),
        click.option(
            "--task",
            type=click.Choice(["classify", "regress"]),
            help="Whether a target of numbers is classes or a quantity.  [default: by its values]",
        ),
        click.option(
            "--positive",
            metavar="CLASS",
            help="Of two classes, the one to detect.  [default: yes, true, 1 or up; else the rarer]",
        ),
    )(command)


def scoring_options(command: Command) -> Command:
    return with_options(
        command,
        click.option(
            "--metric",
            metavar="NAME",
            help="Judge by accuracy, balanced_accuracy, f1, macro_f1, log_loss, brier, roc_auc or "
            "average_precision; or by r2, mae or rmse.  [default: accuracy or r2; with a rare class, "
            "average_precision or roc_auc; with --balance, balanced_accuracy]",
        ),
        click.option("--balance", is_flag=True, help="Let every class count the same, however rare it is."),
    )


def common_options(command: Command) -> Command:
    """The output's form, the seed, the threads and how the file is read."""
    return with_options(
        command,
        options.output_format,
        options.html,
        options.seed,
        options.jobs,
        option_group("Reading the file", reading_options, text_option),
    )


def split_options(command: Command) -> Command:
    return option_group(
        "Splitting the rows",
        click.option(
            "--split",
            type=click.Choice(["holdout", "folds", "walk-forward"]),
            help="How to set rows aside.  [default: walk-forward if the rows are dated, else folds]",
        ),
        click.option(
            "--folds", type=click.IntRange(2, 1000), metavar="N", help="How many folds.  [default: 5]"
        ),
        click.option(
            "--test-size",
            type=float,
            metavar="SHARE",
            help="The share of a hold-out, between 0 and 1.  [default: 0.25]",
        ),
        click.option(
            "--gap",
            type=click.IntRange(0, 10**9),
            metavar="N",
            help="Dates to skip between training and test rows.  [default: the label's horizon]",
        ),
    )(command)
