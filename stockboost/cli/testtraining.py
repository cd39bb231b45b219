from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import course_options, options
from stockboost.cli.output import emit
from stockboost.cli.reading import reading_options
from stockboost.files import refuse_overwriting


@click.command()
@course_options.saved_model
@course_options.day_options("the model's own", "the model's own")
@options.output_format
@options.html
@reading_options
def testtraining(output_format: str, html: Path | None, **keywords: Any) -> None:
    """Score the saved stumps on their training days, or on any others.

    Learns nothing.

    \b
    Examples:
      stockboost testtraining
      stockboost testtraining --prices prices/ --index ixic.csv --from 2024-01-01
    """
    scored = stockboost.testtraining(**keywords)
    refuse_overwriting(scored.files, [html])
    emit(scored.report, output_format, html)
