"""Distances between prices as traders type them: `5`, `2%` or `50pips`, and ranges such as `10:50:10pips`."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from stockboost.arrays import Floats
from stockboost.errors import StockboostError
from stockboost.messages import quoted
from stockboost.trading.instrument import Instrument

Unit = Literal["", "%", "pips"]

#: Prices that differ by less than this share of themselves are the same price.
NOISE = 1e-9
MAX_STEPS = 200

_DISTANCE = re.compile(r"(\d{1,12}(?:\.\d{0,15})?|\.\d{1,15})(e-\d\d?)?\s*(%|pips?)?", re.IGNORECASE)


@dataclass(frozen=True)
class Distance:
    amount: float
    unit: Unit = ""
    #: The pip, in price units. Only a distance in pips needs it.
    pip: float = 1.0

    @property
    def fixed(self) -> float:
        """The part in price units. One of `fixed` and `share` is 0."""
        return 0.0 if self.unit == "%" else self.amount * self.pip

    @property
    def share(self) -> float:
        return self.amount / 100 if self.unit == "%" else 0.0

    def at(self, prices: Floats, scales: Floats) -> Floats:
        """The distance from each of these split-adjusted prices."""
        return self.fixed * scales + self.share * prices

    def __str__(self) -> str:
        return f"{self.amount:g}{' pips' if self.unit == 'pips' else self.unit}"


def in_unit(amount: float, unit: Unit, instrument: Instrument) -> Distance:
    return Distance(amount, unit, instrument.pip if unit == "pips" else 1.0)


def parse_distance(option: str, text: str, instrument: Instrument) -> Distance:
    amount, unit = _amount_and_unit(option, text)
    return _checked(option, in_unit(float(amount), unit, instrument), instrument)


def parse_commission(text: str) -> Distance:
    amount, unit = _amount_and_unit("--commission", text)
    if unit == "pips":
        raise StockboostError("--commission is money (3.5) or percent (0.1%). Add pips to --spread instead.")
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
        raise StockboostError(f"{option} {text} mixes pips and percent. Give every value in one unit.")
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
            f"{option}: {quoted(text)} is not a distance. Give price units (0.5), percent (2%) or pips "
            "(50pips); a range is written 10:100:10pips."
        )
    return Decimal(match[1] + (match[2] or "")), "" if not match[3] else "%" if match[3] == "%" else "pips"


def _checked(option: str, distance: Distance, instrument: Instrument) -> Distance:
    """A currency trader who types 30 means pips, and would get a stop that no price ever reaches."""
    if instrument.is_pair and not distance.unit and distance.amount > instrument.first_price / 10:
        raise StockboostError(
            f"{option} {distance} is in price units, which is {distance.amount / instrument.pip:,.0f} pips "
            f"of {instrument.name}. For pips, write {distance}pips."
        )
    return distance
