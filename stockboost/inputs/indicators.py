"""The inputs of a trading strategy's model: indicators of one instrument's bars, and how it is traded."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, ClassVar

from stockboost.checks import check_number
from stockboost.inputs.features import FeatureSettings


@dataclass(frozen=True)
class Indicators:
    kind: ClassVar[str] = "indicators"

    ticker: str
    bar_seconds: int
    features: FeatureSettings = field(default_factory=FeatureSettings)
    #: The stock splits that the user stated: new shares for each old one.
    splits: dict[date, float] = field(default_factory=dict)
    infer_splits: bool = True
    pip: float | None = None
    #: The least probability of the predicted class on which to trade.
    confidence: float = 0.0
    #: The rest are the options of these names. Distances are as typed: `2%`, `30 pips`, `2atr`.
    dead_zone: str | None = None
    stop_loss: str | None = None
    take_profit: str | None = None
    max_bars: int | None = None
    long_only: bool = False
    hold: bool = False

    def __post_init__(self) -> None:
        check_number("bar_seconds", self.bar_seconds, 1, 10**10)
        check_number("confidence", self.confidence, 0, 1)
        for ratio in self.splits.values():
            check_number("A split's ratio", ratio, 1e-6, 1e6)
        if self.max_bars is not None:
            check_number("max_bars", self.max_bars, 1, 1_000_000, whole=True)

    @property
    def exits(self) -> dict[str, Any]:
        """The options for leaving a trade that were given."""
        names = ("stop_loss", "take_profit", "max_bars", "long_only", "hold")
        return {name: value for name in names if (value := getattr(self, name))}
