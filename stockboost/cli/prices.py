from pathlib import Path

import click

from stockboost.cli import options
from stockboost.cli.output import emit_frame
from stockboost.cli.reading import bundled_reading_options
from stockboost.data.options import ReadOptions


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.INPUT_PATH, metavar="PATH...")
@click.option("--tickers", metavar="LIST", help="Keep only these: dow-2013, dow-2024 or AAPL,MSFT,KO.")
@options.output
@bundled_reading_options
def prices(paths: tuple[Path, ...], tickers: str | None, output: Path | None, reading: ReadOptions) -> None:
    """Show how price files are understood, as one clean CSV.

    PATH is a vendor's file (also .xlsx, .gz or .zip) or a folder of them. The result has the columns
    date,ticker,open,high,low,close,volume, oldest first.

    \b
    Example:
      stockboost prices AAPL.csv
      stockboost prices downloads/ --tickers dow-2024 --output dow.csv
    """
    from stockboost.data.prices import COLUMNS, read_prices
    from stockboost.data.tickers import resolve_tickers
    from stockboost.files import refuse_overwriting

    refuse_overwriting(paths, [output])
    bars = read_prices(paths, reading, tickers=resolve_tickers(tickers) if tickers else None)
    bars["volume"] = bars["volume"].convert_dtypes()  # 1200, not 1200.0
    emit_frame(bars[COLUMNS], output)
