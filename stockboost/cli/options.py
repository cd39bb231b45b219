"""Options that mean the same on every command that has them."""

from collections.abc import Callable
from pathlib import Path

import click

Command = Callable[..., None]

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_PATH = click.Path(exists=True, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
DATE = click.DateTime(["%Y-%m-%d", "%Y%m%d"])

output_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
    help="How to print the result.",
)
html = click.option("--html", type=OUTPUT_FILE, help="Also write the report, with charts, as one page.")
output = click.option("--output", "-o", type=OUTPUT_FILE, help="Write to this file, not to standard output.")
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Seed of every random choice.  [default: 0]",
)
jobs = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Cores to use; results do not change.  [default: all]"
)
first_date = click.option("--from", "first", type=DATE, metavar="DATE", help="First day, as 2012-01-31.")
last_date = click.option("--to", "last", type=DATE, metavar="DATE", help="Last day, inclusive.")


def with_options(command: Command, *options: Callable[[Command], Command]) -> Command:
    """Add options that several commands share, in this order."""
    for option in reversed(options):
        command = option(command)
    return command
