from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import options
from stockboost.cli.output import emit_frame
from stockboost.cli.reading import reading_options
from stockboost.files import refuse_overwriting


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.INPUT_PATH, metavar="PATH...")
@click.option("--tickers", metavar="LIST", help="Keep only these: dow-2013, dow-2024 or AAPL,MSFT,KO.")
@options.output
@reading_options
def prices(paths: tuple[Path, ...], output: Path | None, **keywords: Any) -> None:
    """Show how price files are understood, as one clean CSV.

    PATH is a vendor's file (also a workbook, Parquet, .gz or .zip), a folder of them, or - for standard
    input. The result has the columns date,ticker,open,high,low,close,volume, oldest first, and
    adjusted_close if a file has one.

    \b
    Example:
      stockboost prices AAPL.csv
      stockboost prices downloads/ --tickers dow-2024 --output dow.csv
    """
    refuse_overwriting(paths, [output])
    bars = stockboost.read_prices(paths, **keywords)
    bars["volume"] = bars["volume"].convert_dtypes()  # 1200, not 1200.0
    emit_frame(bars.drop(columns=["spread", "utc_offset"], errors="ignore"), output)
