"""Signals as the tester takes them, and a user's own: a table of `date,signal` or `date,position`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.data.dated import DatedTable
from stockboost.errors import StockboostError, notices
from stockboost.messages import moment, quoted, some
from stockboost.trading.timeframes import DAY, bar_seconds

if TYPE_CHECKING:
    from stockboost.trading.walkforward import Refit

#: If a larger share of the signals is dated on days without a bar, they were made for other bars.
_MOST_STRAYS = 0.05
_WORDS = {
    **dict.fromkeys(["buy", "long", "up", "true"], 1),
    **dict.fromkeys(["sell", "short", "down"], -1),
    **dict.fromkeys(["hold", "false"], 0),
}
#: In a table of positions, "hold" could mean flat or unchanged, and "sell" flat or short.
_POSITION_WORDS = {"long": 1, "true": 1, "short": -1, "flat": 0, "false": 0}


@dataclass(frozen=True)
class Signals:
    #: 1, -1 or 0 for each bar, known at its close.
    sides: Ints
    #: The first bar that they speak of.
    start: int = 0
    #: A forecast expires; a signal stands until an opposite one; a position of 0 means flat.
    kind: Literal["forecast", "signal", "position"] = "signal"
    #: They speak of the close this many bars later.
    horizon: int = 1
    #: Where they come from, to end a sentence.
    source: str = "with the given signals"
    #: Whether anything but the bars went into them, and so might have looked ahead.
    from_outside: bool = True
    #: The columns of `--features` that give the label away.
    leaks: Sequence[str] = ()
    #: A learner's `probability` of a rise, or its `predicted_return`, for each bar.
    estimates: Mapping[str, Floats] = field(default_factory=dict)
    refits: Sequence[Refit] = ()
    #: Of the latest model, by feature, the largest first.
    importances: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class OwnSignals:
    """A user's table, checked, for one instrument or many."""

    table: DatedTable
    kind: Literal["signal", "position"]
    #: By the table's rows; NaN for an empty cell.
    sides: pd.Series

    @classmethod
    def from_table(cls, table: DatedTable, kind: Literal["signal", "position"]) -> OwnSignals:
        named = [name for name in table.values if name.casefold().strip("<>") in (kind, f"{kind}s")]
        if len(columns := named or list(table.values)) != 1:
            raise StockboostError(
                f"{table.name} needs the columns date and {kind}, but beside the date it has "
                f"{some(columns) or 'none'}. For many instruments, give rows of date, ticker and {kind}."
            )
        cells = table.values[columns[0]]
        sides = pd.to_numeric(cells.astype(object), errors="coerce").astype(float)
        if cells.dtype.kind == "O":
            words = _WORDS if kind == "signal" else _POSITION_WORDS
            sides = sides.fillna(cells.astype(str).str.casefold().map(words).astype(float))
        if (wrong := cells.notna() & ~sides.isin([1, -1, 0])).any():
            meanings = (
                "to buy, -1 to sell or 0 for neither"
                if kind == "signal"
                else "for long, -1 for short or 0 for flat"
            )
            row = wrong.idxmax()
            raise StockboostError(
                f"{table.place(row)}: the {kind} is {quoted(cells[row])}. Write 1 {meanings}."
            )
        if kind == "position" and sides.hasnans:
            notices.info(
                f"{table.place(sides.isna().idxmax())} has no position, so the one before it stands. Write 0 "
                f"for flat. Empty cells: {sides.isna().sum():,}."
            )
        return cls(table, kind, sides)

    def on(
        self,
        bars: pd.DataFrame,
        traded: pd.DataFrame,
        *,
        horizon: int = 1,
        has_exit: bool = False,
        alone: bool = True,
    ) -> Signals:
        """Lay them on the `bars` that were prepared from `traded`.

        `has_exit` says that a stop, a target or a time limit can close a trade; `alone`, that no other
        instrument is being tested.
        """
        dates = self._dates_of(str(traded["ticker"].iloc[0]), alone)
        sides = self.sides[dates.index]
        self._check(dates, sides, bars)
        if not self.table.has_times and bar_seconds(bars) >= DAY:  # daily bars may be stamped with an hour
            bars, traded = (own[["date"]].assign(date=own["date"].dt.normalize()) for own in (bars, traded))
        places = self._places(dates, bars, traded)
        laid = pd.Series(np.nan, range(len(bars)))
        if self.kind == "position":
            # A position from before the first bar still stands.
            places = places.reindex(dates.index[dates <= bars["date"].iloc[-1]], fill_value=0)
            latest = sides[places.index].groupby(places).last()
        else:
            if not has_exit:
                self._refuse_positions(sides.dropna())
            latest = sides[places.index].where(sides != 0).groupby(places).last()
        if latest.empty:
            first, last = map(moment, bars["date"].to_numpy()[[0, -1]])
            raise StockboostError(
                f"{self.table.name} has no {self.kind} within the bars, which run from {first} to {last}."
            )
        laid[latest.index] = latest
        by_bar = (laid.ffill() if self.kind == "position" else laid).fillna(0).to_numpy(np.int8)
        return Signals(
            by_bar, int(places.min()), self.kind, horizon, f"with the {self.kind}s of {self.table.name}"
        )

    @cached_property
    def _dates_by_ticker(self) -> dict[str, pd.Series]:
        tickers = self.table.tickers
        return {} if tickers is None else dict(list(self.table.dates.groupby(tickers.str.upper())))

    def _dates_of(self, ticker: str, alone: bool) -> pd.Series:
        """The dates of this instrument's rows, oldest first."""
        by_ticker = self._dates_by_ticker
        if not by_ticker or (alone and len(by_ticker) == 1):
            return self.table.dates.sort_values(kind="stable")
        if ticker.upper() not in by_ticker:
            raise StockboostError(
                f"{self.table.name} has no {self.kind} for {ticker}, only for {some(by_ticker)}."
            )
        return by_ticker[ticker.upper()].sort_values(kind="stable")

    def _check(self, dates: pd.Series, sides: pd.Series, bars: pd.DataFrame) -> None:
        # A day's signal may come from its close. On the day's first bar, it would be traded too early.
        if not self.table.has_times and len(dates) > 1 and 0 < bar_seconds(bars) < DAY:
            raise StockboostError(
                f"{self.table.name} gives days, but the bars are shorter. Add each {self.kind}'s time, as "
                "in 2024-01-31 14:00, or test on daily bars with --timeframe 1d."
            )
        if (clashing := sides.notna() & (sides != sides.groupby(dates).transform("first"))).any():
            row = clashing.idxmax()
            raise StockboostError(
                f"{self.table.place(row)}: {moment(dates[row].to_datetime64())} has two different "
                f"{self.kind}s. Remove one."
            )

    def _places(self, dates: pd.Series, bars: pd.DataFrame, traded: pd.DataFrame) -> pd.Series:
        """Each row's bar. A row of a bar that was left out goes to the bar before, and so the same fill."""
        inside = dates[dates.between(*bars["date"].iloc[[0, -1]])]
        if 0 < len(inside) < len(dates) and self.kind == "signal":
            notices.info(
                f"{self.table.name}: signals dated outside the bars are left out: "
                f"{len(dates) - len(inside):,}."
            )
        known = traded if bar_seconds(traded) == bar_seconds(bars) else bars
        if (strays := ~inside.isin(known["date"]) & ~inside.isin(bars["date"])).any():
            row = strays.idxmax()
            found = f"{self.table.place(row)}: no bar is dated {moment(inside[row].to_datetime64())}"
            count = f"{strays.sum():,} of {len(dates):,} match none"
            # Between daily bars the market was shut, so the next open is surely after the row was known.
            is_daily = bar_seconds(bars) == DAY and not self.table.has_times
            if not is_daily or (self.kind == "signal" and strays.sum() > _MOST_STRAYS * len(dates)):
                raise StockboostError(
                    f"{found}. Date each {self.kind} as the bar at whose close it was known ({count})."
                )
            notices.info(f"{found} ({count}). Such a {self.kind} is filled at the next open.")
        return pd.Series(bars["date"].to_numpy().searchsorted(inside.to_numpy(), "right") - 1, inside.index)

    def _refuse_positions(self, sides: pd.Series) -> None:
        returns_to_zero = int(((sides == 0) & (sides.shift(fill_value=0) != 0)).sum())
        if returns_to_zero > 1 and sides[sides != 0].nunique() == 1:
            raise StockboostError(
                f"{self.table.name} goes from {sides[sides != 0].iloc[0]:g} to 0 {returns_to_zero:,} times, "
                "but a signal of 0 closes nothing, so the first trade would never end. If 0 means flat, give "
                "it with --positions. If these are entries, add --stop-loss, --take-profit or --max-bars."
            )
