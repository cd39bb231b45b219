"""The options for costs and trades, as a command or a Python call gives them.

A distance means something only once the instrument is known.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from stockboost.errors import notices
from stockboost.trading.account import Account, Plan, TradeRules
from stockboost.trading.distances import parse_commission, parse_distance, parse_exits
from stockboost.trading.instrument import Instrument

Typed = str | float


@dataclass(frozen=True)
class CostOptions:
    spread: Typed | None = None
    slippage: Typed = 0
    commission: Typed = 0
    deposit: float = Account.deposit

    def account(self, instrument: Instrument) -> Account:
        return Account(
            self.deposit,
            spread=None if self.spread is None else parse_distance("--spread", str(self.spread), instrument),
            slippage=parse_distance("--slippage", str(self.slippage), instrument),
            commission=parse_commission(str(self.commission)),
        )


@dataclass(frozen=True)
class TradeOptions(CostOptions):
    stop_loss: Typed | Sequence[Typed] | None = None
    take_profit: Typed | Sequence[Typed] | None = None
    tune_share: float = Plan.tuning_share
    max_bars: int | None = None
    long_only: bool = False
    hold: bool = False
    lots: float | None = None
    contract_size: float | None = None
    leverage: float | None = None

    def plan(self, instrument: Instrument) -> Plan:
        if not self.lots and (self.contract_size or self.leverage):
            notices.info(
                "Each trade invests the equity, unleveraged. Give --lots for a larger or smaller one."
            )
        return Plan(
            replace(
                self.account(instrument), lots=self.lots, contract=self.contract_size, leverage=self.leverage
            ),
            parse_exits("--stop-loss", _as_text(self.stop_loss), instrument),
            parse_exits("--take-profit", _as_text(self.take_profit), instrument),
            self.tune_share,
            TradeRules(reverses=not self.hold, long_only=self.long_only, max_bars=self.max_bars),
        )


def _as_text(distances: Typed | Sequence[Typed] | None) -> str:
    if isinstance(distances, Iterable) and not isinstance(distances, str):
        return ", ".join(map(str, distances))
    return str(distances or 0)
