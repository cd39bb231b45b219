"""Options that mean the same on every command that has them."""

from collections.abc import Callable
from pathlib import Path

import click

Command = Callable[..., None]

INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
INPUT_PATH = click.Path(exists=True, allow_dash=True, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path)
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


def option_group(heading: str, *options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Add options that a `GroupedCommand` lists under one heading. Groups of the same heading are joined."""

    def decorate(command: Command) -> Command:
        names = [parameter.name for parameter in click.command()(with_options(lambda: None, *options)).params]
        vars(command).setdefault("option_headings", {}).update(dict.fromkeys(names, heading))
        return with_options(command, *options)

    return decorate


class GroupedCommand(click.Command):
    """Lists its options under the headings of `option_group`, in the order in which they are declared."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        headings = getattr(self.callback, "option_headings", {})
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                groups.setdefault(headings.get(parameter.name, "Options"), []).append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records)
