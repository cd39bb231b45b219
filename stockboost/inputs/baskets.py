"""The inputs of the assignment's model: one day's returns of some stocks, and weighted sums of them."""

from dataclasses import dataclass, field
from typing import ClassVar

from stockboost.data.options import ReadOptions


@dataclass(frozen=True)
class Baskets:
    kind: ClassVar[str] = "baskets"

    tickers: tuple[str, ...]
    #: For each basket, the weight of each ticker.
    baskets: dict[str, dict[str, float]] = field(default_factory=dict)
    #: How the training files were read.
    reading: ReadOptions = field(default_factory=ReadOptions)
