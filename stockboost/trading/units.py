"""What an indicator's values are measured in, and how to make them comparable across years and instruments.

Later prices and volumes leave the range that a model learned from, so a feature should be free of both.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.trading.indicators import usual_volume

#: How a value depends on the bar at which the file begins: not at all, as a running sum, as a running
#: product, or as the number of a bar.
Origin = Literal["none", "sum", "product", "bar"]

_FROM_ORIGIN = {
    "none": "x",
    "sum": "(x[0] - x[1])",
    "product": "(x[0] / x[1] - 1)",
    "bar": "this bar's number - x",
}


@dataclass(frozen=True)
class Unit:
    #: Doubling every price multiplies the value by 2 to this power; and likewise for volumes.
    price_power: int = 0
    volume_power: int = 0
    #: The value is itself a price, as an average is and a range is not.
    is_price: bool = False
    origin: Origin = "none"

    @property
    def suffix(self) -> str:
        """Ends the name of a column of relative values."""
        if self.is_price:
            return "_vs_price"
        if self.origin != "none":
            return "_bars_ago" if self.origin == "bar" else "_change"
        return "_relative" if self.price_power or self.volume_power else ""

    def relative(self, values: Floats, series: Mapping[str, np.ndarray]) -> Floats:
        if self.is_price:
            return values / series["price"] - 1
        if self.origin == "bar":
            return np.arange(len(values)) - values
        if self.origin == "product":
            return np.append(np.nan, values[1:] / values[:-1] - 1)
        if self.origin == "sum":
            values = np.diff(values, prepend=np.nan)
        if self.price_power:
            values = values / series["price"] ** self.price_power
        if self.volume_power:
            values = values / usual_volume(series["volume"]) ** self.volume_power
        return values

    def as_traded(self, values: Floats, bars: pd.DataFrame) -> Floats:
        """Undo the adjustment of the prices for splits and dividends, and of the volumes for splits."""
        splits = bars["scale"] / bars.get("dividend_factor", 1.0)
        return values / bars["scale"].to_numpy() ** self.price_power * splits.to_numpy() ** self.volume_power

    def relative_formula(self, formula: str) -> str:
        """What `relative` does to the values of `formula`."""
        if self.is_price:
            return f"x / p - 1; x: {formula}"
        divisors = {"p": self.price_power, "the mean of the last 20 volumes": self.volume_power}
        divided = "".join(
            f" / {name}" if power == 1 else f" / {name}^{power}" for name, power in divisors.items() if power
        )
        return f"{_FROM_ORIGIN[self.origin]}{divided}; x: {formula}" if self.suffix else formula


UNITLESS = Unit()
PRICE_LEVEL = Unit(price_power=1, is_price=True)


class Output(NamedTuple):
    """One column of an indicator. In its formula, `p` is the applied price and `p[n]` that of n bars ago."""

    name: str
    formula: str
    unit: Unit
