"""What a learner may see beside the indicators: the user's own columns, and other instruments' returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.data.dated import DatedTable
from stockboost.data.names import PRICES, role_of
from stockboost.data.tickers import ticker_key
from stockboost.errors import StockboostError, notices
from stockboost.inputs.features import FeatureSettings
from stockboost.messages import moment, some
from stockboost.tables.frames import TableError, as_numbers, columns_named, is_text, naming_file
from stockboost.tables.roles import label_horizon
from stockboost.trading.indicators import lagged_returns
from stockboost.trading.timeframes import DAY, bar_seconds


@dataclass(frozen=True)
class OwnFeatures:
    name: str
    #: Oldest first. `tickers` is None if the rows hold for every instrument.
    dates: np.ndarray
    tickers: np.ndarray | None
    values: pd.DataFrame
    #: How long after its date a row is complete.
    seconds: int

    @classmethod
    def from_table(cls, table: DatedTable) -> OwnFeatures:
        values = _feature_columns(table)
        keys = pd.DataFrame({"date": table.dates, "ticker": table.tickers})
        rows = np.argsort(table.dates.to_numpy(), kind="stable")
        if keys.duplicated().any():
            rows = rows[~pd.concat([keys, values], axis="columns").duplicated().to_numpy()[rows]]
            if (repeated := keys.iloc[rows].duplicated()).any():
                raise StockboostError(
                    f"{table.place(repeated.idxmax())} has the date of an earlier row, but other values. "
                    "Keep one row a date, or add a ticker column."
                )
        dates = table.dates.to_numpy("datetime64[s]")[rows]
        seconds = min(bar_seconds(pd.DataFrame({"date": np.unique(dates)})), DAY) if table.has_times else DAY
        tickers = None if table.tickers is None else table.tickers.to_numpy()[rows]
        return cls(table.name, dates, tickers, values.iloc[rows].reset_index(drop=True), seconds)

    def of(self, ticker: str) -> OwnFeatures:
        if self.tickers is None:
            return self
        rows = self._rows_by_ticker.get(ticker_key(ticker), np.arange(0))
        values = self.values.iloc[rows].reset_index(drop=True)
        return OwnFeatures(f"{self.name} (ticker {ticker})", self.dates[rows], None, values, self.seconds)

    @cached_property
    def _rows_by_ticker(self) -> dict[str, Ints]:
        return {ticker_key(name): rows for name, rows in self.values.groupby(self.tickers).indices.items()}


@dataclass(frozen=True)
class Extras:
    own: OwnFeatures | None = None
    #: Each other instrument's `date` and `close`, adjusted for splits.
    others: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    def of(self, ticker: str) -> Extras:
        """Those that hold for one instrument."""
        return replace(self, own=self.own.of(ticker)) if self.own else self

    def own_features(self, bars: pd.DataFrame, settings: FeatureSettings) -> tuple[pd.DataFrame, int]:
        """The latest row known at each bar's close, and the first bar that has one."""
        if self.own is None:
            raise StockboostError(
                f"The strategy learned from {some(settings.own_columns)}. Give them with --features."
            )
        assert self.own.tickers is None, "choose an instrument with `of`"
        with naming_file(Path(self.own.name)):
            values = self.own.values[columns_named(self.own.values, settings.own_columns)]
        rows = latest_known(self.own.dates, self.own.seconds, bars)
        _check_overlap(self.own.name, self.own.dates, bars)
        if _ends_early(self.own.dates, bars):
            notices.warning("The rows of --features end before the bars do. The last is used from then on.")
        known = values.set_axis(settings.own_columns, axis="columns").reindex(rows).reset_index(drop=True)
        return known, int((rows < 0).sum())

    def other_returns(self, bars: pd.DataFrame, settings: FeatureSettings) -> dict[str, Floats]:
        columns = {}
        for name in settings.others:
            if name not in self.others:
                raise StockboostError(
                    f"The strategy learned from the returns of {name}. Give its bars with --with."
                )
            dates, closes = (self.others[name][role].to_numpy() for role in ("date", "close"))
            _check_overlap(name, dates, bars)
            rows = latest_known(dates, bar_seconds(self.others[name]), bars)
            # Of shorter bars only the last in each of ours is kept, so that the returns span our bars.
            kept = np.union1d(np.arange(rows[0]), rows[rows >= 0])
            places = np.searchsorted(kept, rows)
            returns = lagged_returns(closes[kept], settings.other_lags)
            is_known = (rows >= 0) & (bars["date"].to_numpy() <= _next_row_due(dates))
            if _ends_early(dates, bars):
                notices.warning(
                    f"The bars of {name} end on {moment(dates[-1])}. Its later returns are missing."
                )
            for column, values in zip(other_columns(name, settings), returns, strict=True):
                columns[column] = np.where(is_known, values[places], np.nan)
        return columns


