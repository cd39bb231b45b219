"""Whether bars can be what they claim to be. No row is left out without a word."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Bools, Ints
from stockboost.data.names import PRICES
from stockboost.data.tickers import NAMELESS
from stockboost.errors import StockboostError, notices
from stockboost.messages import lines, moment, quoted, some

#: Columns of one length: line, date, ticker (its number in a `Selection`), prices, volume, perhaps spread.
Bars = dict[str, np.ndarray]

#: Adjusted prices carry this much rounding.
_NOISE = 1e-6
#: Real files have some opens and closes just outside the day's range. Further out, it is a wrong number.
_SLIP = 0.05


class Fault(NamedTuple):
    lines: Ints
    tickers: Ints
    cause: str  #: as it is on the first of the lines


def broken_rows(bars: Bars, cells: Mapping[str, pd.Series], short: Sequence[int]) -> list[Fault]:
    """The rows that are not whole bars, each under its first fault."""
    seen = np.isin(bars["line"], short) if short else np.zeros(len(bars["line"]), dtype=bool)
    faults = [_fault(bars, seen, "the row has too few cells")] if seen.any() else []
    tests = [
        ("date", "a date", ~np.isnat(bars["date"])),
        ("ticker", "a ticker", bars["ticker"] != NAMELESS),
        *((role, "a positive number", (bars[role] > 0) & (bars[role] < np.inf)) for role in PRICES),
    ]
    for role, expected, passed in tests:
        if not (passed | seen).all():
            failed = ~(passed | seen)
            row = int(failed.argmax())
            subject = "the date" if role == "date" else f"the {role} of {moment(bars['date'][row])}"
            text = _as_written(cells, role, row)
            cause = f"{subject} is {quoted(text)}, not {expected}" if text else f"{subject} is missing"
            faults.append(_fault(bars, failed, cause))
            seen = seen | failed
    return faults


def impossible_ranges(file: str, bars: Bars, mixes_adjusted: bool) -> list[Fault]:
    """Refuse a file whose highs and lows mostly fail to enclose its bars; else name the bars that fail."""
    opens, highs, lows, closes = (bars[role] for role in PRICES)
    if not ((opens > highs) | (closes > highs) | (opens < lows) | (closes < lows)).any():
        return []
    excess = np.maximum(
        np.log(np.maximum(opens, closes)) - np.log(highs), np.log(lows) - np.log(np.minimum(opens, closes))
    )
    outside = excess > _NOISE
    if mixes_adjusted and outside.mean() > 0.01:
        raise StockboostError(
            f"{file}, line {bars['line'][outside][0]}: the adjusted prices do not fit the unadjusted ones "
            "beside them. Download the file with open, high, low and close all adjusted, or none."
        )
    if outside.mean() > 0.5 and outside.sum() > 1:
        example = ", ".join(f"{role} {bars[role][outside][0]:.8g}" for role in PRICES)
        raise StockboostError(
            f"{file}: the columns seem mislabelled. On {outside.mean():.0%} of the rows the high and low do "
            f"not enclose the bar; line {bars['line'][outside][0]} has {example}. "
            "Give the true order, such as --columns date,close,open,high,low,volume."
        )
    inverted = outside & (highs < lows)
    far = ~inverted & (excess > _SLIP)
    if (near := outside & ~inverted & ~far).any():
        notices.info(f"{file}, {lines(bars['line'][near])}: open or close just beyond the high or low. Kept.")
    causes = {"the high is below the low": inverted, "the open or close is far beyond the high or low": far}
    return [
        _fault(bars, rows, f"{cause} on {moment(bars['date'][rows][0])}")
        for cause, rows in causes.items()
        if rows.any()
    ]


def tell_of_faults(file: str, faults: Sequence[Fault], names: Sequence[str], fatal: bool) -> None:
    for fault in faults:
        shown = 1 if fatal else len(fault.lines)
        tickers = [names[number] for number in pd.unique(fault.tickers[:shown]) if number != NAMELESS]
        place = f"{file}, {lines(fault.lines[:shown])}" + (f" ({some(tickers)})" if tickers else "")
        if fatal:
            raise StockboostError(f"{place}: {fault.cause}. Correct the row.")
        what = f"{shown:,} rows. On the first," if shown > 1 else "because"
        notices.warning(f"{place}: left out {what} {fault.cause}.")


def _as_written(cells: Mapping[str, pd.Series], role: str, row: int) -> str:
    parts = ["date", "time"] if role == "date" else [role]
    written = [cells[part].iloc[row] for part in parts if part in cells]
    return " ".join(str(cell).removesuffix(".0") for cell in written if pd.notna(cell))


def _fault(bars: Bars, rows: Bools, cause: str) -> Fault:
    return Fault(bars["line"][rows], bars["ticker"][rows], cause)
