from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stockboost.cli import course_options, options
from stockboost.cli.output import emit
from stockboost.cli.reading import bundled_reading_options

if TYPE_CHECKING:
    from stockboost.data.options import ReadOptions


@click.command()
@course_options.day_options("the bundled history, 2000 to 2012", "the bundled NASDAQ Composite")
@course_options.tickers
@click.option(
    "--refresh",
    "essay",
    type=options.INPUT_FILE,
    help="Also put the figures, tables and charts into this essay, at the places that it marks.",
)
@options.output_format
@options.html
@bundled_reading_options
def study(
    prices: tuple[Path, ...],
    index: Path | None,
    first: datetime | None,
    last: datetime | None,
    tickers: str,
    essay: Path | None,
    output_format: str,
    html: Path | None,
    reading: "ReadOptions",
) -> None:
    """Compare the options for stumps, on training days and on unseen days.

    Computes every figure of the discussion. Unseen days come from a walk through the history: learn on 250
    days, answer the next 125, and move on.

    \b
    Examples:
      stockboost study --html study.html
      stockboost study --refresh DISCUSSION.md
    """
    from stockboost.course.study import history_source, study_source
    from stockboost.data.tickers import resolve_tickers
    from stockboost.files import refuse_overwriting
    from stockboost.report.course.discussion import refresh_essay
    from stockboost.report.course.study import study_report

    source = history_source(resolve_tickers(tickers)).given(prices, index, first, last, reading)
    refuse_overwriting(source.files, [essay, html])
    result = study_source(source)
    emit(study_report(result, source), output_format, html)
    if essay:
        refresh_essay(essay, result)
