import shlex
from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import options


@click.command()
@click.argument("destination", type=click.Path(path_type=Path), required=False)
@click.option(
    "--tickers",
    metavar="LIST",
    help="dow-2013, dow-2024 or Yahoo's symbols, such as AAPL,MSFT,BRK-B.  "
    "[default: dow-2024; with --day, the model's]",
)
@click.option("--index", metavar="SYMBOL", default="^IXIC", help="The index.  [default: ^IXIC, the NASDAQ]")
@options.first_date
@options.last_date
@click.option("--day", metavar="DATE|last", help="Get this one day, as a file for testoneday.")
@click.option("--replace", is_flag=True, help="Replace files that exist.")
def download(
    destination: Path | None, tickers: str | None, index: str, day: str | None, **keywords: Any
) -> None:
    """Get daily prices from Yahoo Finance.

    Writes a file for each ticker and for the index into the folder DESTINATION (default: prices), for the
    past year unless dates are given. With --day, DESTINATION is one file (default: day.txt). Needs the
    extra `yahoo`.

    \b
    Example:
      stockboost download prices --tickers dow-2024 --from 2024-01-01 --to 2024-12-31
      stockboost download day.txt --day last
    """
    from stockboost.api.downloading import history_path

    destination = destination or Path("day.txt" if day else "prices")
    dates = stockboost.download(destination, tickers=tickers, index=index, day=day, **keywords)["Date"]
    if day:
        written, then = f"{dates.max()} to {destination}", ["testoneday", str(destination)]
    else:
        written = f"{dates.min()} to {dates.max()} into {destination}"
        files = ["--prices", str(destination), "--index", str(history_path(destination, index))]
        then = ["learn", *files, "--tickers", tickers or "dow-2024"]
    click.echo(f"Wrote {written}. Next:\n  stockboost {shlex.join(then)}")
