"""The bars of one price file or frame, whoever wrote it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.data.names import PRICES, is_users_own
from stockboost.data.prices.checks import (
    BarArrays,
    Fault,
    broken_rows,
    impossible_ranges,
    report_faults,
    without,
)
from stockboost.data.prices.fields import Fields, find_fields
from stockboost.data.prices.mislabelling import refuse_mislabelled
from stockboost.data.prices.request import NAMELESS, UNWANTED, Request, TickerFilter
from stockboost.data.sources.raw import RawTable
from stockboost.data.values.dates import Dates, parse_dates
from stockboost.data.values.numbers import parse_numbers, unparsed
from stockboost.data.values.spellings import spellings_of
from stockboost.errors import notices
from stockboost.messages import Origin, quoted

_MOST_DECIMALS = 8


class Part(NamedTuple):
    """Sound bars from one source, in its order."""

    origin: Origin
    bars: BarArrays
    ignored_columns: list[str]


def bars_in(raw: RawTable, own_ticker: str, request: Request) -> list[Part]:
    """The selected tickers' bars. `own_ticker` serves if the table names none."""
    ticker_filter = request.ticker_filter
    every_group, names = find_fields(raw, request)
    groups = [
        fields
        for fields in every_group
        if "ticker" in fields.at or ticker_filter.number(fields.ticker or own_ticker) != UNWANTED
    ]
    if not groups:
        return []
    frame, short, _ = raw.read([at for role, at in groups[0].at.items() if role in ("ticker", "time")])
    used = {at for fields in every_group for at in fields.at.values()}
    ignored = [name for at, name in enumerate(names) if at not in used and is_users_own(name)]

    parts: list[Part] = []
    faults: list[Fault] = []
    dates, rows = None, 0
    for fields in groups:
        cells = {role: frame[at] for role, at in fields.at.items()}
        tickers = _tickers(cells, fields.ticker or own_ticker, ticker_filter)
        if not (wanted := tickers != UNWANTED).all():
            cells, tickers = {role: column[wanted] for role, column in cells.items()}, tickers[wanted]
        dates = dates or parse_dates(raw.origin, cells["date"], request.options.day_first, cells.get("time"))
        bars = {"line": cells["date"].index.to_numpy(), "ticker": tickers, "date": dates.local}
        bars |= _offsets(dates, cells) | _amounts(raw, fields, cells, request)
        rows += len(tickers)

        found = broken_rows(bars, cells, short)
        bars = without(bars, found)
        if not request.closes_only:
            refuse_mislabelled(raw.origin, bars, fields)
            impossible = impossible_ranges(raw.origin, bars)
            bars, found = without(bars, impossible), found + impossible
        faults += found
        if len(bars["line"]):
            parts.append(Part(raw.origin, bars, ignored))
    report_faults(raw.origin, faults, rows, request, any_sound=bool(parts))
    return parts


def _tickers(cells: Mapping[str, pd.Series], otherwise: str, ticker_filter: TickerFilter) -> Ints:
    if "ticker" not in cells:
        return np.full(len(cells["date"]), ticker_filter.number(otherwise), dtype=np.int32)
    codes, spellings = spellings_of(cells["ticker"])
    return np.array([*map(ticker_filter.number, spellings), NAMELESS], dtype=np.int32)[codes]


def _offsets(dates: Dates, cells: Mapping[str, pd.Series]) -> BarArrays:
    """Only bars within a day need a zone: a daily bar belongs to the day that is written."""
    if "utc_offset" in cells and cells["utc_offset"].dtype.kind == "f":  # of `read_prices`' own frame
        return {"utc_offset": pd.to_timedelta(cells["utc_offset"], "s").to_numpy("timedelta64[us]")}
    if dates.offsets is None:
        return {}
    days = dates.local.astype("datetime64[D]")
    is_daily = not ((days[1:] == days[:-1]) & (dates.local[1:] != dates.local[:-1])).any()
    return {} if is_daily else {"utc_offset": dates.offsets}


def _amounts(raw: RawTable, fields: Fields, cells: Mapping[str, pd.Series], request: Request) -> BarArrays:
    decimal = raw.decimal or request.options.decimal
    numbers = {
        role: parse_numbers(raw.origin, cells[role], decimal, scaled=role in ("volume", "ticks")).values
        for role in (*PRICES, "adjusted_close", "volume", "ticks", "spread")
        if role in cells
    }
    for role in numbers.keys() & {"volume", "adjusted_close", "spread"}:
        usable = np.isfinite(numbers[role])
        if role == "adjusted_close":
            usable &= (numbers[role] > 0) | (numbers["close"] <= 0)
        if not (strays := unparsed(cells[role], ~usable)).empty:
            expected = "positive number" if role == "adjusted_close" else "number"
            notices.warning(
                f"{raw.origin.at(*strays.index)}: {role.replace('_', ' ')} left empty, "
                f"as {quoted(strays.iloc[0])} is no {expected}."
            )
            numbers[role] = np.where(usable, numbers[role], np.nan)
    if "spread" in numbers and _counts_points(cells, numbers["spread"]):
        written = [cell for role in PRICES if role in cells for cell in raw.sample(fields.at[role])]
        numbers["spread"] = numbers["spread"] / 10 ** _decimals(numbers["close"], written, decimal or ".")
    volume = _volume(numbers)
    numbers["volume"] = np.where(volume == -1, np.nan, volume)  # Interactive Brokers' mark for none
    numbers.pop("ticks", None)
    return numbers


def _volume(numbers: Mapping[str, Floats]) -> Floats:
    """Currencies have no traded volume, or one for some years only; then the count of ticks stands in."""
    traded, ticks = numbers.get("volume"), numbers.get("ticks")
    if ticks is None:
        return np.full_like(numbers["close"], np.nan) if traded is None else traded
    return ticks if traded is None or (traded < ticks).any() else traded


def _counts_points(cells: Mapping[str, pd.Series], spread: Floats) -> bool:
    """MetaTrader counts the spread in points. A spread of 2.0 in a file with no tick count is a price."""
    is_whole = not (spread > np.floor(spread)).any()
    return is_whole and ("ticks" in cells or cells["spread"].dtype.kind != "f")


def _decimals(closes: Floats, written: list[str], mark: str) -> int:
    """The prices' last decimal: as written, or as the values need it if their closing zeros were cut."""
    closes = closes[(closes > 0) & (closes < 1e12)]
    exact = (n for n in range(_MOST_DECIMALS) if np.allclose(closes.round(n), closes, rtol=1e-12, atol=0))
    lengths = (len(digits) for cell in written if (digits := cell.partition(mark)[2]).isdigit())
    return max([next(exact, _MOST_DECIMALS), *(length for length in lengths if length <= _MOST_DECIMALS)])
