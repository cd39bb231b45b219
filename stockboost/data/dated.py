"""Tables that are laid on bars by date: signals, positions, weights and features."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import pandas as pd

from stockboost.data.dates import parse_clocks, parse_dates
from stockboost.data.names import role_of
from stockboost.data.options import DEFAULTS, ReadOptions
from stockboost.data.table import read_table
from stockboost.errors import StockboostError


@dataclass(frozen=True)
class DatedTable:
    name: str
    dates: pd.Series
    tickers: pd.Series | None
    values: pd.DataFrame
    has_times: bool

    def place(self, row: int) -> str:
        return f"{self.name}, line {row}"


def read_dated(
    table: pd.DataFrame | pd.Series | str | PathLike[str],
    options: ReadOptions = DEFAULTS,
    *,
    bars: pd.DataFrame | None = None,
) -> DatedTable:
    if isinstance(table, str | PathLike):
        renames = [name for name in options.columns or () if "=" in name]
        name, frame = str(table), read_table(Path(table), replace(options, columns=renames))
    else:
        frame = pd.DataFrame(table).reset_index(drop=isinstance(table.index, pd.RangeIndex))
        name, frame = "the frame", frame.rename(columns=str)
    roles = {role_of(column): column for column in reversed(frame.columns)}
    date = roles.get("date") or next(iter(frame.select_dtypes(["datetime", "datetimetz"])), None)
    if date is None:
        raise StockboostError(f"{name} has no column of dates.")
    dates = pd.Series(parse_dates(name, frame[date], options.day_first), frame.index)
    if (clock := roles.get("time", date)) != date:
        dates += parse_clocks(frame[clock].to_numpy())
    ticker = roles.get("ticker")
    tickers = frame[ticker].astype(str).str.upper() if ticker else None
    values = frame.drop(columns=[date, clock, ticker], errors="ignore")
    return DatedTable(name, dates, tickers, values, bool((dates != dates.dt.normalize()).any()))
