"""What a learner is asked about each bar: what the price does next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError
from stockboost.trading.account import Exits
from stockboost.trading.bars import as_seen_then
from stockboost.trading.distances import NOISE, Distance

LABEL_KINDS = ("direction", "return", "barrier")
BARRIERS = ("stop", "target", "time")
#: The signal that each class stands for.
SIGNALS = {"up": 1, "down": -1, "buy": 1, "sell": -1, "hold": 0, "target": 1, "stop": -1, "time": 0}


@dataclass(frozen=True)
class Labelling:
    #: Bars ahead. For a barrier, the most bars that the position is held.
    horizon: int = 1
    #: A move no larger than this is no reason to trade. It makes the directions buy, sell and hold.
    dead_zone: Distance | None = None
    kind: str = "direction"
    #: The barriers, from the next bar's open.
    stop: Distance | None = None
    target: Distance | None = None

    def __post_init__(self) -> None:
        check_choice("--label", self.kind, LABEL_KINDS)
        check_number("--horizon", self.horizon, 1, 1_000_000, whole=True)
        if self.kind == "barrier" and not all(exit and exit.amount for exit in (self.stop, self.target)):
            raise StockboostError("--label barrier needs one --stop-loss and one --take-profit, such as 2%.")
        if self.kind == "barrier" and self.dead_zone:
            raise StockboostError("--dead-zone does not apply to --label barrier. Leave out one of them.")

    @property
    def look_ahead(self) -> int:
        """The furthest bar that a label looks at. A barrier's time runs out at the next open."""
        return self.horizon + 1 if self.kind == "barrier" else self.horizon

    @property
    def name(self) -> str:
        """The suffix tells `fit`, `evaluate` and `tune` how long a gap to leave."""
        stem = "action" if self.kind == "direction" and self.dead_zone else self.kind
        return f"{stem}_next_{self.look_ahead}"


class Labels(NamedTuple):
    name: str
    #: Each bar's place in `classes`, or -1; without classes, its return, or NaN.
    target: np.ndarray
    classes: tuple[str, ...]
    #: The last bar that each label looks at; the number of bars where it is not known yet.
    ends: Ints

    def column(self) -> pd.Categorical | Floats:
        return pd.Categorical.from_codes(self.target, self.classes) if self.classes else self.target


def label_bars(bars: pd.DataFrame, labelling: Labelling) -> Labels:
    """An unchanged close counts as down."""
    bars = as_seen_then(bars)
    if labelling.kind == "barrier":
        return _barrier_labels(bars, labelling)
    closes = bars["close"].to_numpy()
    moves = moves_ahead(closes, labelling.horizon)
    ends = np.minimum(np.arange(len(bars)) + labelling.horizon, len(bars))
    if labelling.kind == "return":
        return Labels(labelling.name, moves / closes, (), ends)
    classes: tuple[str, ...]
    if labelling.dead_zone is None:
        classes, codes = ("down", "up"), np.where(moves > 0, 1, 0)
    else:
        zone = labelling.dead_zone.on(bars) + NOISE * closes
        classes, codes = ("buy", "hold", "sell"), np.select([moves > zone, moves < -zone], [0, 2], 1)
    return Labels(labelling.name, np.where(np.isnan(moves), -1, codes), classes, ends)


def moves_ahead(closes: Floats, horizon: int) -> Floats:
    """The close `horizon` bars later less each bar's own; NaN where the bars end before that."""
    moves = np.full(len(closes), np.nan)
    moves[:-horizon] = closes[horizon:] - closes[:-horizon]
    return moves


def _barrier_labels(bars: pd.DataFrame, labelling: Labelling) -> Labels:
    """How the strategy tester would end a long position bought on each bar's signal."""
    # Imported here because the other labels need no compiler.
    from stockboost.engine.fills import REASONS
    from stockboost.trading.tester import barrier_outcomes

    reasons, exit_bars = barrier_outcomes(bars, Exits(labelling.stop, labelling.target), labelling.horizon)
    codes = np.array([BARRIERS.index(name) if name in BARRIERS else -1 for name in REASONS])[reasons]
    return Labels(labelling.name, codes, BARRIERS, np.where(codes < 0, len(bars), exit_bars))
