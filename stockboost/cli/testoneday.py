from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import course_options, options
from stockboost.cli.output import emit
from stockboost.cli.reading import reading_options


@click.command()
@click.argument("file", type=options.INPUT_FILE)
@course_options.saved_model
@click.option("--explain", is_flag=True, help="Also show each stump's value and vote.")
@options.output_format
@reading_options
def testoneday(file: Path, output_format: str, **keywords: Any) -> None:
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
    emit(stockboost.testoneday(file, **keywords).report, output_format)
