"""The bars of one price file, whoever wrote it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.data.cells import read_cells
from stockboost.data.checks import Bars, Fault, broken_rows, impossible_ranges, tell_of_faults
from stockboost.data.dates import parse_clocks, parse_dates
from stockboost.data.layout import find_layout
from stockboost.data.names import PRICES
from stockboost.data.numbers import parse_numbers, unread
from stockboost.data.options import ReadOptions
from stockboost.data.roles import assign_roles
from stockboost.data.sources import Source
from stockboost.data.tickers import NAMELESS, UNWANTED, Selection, ticker_in_file_name
from stockboost.errors import notices
from stockboost.messages import lines, quoted


def bars_in(
    source: Source, options: ReadOptions, selection: Selection, strict: bool, closes_only: bool
) -> list[Bars]:
    """The sound bars of the selected tickers, in the file's order."""
    layout = find_layout(source, options)
    own_ticker = ticker_in_file_name(source.name)
    groups = [
        roles
        for roles in assign_roles(source.name, layout, options, closes_only)
        if "ticker" in roles.at or selection.number(roles.ticker or own_ticker) != UNWANTED
    ]
    if not groups:
        return []
    table = read_cells(
        source, layout, [at for role, at in groups[0].at.items() if role in ("ticker", "time")]
    )

    parts: list[Bars] = []
    faults: list[Fault] = []
    for roles in groups:
        cells = {role: table.frame[at] for role, at in roles.at.items()}
        tickers = _tickers(cells, roles.ticker or own_ticker, selection)
        if not (wanted := tickers != UNWANTED).all():
            cells, tickers = {role: column[wanted] for role, column in cells.items()}, tickers[wanted]
        bars = {"ticker": tickers, **_parsed(source.name, cells, layout.decimal, options)}
        broken = broken_rows(bars, cells, table.short)
        bars = _without(bars, broken)
        impossible = impossible_ranges(source.name, bars, roles.mixes_adjusted)
        parts.append(_without(bars, impossible))
        faults += broken + impossible
    parts = [bars for bars in parts if len(bars["line"])]
    tell_of_faults(source.name, faults, selection.names, fatal=strict or not parts)
    return parts


def _tickers(cells: Mapping[str, pd.Series], otherwise: str, selection: Selection) -> Ints:
    if "ticker" not in cells:
        return np.full(len(cells["date"]), selection.number(otherwise), dtype=np.int32)
    codes, spellings = pd.factorize(cells["ticker"].to_numpy())
    return np.array([*map(selection.number, spellings), NAMELESS], dtype=np.int32)[codes]


def _parsed(file: str, cells: Mapping[str, pd.Series], decimal: str | None, options: ReadOptions) -> Bars:
    numbers = {
        role: parse_numbers(file, cells[role], decimal, scaled=role not in PRICES)
        for role in (*PRICES, "volume", "ticks", "spread", "adjusted_close")
        if role in cells
    }
    if "volume" in cells and not (strays := unread(cells["volume"], np.isnan(numbers["volume"]))).empty:
        notices.warning(
            f"{file}, {lines(strays.index)}: volume left empty, as {quoted(strays.iloc[0])} is no number."
        )
    bars = {
        "line": cells["date"].index.to_numpy(),
        "date": _moments(file, cells, decimal, options.day_first),
        **{role: numbers[role] for role in PRICES},
        "volume": _volume(numbers),
    }
    if "adjusted_close" in numbers:
        bars["adjusted_close"] = numbers["adjusted_close"]
    if "spread" in numbers and "ticks" not in numbers and cells["spread"].dtype.kind == "f":
        bars["spread"] = numbers["spread"]
    elif "spread" in numbers:
        bars["spread"] = _in_price_units(numbers["spread"], numbers["close"])
    return bars


def _moments(
    file: str, cells: Mapping[str, pd.Series], decimal: str | None, day_first: bool | None
) -> np.ndarray:
    dates = parse_dates(file, cells["date"], day_first)
    if cells["date"].dtype.kind == "O" and np.isnat(dates).all():  # a spreadsheet's 20,120,910
        dates = parse_dates(file, pd.Series(parse_numbers(file, cells["date"], decimal)), day_first)
    if "time" not in cells or not cells["time"].count():
        return dates
    return dates.astype("datetime64[D]") + parse_clocks(cells["time"].to_numpy())


def _volume(numbers: Mapping[str, Floats]) -> Floats:
    """Currencies have no traded volume, or one for some years only; then the count of ticks stands in."""
    traded, ticks = numbers.get("volume"), numbers.get("ticks")
    if ticks is None:
        return np.full_like(numbers["close"], np.nan) if traded is None else traded
    if traded is None:
        return ticks
    # In a file without a header, fractions here are adjusted closes.
    return ticks if not _has_fractions(ticks) and (traded < ticks).any() else traded


def _in_price_units(spread: Floats, prices: Floats) -> Floats:
    """MetaTrader counts the spread in points: whole units of the price's last decimal."""
    if _has_fractions(spread):
        return spread
    prices = prices[(prices > 0) & (prices < 1e12)]
    exact = (digits for digits in range(8) if np.allclose(prices.round(digits), prices, rtol=1e-12, atol=0))
    return spread / 10 ** next(exact, 8)


def _has_fractions(numbers: Floats) -> bool:
    return bool((numbers > np.floor(numbers)).any())


def _without(bars: Bars, faults: list[Fault]) -> Bars:
    if not faults:
        return bars
    sound = ~np.isin(bars["line"], np.concatenate([fault.lines for fault in faults]))
    return {name: column[sound] for name, column in bars.items()}
