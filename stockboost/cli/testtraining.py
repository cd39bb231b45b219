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
@course_options.saved_model
@course_options.day_options("the model's own", "the model's own")
@options.output_format
@options.html
@bundled_reading_options
def testtraining(
    model_path: Path | None,
    prices: tuple[Path, ...],
    index: Path | None,
    first: datetime | None,
    last: datetime | None,
    output_format: str,
    html: Path | None,
    reading: "ReadOptions",
) -> None:
    """Score the saved stumps on their training days, or on any others.

    Learns nothing.

    \b
    Examples:
      stockboost testtraining
      stockboost testtraining --prices prices/ --index ixic.csv --from 2024-01-01
    """
    from stockboost.course.saving import find_model, load_stumps
    from stockboost.course.source import read_days
    from stockboost.files import refuse_overwriting
    from stockboost.report.course.testtraining import training_report

    model_path = find_model(model_path)
    ensemble, training = load_stumps(model_path)
    source = training.source_for(prices, index, first, last, reading)
    refuse_overwriting([model_path, *source.files], [html])
    emit(training_report(ensemble, training, source, read_days(source)), output_format, html)
