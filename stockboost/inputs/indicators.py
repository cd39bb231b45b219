"""The inputs of a trading strategy's model: indicators of one instrument's bars."""

from dataclasses import dataclass, field
from datetime import date
from typing import ClassVar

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
    #: The least probability of the predicted class on which to trade.
    confidence: float = 0.0

    def __post_init__(self) -> None:
        check_number("bar_seconds", self.bar_seconds, 1, 10**10)
        check_number("confidence", self.confidence, 0, 1)
        for ratio in self.splits.values():
            check_number("A split's ratio", ratio, 1e-6, 1e6)
