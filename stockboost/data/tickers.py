"""Ticker lists, and the ways in which vendors spell a ticker."""

import os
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

_EXTENSIONS = re.compile(r"(\.(CSV|TSV|TXT|DAT|PRN|XLS[XMB]?|ODS|PARQUET|GZ|BZ2|XZ|ZIP))+$")
# What vendors put around the ticker in a file's name: HistoricalData_AAPL, aapl_us_d, EURUSD_H1_2020.
_FILLER = re.compile(
    r"(?<![^-_ ])(HISTORICAL|HISTORY|DATA|PRICES?|QUOTES?|STOCK|INDEX|DOWNLOAD|DAILY|WEEKLY|MONTHLY"
    r"|ADJUSTED|DAT_ASCII|DAT_MT|XNAS|XNYS)+(?![^-_ ])"
    r"|(?<=[-_ ])(US|TO|\d+|[MHDW]\d+|\(\d+\))(?![^-_ ])"
    r"|(?:(?<=_US_)|(?<=\d_))[DWM]$"
)


def resolve_tickers(given: str | Sequence[str]) -> tuple[str, ...]:
    """The tickers of a named list, of `A,B,C` or of a sequence, in capitals and each once."""
    text = given if isinstance(given, str) else ",".join(map(str, given))
    name = text.strip().lower()
    tickers = LISTS.get(name, text).upper().replace(",", " ").split()
    if not tickers or (re.fullmatch(r"dow[-_ ]?\d+", name) and name not in LISTS):
        raise StockboostError(
            f"{text!r} is not a list of tickers. Give {', '.join(LISTS)} or tickers such as AAPL,MSFT,KO."
        )
    return tuple(dict.fromkeys(tickers))


def ticker_key(ticker: str) -> str:
    """Equal for spellings of one ticker: BRK.B, brk-b, and Stooq's BRK-B.US."""
    return ticker.upper().removesuffix(".US").replace("-", ".")


def ticker_in_file_name(name: str) -> str:
    """The one word of the name that is not a vendor's filler; failing that, the whole name."""
    name = os.fsencode(name).decode(errors="replace")  # a name in a legacy encoding is no valid text
    stem = _EXTENSIONS.sub("", PurePath(name).name.upper())
    words = [word for part in re.split("[_ ]", _FILLER.sub("", stem)) if (word := part.strip("-"))]
    return words[0] if len(words) == 1 else stem