NO_EXTRAS = Extras()


def other_columns(name: str, settings: FeatureSettings) -> list[str]:
    return [f"{name}_return_{lag}" for lag in range(1, settings.other_lags + 1)]


def latest_known(dates: np.ndarray, seconds: int, bars: pd.DataFrame) -> Ints:
    """For each bar, the last of these rows that is complete at its close, or -1. A row lasts `seconds`.

    A row that is longer than the bars, as a day is than an hour, counts from the first bar after it.
    """
    bar_dates, bar_length = bars["date"].to_numpy("datetime64[s]"), bar_seconds(bars) or DAY
    dates = dates.astype("datetime64[s]")
    if seconds > bar_length:
        ends = _closing_times(dates, seconds) + np.timedelta64(max(seconds - DAY, 0), "s")
        return np.searchsorted(ends, bar_dates, "right") - 1
    ends = _closing_times(dates, seconds or bar_length)
    return np.searchsorted(ends, _closing_times(bar_dates, bar_length), "right") - 1


def _closing_times(dates: np.ndarray, seconds: int) -> np.ndarray:
    """Never after midnight: a week or a month may be dated by its last day."""
    midnights = (dates.astype("datetime64[D]") + 1).astype("datetime64[s]")
    return np.minimum(dates + np.timedelta64(seconds, "s"), midnights)


def _next_row_due(dates: np.ndarray) -> np.datetime64:
    """By when another row would have been complete, at the slowest pace seen, had the rows gone on."""
    return dates[-1] + 2 * np.append(np.diff(dates), np.timedelta64(1, "D")).max()


def _ends_early(dates: np.ndarray, bars: pd.DataFrame) -> bool:
    return bool(_next_row_due(dates) < bars["date"].to_numpy()[-1])


def _check_overlap(name: str, dates: np.ndarray, bars: pd.DataFrame) -> None:
    if not len(dates):
        raise TableError(f"{name} has no rows. Check the spelling of its tickers.")
    first, last = bars["date"].to_numpy()[[0, -1]]
    if dates[0] > last or dates[-1] < first.astype("datetime64[D]"):
        raise TableError(
            f"{name} runs from {moment(dates[0])} to {moment(dates[-1])}, and the bars from {moment(first)} "
            f"to {moment(last)}. Give dates that overlap."
        )


def _feature_columns(table: DatedTable) -> pd.DataFrame:
    """Numbers and categories. The file of bars may itself be given, for the columns beside its prices."""
    roles = {name: role_of(name) for name in table.values}
    values = table.values.select_dtypes(exclude=["datetime", "datetimetz"])
    if set(roles.values()) >= set(PRICES):
        values = values[[name for name in values if not roles[name]]]
    if labels := [name for name in values if label_horizon(name)]:
        notices.warning(f"{table.name}: {some(labels)} is left out, as its name says that it looks ahead.")
        values = values.drop(columns=labels)
    if values.empty:
        raise StockboostError(f"{table.name} has no features: it needs a date and columns of your own.")
    with naming_file(Path(table.name)):
        return pd.DataFrame(
            {
                name: column.astype("category")
                if is_text(column.dtype)
                else as_numbers(column.to_frame())[:, 0]
                for name, column in values.items()
            },
            values.index,
        )
