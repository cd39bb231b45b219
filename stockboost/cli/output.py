"""Sending a command's result where the user asked for it."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stockboost.errors import notices
from stockboost.files import write_atomically
from stockboost.report.document import printable

if TYPE_CHECKING:
    import pandas as pd

    from stockboost.report.document import Report


def emit(report: Report, output_format: str, html: Path | None = None) -> None:
    """Print the report, and write its page if one is wanted."""
    from stockboost.report.text import FORMATS

    if html:
        from stockboost.report.page import render_page

        write_atomically(html, render_page(report, command=shlex.join(["stockboost", *sys.argv[1:]])))
        notices.info(f"Wrote {html}.")
    _print(FORMATS[output_format](report))


def emit_frame(frame: pd.DataFrame, output: Path | None) -> None:
    """Print the frame as CSV, or write it to `output`."""
    from stockboost.report.spreadsheet import to_csv

    if output:
        write_atomically(output, to_csv(frame))
        notices.info(f"Wrote {output}.")
    else:
        _print(to_csv(frame))


def _print(text: str) -> None:
    """A file or a pipe gets the data as it is, and a terminal nothing that could steer it."""
    click.echo(printable(text) if sys.stdout.isatty() else text, nl=False, color=True)
