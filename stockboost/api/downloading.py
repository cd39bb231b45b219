"""Prices from Yahoo Finance as files: `download`. Nothing is written until everything has arrived."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from stockboost.api.results import FilePath
from stockboost.data.tickers import resolve_tickers
from stockboost.data.yahoo import PRICES, fetch_histories
from stockboost.errors import StockboostError
from stockboost.files import refuse_overwriting, write_atomically
from stockboost.inputs import Baskets
from stockboost.messages import some
from stockboost.modelfile import load_model

Day = date | str

#: Enough days to reach back past any run of holidays.
_LOOK_BACK = timedelta(days=10)


def download(
    destination: FilePath | None = None,
    *,
    tickers: str | Sequence[str] | None = None,
    index: str = "^IXIC",
    first: Day | None = None,
    last: Day | None = None,
    day: Day | None = None,
    replace: bool = False,
) -> pd.DataFrame:
    """Write a file for each ticker and for the index into a folder, and return all their bars.

    With `day`, a date or "last", write one file for `testoneday`, by default of its model's stocks.
    """
    symbols = resolve_tickers(tickers) if tickers else None
    if day is None:
        end = _as_date(last) if last else date.today()
        start = _as_date(first) if first else end - timedelta(days=365)
        symbols = (*(symbols or resolve_tickers("dow-2024")), index.upper())
        return _download_history(Path(destination or "prices"), symbols, start, end, replace)
    if first or last:
        raise StockboostError("--day gets one day, so it cannot go with --from or --to.")
    wanted = None if day == "last" else _as_date(day)
    return _download_day(Path(destination or "day.txt"), symbols or _tickers_of_model(), wanted, replace)


def history_path(folder: Path, symbol: str) -> Path:
    return folder / f"{symbol.upper().removeprefix('^')}.csv"  # shells give ^ a meaning


def _download_history(
    folder: Path, symbols: Sequence[str], first: date, last: date, replace: bool
) -> pd.DataFrame:
    symbols = list(dict.fromkeys(symbols))
    _check_destinations([history_path(folder, symbol) for symbol in symbols], replace)
    histories = fetch_histories(symbols, first, last)
    for symbol, bars in histories.items():
        write_atomically(history_path(folder, symbol), bars.to_csv(index=False, lineterminator="\n"))
    return pd.concat(histories.values(), ignore_index=True)


def _download_day(file: Path, tickers: Sequence[str], day: date | None, replace: bool) -> pd.DataFrame:
    _check_destinations([file], replace)
    last = day or date.today() + timedelta(days=1)  # the exchange may be a day ahead
    bars = pd.concat(fetch_histories(tickers, last - _LOOK_BACK, last).values())
    latest = bars["Date"].max()
    if day and latest != day:
        raise StockboostError(f"Yahoo has no finished trading day {day}. The last one before it is {latest}.")
    bars = bars[bars["Date"] == latest].reset_index(drop=True)
    if missing := sorted(set(tickers) - set(bars["Ticker"])):
        raise StockboostError(f"Yahoo has no prices of {some(missing)} for {latest}. Nothing was written.")
    # The assignment's format has no header, and gives the volume in hundreds.
    lines = bars[["Date", "Ticker", *PRICES]].assign(Date=f"{latest:%Y%m%d}", Volume=bars["Volume"] // 100)
    write_atomically(file, lines.to_csv(index=False, header=False, lineterminator="\n"))
    return bars


def _tickers_of_model() -> Sequence[str]:
    """Of the model that `testoneday` would use in this folder."""
    from stockboost.course.saving import find_model

    path = find_model(None)
    inputs = load_model(path).inputs
    if not isinstance(inputs, Baskets):
        raise StockboostError(f"{path} was not made by `learn`. Name the stocks with --tickers.")
    return inputs.tickers


def _check_destinations(files: list[Path], replace: bool) -> None:
    """An older file may hold days that the new one will not."""
    existing = next((file for file in files if file.is_file()), None)
    if existing and not replace:
        raise StockboostError(f"{existing} exists. Name another destination, or pass --replace.")
    refuse_overwriting([], files)


def _as_date(day: Day) -> date:
    try:
        return date(day.year, day.month, day.day) if isinstance(day, date) else date.fromisoformat(day)
    except ValueError:
        raise StockboostError(f"{day!r} is not a date such as 2012-01-31.") from None
