"""When a portfolio is rebalanced."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from stockboost.arrays import Ints
from stockboost.errors import StockboostError
from stockboost.messages import counted, quoted

_UNITS = {"": "bar", "h": "hour", "d": "trading day", "w": "week", "m": "month", "q": "quarter", "y": "year"}
_INTERVAL = re.compile(r"([1-9]\d{0,5})? ?(mo|[hdwmqy]?)")


@dataclass(frozen=True)
class Interval:
    count: int
    unit: str

    @classmethod
    def parse(cls, typed: str | int) -> Self:
        match = _INTERVAL.fullmatch(str(typed).strip().lower())
        if not match or not match[0]:
            raise StockboostError(
                f"--rebalance {quoted(typed)} is not a number of bars (10), hours (4h), trading days (5d), "
                "weeks (1w), months (1m), quarters (1q) or years (1y)."
            )
        return cls(int(match[1] or 1), match[2][:1])

    def closing_bars(self, dates: np.ndarray) -> Ints:
        """The last bar of each interval, finished or not. Trades are made as the next interval opens."""
        intervals = self._unit_numbers(dates) // self.count
        return np.append(np.flatnonzero(np.diff(intervals)), len(dates) - 1)

    def _unit_numbers(self, dates: np.ndarray) -> Ints:
        days, months = (dates.astype(f"datetime64[{unit}]").astype(int) for unit in "DM")
        numbers = {
            "": np.arange(len(dates)),
            "h": dates.astype("datetime64[h]").astype(int),
            "d": np.unique(days, return_inverse=True)[1],
            "w": (days + 3) // 7,  # day 0 was a Thursday
            "m": months,
            "q": months // 3,
            "y": months // 12,
        }
        return numbers[self.unit]

    def __str__(self) -> str:
        return _UNITS[self.unit] if self.count == 1 else counted(self.count, _UNITS[self.unit])
