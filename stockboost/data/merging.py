"""The bars of many files as one frame: oldest first, each bar once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stockboost.arrays import Ints
from stockboost.data.checks import Bars
from stockboost.data.names import PRICES
from stockboost.errors import StockboostError, notices
from stockboost.messages import lines, moment


def merge(parts: Sequence[tuple[str, Bars]], tickers: Sequence[str]) -> pd.DataFrame:
    """`parts` pairs a file's name with its bars, whose ticker numbers point into `tickers`."""
    names = ["line", "date", "ticker", *PRICES, "volume"]
    names += [name for name in ("adjusted_close", "spread") if any(name in bars for _, bars in parts)]
    bars = {name: _joined([bars for _, bars in parts], name) for name in names}
    rows: Ints | slice = slice(None)
    if not (bars["date"][1:] > bars["date"][:-1]).all():
        rows = _without_repeats(_in_order(bars, tickers), bars, parts, tickers)
    columns = {name: bars[name][rows] for name in names[1:]}
    columns["ticker"] = pd.Index(tickers).array.take(columns["ticker"])
    return pd.DataFrame(columns, copy=False)


def _joined(parts: Sequence[Bars], name: str) -> np.ndarray:
    columns = [bars[name] if name in bars else np.full(len(bars["line"]), np.nan) for bars in parts]
    return np.concatenate(columns) if len(columns) > 1 else columns[0]


def _in_order(bars: Bars, tickers: Sequence[str]) -> Ints:
    """Positions by date, then ticker."""
    if len(tickers) == 1:
        return np.argsort(bars["date"], kind="stable")
    # As ranks the keys usually fit 16 bits, which numpy sorts in linear time.
    days, distinct = pd.factorize(bars["date"].view(np.int64), sort=True)
    alphabetical = np.argsort(np.argsort(np.array(tickers, dtype=object))).astype(
        np.min_scalar_type(len(tickers))
    )
    return np.lexsort((alphabetical[bars["ticker"]], days.astype(np.min_scalar_type(len(distinct)))))


def _without_repeats(
    order: Ints, bars: Bars, parts: Sequence[tuple[str, Bars]], tickers: Sequence[str]
) -> Ints:
    numbers, dates = bars["ticker"][order], bars["date"][order]
    repeats = np.flatnonzero((dates[1:] == dates[:-1]) & (numbers[1:] == numbers[:-1])) + 1
    if not len(repeats):
        return order
    files = np.repeat(
        np.array([file for file, _ in parts], dtype=object), [len(part["line"]) for _, part in parts]
    )
    earlier, later = order[repeats - 1], order[repeats]
    for name in (*PRICES, "volume"):
        agree = np.isclose(bars[name][earlier], bars[name][later], rtol=1e-9, atol=0, equal_nan=True)
        if not agree.all():
            one, other = earlier[agree.argmin()], later[agree.argmin()]
            raise StockboostError(
                f"{tickers[bars['ticker'][one]]} has conflicting rows for {moment(bars['date'][one])}: "
                f"{files[one]}, line {bars['line'][one]}, and {files[other]}, line {bars['line'][other]}, "
                f"differ in the {name}. Remove one; or if they are two instruments, "
                "name the column that tells them apart with --columns ticker=NAME."
            )
    file = files[later[0]]
    in_file = np.sort(bars["line"][later[files[later] == file]])
    elsewhere = f", as are {len(later) - len(in_file):,} rows of other files" * (len(later) > len(in_file))
    notices.info(f"{file}, {lines(in_file)}: the same as an earlier row, so counted once{elsewhere}.")
    return np.delete(order, repeats)
