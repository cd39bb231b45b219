"""What a learner is asked: where the close will be some bars from now."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.checks import check_number
from stockboost.trading.distances import NOISE, Distance

#: The signal that each label stands for.
SIGNALS = {"up": 1, "down": -1, "buy": 1, "sell": -1, "hold": 0}


@dataclass(frozen=True)
class Labelling:
    horizon: int = 1
    #: With one, the labels are buy, sell and hold; a move no larger than this is a hold.
    dead_zone: Distance | None = None

    def __post_init__(self) -> None:
        check_number("--horizon", self.horizon, 1, 1_000_000, whole=True)

    @property
    def name(self) -> str:
        """The suffix tells `fit`, `evaluate` and `tune` how long a gap to leave."""
        return f"{'direction' if self.dead_zone is None else 'action'}_next_{self.horizon}"

    def labels(self, bars: pd.DataFrame) -> pd.Categorical:
        """Each bar's label; missing for the last `horizon` bars. An unchanged close counts as down."""
        closes = bars["close"].to_numpy()
        moves = moves_ahead(closes, self.horizon)
        if self.dead_zone is None:
            names, codes = ["down", "up"], np.where(moves > 0, 1, 0)
        else:
            zone = self.dead_zone.at(closes, bars["scale"].to_numpy()) + NOISE * closes
            names, codes = ["buy", "hold", "sell"], np.select([moves > zone, moves < -zone], [0, 2], 1)
        return pd.Categorical.from_codes(np.where(np.isnan(moves), -1, codes), names)


def moves_ahead(closes: Floats, horizon: int) -> Floats:
    """The close `horizon` bars later less each bar's own; NaN where the bars end before that."""
    moves = np.full(len(closes), np.nan)
    moves[:-horizon] = closes[horizon:] - closes[:-horizon]
    return moves
