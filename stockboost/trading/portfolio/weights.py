"""A user's table of weights, laid on a market's bars."""

from pathlib import Path

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.data.dated import DatedTable
from stockboost.data.tickers import ticker_key
from stockboost.errors import StockboostError
from stockboost.messages import moment, quoted, some
from stockboost.tables.frames import as_numbers, naming_file
from stockboost.trading.portfolio.market import Market, Targets
from stockboost.trading.timeframes import DAY

#: Weights that add up to more than this, signs aside, are percentages or numbers of shares.
MAX_LEVERAGE = 10


def targets_from(table: DatedTable, market: Market, first_bar: int = 0) -> Targets:
    """From rows of `date,ticker,weight`, or from a date and a column for each ticker.

    Of the dates up to `first_bar`, the latest counts there.
    """
    rows, dates = pd.factorize(table.dates, sort=True)
    weights = (
        _wide_weights(table, rows, market) if table.tickers is None else _long_weights(table, rows, market)
    )
    if (leverage := np.abs(weights).sum(axis=1)).max() > MAX_LEVERAGE:
        raise StockboostError(
            f"{table.name}: the weights of {moment(dates.to_numpy()[leverage.argmax()])} add up to "
            f"{leverage.max():g} times the equity, and the limit is {MAX_LEVERAGE}. Write 25% as 0.25."
        )
    are_days = (dates == dates.normalize()).all()  # and so are known only in their last second
    known_at = dates.to_numpy("datetime64[s]") + np.timedelta64(DAY - 1 if are_days else 0, "s")
    bars = np.maximum(market.dates.searchsorted(known_at, "right") - 1, first_bar)
    if bars[0] >= len(market.dates) - 1:
        raise StockboostError(
            f"{table.name} begins on {moment(dates.to_numpy()[0])}, and weights are reached at the next "
            f"open. The bars end on {moment(market.dates[-1])}, which leaves none."
        )
    [kept] = np.nonzero(dates.normalize() <= market.dates[-1])
    kept = kept[np.append(np.diff(bars[kept]) > 0, True)]  # the latest for each bar
    return Targets(bars[kept], weights[kept])


def _long_weights(table: DatedTable, rows: Ints, market: Market) -> Floats:
    assert table.tickers is not None
    named = [name for name in table.values if name.strip().lower() in ("weight", "weights")]
    if len(columns := named or list(table.values)) != 1:
        raise StockboostError(f"{table.name} needs the columns date, ticker and weight.")
    with naming_file(Path(table.name)):
        given = as_numbers(table.values[columns])[:, 0]
    if np.isnan(given).any():
        place = table.place(table.values.index[np.isnan(given).argmax()])
        raise StockboostError(f"{place} has no weight. Write 0, or leave the row out.")

    codes, tickers = pd.factorize(table.tickers)
    places = rows, _ticker_columns(list(tickers), table, market)[codes]
    weights = np.zeros((rows.max() + 1, len(market.tickers)))
    weights[places] = given
    if (overwritten := weights[places] != given).any():
        place = table.place(table.values.index[overwritten.argmax()])
        ticker = quoted(table.tickers.iloc[overwritten.argmax()])
        raise StockboostError(f"{place}: a later row gives {ticker} another weight on this date. Keep one.")
    return weights


def _wide_weights(table: DatedTable, rows: Ints, market: Market) -> Floats:
    """An empty cell is a weight of 0."""
    if not set(map(ticker_key, table.values)).intersection(map(ticker_key, market.tickers)):
        raise StockboostError(f"{table.name} needs date, ticker and weight, or a column for each ticker.")
    if (repeated := table.dates.duplicated()).any():
        raise StockboostError(f"{table.place(repeated.idxmax())} repeats a date. Keep one row for each.")
    weights = np.zeros((len(rows), len(market.tickers)))
    with naming_file(Path(table.name)):
        given = np.nan_to_num(as_numbers(table.values))
    weights[np.ix_(rows, _ticker_columns(list(table.values), table, market))] = given
    return weights


def _ticker_columns(tickers: list[str], table: DatedTable, market: Market) -> Ints:
    columns = {ticker_key(ticker): column for column, ticker in enumerate(market.tickers)}
    if unknown := [ticker for ticker in tickers if ticker_key(ticker) not in columns]:
        raise StockboostError(
            f"{table.name} has weights of {some(unknown)}, but the prices are of {some(market.tickers)}. "
            "Give the missing prices, or leave those weights out: whatever is not invested is cash."
        )
    return np.array([columns[ticker_key(ticker)] for ticker in tickers])
