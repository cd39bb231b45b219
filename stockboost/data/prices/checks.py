"""Whether bars can be what they claim to be. No row is left out unreported, and few are left out at all."""

from collections.abc import Mapping, Sequence
from datetime import date
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Bools, Ints
from stockboost.data.names import PRICES
from stockboost.data.prices.request import NAMELESS, Period, Request
from stockboost.data.values.numbers import unparsed
from stockboost.errors import StockboostError, notices
from stockboost.messages import Origin, moment, quoted, some

#: Columns of one length: line, ticker (its number in a `TickerFilter`), date, prices, volume and any extras.
BarArrays = dict[str, np.ndarray]

#: Adjusted prices carry this much rounding.
NOISE = 1e-6
#: Real files have some opens and closes just outside the day's range. Further out, it is a wrong number.
_TOLERATED_EXCESS = 0.05
#: The share of a file's rows that may be left out, if that is more than one row.
MAX_LOSS = 0.05


class FaultKind(Enum):
    #: A date with no price at all, as vendors write for a holiday or before a listing. No data is lost.
    NO_PRICES = auto()
    NEGATIVE = auto()
    BROKEN = auto()


class Fault(NamedTuple):
    kind: FaultKind
    lines: Ints
    tickers: Ints
    dates: np.ndarray
    cause: str  #: as it is on the first of the lines


def broken_rows(bars: BarArrays, cells: Mapping[str, pd.Series], short: Sequence[int]) -> list[Fault]:
    """The rows that are not whole bars, each under its first fault."""
    prices = [role for role in PRICES if role in bars]
    tests = {
        "date": ("a date", ~np.isnat(bars["date"])),
        "ticker": ("a ticker", bars["ticker"] != NAMELESS),
        **{role: ("a positive number", (bars[role] > 0) & (bars[role] < np.inf)) for role in prices},
    }
    if not short and all(passed.all() for _, passed in tests.values()):
        return []

    seen = np.isin(bars["line"], short)
    faults = [_fault(FaultKind.BROKEN, bars, seen, "the row has too few cells")] if seen.any() else []
    empty = np.all([np.isnan(bars[role]) for role in prices], axis=0)
    for role in prices:
        empty &= ~np.isin(bars["line"], unparsed(cells[role], empty).index)
    negative = np.any([bars[role] < 0 for role in prices], axis=0)
    kinds = {FaultKind.NO_PRICES: empty, FaultKind.NEGATIVE: negative}
    kinds[FaultKind.BROKEN] = ~(empty | negative)
    for role, (expected, passed) in tests.items():
        for kind, rows in kinds.items():
            if (failed := rows & ~passed & ~seen).any():
                row = int(failed.argmax())
                subject = "the date" if role == "date" else f"the {role} of {moment(bars['date'][row])}"
                text = _as_written(cells, role, row)
                cause = f"{subject} is {quoted(text)}, not {expected}" if text else f"{subject} is missing"
                faults.append(_fault(kind, bars, failed, cause))
        seen = seen | ~passed
    return faults


def impossible_ranges(origin: Origin, bars: BarArrays) -> list[Fault]:
    """The bars whose high and low fail to enclose them by more than a little."""
    opens, highs, lows, closes = (bars[role] for role in PRICES)
    if not ((opens > highs) | (closes > highs) | (opens < lows) | (closes < lows)).any():
        return []
    excess = np.maximum(
        np.log(np.maximum(opens, closes)) - np.log(highs), np.log(lows) - np.log(np.minimum(opens, closes))
    )
    outside = excess > NOISE
    inverted = outside & (highs < lows)
    far = ~inverted & (excess > _TOLERATED_EXCESS)
    if (near := outside & ~inverted & ~far).any():
        notices.info(f"{origin.at(*bars['line'][near])}: open or close just beyond the high or low. Kept.")
    causes = {"the high is below the low": inverted, "the open or close is far beyond the high or low": far}
    return [
        _fault(FaultKind.BROKEN, bars, rows, f"{cause} on {moment(bars['date'][rows][0])}")
        for cause, rows in causes.items()
        if rows.any()
    ]


def without(bars: BarArrays, faults: Sequence[Fault]) -> BarArrays:
    if not faults:
        return bars
    sound = ~np.isin(bars["line"], np.concatenate([fault.lines for fault in faults]))
    return {name: column[sound] for name, column in bars.items()}


def report_faults(
    origin: Origin, faults: Sequence[Fault], rows: int, request: Request, any_sound: bool
) -> None:
    """Refuse the file, or say which of its `rows` are left out."""

    def place(fault: Fault, shown: int | None = None) -> str:
        numbers = pd.unique(fault.tickers[:shown])
        tickers = [request.ticker_filter.names[number] for number in numbers if number != NAMELESS]
        return origin.at(*np.unique(fault.lines[:shown])) + (f" ({some(tickers)})" if tickers else "")

    by_kind = {kind: [fault for fault in faults if fault.kind is kind] for kind in FaultKind}
    negative = by_kind[FaultKind.NEGATIVE]
    if request.traded_days and negative:
        traded = _within(_joined(negative), request.traded_days)
        if len(traded.lines):
            days = some([moment(day) for day in np.unique(traded.dates)])
            raise StockboostError(
                f"{place(traded)}: a price is negative, on {days}. No return can be measured across such a "
                "bar. Correct the rows, or choose a period without them with --from or --to."
            )
    if faults and (request.strict or not any_sound):
        raise StockboostError(f"{place(faults[0], 1)}: {faults[0].cause}. Correct the row.")
    lost = ([] if request.traded_days else negative) + by_kind[FaultKind.BROKEN]
    if (count := sum(len(fault.lines) for fault in lost)) > max(1, MAX_LOSS * rows):
        fault = max(lost, key=lambda fault: len(fault.lines))
        raise StockboostError(
            f"{origin}: {count:,} of its {rows:,} rows are not sound bars, too many to leave out. "
            f"{place(fault)}: on the first, {fault.cause}. Correct or remove them."
        )
    empty = by_kind[FaultKind.NO_PRICES]
    for fault in ([_joined(empty)] if empty else []) + negative + by_kind[FaultKind.BROKEN]:
        what = f"{len(fault.lines):,} rows. On the first," if len(fault.lines) > 1 else "because"
        notices.warning(f"{place(fault)}: left out {what} {fault.cause}.")


def _as_written(cells: Mapping[str, pd.Series], role: str, row: int) -> str:
    parts = ["date", "time"] if role == "date" else [role]
    written = [cells[part].iloc[row] for part in parts if part in cells]
    return " ".join(str(cell).removesuffix(".0") for cell in written if pd.notna(cell))


def _fault(kind: FaultKind, bars: BarArrays, rows: Bools, cause: str) -> Fault:
    return Fault(kind, bars["line"][rows], bars["ticker"][rows], bars["date"][rows], cause)


def _within(fault: Fault, period: Period) -> Fault:
    days, (first, last) = fault.dates.astype("datetime64[D]"), period
    rows = (days >= np.datetime64(first or date.min, "D")) & (days <= np.datetime64(last or date.max, "D"))
    return fault._replace(lines=fault.lines[rows], tickers=fault.tickers[rows], dates=fault.dates[rows])


def _joined(faults: Sequence[Fault]) -> Fault:
    return faults[0]._replace(
        lines=np.concatenate([fault.lines for fault in faults]),
        tickers=np.concatenate([fault.tickers for fault in faults]),
        dates=np.concatenate([fault.dates for fault in faults]),
    )
