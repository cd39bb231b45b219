"""The options that settle what a file cannot, for every command that reads one."""

from collections.abc import Callable

import click

from stockboost.cli.options import with_options

_OPTIONS = [
    click.option(
        "--columns",
        metavar="NAMES",
        help="Name the columns in order (date,open,...) or rename some (close=Kurs).",
    ),
    click.option("--header/--no-header", default=None, help="Whether the first row has names, if in doubt."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024 if no date tells."),
    click.option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="How to read 1,995 if no number tells.",
    ),
    click.option("--separator", metavar="MARK", help="Between cells, if not , ; | or tab."),
    click.option("--encoding", metavar="NAME", help="Of a file that is not Unicode, such as cp1252."),
    click.option(
        "--duplicates",
        type=click.Choice(["first", "last"]),
        help="In a price file, which to keep of two different bars with one date.",
    ),
]

#: For commands that read any table: put it beside `@reading_options`.
text_option = click.option("--text", metavar="NAMES", help="Columns to keep as text, exactly as written.")


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    return with_options(command, *_OPTIONS)
