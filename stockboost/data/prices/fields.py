"""Which column of a price file is which: by the names above them, or else by what they hold."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from stockboost.data.names import PRICES, find_roles, is_adjusted, renamed, role_of
from stockboost.data.prices.request import Request
from stockboost.data.sources.raw import RawTable, locate_dates
from stockboost.data.values.kinds import Kind
from stockboost.data.values.numbers import number_in
from stockboost.errors import NoTableError, StockboostError
from stockboost.messages import some

_FIELD = r"(?P<field>adj(?:usted)?[ ._]?close|adjusted|open|high|low|close|last|volume)"
#: Names such as KO.Close, Close_KO and ('Close', 'KO').
_QUALIFIED = [
    re.compile(rf"[(']*{first}[ ._:,'-]+{second}[)']*", re.IGNORECASE)
    for first, second in [(_FIELD, r"(?P<ticker>.+?)"), (r"(?P<ticker>.+?)", _FIELD)]
]
_COIN_VOLUME = re.compile(r"(?i:volume)[ _]\(?(?![SE]?MA\b)([A-Z0-9]{2,10}|base|Base)\)?")  # MA is an average
#: Of two currencies, exchanges quote prices in the one that comes later here, and trade the other.
_QUOTE_CURRENCIES = ("BNB", "ETH", "BTC", "EUR", "GBP", "BUSD", "USDC", "USDT", "USD", "JPY")
_PER_TICKER = (*PRICES, "volume", "adjusted_close")


class Fields(NamedTuple):
    """The columns that make up bars. A file with tickers side by side has one of these for each."""

    at: dict[str, int]
    ticker: str | None = None  #: if the header names it
    mixes_adjusted: bool = False  #: some prices are headed as adjusted, and some not


def is_price_name(cell: str) -> bool:
    return role_of(cell) in PRICES


def find_fields(raw: RawTable, request: Request) -> tuple[list[Fields], list[str]]:
    """Each instrument's columns, and the names of all the table's columns."""
    names = renamed(raw.origin.name, raw.names or _names_by_content(raw), request.options.columns)
    found = find_roles(names)
    if "date" in found and "time" not in found:
        found["date"] = _finest_dates(raw, names, found["date"])
    locate_dates(found, raw)
    shared: dict[str, int] = {
        role: found[role][0] for role in ("date", "time", "utc_offset") if role in found
    }
    needed = ("close",) if request.closes_only else PRICES

    by_ticker = _under_ticker_row(raw, found)
    if not by_ticker and not all(role in found for role in needed):
        by_ticker = _by_qualified_names(names, needed)
    if not by_ticker and request.closes_only and not found.keys() & {"close", "adjusted_close"}:
        by_ticker = _closes_by_content(raw, names, shared)
    if not by_ticker:
        if repeated := [role for role in PRICES if len(found.get(role, [])) > 1]:
            raise StockboostError(
                f"{raw.origin} has several {repeated[0]} columns. Remove or rename the others."
            )
        by_ticker = {None: _coin_volume(names) | {role: columns[0] for role, columns in found.items()}}
    elif len(by_ticker) == 1 and "ticker" in found:
        shared["ticker"] = found["ticker"][0]

    fields = [_fields(shared | at, names, ticker, needed) for ticker, at in by_ticker.items()]
    for at, ticker, _ in fields:
        if missing := [role for role in ("date", *needed) if role not in at]:
            raise _missing_columns(raw, names, missing, ticker)
    return fields, names


def _finest_dates(raw: RawTable, names: list[str], best_named: list[int]) -> list[int]:
    """Days that repeat give way to a column such as `timestamp` that has the same days with their times."""
    for at, name in enumerate(names):
        if at not in best_named and role_of(name) == "date":
            days, times = raw.sample(best_named[0]), raw.sample(at)
            if len(set(times)) > len(set(days)) and all(map(str.startswith, times, days)):
                return [at]
    return best_named


def _fields(at: dict[str, int], names: list[str], ticker: str | None, needed: tuple[str, ...]) -> Fields:
    """The adjusted close is the close if there is no other, or if the open is adjusted too."""
    if "adjusted_close" in at and ("close" not in at or ("open" in at and is_adjusted(names[at["open"]]))):
        at["close"] = at.pop("adjusted_close")
    at = {role: position for role, position in at.items() if role in needed or role not in PRICES}
    return Fields(at, ticker, len({is_adjusted(names[at[role]]) for role in needed if role in at}) > 1)


def _names_by_content(raw: RawTable) -> list[str]:
    """Without a header: a date, perhaps a time and a ticker, then the prices in their usual order."""
    names = [""] * len(raw.kinds)
    for kind, name in (Kind.DATE, "date"), (Kind.CLOCK, "time"), (Kind.WORD, "ticker"):
        if kind in raw.kinds:
            names[raw.kinds.index(kind)] = name
    if len(names) > 5 and raw.kinds[1] is Kind.EMPTY and "ticker" not in names:
        names[1] = "ticker"  # NA and NAN are tickers
    numbers = [at for at, kind in enumerate(raw.kinds) if kind is Kind.NUMBER]
    if numbers and "date" not in names:
        # 20120131 or Unix time, after any shorter numbers such as a row's own
        at = next((at for at in numbers if max(map(len, raw.sample(at))) > 4), numbers[0])
        numbers.remove(at)
        names[at] = "date"
    if "date" in names and len(later := [at for at in numbers if at > names.index("date")]) >= len(PRICES):
        numbers = later
    expected = ["close"] if len(numbers) == 1 else [*PRICES, *_after_the_close(raw, numbers[3:])]
    for at, name in zip(numbers, expected, strict=False):
        names[at] = name
    return names


def _after_the_close(raw: RawTable, columns: list[int]) -> list[str]:
    """Names for the numbers that follow the close, which is the first of `columns`."""
    if not 3 <= len(columns) <= 4:
        return ["volume"]
    samples = [[number_in(cell, raw.decimal or ".") for cell in raw.sample(at)] for at in columns]
    close, *rest = np.array(list(zip(*samples, strict=False))).T
    fractional = [bool((column > np.floor(column)).any()) for column in rest]
    if len(rest) == 2 and sum(fractional) == 1:
        # An adjusted close, as Yahoo wrote it, moves in step with the close on all but a few days.
        adjusted = rest[fractional.index(True)]
        in_step = np.isclose(adjusted[1:] * close[:-1], adjusted[:-1] * close[1:], rtol=0.002, atol=0)
        if 2 * in_step.sum() > len(in_step):
            return ["adjusted close" if is_adjusted_close else "volume" for is_adjusted_close in fractional]
    if fractional[0] and np.allclose(rest[0], close, rtol=0.2):  # the average price, as Kraken's API gives it
        return ["vwap", "volume"]
    is_metatrader = Kind.DATE in raw.kinds and not any(fractional)
    return ["tickvol", "volume", "spread"] if is_metatrader else ["volume"]


def _under_ticker_row(raw: RawTable, found: dict[str, list[int]]) -> dict[str | None, dict[str, int]]:
    """The columns by the row of tickers that yfinance writes above or below the row of names."""
    prices = [at for role in PRICES for at in found.get(role, [])]
    for row in raw.captions.values():
        if not prices or not all(row[at] for at in prices):
            continue
        # A row of units would not say the same of the volume as of the prices.
        covers_volume = any(row[at] == row[prices[0]] for at in found.get("volume", []))
        if len(found.get("close", [])) > 1 or covers_volume or role_of(row[0]) == "ticker":
            by_ticker: dict[str | None, dict[str, int]] = defaultdict(dict)
            for role in _PER_TICKER:
                for at in found.get(role, []):
                    by_ticker[row[at]][role] = at
            return by_ticker
    return {}


def _by_qualified_names(names: list[str], needed: tuple[str, ...]) -> dict[str | None, dict[str, int]]:
    """The columns by the word that stands beside each field's name, on whichever side explains more."""
    readings = []
    for pattern in _QUALIFIED:
        groups: dict[str | None, dict[str, int]] = defaultdict(dict)
        for at, name in enumerate(names):
            if not role_of(name) and (match := pattern.fullmatch(name[:100])):
                groups[match["ticker"]][str(role_of(match["field"]))] = at
        readings.append(
            {
                word: at
                for word, at in groups.items()
                if len(at.keys() & {*needed, "adjusted_close"}) >= len(needed)
            }
        )
    groups = max(readings, key=lambda groups: sum(map(len, groups.values())))
    if len(groups) != 1:
        return groups
    [(word, columns)] = groups.items()
    # In PX_OPEN and daily_open, the word is no ticker.
    all_capitals = all(names[at].isupper() for at in columns.values())
    return {word if word and word == word.upper() and not all_capitals else None: columns}


