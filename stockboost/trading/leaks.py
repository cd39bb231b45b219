"""Finding columns of the user's own that give the future away."""

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.errors import notices
from stockboost.inputs.features import FeatureSettings
from stockboost.messages import some
from stockboost.tables.frames import is_text
from stockboost.trading.labels import SIGNALS, Labels, moves_ahead

#: No honest column tells rises from falls this well on its own (the area under its ROC curve).
LEAKING_AUC = 0.9
#: With fewer separate rises or falls than this, chance could do so.
_LEAST_OUTCOMES = 15
_MOST_CATEGORIES = 10


def leaks_in(bars: pd.DataFrame, frame: pd.DataFrame, labels: Labels, settings: FeatureSettings) -> list[str]:
    """The own columns of `frame` that all but state the label, or the next bar's move."""
    if not settings.own_columns:
        return []
    closes = bars["close"].to_numpy()
    sides = np.array([*(SIGNALS[name] for name in labels.classes), 0])
    outcomes = sides[labels.target] if labels.classes else labels.target
    overlap = max(int(np.median(labels.ends - np.arange(len(bars)))), 1)
    return revealing_columns(
        frame[list(settings.own_columns)],
        closes / bars["scale"].to_numpy(),
        [(outcomes, overlap), (moves_ahead(closes, 1), 1)],
    )


def revealing_columns(own: pd.DataFrame, closes: Floats, futures: list[tuple[Floats, int]]) -> list[str]:
    """The columns that predict one of `futures` too well to have been known at the time.

    A future is a pair: outcomes, positive for a rise and negative for a fall, and how many rows each spans.

    A column is also tried against the close, since tomorrow's price says nothing without today's.
    """
    leaks = [
        name
        for name, column in own.items()
        if any(_reveals(column, closes, future, overlap) for future, overlap in futures)
    ]
    if leaks:
        notices.warning(
            f"{some(leaks)} of --features gives the label away: it was not known at its date's close. "
            "Date each row by when it was known."
        )
    return leaks


def _reveals(column: pd.Series, closes: Floats, future: Floats, overlap: int) -> bool:
    rows = column.notna().to_numpy() & (np.abs(future) > 0)
    rose = future[rows] > 0
    if min(rose.sum(), (~rose).sum()) < _LEAST_OUTCOMES * overlap:
        return False
    if not is_text(column.dtype):
        values = column.to_numpy()[rows]
        return any(_auc(scores, rose) >= LEAKING_AUC for scores in (values, values / closes[rows]))
    codes, categories = column[rows].factorize()
    shares = np.bincount(codes, rose) / np.bincount(codes)
    return len(categories) <= _MOST_CATEGORIES and _auc(shares[codes], rose) >= LEAKING_AUC


def _auc(scores: Floats, rose: np.ndarray) -> float:
    """Whichever way round the scores run."""
    ranks = pd.Series(scores).rank().to_numpy()
    return 0.5 + abs(ranks[rose].mean() - ranks[~rose].mean()) / len(ranks)
