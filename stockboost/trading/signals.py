"""A user's own signals: a file of `date,signal`, laid on the bars."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stockboost.arrays import Ints
from stockboost.data.dates import parse_clocks, parse_dates
from stockboost.data.names import role_of
from stockboost.data.options import DEFAULTS, ReadOptions
from stockboost.data.table import read_table
from stockboost.errors import StockboostError, notices
from stockboost.messages import quoted, some
from stockboost.trading.labels import SIGNALS

_WORDS = SIGNALS | {"long": 1, "short": -1}


def read_signals(path: Path, bars: pd.DataFrame, options: ReadOptions = DEFAULTS) -> tuple[Ints, int]:
    """A signal for each bar, 0 where the file has none, and the first bar that the file speaks of."""
    options = replace(options, columns=[name for name in options.columns or () if "=" in name])
    table = read_table(path, options)
    date, clock, signal = _columns(path, table)
    dates, sides = _dates(path, table[date], options), _sides(path, table[signal])
    if clock:
        dates = dates + parse_clocks(table[clock].to_numpy())
    elif len(dates) > 1 and _at_midnight(dates) and not _at_midnight(bars["date"]):
        _require_times(path, read_table(path, replace(options, text=[date]))[date])

    clashing = sides != sides.groupby(dates).transform("first")
    if clashing.any():
        line = clashing.idxmax()
        raise StockboostError(f"{path}, line {line}: {dates[line]} has two different signals. Remove one.")
    places = _places(path, dates, bars["date"])
    signals = np.zeros(len(bars), np.int8)
    signals[places.to_numpy()] = sides[places.index]
    return signals, int(places.min())


def _columns(path: Path, table: pd.DataFrame) -> tuple[str, str | None, str]:
    """The names of the date, of the time if it has a column of its own, and of the signal."""
    dates = [name for name in table if role_of(name) == "date"] or list(table.select_dtypes("datetime"))
    clocks = [name for name in table if role_of(name) == "time" and name not in dates]
    others = [name for name in table if name not in dates + clocks]
    signals = [name for name in others if name.casefold().strip("<>") in ("signal", "signals")] or others
    if not dates or len(signals) != 1:
        raise StockboostError(f"{path} needs the columns date and signal, but has {some(table.columns)}.")
    return dates[0], clocks[0] if clocks else None, signals[0]


def _dates(path: Path, cells: pd.Series, options: ReadOptions) -> pd.Series:
    dates = pd.Series(parse_dates(str(path), cells, options.day_first), cells.index)
    if dates.hasnans:
        raise StockboostError(
            f"{path}, line {dates.isna().idxmax()}: no date such as 2024-01-31 14:00 is there."
        )
    return dates


def _sides(path: Path, cells: pd.Series) -> pd.Series:
    """An empty cell is no signal."""
    sides = pd.to_numeric(cells, errors="coerce")
    if cells.dtype.kind == "O":
        sides = sides.fillna(cells.astype(str).str.casefold().map(_WORDS))
    wrong = cells.notna() & ~sides.isin([1, -1, 0])
    if wrong.any():
        line = wrong.idxmax()
        raise StockboostError(
            f"{path}, line {line}: the signal is {quoted(cells[line])}. "
            "Write 1 to buy, -1 to sell or 0 for neither."
        )
    return sides.fillna(0).astype(np.int8)


def _at_midnight(dates: pd.Series) -> bool:
    return bool((dates == dates.dt.normalize()).all())


def _require_times(path: Path, written: pd.Series) -> None:
    """A day's signal may come from its close. On the day's first bar, it would be traded too early."""
    if not written.astype(str).str.contains(":").any():
        raise StockboostError(
            f"{path} gives days, but the bars are shorter. Add each signal's time, as in 2024-01-31 14:00, "
            "or test on daily bars with --timeframe 1d."
        )


def _places(path: Path, dates: pd.Series, bar_dates: pd.Series) -> pd.Series:
    first, last = bar_dates.iloc[0], bar_dates.iloc[-1]
    inside = dates[dates.between(first, last)]
    if inside.empty:
        raise StockboostError(f"{path} has no signal within the bars, which run from {first} to {last}.")
    if len(inside) < len(dates):
        notices.info(f"{path}: signals dated outside the bars are left out: {len(dates) - len(inside):,}.")
    places = pd.Series(pd.Index(bar_dates).get_indexer(inside), inside.index)
    if (strays := places < 0).any():
        raise StockboostError(
            f"{path}, line {strays.idxmax()}: no bar is dated {inside[strays.idxmax()]}. "
            "Date each signal as the bar at whose close it was known "
            f"({strays.sum():,} of {len(dates):,} match none)."
        )
    return places
