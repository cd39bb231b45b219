"""The options that settle what a file cannot, for every command that reads one."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from stockboost.data.options import ReadOptions

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
_DECIMALS = {"point": ".", "comma": ","}


def _names(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[str, ...] | None:
    return tuple(name.strip() for name in text.split(",")) if text else None


def _separator(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    separator = _SEPARATORS.get(text.lower(), text)
    if len(separator) != 1 or not separator.isascii() or separator.isalnum() or separator in '"\r\n.':
        raise click.BadParameter("give comma, semicolon, tab, space, or one mark such as '|'.")
    return separator


_OPTIONS = [
    click.option(
        "--columns",
        metavar="NAMES",
        callback=_names,
        help="Name the columns in order (date,open,...) or rename some (close=Kurs).",
    ),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024 if no date tells."),
    click.option(
        "--decimal",
        type=click.Choice(list(_DECIMALS)),
        callback=lambda _context, _option, word: _DECIMALS.get(word),
        help="How to read 1,995 if no number tells.",
    ),
    click.option(
        "--separator", metavar="MARK", callback=_separator, help="Between cells, if not , ; | or tab."
    ),
    click.option("--encoding", metavar="NAME", help="Of a file that is not Unicode, such as cp1252."),
]

#: For commands that read any table: put it beside `@reading_options`.
text_option = click.option(
    "--text", metavar="NAMES", callback=_names, help="Columns to keep as text, exactly as written."
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and hand them to the command as one argument, `reading`."""

    @functools.wraps(command)
    def with_reading(*arguments: Any, **options: Any) -> None:
        given = {field.name: options.pop(field.name, None) for field in fields(ReadOptions)}
        command(*arguments, reading=ReadOptions(**given), **options)

    for option in reversed(_OPTIONS):
        option(with_reading)
    return with_reading
