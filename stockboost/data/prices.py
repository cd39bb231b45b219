"""Price files of any vendor, and folders of them, as one frame of bars."""

from collections.abc import Iterator, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from stockboost.data import limits
from stockboost.data.bars import bars_in
from stockboost.data.checks import Bars
from stockboost.data.merging import merge
from stockboost.data.names import PRICES
from stockboost.data.options import DEFAULTS, ReadOptions
from stockboost.data.sources import Source, as_utf8, check_file_count, is_table_file, unpack
from stockboost.data.tickers import Selection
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
    require_positive: bool = False,
    closes_only: bool = False,
    clock_of: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Bars by date and then ticker, as `COLUMNS`, with a `spread` in price units if a file has one.

    `tickers` keeps only those, under that spelling. A row that is no sound bar is left out with a notice
    or, if `strict`, is an error.
    """
    selection = Selection(tickers)
    if isinstance(prices, pd.DataFrame):
        paths = [Path("the frame")]
        text = prices.to_csv(index=not isinstance(prices.index, pd.RangeIndex)).encode()
        read = bars_in(Source("prices", text), options, selection, strict, closes_only)
        parts = [("the frame", bars) for bars in read]
    else:
        paths = [Path(prices)] if isinstance(prices, str | PathLike) else list(map(Path, prices))
        parts = list(_parts(paths, options, selection, strict, closes_only))
    if not parts:
        lacking = f"prices of {some(tickers)}" if tickers else "prices"
        held = f", only of {some(sorted(selection.seen))}" if tickers and selection.seen else ""
        raise StockboostError(
            f"There are no {lacking} in {', '.join(map(str, paths))}{held}. "
            "A file needs a ticker column, or to be named after its ticker."
        )
    bars = merge(parts, selection.names)
    return bars.drop(columns=["open", "high", "low"]) if closes_only else bars


def ignored_columns(bars: pd.DataFrame) -> tuple[str, ...]:
    """The user's own columns that stood beside these bars."""
    return tuple(bars.attrs.get("ignored_columns", ()))


def read_bars(
    path: PricesLike, options: ReadOptions = DEFAULTS, *, ticker: str | None = None, **keywords: Any
) -> pd.DataFrame:
    """The bars of one instrument, as `read_prices` gives them."""
    bars = read_prices(path, options, tickers=[ticker] if ticker else None, **keywords)
    if len(tickers := bars["ticker"].unique()) > 1:
        raise StockboostError(f"{path} holds {some(sorted(tickers))}. Choose one with --ticker.")
    return bars


def price_files(paths: Sequence[Path]) -> list[Path]:
    """The files that `paths` stand for, each once: a folder stands for the table files in and below it."""
    files: list[Path] = []
    for path in map(Path, paths):
        files += _files_below(path) if path.is_dir() else [path]
    return list(dict.fromkeys(files))


def _files_below(folder: Path) -> list[Path]:
    found = (file for file in folder.rglob("*") if is_table_file(file.relative_to(folder)) and file.is_file())
    files = sorted(islice(found, limits.MAX_FILES + 1))
    check_file_count(folder, len(files))
    if not files:
        raise StockboostError(f"{folder} holds no price files (.csv, .txt, .xlsx, .gz or .zip).")
    return files


def _parts(
    paths: Sequence[Path], options: ReadOptions, selection: Selection, strict: bool, closes_only: bool
) -> Iterator[tuple[str, Bars]]:
    """Each file's bars. Folders and archives may hold other things too, such as a README."""
    named, files = {str(path) for path in paths}, price_files(paths)
    others, any_read = [], False
    for path in progress(files, "Reading", len(files)):
        for packed in unpack(path):
            try:
                parts = bars_in(as_utf8(packed, options.encoding), options, selection, strict, closes_only)
            except NoTableError as error:
                if packed.name in named:
                    raise
                others.append((packed.name, error))
            else:
                any_read = True
                yield from ((packed.name, bars) for bars in parts)
    if others and not any_read:
        raise others[0][1]
    for _, reason in others[:3]:
        notices.warning(f"Passed over: {reason}")
    if others[3:]:
        notices.warning(f"Also passed over: {some([Path(name).name for name, _ in others[3:]])}.")
