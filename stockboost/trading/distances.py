"""Distances between prices as traders type them: `5`, `2%`, `50pips` or `2atr`, and ranges of them."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.errors import StockboostError
from stockboost.messages import quoted
from stockboost.trading.instrument import Instrument

Unit = Literal["", "%", "pips", "atr"]

#: Prices that differ by less than this share of themselves are the same price.
NOISE = 1e-9
MAX_STEPS = 200

_DISTANCE = re.compile(r"(\d{1,12}(?:\.\d{0,15})?|\.\d{1,15})(e-\d\d?)?\s*(%|pips?|atr)?", re.IGNORECASE)
_UNITS: dict[str, Unit] = {"": "", "%": "%", "pip": "pips", "pips": "pips", "atr": "atr"}


@dataclass(frozen=True)
class Distance:
    amount: float
    unit: Unit = ""
    #: The pip, in price units. Only a distance in pips needs it.
    pip: float = 1.0

    @property
    def fixed(self) -> float:
        """The part in price units. Of `fixed`, `share` and `atrs`, two are 0."""
        return self.amount * self.pip if self.unit in ("", "pips") else 0.0

    @property
    def share(self) -> float:
        return self.amount / 100 if self.unit == "%" else 0.0

    @property
    def atrs(self) -> float:
        return self.amount if self.unit == "atr" else 0.0

    def on(self, bars: pd.DataFrame, price: str = "close") -> Floats:
        """The distance from each bar's `price`, in the units of the prepared bars."""
        if self.unit == "atr":
            return self.amount * known_atr(bars, price)
        if not self.amount:
            return np.zeros(len(bars))
        return (
            self.share * bars[price].to_numpy() if self.unit == "%" else self.fixed * bars["scale"].to_numpy()
        )

    def __str__(self) -> str:
        return f"{self.amount:.12g}{' pips' if self.unit == 'pips' else self.unit}"


def known_atr(bars: pd.DataFrame, price: str) -> Floats:
    """At a close, the bar's own average true range is known; at an open, only that of the bar before."""
    ranges = bars["atr"].to_numpy()
    return ranges if price == "close" else np.append(0.0, ranges)[:-1]


def in_unit(amount: float, unit: Unit, instrument: Instrument) -> Distance:
    return Distance(amount, unit, instrument.pip if unit == "pips" else 1.0)


def parse_distance(option: str, text: str, instrument: Instrument) -> Distance:
    amount, unit = _amount_and_unit(option, text)
    return _checked(option, in_unit(float(amount), unit, instrument), instrument)


def parse_commission(text: str) -> Distance:
    amount, unit = _amount_and_unit("--commission", text)
    if unit not in ("", "%"):
        raise StockboostError(
            f"--commission is money (3.5) or percent (0.1%). Add {unit} to --spread instead."
        )
    return Distance(float(amount), unit)


def parse_exits(option: str, text: str, instrument: Instrument) -> list[Distance | None]:
    """One distance, a list (`20,40,80pips`) or a range (`FIRST:LAST:STEP`). As in MetaTrader, 0 is none."""
    if re.fullmatch(r"\d+,\d+ ?%?", text.strip()):
        raise StockboostError(
            f"{option} {text} may be one number or two. Write {text.replace(',', '.')} for one, or "
            f"'{text.replace(',', ', ')}' for two."
        )
    is_range = ":" in text
    parts = [_amount_and_unit(option, part) for part in text.split(":" if is_range else ",")]
    amounts, units = [amount for amount, _ in parts], {unit for _, unit in parts if unit}
    if len(units) > 1:
        raise StockboostError(f"{option} {text} mixes units. Give every value in the same one.")
    if is_range:
        amounts = _range(option, text, amounts)
    elif amounts != sorted(set(amounts)) or (len(amounts) > 1 and not amounts[0]):
        raise StockboostError(
            f"{option} {text} is not a rising list of distances above 0, such as 20,40,80pips."
        )
    if len(amounts) > MAX_STEPS:
        raise StockboostError(f"{option} may have up to {MAX_STEPS} values. Take a larger step.")
    unit: Unit = units.pop() if units else ""
    distances = [_checked(option, in_unit(float(amount), unit, instrument), instrument) for amount in amounts]
    return [distance if distance.amount else None for distance in distances]


def _range(option: str, text: str, amounts: list[Decimal]) -> list[Decimal]:
    if len(amounts) != 3 or not 0 < amounts[0] <= amounts[1] or not amounts[2]:
        raise StockboostError(f"{option} {text} is not a range FIRST:LAST:STEP above 0, as 10:100:10pips is.")
    first, last, step = amounts
    return [first + step * count for count in range(min(int((last - first) / step), MAX_STEPS) + 1)]


def _amount_and_unit(option: str, text: str) -> tuple[Decimal, Unit]:
    match = _DISTANCE.fullmatch(text.strip())
    if not match:
        raise StockboostError(
            f"{option}: {quoted(text)} is not a distance. Give price units (0.5), percent (2%), pips "
            "(50pips) or average true ranges (2atr); a range is written 10:100:10pips."
        )
    return Decimal(match[1] + (match[2] or "")), _UNITS[(match[3] or "").lower()]


def _checked(option: str, distance: Distance, instrument: Instrument) -> Distance:
    """A currency trader who types 30 means pips, and would get a stop that no price ever reaches."""
    if instrument.is_pair and not distance.unit and distance.amount > instrument.first_price / 10:
        raise StockboostError(
            f"{option} {distance} is in price units, which is {distance.amount / instrument.pip:,.0f} pips "
            f"of {instrument.name}. For pips, write {distance}pips."
        )
    return distance
