"""The inputs of the assignment's model: one day's returns of some stocks, and weighted sums of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from stockboost.arrays import Floats
from stockboost.data.options import ReadOptions
from stockboost.errors import StockboostError

_LARGEST_WEIGHT = 1e6


def return_of(ticker: str) -> str:
    """The name of the feature that is one stock's return."""
    return f"{ticker}.return"


@dataclass(frozen=True)
class Baskets:
    kind: ClassVar[str] = "baskets"

    tickers: tuple[str, ...]
    #: For each basket, the weight of each ticker.
    baskets: dict[str, dict[str, float]] = field(default_factory=dict)
    #: How the training files were read.
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        if not self.tickers or len(set(self.tickers)) < len(self.tickers):
            raise StockboostError("There must be at least one ticker, and none twice.")
        for name, weights in self.baskets.items():
            if weights.keys() != set(self.tickers) or max(map(abs, weights.values())) > _LARGEST_WEIGHT:
                raise StockboostError(f"Basket {name!r} must give each ticker a weight of at most a million.")

    @property
    def feature_names(self) -> tuple[str, ...]:
        return (*self.baskets, *map(return_of, self.tickers))

    def weights(self, names: Sequence[str]) -> Floats:
        """(features, stocks): each named feature as a weighted sum. A single stock is a sum of one."""
        rows = dict(zip(map(return_of, self.tickers), np.eye(len(self.tickers)), strict=True))
        rows |= {name: np.array([held[t] for t in self.tickers]) for name, held in self.baskets.items()}
        if unknown := [name for name in names if name not in rows]:
            raise StockboostError(f"The model's feature {unknown[0]!r} is neither a stock nor a basket.")
        return np.array([rows[name] for name in names])

    def features(self, names: Sequence[str], returns: Floats) -> Floats:
        """(days, features) from (days, stocks). Unlike a matrix product, the same bits on any processor."""
        values = np.zeros((len(returns), len(names)))
        for stock_returns, stock_weights in zip(returns.T, self.weights(names).T, strict=True):
            used = np.flatnonzero(stock_weights)
            values[:, used] += np.multiply.outer(stock_returns, stock_weights[used])
        return values
