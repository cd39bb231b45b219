"""From paths or a frame to bars."""

from collections.abc import Iterator, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from stockboost.data import limits
from stockboost.data.names import PRICES
from stockboost.data.options import DEFAULTS, ReadOptions
from stockboost.data.prices.bars import Part, bars_in
from stockboost.data.prices.fields import is_price_name
from stockboost.data.prices.merging import merge
from stockboost.data.prices.request import Period, Request, TickerFilter
from stockboost.data.sources.containers import STANDARD_INPUT, check_file_count, is_table_file, unpack
from stockboost.data.sources.in_memory import FRAME, FrameTable, as_pandas
from stockboost.data.sources.opening import open_file
from stockboost.data.sources.raw import Expectations
from stockboost.data.tickers import ticker_in_file_name
from stockboost.errors import NoTableError, StockboostError, notices
from stockboost.messages import some
from stockboost.progress import progress

COLUMNS = ["date", "ticker", *PRICES, "volume"]

PricesLike: TypeAlias = pd.DataFrame | str | PathLike[str] | Sequence[str | PathLike[str]]


def read_prices(
    prices: PricesLike,
    options: ReadOptions = DEFAULTS,
    *,
    tickers: Sequence[str] | None = None,
    strict: bool = False,
    traded_days: Period | None = None,
    closes_only: bool = False,
    clock_of: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Bars by date and then ticker: `COLUMNS`, then `adjusted_close`, `spread` and `utc_offset` if known.

    `tickers` keeps only those, under that spelling. A few rows that are no sound bars are left out with a
    notice. `strict` refuses any such row, and `traded_days` one with a negative price on those days.
    `closes_only` needs and gives no open, high or low. `clock_of` puts times on the clock of those bars.
    """
    request = Request(options, TickerFilter(tickers), strict, traded_days, closes_only)
    if (paths := _paths_in(prices)) is None:
        frame = as_pandas(prices)
        parts, ignored = (
            bars_in(FrameTable(frame), request.ticker_filter.default, request),
            ignored_columns(frame),
        )
    else:
        parts, ignored = list(_parts(paths, request)), ()
    if not parts:
        lacking = f"prices of {some(tickers)}" if tickers else "prices"
        seen = request.ticker_filter.seen
        held = f", only of {some(sorted(seen))}" if tickers and seen else ""
        advice = (
            " A file needs a ticker column, or to be named after its ticker." if tickers and paths else ""
        )
        raise StockboostError(f"There are no {lacking} in {_name_of(prices)}{held}.{advice}")
    bars = merge(parts, request, clock_of)
    if names := dict.fromkeys([*ignored, *(name for part in parts for name in part.ignored_columns)]):
        bars.attrs["ignored_columns"] = list(names)
    return bars


def read_bars(
    prices: PricesLike, options: ReadOptions = DEFAULTS, *, ticker: str | None = None, **keywords: Any
) -> pd.DataFrame:
    """The bars of one instrument, as `read_prices` gives them."""
    bars = read_prices(prices, options, tickers=[ticker] if ticker else None, **keywords)
    if len(tickers := bars["ticker"].unique()) > 1:
        raise StockboostError(f"{_name_of(prices)} holds {some(sorted(tickers))}. Choose one with --ticker.")
    return bars


def ignored_columns(bars: pd.DataFrame) -> tuple[str, ...]:
    """The names of the user's own columns that stood beside these bars when they were read."""
    return tuple(bars.attrs.get("ignored_columns", ()))


def price_files(paths: Sequence[Path]) -> list[Path]:
    """The files that `paths` stand for, each once: a folder stands for the table files in and below it."""
    files: list[Path] = []
    for path in map(Path, paths):
        files += _files_below(path) if path.is_dir() else [path]
    return list(dict.fromkeys(files))


def _files_below(folder: Path) -> list[Path]:
    found = (file for file in folder.rglob("*") if is_table_file(file.relative_to(folder)) and file.is_file())
    files = sorted(islice(found, limits.MAX_FILES + 1))
    check_file_count(str(folder), len(files))
    if not files:
        raise StockboostError(f"{folder} holds no price files (such as .csv, .txt, .xlsx, .parquet or .zip).")
    return files


def _paths_in(prices: PricesLike) -> list[Path] | None:
    """None for a frame, or anything else that is to be made one."""
    listed = prices if isinstance(prices, Sequence) and not isinstance(prices, str) else [prices]
    if all(isinstance(path, str | PathLike) for path in listed):
        return list(map(Path, listed))
    return None


def _name_of(prices: PricesLike) -> str:
    paths = _paths_in(prices)
    return FRAME.name if paths is None else ", ".join(map(str, paths)) or "an empty list"


def _parts(paths: Sequence[Path], request: Request) -> Iterator[Part]:
    """Each file's bars. Folders and archives may hold other things too, such as a README."""
    named, files = {STANDARD_INPUT, *map(str, paths)}, price_files(paths)
    others, any_read = [], False
    for path in progress(files, "Reading", len(files)):
        for file in unpack(path):
            is_piped = file.name == STANDARD_INPUT
            ticker = request.ticker_filter.default if is_piped else ticker_in_file_name(file.name)
            try:
                parts = bars_in(
                    open_file(file, request.options, Expectations(is_price_name)), ticker, request
                )
            except NoTableError as error:
                if file.name in named:
                    raise
                others.append((file.name, error))
            else:
                any_read = True
                yield from parts
    if others and not any_read:
        raise others[0][1]
    for _, reason in others[:3]:
        notices.warning(f"Passed over: {reason}")
    if others[3:]:
        notices.warning(f"Also passed over: {some([Path(name).name for name, _ in others[3:]])}.")
