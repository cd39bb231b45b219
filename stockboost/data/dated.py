"""Tables that are laid on bars by date: signals, positions, weights and features."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stockboost.data.names import find_roles, renamed
from stockboost.data.options import DEFAULTS, ReadOptions
from stockboost.data.sources.opening import open_table
from stockboost.data.sources.raw import Expectations, RawTable, locate_dates
from stockboost.data.table.column_names import distinct, own_names
from stockboost.data.table.column_types import verbatim
from stockboost.data.table.reading import TableLike, column_reader, read_rows, with_plain_text
from stockboost.data.tickers import ticker_key
from stockboost.data.values.dates import Dates, parse_dates
from stockboost.data.values.kinds import Kind
from stockboost.data.values.zones import on_clock_of
from stockboost.errors import StockboostError, notices
from stockboost.messages import Origin, quoted, some


@dataclass(frozen=True)
class DatedTable:
    """The parts share one index, of a file's lines or a frame's positions, and keep the source's order."""

    origin: Origin
    dates: pd.Series
    tickers: pd.Series | None
    #: Every other column, typed as `read_table` types it.
    values: pd.DataFrame
    #: False if only days are given. A time that is written as 00:00 counts.
    has_times: bool

    @property
    def name(self) -> str:
        return self.origin.name

    def place(self, row: int) -> str:
        return self.origin.at(row)


def read_dated(
    table: TableLike | pd.Series, options: ReadOptions = DEFAULTS, *, bars: pd.DataFrame | None = None
) -> DatedTable:
    """A table with a date, perhaps a time and a ticker, and any other columns.

    Times are put on the clock of `bars`, and tickers are spelt as there. Of the options, those that
    describe the price file's layout do not apply: names in order, and --header.
    """
    options = replace(options, columns=[name for name in options.columns or () if "=" in name], header=None)
    raw = open_table(table, options, Expectations(), whole_index=True)
    given = renamed(raw.origin.name, own_names(raw), options.columns)
    names, at = distinct(given), _key_columns(raw, given)
    rows = read_rows(raw, names, {at[role] for role in ("time", "ticker") if role in at})
    keys = {role: rows.iloc[:, position] for role, position in at.items()}

    dates = parse_dates(raw.origin, keys["date"], options.day_first, keys.get("time"))
    if (undated := np.isnat(dates.local)).any():
        cell = keys["date"][undated].iloc[0]
        found = "the date is missing" if pd.isna(cell) else f"{quoted(cell)} is not a date"
        raise StockboostError(
            f"{raw.origin.at(rows.index[undated][0])}: {found}. Write it as 2024-01-31 14:00."
        )
    writes_times = bool(raw.separator) and any(":" in cell for cell in raw.sample(at["date"]))
    has_times = "time" in at or writes_times or not _at_midnight(dates.local)

    reader = column_reader(raw, options)
    values = {
        name: reader.infer(cells).values
        for position, (name, cells) in enumerate(rows.items())
        if position not in at.values() and (given[position] or cells.count())
    }
    return DatedTable(
        raw.origin,
        pd.Series(_on_bars_clock(raw.origin, dates, bars) if has_times else dates.local, rows.index),
        _tickers(raw.origin, keys["ticker"], bars) if "ticker" in keys else None,
        with_plain_text(pd.DataFrame(values, rows.index, copy=False)),
        has_times,
    )


def _key_columns(raw: RawTable, names: list[str]) -> dict[str, int]:
    found = find_roles(names)
    locate_dates(found, raw)
    if "date" not in found:
        held = f"Its columns are {some(names, 12)}" if raw.names else "It has no header"
        raise StockboostError(f"{raw.origin} has no column of dates. {held}. Name one date.")
    words = [at for at, kind in enumerate(raw.kinds) if kind is Kind.WORD]
    if "ticker" not in found and not raw.names and len(names) > 2 and words[:1] == [1]:
        found["ticker"] = [1]
    return {role: found[role][0] for role in ("date", "time", "ticker") if role in found}


def _at_midnight(dates: np.ndarray) -> bool:
    return bool((dates == dates.astype("datetime64[D]")).all())


def _on_bars_clock(origin: Origin, dates: Dates, bars: pd.DataFrame | None) -> np.ndarray:
    if dates.offsets is None or bars is None:
        return dates.local
    if "utc_offset" not in bars and not _at_midnight(dates.local):
        notices.info(f"{origin}: its times are taken as written, since the bars have no time zone to match.")
    return on_clock_of(bars, dates.local, dates.offsets)[0]


def _tickers(origin: Origin, cells: pd.Series, bars: pd.DataFrame | None) -> pd.Series:
    written = pd.Categorical(verbatim(cells).values)
    if written.isna().any():
        raise StockboostError(f"{origin.at(cells.index[written.isna()][0])}: the ticker is missing. Add it.")
    known = (
        {}
        if bars is None or "ticker" not in bars
        else {ticker_key(name): name for name in bars["ticker"].unique()}
    )
    spelt = [known.get(ticker_key(name), name.upper()) for name in written.categories]
    return pd.Series(pd.Index(spelt).take(written.codes), cells.index)