def _closes_by_content(
    raw: RawTable, names: list[str], shared: dict[str, int]
) -> dict[str | None, dict[str, int]]:
    """One column of numbers beside the dates, or one for each ticker."""
    columns = [at for at in _number_columns(raw, names) if at not in shared.values()]
    return {names[at] if len(columns) > 1 else None: {"close": at} for at in columns}


def _number_columns(raw: RawTable, names: list[str]) -> list[int]:
    """The columns of numbers whose names say nothing that is known."""
    return [
        at
        for at, kind in enumerate(raw.kinds)
        if kind is Kind.NUMBER and names[at] and not role_of(names[at])
    ]


def _coin_volume(names: list[str]) -> dict[str, int]:
    """Of `Volume BTC` and `Volume USD`, the volume in what is traded."""
    units = {at: match[1] for at, name in enumerate(names) if (match := _COIN_VOLUME.fullmatch(name))}
    ranks = {currency: rank for rank, currency in enumerate(_QUOTE_CURRENCIES)}
    return {"volume": min(units, key=lambda at: ranks.get(units[at], -1))} if units else {}


def _missing_columns(
    raw: RawTable, names: list[str], missing: list[str], ticker: str | None
) -> StockboostError:
    if ticker:
        return StockboostError(f"{raw.origin} has no column for the {some(missing)} of {ticker}.")
    error = NoTableError if len(missing) > 3 or not raw.names else StockboostError
    one_series = missing == list(PRICES) and len(_number_columns(raw, names)) == len(names) - 1 == 1
    if one_series or (missing == ["open", "high", "low"] and len(_number_columns(raw, names)) < 3):
        return error(
            f"{raw.origin} has closes only, and bars need an open, a high and a low too. "
            "Such a file serves only as a second instrument, for --with."
        )
    if len(names) == 1:
        return error(f"{raw.origin} has only one column. If it is a price file, name its --separator.")
    if not raw.names:
        return error(f"{raw.origin} has no header, and no column for {some(missing)}.")
    present, pairs = some(list(map(repr, names)), 12), ",".join(f"{role}=NAME" for role in missing)
    return error(
        f"{raw.origin} has no column for {some(missing)}. Its columns are {present}. "
        f"If it has them under other names, say which: --columns {pairs}"
    )
