"""Sending a command's result where the user asked for it."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stockboost.errors import notices
from stockboost.files import write_atomically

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
    click.echo(FORMATS[output_format](report), nl=False)


def emit_frame(frame: pd.DataFrame, output: Path | None) -> None:
    """Print the frame as CSV, or write it to `output`."""
    from stockboost.report.spreadsheet import to_csv

    if output:
        write_atomically(output, to_csv(frame))
        notices.info(f"Wrote {output}.")
    else:
        click.echo(to_csv(frame), nl=False, color=True)  # color=True: leave the text as it is
