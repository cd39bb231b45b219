"""What is being traded, as far as its name tells: its pip, its lot, and the currency of the account."""

import re
from dataclasses import dataclass
from functools import cached_property

from stockboost.errors import notices

_CURRENCY = (
    "USD|EUR|JPY|GBP|CHF|AUD|CAD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|TRY|ZAR|MXN|SGD|HKD|CNH|CNY|ILS|INR|BRL|RUB"
)
#: The ounces in a lot of each metal.
_METALS = {"XAU": 100, "XAG": 5000, "XPT": 100, "XPD": 100}
# Vendors decorate the name: EURUSD_H1, EUR/USD, EURUSD60, EURUSD=X, EURUSDm, DAT_MT_EURUSD_M1.
_PAIR = re.compile(rf"(?<![A-Z])({_CURRENCY}|{'|'.join(_METALS)})[-_/ .]?({_CURRENCY})(?!T)", re.IGNORECASE)
# Yahoo leaves out a base of dollars: JPY=X is USDJPY. File names often have another mark for the "=".
_AGAINST_DOLLAR = re.compile(rf"({_CURRENCY})[=_-]X(?![A-Z])", re.IGNORECASE)


@dataclass(frozen=True)
class Instrument:
    name: str
    first_price: float
    given_pip: float | None = None

    @cached_property
    def currencies(self) -> tuple[str, str] | None:
        """The base and the quote currency, if the name is that of a pair."""
        if match := _PAIR.search(self.name):
            return match[1].upper(), match[2].upper()
        match = _AGAINST_DOLLAR.match(self.name)
        return ("USD", match[1].upper()) if match else None

    @property
    def metal(self) -> str | None:
        return self.currencies[0] if self.currencies and self.currencies[0] in _METALS else None

    @property
    def is_pair(self) -> bool:
        return self.currencies is not None

    @cached_property
    def pip(self) -> float:
        if self.given_pip:
            return self.given_pip
        if self.currencies:
            return 0.01 if self.metal or self.currencies[1] in ("JPY", "HUF") else 0.0001
        pip = 0.0001 if self.first_price < 10 else 0.01
        notices.info(f"{self.name} names no currency pair, so a pip is taken as {pip:g}. --pip sets it.")
        return pip

    @property
    def account_currency(self) -> str | None:
        """Dollars if the pair has them, else its first currency: the only rates at hand are its own."""
        if not self.currencies:
            return None
        base, quote = self.currencies
        return quote if quote == "USD" or self.metal else base

    @property
    def needs_conversion(self) -> bool:
        """Whether profits arise in another currency than the account's, as yen do on USDJPY."""
        return self.currencies is not None and self.currencies[1] != self.account_currency

    @property
    def usual_contract(self) -> float:
        if self.metal:
            return _METALS[self.metal]
        return 100_000 if self.is_pair else 1

    @property
    def usual_leverage(self) -> float:
        return 100 if self.is_pair else 1
