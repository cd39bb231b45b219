"""What a caller asks of the price reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from stockboost.data.options import ReadOptions
from stockboost.data.tickers import ticker_key
from stockboost.data.values.labels import clean_label

#: In place of a ticker's number: a row that the caller did not ask for, and a row without a ticker.
UNWANTED, NAMELESS = -1, -2

#: The first and the last day, both included. None leaves that end open.
Period = tuple[date | None, date | None]


class TickerFilter:
    """The tickers that a caller wants (None for all), numbered as the files bring them up."""

    def __init__(self, wanted: Sequence[str] | None) -> None:
        self._wanted = None if wanted is None else {ticker_key(ticker): ticker for ticker in wanted}
        self._numbers: dict[str, int] = {}
        self.names: list[str] = []  #: by number, in the caller's spelling
        self.seen: set[str] = set()
        #: The ticker of bars that neither a column nor a file's name identifies.
        self.default = wanted[0] if wanted and len(wanted) == 1 else "PRICES"

    def number(self, written: str) -> int:
        ticker = clean_label(written).upper()
        if not ticker:
            return NAMELESS
        self.seen.add(ticker)
        name = ticker if self._wanted is None else self._wanted.get(ticker_key(ticker))
        if name is None:
            return UNWANTED
        if name not in self._numbers:
            self._numbers[name] = len(self.names)
            self.names.append(name)
        return self._numbers[name]


@dataclass(frozen=True)
class Request:
    """The arguments of `read_prices`."""

    options: ReadOptions
    ticker_filter: TickerFilter
    strict: bool
    traded_days: Period | None
    closes_only: bool
