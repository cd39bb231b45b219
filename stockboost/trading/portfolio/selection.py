"""From scores to weights."""

from dataclasses import dataclass

import numpy as np

from stockboost.arrays import Floats
from stockboost.checks import check_number
from stockboost.errors import StockboostError


@dataclass(frozen=True)
class Selection:
    """How many of the best are bought, and of the worst sold short. By default, the best fifth are bought."""

    top: int | None = None
    bottom: int = 0

    def check(self, tickers: int) -> None:
        check_number("--bottom", self.bottom, 0, whole=True)
        if self.top is not None:
            check_number("--top", self.top, 0 if self.bottom else 1, whole=True)
        if tickers < 2:
            raise StockboostError("Ranking needs at least two tickers. For one, use backtest.")
        if (wanted := self.bottom + (max(tickers // 5, 1) if self.top is None else self.top)) > tickers:
            raise StockboostError(
                f"--top and --bottom ask for {wanted:,} tickers, and there are {tickers:,}."
            )

    def weights(self, scores: Floats) -> Floats:
        """Equal weights, each side taking half the equity if there are two. Ties go by the tickers' order."""
        counts = np.isfinite(scores).sum(axis=1, keepdims=True)
        top = np.maximum(counts // 5, 1) if self.top is None else self.top
        # While too few tickers are listed, the two sides share them in proportion.
        shorts = np.minimum(self.bottom, counts * self.bottom // (top + self.bottom))
        longs = np.minimum(top, counts - shorts)
        places = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)  # NaN sorts last
        is_long, is_short = places < longs, (counts - shorts <= places) & (places < counts)
        weights = is_long / np.maximum(longs, 1) - is_short / np.maximum(shorts, 1)
        return weights / 2 if self.bottom and self.top != 0 else weights
