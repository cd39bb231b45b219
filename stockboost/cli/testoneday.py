from pathlib import Path
from typing import TYPE_CHECKING

import click

from stockboost.cli import course_options, options
from stockboost.cli.output import emit
from stockboost.cli.reading import bundled_reading_options

if TYPE_CHECKING:
    from stockboost.data.options import ReadOptions


@click.command()
@click.argument("file", type=options.INPUT_FILE)
@course_options.saved_model
@click.option("--explain", is_flag=True, help="Also show each stump's value and vote.")
@options.output_format
@bundled_reading_options
def testoneday(
    file: Path, model_path: Path | None, explain: bool, output_format: str, reading: "ReadOptions"
) -> None:
    """Say up or down for the index, from one day's prices of the stocks.

    FILE has a line for each of the model's stocks, in any order. The answer is about that same day: it is not
    a forecast. Learns nothing.

    \b
    A line of FILE is date,ticker,open,high,low,close,volume:
      20120910,AA,9.08,9.31,9.03,9.05,295990

    \b
    Example:
      stockboost testoneday data/days/2012-09-10.txt --explain
    """
    from stockboost.course.saving import find_model, load_stumps
    from stockboost.course.source import read_one_day
    from stockboost.report.course.testoneday import day_report

    ensemble, _ = load_stumps(find_model(model_path))
    emit(day_report(ensemble, read_one_day(file, ensemble.tickers, reading), explain=explain), output_format)
