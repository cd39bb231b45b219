"""The terms of trading: the account, its costs, and how positions are entered and left."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.checks import check_number
from stockboost.errors import StockboostError
from stockboost.trading.distances import Distance

#: About 2 pips of EURUSD, or a cent on a share of 50.
DEFAULT_SPREAD = Distance(0.02, "%")
FREE = Distance(0)
MAX_CELLS = 10_000


class Exits(NamedTuple):
    stop: Distance | None = None
    target: Distance | None = None


@dataclass(frozen=True)
class TradeRules:
    """What signals do to a position."""

    #: Whether an opposite signal closes a position, or is ignored.
    reverses: bool = True
    long_only: bool = False
    #: Close any trade at the open this many bars after its entry.
    max_bars: int | None = None
    #: Close a position after this many bars with no signal for it, unless it has both a stop and a target.
    expiry: int | None = None
    #: The signals are positions to hold, so 0 means flat.
    zero_closes: bool = False

    def __post_init__(self) -> None:
        if self.max_bars is not None:
            check_number("--max-bars", self.max_bars, 1, 1_000_000, whole=True)

    def expiry_with(self, exits: Exits) -> int | None:
        return None if exits.stop and exits.target else self.expiry


PLAIN_RULES = TradeRules()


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


@dataclass(frozen=True)
class Plan:
    """More than one stop or target makes a grid. None stands for trading without."""

    account: Account = field(default_factory=Account)
    stops: Sequence[Distance | None] = (None,)
    targets: Sequence[Distance | None] = (None,)
    #: The share of the period on which a grid is tuned; the rest is traded.
    tuning_share: float = 0.5
    rules: TradeRules = PLAIN_RULES

    def __post_init__(self) -> None:
        if len(self.stops) * len(self.targets) > MAX_CELLS:
            raise StockboostError(f"A grid may have up to {MAX_CELLS:,} cells. Take larger steps.")
        if not self.rules.reverses and not self.has_exit:
            raise StockboostError(
                "--hold needs --stop-loss, --take-profit or --max-bars, or the first trade never ends."
            )
        check_number("--tune-share", self.tuning_share, 0.001, 0.999)

    @property
    def has_exit(self) -> bool:
        """Whether anything but a signal can close a trade."""
        return any([*self.stops, *self.targets, self.rules.max_bars])

    @property
    def cells(self) -> list[Exits]:
        return [Exits(*cell) for cell in product(self.stops, self.targets)]


def pays_recorded_spread(bars: pd.DataFrame, account: Account) -> bool:
    return account.spread is None and "spread" in bars


def spreads_of(bars: pd.DataFrame, account: Account) -> Floats:
    """The spread at each bar's open."""
    spreads = (account.spread or DEFAULT_SPREAD).on(bars, "open")
    if not pays_recorded_spread(bars, account):
        return spreads
    # MetaTrader writes 0 where it has no record, so such a bar takes the last spread that is known.
    recorded = bars["spread"].where(bars["spread"] > 0).ffill().to_numpy()
    return np.where(np.isnan(recorded), spreads, recorded)
