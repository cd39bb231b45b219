"""Numbers as people write them: 1,234.5 and 1.234,5, $12, 3%, 2.3M."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Bools, Floats
from stockboost.data.values.labels import MISSING
from stockboost.data.values.spellings import spellings_of
from stockboost.errors import StockboostError
from stockboost.messages import Origin, quoted

#: Ways to write a missing value in a column of numbers, where these cannot be labels.
NO_NUMBER = MISSING | {"na", "NAN", "None", "-", "--", "—", "?", ".", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"}
NO_NUMBER |= {"–", "..", "N.A.", "n.a.", "none", "#NAME?", "#NULL!", "\\N", "NaT"}

#: For each decimal mark, the numbers that pandas reads without help.
PLAIN = {mark: re.compile(rf"[-+]?(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?", re.ASCII) for mark in ".,"}

_CURRENCIES = frozenset("$€£")
_ACCOUNTING_ZERO = re.compile(r"[$€£] *-|- *[$€£]")
_ACCOUNTING_SIGN = re.compile(r"^([$€£]) *(\(?)")
_EXPONENTS = {"K": "e3", "M": "e6", "B": "e9", "T": "e12", "%": "e-2"}


def _grammar(decimal: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{grouping}]\d{{2,3}})*[{grouping}]\d{{3}}"  # pairs are India's lakhs
    return re.compile(
        r"(?P<sign>[-+(]?)(?:[A-Z]{0,2}\$|[€£¥₹₩])? ?(?P<inner_sign>-?)"
        rf"(?P<digits>(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        r"(?:(?P<exponent>[eE][-+]?\d+)| ?(?P<scale>[KMBT])| ?(?P<percent>%)| ?[$€£¥₹₩])?(?P<bracket>\)?)",
        re.ASCII,
    )


_GRAMMARS = {".": _grammar(".", ", '’"), ",": _grammar(",", ". '’")}

_GROUPING = {mark: re.compile(rf"[^\d{mark}]") for mark in _GRAMMARS}


class Numbers(NamedTuple):
    values: Floats  #: NaN where a cell is no number
    decimal: str | None = None  #: the mark that was used, if the column or its file shows one


def is_number(cell: str) -> bool:
    return bool(_match(cell, ".") or _match(cell, ","))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells need. 1,995 can be read with either, so it has no say."""
    votes = Counter(filter(None, map(_only_mark, cells)))
    return max(_GRAMMARS, key=lambda mark: votes[mark]) if votes else None


@lru_cache(maxsize=4096)
def _only_mark(cell: str) -> str | None:
    marks = [mark for mark in _GRAMMARS if _match(cell, mark)] if "." in cell or "," in cell else []
    return marks[0] if len(marks) == 1 else None


def parse_numbers(origin: Origin, cells: pd.Series, decimal: str | None, *, scaled: bool = False) -> Numbers:
    """A column as floats. `decimal` is the mark to use if the column's own cells show none.

    K, M, B and T multiply only if `scaled`: in a table of any kind, 12B may be a seat.
    """
    if cells.dtype.kind in "iuf":
        return Numbers(cells.to_numpy(float))
    if cells.dtype.kind != "O":
        return Numbers(np.full(len(cells), np.nan))
    codes, spellings = spellings_of(cells)
    mark = decimal_mark(spellings[:1000]) or decimal
    numbers = np.array([*(number_in(cell, mark or ".", scaled) for cell in spellings), np.nan])
    if mark is None:
        for at in np.flatnonzero(~np.isnan(numbers)):
            if "," in spellings[at] and _match(spellings[at], ","):
                raise StockboostError(
                    f"{origin.at(cells.index[(codes == at).argmax()])}: the comma in {quoted(spellings[at])} "
                    "may mark decimals or thousands. Say which with --decimal comma or --decimal point."
                )
    return Numbers(numbers[codes], mark)


def number_in(cell: str, mark: str, scaled: bool = False) -> float:
    """The cell's number, or NaN. 3% is 0.03, which is what a workbook stores for it."""
    if PLAIN[mark].fullmatch(cell):
        return float(cell.replace(",", "."))
    parts = _match(cell, mark)
    if not parts or (parts["scale"] and not scaled):
        return np.nan
    digits = _GROUPING[mark].sub("", parts["digits"]).replace(",", ".")
    size = float(digits + (parts["exponent"] or _EXPONENTS.get(parts["scale"] or parts["percent"], "")))
    return -size if parts["sign"] in ("-", "(") or parts["inner_sign"] else size


def unparsed(cells: pd.Series, failed: Bools) -> pd.Series:
    """The cells that failed to parse, other than those that stand for a missing value."""
    if not failed.any():
        return cells.iloc[:0]
    written = cells[failed].dropna()
    return written.loc[[str(cell).strip() not in NO_NUMBER for cell in written]]


def _without_accounting_marks(cell: str) -> str:
    """A spreadsheet's accounting format writes zero as `$ -`, and a negative amount as `$ (12)`."""
    if _ACCOUNTING_ZERO.fullmatch(cell):
        return "0"
    return _ACCOUNTING_SIGN.sub(r"\2\1", cell)


def _match(cell: str, mark: str) -> re.Match[str] | None:
    if not cell.isascii():  # no-break spaces, full-width digits, the typographer's minus
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    parts = _GRAMMARS[mark].fullmatch(cell.strip())
    if not parts and not _CURRENCIES.isdisjoint(cell):
        parts = _GRAMMARS[mark].fullmatch(_without_accounting_marks(cell.strip()))
    return parts if parts and (parts["sign"] == "(") == bool(parts["bracket"]) else None
