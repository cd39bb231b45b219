"""The bars of one price file, whoever wrote it."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.data.cells import read_cells
from stockboost.data.checks import Fault, check_ranges, find_faults, tell_of_faults
from stockboost.data.dates import parse_clocks, parse_dates
from stockboost.data.layout import find_layout
from stockboost.data.names import PRICES
from stockboost.data.numbers import parse_numbers
from stockboost.data.options import ReadOptions
from stockboost.data.roles import assign_roles
from stockboost.data.sources import Source
from stockboost.data.tickers import Selection, ticker_in_file_name


def bars_in(source: Source, options: ReadOptions, selection: Selection, strict: bool) -> list[pd.DataFrame]:
    """The sound bars of the selected tickers, in the file's order and indexed by line."""
    layout = find_layout(source, options)
    own_ticker = ticker_in_file_name(source.name)
    groups = [
        roles
        for roles in assign_roles(source.name, layout, options)
        if "ticker" in roles.at or selection.admit(roles.ticker or own_ticker)
    ]
    if not groups:
        return []
    as_text = [at for role, at in groups[0].at.items() if role in ("ticker", "time")]
    table = read_cells(source, layout, as_text)

    frames = []
    faults: list[Fault] = []
    for roles in groups:
        cells = {role: table.frame[at] for role, at in roles.at.items()}
        tickers = _tickers(cells, roles.ticker or own_ticker, selection)
        if tickers.isna().any():
            cells = {role: column[tickers.notna()] for role, column in cells.items()}
        columns = dict(_columns(source.name, cells, layout.decimal, options))
        bars = pd.DataFrame({"ticker": tickers.dropna(), **columns}, cells["date"].index, copy=False)
        faulty = find_faults(bars, cells, table.short) + check_ranges(source.name, bars, roles.mixes_adjusted)
        frames.append(bars.drop(index=[line for fault in faulty for line in fault.lines]) if faulty else bars)
        faults += faulty
    tell_of_faults(source.name, faults, fatal=strict or (bool(faults) and not any(map(len, frames))))
    return frames


def _tickers(cells: Mapping[str, pd.Series], otherwise: str, selection: Selection) -> pd.Categorical:
    """Each row's ticker as the selection spells it: missing if not selected, and "" if the row has none."""
    if "ticker" in cells:
        codes, spellings = pd.factorize(cells["ticker"].to_numpy())
    else:
        codes, spellings = np.zeros(len(cells["date"]), dtype=np.int8), [otherwise]
    names = pd.Categorical(pd.Index([*map(selection.admit, spellings), ""], dtype=object))
    return pd.Categorical.from_codes(names.codes[codes], dtype=names.dtype, validate=False)


def _columns(
    file: str, cells: Mapping[str, pd.Series], decimal: str | None, options: ReadOptions
) -> Iterator[tuple[str, np.ndarray]]:
    numbers = {
        role: parse_numbers(file, cells[role], decimal, scaled=role not in PRICES).to_numpy()
        for role in (*PRICES, "volume", "ticks", "spread")
        if role in cells
    }
    yield "date", _moments(file, cells, decimal, options)
    yield from ((role, numbers[role]) for role in PRICES)
    yield "volume", _volume(numbers)
    if "spread" in numbers:
        yield "spread", _in_price_units(numbers["spread"], numbers["close"])


def _moments(
    file: str, cells: Mapping[str, pd.Series], decimal: str | None, options: ReadOptions
) -> np.ndarray:
    dates = parse_dates(file, cells["date"], options.day_first)
    if cells["date"].dtype.kind == "O" and not dates.count():  # numbers with separators: 20,120,910
        dates = parse_dates(file, parse_numbers(file, cells["date"], decimal), None)
    moments = dates.to_numpy()
    if "time" not in cells or not cells["time"].count():
        return moments
    return moments.astype("datetime64[D]") + parse_clocks(cells["time"])


def _volume(numbers: Mapping[str, Floats]) -> Floats:
    """Currencies have no traded volume, or one for some years only; then the count of ticks stands in."""
    traded, ticks = numbers.get("volume"), numbers.get("ticks")
    if ticks is None:
        return np.full_like(numbers["close"], np.nan) if traded is None else traded
    if traded is None:
        return ticks
    are_counts = not (ticks % 1 > 0).any()  # without a header, they could be adjusted closes
    return ticks if are_counts and (traded < ticks).any() else traded


def _in_price_units(spread: Floats, prices: Floats) -> Floats:
    """MetaTrader counts the spread in points: whole units of the price's last decimal."""
    if (spread % 1 > 0).any():
        return spread
    prices = prices[np.isfinite(prices)]
    exact = (n for n in range(8) if np.allclose(prices.round(n), prices, rtol=1e-12, atol=0))
    return spread / 10 ** next(exact, 8)
