"""The bars of many files as one frame: on one clock, oldest first, each bar once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stockboost.arrays import Ints
from stockboost.data.names import PRICES
from stockboost.data.prices.bars import Part
from stockboost.data.prices.checks import BarArrays
from stockboost.data.prices.request import Request
from stockboost.data.values.zones import NO_OFFSET, on_clock_of, on_one_clock
from stockboost.errors import StockboostError, notices
from stockboost.messages import moment, some

_ORDER = ("date", "ticker", *PRICES, "volume", "adjusted_close", "spread", "utc_offset")


def merge(parts: Sequence[Part], request: Request, clock_of: pd.DataFrame | None) -> pd.DataFrame:
    tickers = request.ticker_filter.names
    names = [name for name in _ORDER if any(name in part.bars for part in parts)]
    bars = {name: _joined(parts, name) for name in ("line", *names)}
    if "utc_offset" in bars:
        times = bars["date"], bars["utc_offset"]
        if clock_of is not None:
            times = on_clock_of(clock_of, *times)
        sources = some(dict.fromkeys(part.origin.name for part in parts), 2)
        bars["date"], bars["utc_offset"] = on_one_clock(sources, *times)
    rows: Ints | slice = slice(None)
    alphabetical = np.argsort(np.argsort(np.array(tickers, dtype=object)))
    ticker_ranks = alphabetical.astype(np.min_scalar_type(len(tickers)))[bars["ticker"]]
    if not _is_in_order(bars["date"], ticker_ranks):
        rows = _without_repeats(_order(bars["date"], ticker_ranks), bars, parts, request)
    columns = {name: bars[name][rows] for name in names}
    columns["ticker"] = pd.Index(tickers).array.take(columns["ticker"])
    return pd.DataFrame(columns, copy=isinstance(rows, slice))  # a slice is a view of the source


def _joined(parts: Sequence[Part], name: str) -> np.ndarray:
    absent = NO_OFFSET if name == "utc_offset" else np.nan
    columns = [bars[name] if name in bars else np.full(len(bars["line"]), absent) for _, bars, _ in parts]
    return np.concatenate(columns) if len(columns) > 1 else columns[0]


def _is_in_order(dates: np.ndarray, ticker_ranks: Ints) -> bool:
    """Whether each bar comes after the one before it, so that none is there twice."""
    later_ticker = (dates[1:] == dates[:-1]) & (ticker_ranks[1:] > ticker_ranks[:-1])
    return bool(((dates[1:] > dates[:-1]) | later_ticker).all())


def _order(dates: np.ndarray, ticker_ranks: Ints) -> Ints:
    """Positions by date, then ticker, then as they were read."""
    if (ticker_ranks == ticker_ranks[0]).all():
        return np.argsort(dates, kind="stable")
    # As ranks the keys usually fit 16 bits, which numpy sorts in linear time.
    days, distinct = pd.factorize(dates.view(np.int64), sort=True)
    return np.lexsort((ticker_ranks, days.astype(np.min_scalar_type(len(distinct)))))


def _without_repeats(order: Ints, bars: BarArrays, parts: Sequence[Part], request: Request) -> Ints:
    numbers, dates = bars["ticker"][order], bars["date"][order]
    repeats = np.flatnonzero((dates[1:] == dates[:-1]) & (numbers[1:] == numbers[:-1])) + 1
    if not len(repeats):
        return order
    part_of = np.repeat(np.arange(len(parts)), [len(part.bars["line"]) for part in parts])
    earlier, later = order[repeats - 1], order[repeats]
    differs = {
        name: ~np.isclose(bars[name][earlier], bars[name][later], rtol=1e-9, atol=0, equal_nan=True)
        for name in (*PRICES, "volume")
        if name in bars
    }
    conflicts = np.flatnonzero(np.any(list(differs.values()), axis=0))
    keep = request.options.duplicates
    if len(conflicts):
        pair = earlier[conflicts[0]], later[conflicts[0]]
        one, other = (parts[part_of[row]].origin.at(bars["line"][row]) for row in pair)
        ticker = request.ticker_filter.names[bars["ticker"][pair[0]]]
        field = next(name for name, rows in differs.items() if rows[conflicts[0]])
        keys = dict.fromkeys(zip(numbers[repeats[conflicts]], dates[repeats[conflicts]], strict=True))
        days = [moment(date) for _, date in keys]
        found = f"{ticker} has conflicting rows for {days[0]}: {one}, and {other}, differ in the {field}."
        if len(days) > 1:
            found += f" In all, {len(days):,} bars conflict ({some(days, 3)})."
        if not keep:
            raise StockboostError(f"{found} {_ways_on(parts[part_of[pair[0]]])}")
        notices.warning(f"{found} The {keep} of each is kept.")
    if len(same := np.delete(later, conflicts)):
        lines = np.sort(bars["line"][same[part_of[same] == part_of[same[0]]]])
        elsewhere = f", as are {len(same) - len(lines):,} other rows" if len(same) > len(lines) else ""
        origin = parts[part_of[same[0]]].origin
        notices.info(f"{origin.at(*lines)}: the same as an earlier row, so counted once{elsewhere}.")
    return np.delete(order, repeats - 1 if keep == "last" else repeats)


def _ways_on(part: Part) -> str:
    advice = "Keep one of each with --duplicates first or --duplicates last."
    if not part.ignored_columns:
        return advice
    return f"{advice} If another column tells them apart, name it: --columns ticker=NAME or time=NAME."
