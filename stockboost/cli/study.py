from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import course_options, options
from stockboost.cli.output import emit
from stockboost.cli.reading import reading_options


@click.command()
@course_options.day_options("the bundled history, 2000 to 2012", "the bundled NASDAQ Composite")
@course_options.tickers
@click.option(
    "--refresh",
    type=options.INPUT_FILE,
    help="Also put the figures, tables and charts into this essay, at the places that it marks.",
)
@options.output_format
@options.html
@reading_options
def study(refresh: Path | None, output_format: str, html: Path | None, **keywords: Any) -> None:
    """Compare the options for stumps, on training days and on unseen days.

    Computes every figure of the discussion. Unseen days come from a walk through the history: learn on 250
    days, answer the next 125, and move on.

    \b
    Examples:
      stockboost study --html study.html
      stockboost study --refresh DISCUSSION.md
    """
    course_options.refuse_overwriting_prices(keywords, [refresh, html])
    emit(stockboost.study(refresh=refresh, **keywords).report, output_format, html)
