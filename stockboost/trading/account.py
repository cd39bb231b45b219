"""The terms of trading: the account, its costs, and how positions are left."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from stockboost.checks import check_number
from stockboost.trading.distances import Distance

#: About 2 pips of EURUSD, or a cent on a share of 50.
DEFAULT_SPREAD = Distance(0.02, "%")
FREE = Distance(0)


class Exits(NamedTuple):
    stop: Distance | None = None
    target: Distance | None = None


@dataclass(frozen=True)
class Account:
    deposit: float = 10_000
    #: None invests the whole equity in each trade, unleveraged.
    lots: float | None = None
    #: Units in a lot, and the largest position as a multiple of the equity. None is usual for the instrument.
    contract: float | None = None
    leverage: float | None = None
    #: None takes the bars' own or, failing that, `DEFAULT_SPREAD`.
    spread: Distance | None = None
    slippage: Distance = FREE
    #: Each way: money, or percent of the value traded.
    commission: Distance = FREE
    #: Whether an opposite signal reverses a position, or is ignored until the stop or the target.
    reverses: bool = True

    def __post_init__(self) -> None:
        check_number("--deposit", self.deposit, 0.01, 10**15)
        for option, value, least in (
            ("--lots", self.lots, 1e-8),
            ("--contract-size", self.contract, 1e-8),
            ("--leverage", self.leverage, 1),
        ):
            if value is not None:
                check_number(option, value, least, 10**9)

    def without_costs(self) -> "Account":
        return replace(self, spread=FREE, slippage=FREE, commission=FREE)
