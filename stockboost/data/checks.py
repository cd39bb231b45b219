"""Whether bars can be what they claim to be. No row is left out without a word."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Bools
from stockboost.data.messages import lines, quoted, some
from stockboost.data.names import PRICES
from stockboost.errors import StockboostError, notices

#: Adjusted prices carry this much rounding.
_NOISE = 1e-6
#: Real files have some opens and closes just outside the day's range. Further out, it is a wrong number.
_SLIP = 0.05


class Fault(NamedTuple):
    lines: list[int]
    tickers: list[str]
    cause: str  #: of the first of the lines


def find_faults(bars: pd.DataFrame, cells: Mapping[str, pd.Series], short: Sequence[int]) -> list[Fault]:
    """The rows that are not whole bars, each under its first fault."""
    tests = [
        ("", "too few cells", bars.index.isin(short)),
        ("date", "a date", np.isnat(bars["date"].to_numpy())),
        ("ticker", "a ticker", (bars["ticker"] == "").to_numpy()),
        *((role, "a positive number", ~_is_positive(bars[role].to_numpy())) for role in PRICES),
    ]
    faults, seen = [], np.zeros(len(bars), dtype=bool)
    for role, expected, failed in tests:
        if (new := failed & ~seen).any():
            cause = _cause(role, expected, cells, bars.index[new.argmax()]) if role else expected
            faults.append(_fault(bars, new, cause))
            seen |= new
    return faults


def check_ranges(file: str, bars: pd.DataFrame, mixes_adjusted: bool) -> list[Fault]:
    """Refuse a file whose highs and lows mostly fail to enclose its bars; else name the bars that fail."""
    opens, highs, lows, closes = (bars[role].to_numpy() for role in PRICES)
    top, bottom = np.maximum(opens, closes), np.minimum(opens, closes)
    outside = (top > highs * (1 + _NOISE)) | (bottom < lows * (1 - _NOISE))
    if not outside.any():
        return []
    whole = np.logical_and.reduce([_is_positive(prices) for prices in (opens, highs, lows, closes)])
    outside &= whole
    share = outside.sum() / max(whole.sum(), 1)
    if mixes_adjusted and share > 0.01:
        raise StockboostError(
            f"{file}, line {bars.index[outside.argmax()]}: the adjusted prices do not fit the unadjusted "
            "ones beside them. Download the file with open, high, low and close all adjusted, or none."
        )
    if share > 0.5 and outside.sum() > 1:
        first = bars[outside].iloc[0]
        raise StockboostError(
            f"{file}: the columns seem mislabelled. On {share:.0%} of the rows the high and low do not "
            f"enclose the bar; line {first.name} has {', '.join(f'{r} {first[r]:.8g}' for r in PRICES)}. "
            "Give the true order, such as --columns date,close,open,high,low,volume."
        )
    inverted = outside & (highs < lows)
    far = outside & ~inverted & ((top > highs * (1 + _SLIP)) | (bottom < lows * (1 - _SLIP)))
    if (near := outside & ~inverted & ~far).any():
        notices.info(f"{file}, {lines(bars.index[near])}: open or close just beyond the high or low. Kept.")
    causes = {"the high is below the low": inverted, "the open or close is far beyond the high or low": far}
    return [_fault(bars, rows, cause) for cause, rows in causes.items() if rows.any()]


def tell_of_faults(file: str, faults: Sequence[Fault], fatal: bool) -> None:
    for fault in faults:
        whose = f" ({some(fault.tickers)})" if fault.tickers else ""
        if fatal:
            first = f" ({fault.tickers[0]})" if fault.tickers else ""
            raise StockboostError(f"{file}, line {fault.lines[0]}{first}: {fault.cause}. Correct the row.")
        count = f"{len(fault.lines):,} rows" if len(fault.lines) > 1 else "a row"
        cause = f"on the first, {fault.cause}" if len(fault.lines) > 1 else fault.cause
        notices.warning(f"{file}, {lines(fault.lines)}{whose}: left out {count}; {cause}.")


def _is_positive(prices: np.ndarray) -> Bools:
    return (prices > 0) & (prices < np.inf)


def _cause(role: str, expected: str, cells: Mapping[str, pd.Series], line: int) -> str:
    written = [cells[part][line] for part in (role, "time" if role == "date" else role) if part in cells]
    text = " ".join(dict.fromkeys(str(cell).removesuffix(".0") for cell in written if pd.notna(cell)))
    day = cells["date"][line]
    when = f" of {str(day).removesuffix('.0')[:30]}" if role != "date" and pd.notna(day) else ""
    return f"the {role}{when} is {quoted(text)}, not {expected}" if text else f"the {role}{when} is missing"


def _fault(bars: pd.DataFrame, rows: Bools, cause: str) -> Fault:
    tickers = [ticker for ticker in bars["ticker"][rows].unique() if ticker]
    return Fault(bars.index[rows].tolist(), tickers, cause)
