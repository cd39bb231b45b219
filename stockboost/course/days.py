"""Trading days as the assignment sees them: each stock's move from open to close, and the index's."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from stockboost.arrays import Bools, Floats

#: Class numbers 0 and 1, which stand for the assignment's labels -1 and +1.
DIRECTIONS = ("down", "up")


@dataclass(frozen=True)
class Days:
    #: Oldest first.
    dates: np.ndarray
    tickers: tuple[str, ...]
    #: (days, stocks) of close / open - 1, which no price level, split or unit of volume can change.
    returns: Floats
    index_returns: Floats

    def __len__(self) -> int:
        return len(self.dates)

    @property
    def went_up(self) -> Bools:
        """A flat day did not go up."""
        return self.index_returns > 0

    @property
    def labels(self) -> Floats:
        """+1 for up and -1 for down."""
        return np.where(self.went_up, +1.0, -1.0)

    @property
    def period(self) -> str:
        return f"{self.dates[0]} to {self.dates[-1]}"

    def by_year(self, entries: np.ndarray) -> dict[int, np.ndarray]:
        """Split one entry a day into calendar years."""
        years = self.dates.astype("datetime64[Y]").astype(int) + 1970
        return {int(year): entries[years == year] for year in np.unique(years)}

    def take(self, rows: np.ndarray | slice) -> Days:
        return replace(
            self, dates=self.dates[rows], returns=self.returns[rows], index_returns=self.index_returns[rows]
        )
