"""What is being traded, as far as its name tells: its pip, its lot, and the currency of the account."""

import re
from dataclasses import dataclass
from functools import cached_property

from stockboost.errors import notices

_CURRENCY = (
    "USD|EUR|JPY|GBP|CHF|AUD|CAD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|TRY|ZAR|MXN|SGD|HKD|CNH|CNY|ILS|INR|BRL|RUB"
)
# Vendors decorate the name: EURUSD_H1, EUR/USD, EURUSD60, EURUSD=X, EURUSDm, DAT_MT_EURUSD_M1.
_PAIR = re.compile(rf"(?<![A-Z])({_CURRENCY})[-_/ .]?({_CURRENCY})(?!T)", re.IGNORECASE)


@dataclass(frozen=True)
class Instrument:
    name: str
    first_price: float
    given_pip: float | None = None

    @cached_property
    def currencies(self) -> tuple[str, str] | None:
        """The base and the quote currency, if the name is that of a pair."""
        match = _PAIR.search(self.name)
        return (match[1].upper(), match[2].upper()) if match else None

    @property
    def is_pair(self) -> bool:
        return self.currencies is not None

    @cached_property
    def pip(self) -> float:
        if self.given_pip:
            return self.given_pip
        if self.currencies:
            return 0.01 if self.currencies[1] in ("JPY", "HUF") else 0.0001
        pip = 0.0001 if self.first_price < 10 else 0.01
        notices.info(f"{self.name} names no currency pair, so a pip is taken as {pip:g}. --pip sets it.")
        return pip

    @property
    def account_currency(self) -> str | None:
        """Dollars if the pair has them, else its base currency: the only rates at hand are its own."""
        return self.currencies and ("USD" if "USD" in self.currencies else self.currencies[0])

    @property
    def needs_conversion(self) -> bool:
        """Whether profits arise in another currency than the account's, as yen do on USDJPY."""
        return self.currencies is not None and self.currencies[1] != self.account_currency

    @property
    def usual_contract(self) -> float:
        return 100_000 if self.is_pair else 1

    @property
    def usual_leverage(self) -> float:
        return 100 if self.is_pair else 1
