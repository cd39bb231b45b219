import shlex
from datetime import date, datetime, timedelta
from pathlib import Path

import click

from stockboost.cli import options


@click.command()
@click.argument("destination", type=click.Path(path_type=Path), required=False)
@click.option(
    "--tickers",
    metavar="LIST",
    default="dow-2024",
    show_default=True,
    help="dow-2013, dow-2024 or Yahoo's symbols, such as AAPL,MSFT,BRK-B.",
)
@click.option("--index", metavar="SYMBOL", default="^IXIC", help="The index.  [default: ^IXIC, the NASDAQ]")
@options.first_date
@options.last_date
@click.option("--day", metavar="DATE|last", help="Get this one day, as a file for testoneday.")
@click.option("--replace", is_flag=True, help="Replace files that exist.")
def download(
    destination: Path | None,
    tickers: str,
    index: str,
    first: datetime | None,
    last: datetime | None,
    day: str | None,
    replace: bool,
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
    from stockboost.data import yahoo
    from stockboost.data.tickers import resolve_tickers

    symbols, index = resolve_tickers(tickers), index.upper()
    if day:
        if first or last:
            raise click.UsageError("--day gets one day, so it cannot go with --from or --to.")
        file = destination or Path("day.txt")
        _keep_existing([file], replace)
        written = yahoo.download_day(file, symbols, None if day == "last" else options.DATE(day).date())
        click.echo(
            f"Wrote {written} to {file}. Next:\n  {shlex.join(['stockboost', 'testoneday', str(file)])}"
        )
    else:
        folder = destination or Path("prices")
        _keep_existing([yahoo.history_path(folder, symbol) for symbol in (*symbols, index)], replace)
        end = last.date() if last else date.today()
        start = first.date() if first else end - timedelta(days=365)
        index_file = yahoo.download_history(folder, symbols, index, start, end)
        learn = ["learn", "--prices", str(folder), "--index", str(index_file), "--tickers", tickers]
        click.echo(f"Wrote {start} to {end} into {folder}. Next:\n  stockboost {shlex.join(learn)}")


def _keep_existing(files: list[Path], replace: bool) -> None:
    """An older file may hold days that the new one will not."""
    existing = next((file for file in files if file.exists()), None)
    if existing and not replace:
        raise click.ClickException(f"{existing} exists. Name another destination, or pass --replace.")
