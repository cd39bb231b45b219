"""The options that say what a table's columns are for, and how its rows are split."""

import click

from stockboost.cli.options import Command, with_options


def column_names(
    _context: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> tuple[str, ...]:
    """Names from an option that may be repeated, or may list them with commas."""
    return tuple(name.strip() for text in texts for name in text.split(",") if name.strip())


def role_options(command: Command) -> Command:
    """Add --target and its companions."""
    return with_options(
        command,
        click.option("--target", metavar="COLUMN", help="The column to predict."),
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
            "--date", metavar="COLUMN", help="The column that orders the rows in time, if not a date."
        ),
        click.option(
            "--task",
            type=click.Choice(["classify", "regress"]),
            help="Whether a target of numbers is classes or a quantity.  [default: by its values]",
        ),
        click.option(
            "--positive", metavar="CLASS", help="Of two classes, the one to detect.  [default: the last]"
        ),
    )


def split_options(command: Command) -> Command:
    """Add --split and its companions."""
    return with_options(
        command,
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
    )
