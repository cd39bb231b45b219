"""Ticker lists, and the ways in which vendors spell a ticker."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from stockboost.errors import StockboostError

LISTS = {
    "dow-2013": "AA AXP BA BAC CAT CSCO CVX DD DIS GE HD HPQ IBM INTC JNJ "
    "JPM KO MCD MMM MRK MSFT PFE PG T TRV UNH UTX VZ WMT XOM",
    "dow-2024": "AAPL AMGN AMZN AXP BA CAT CRM CSCO CVX DIS GS HD HON IBM JNJ "
    "JPM KO MCD MMM MRK MSFT NKE NVDA PG SHW TRV UNH V VZ WMT",
}

#: In place of a ticker's number: a row that the caller did not ask for, and a row without a ticker.
UNWANTED, NAMELESS = -1, -2

_EXTENSIONS = re.compile(r"(\.(CSV|TSV|TXT|DAT|PRN|XLSX|GZ|BZ2|XZ|ZIP))+$")
# What vendors put around the ticker in a file's name: HistoricalData_AAPL, aapl_us_d, EURUSD_H1_2020.
_FILLER = re.compile(
    r"(?<![^-_ ])(HISTORICAL|HISTORY|DATA|PRICES?|QUOTES?|STOCK|INDEX|DOWNLOAD|DAILY|WEEKLY|MONTHLY"
    r"|ADJUSTED|DAT_ASCII|DAT_MT|XNAS|XNYS)+(?![^-_ ])"
    r"|(?<=[-_ ])(US|TO|\d+|[MHDW]\d+|\(\d+\))(?![^-_ ])"
    r"|(?:(?<=_US_)|(?<=\d_))[DWM]$"
)


def resolve_tickers(text: str) -> tuple[str, ...]:
    """The tickers of a named list, or of `A,B,C`, in capitals and each once."""
    name = text.strip().lower()
    tickers = LISTS.get(name, text).upper().replace(",", " ").split()
    if not tickers or (re.fullmatch(r"dow[-_ ]?\d+", name) and name not in LISTS):
        raise StockboostError(
            f"{text!r} is not a list of tickers. Give {', '.join(LISTS)} or tickers such as AAPL,MSFT,KO."
        )
    return tuple(dict.fromkeys(tickers))


class Selection:
    """The tickers that a caller wants (None for all), numbered as the files bring them up."""

    def __init__(self, wanted: Sequence[str] | None) -> None:
        self._wanted = None if wanted is None else {_key(ticker): ticker for ticker in wanted}
        self._numbers: dict[str, int] = {}
        self.names: list[str] = []  #: by number, in the caller's spelling
        self.seen: set[str] = set()

    def number(self, written: str) -> int:
        ticker = written.strip().upper()
        if not ticker:
            return NAMELESS
        self.seen.add(ticker)
        name = ticker if self._wanted is None else self._wanted.get(_key(ticker))
        if name is None:
            return UNWANTED
        if name not in self._numbers:
            self._numbers[name] = len(self.names)
            self.names.append(name)
        return self._numbers[name]


def _key(ticker: str) -> str:
    """Equal for spellings of one ticker: BRK.B, brk-b, and Stooq's BRK-B.US."""
    return ticker.upper().removesuffix(".US").replace("-", ".")


def ticker_in_file_name(name: str) -> str:
    """The one word of the name that is not a vendor's filler; failing that, the whole name."""
    stem = _EXTENSIONS.sub("", PurePath(name).name.upper())
    words = [word for part in re.split("[_ ]", _FILLER.sub("", stem)) if (word := part.strip("-"))]
    return words[0] if len(words) == 1 else stem
