"""Files as tidy frames: `read_table` and `read_prices`.

`options` settle what a file cannot: `columns`, `header`, `day_first`, `decimal`, `separator`, `encoding`,
`text` for a table, and `duplicates` for prices.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from stockboost.api.keywords import Keywords
from stockboost.data import prices as price_reader
from stockboost.data import table as table_reader
from stockboost.data.options import ReadOptions
from stockboost.data.tickers import resolve_tickers


def read_table(table: table_reader.TableLike, **options: Any) -> pd.DataFrame:
    """Any table, with numbers as numbers, dates as dates and the rest as text.

    The index holds each row's line number in the file.
    """
    return table_reader.read_table(table, Keywords(options, ReadOptions)[ReadOptions])


def read_prices(
    prices: price_reader.PricesLike, *, tickers: str | Sequence[str] | None = None, **options: Any
) -> pd.DataFrame:
    """The bars in a file, a folder, a list of these or a frame, by date and then ticker.

    The columns are date, ticker, open, high, low, close and volume, then adjusted_close, spread and
    utc_offset if the source has them. `tickers` keeps only a named list, `"KO,T"` or `["KO", "T"]`.
    """
    if tickers is not None:
        tickers = resolve_tickers(tickers) if isinstance(tickers, str) else list(tickers)
    return price_reader.read_prices(prices, Keywords(options, ReadOptions)[ReadOptions], tickers=tickers)
