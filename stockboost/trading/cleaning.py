"""Leaving out the bars at which nobody could have traded: fillers, and prices that are far off."""

from itertools import pairwise

import numpy as np
import pandas as pd

from stockboost.data.names import PRICES
from stockboost.messages import moment
from stockboost.trading.findings import Finding, Findings
from stockboost.trading.timeframes import after_gaps

#: One instrument's bars as they were read, by column.
BarArrays = dict[str, np.ndarray]

#: A slipped decimal point gives ten times the price, less whatever the price itself moved.
_SPIKE = 8
#: A jump that is undone within this many bars was a bad price or a real move, and no split.
LASTING_BARS = 5


def tradable_bars(bars: BarArrays, ticker: str, findings: Findings) -> BarArrays:
    if (spikes := _spikes(bars)).any():
        findings.spikes += [Finding(ticker, moment(date)) for date in bars["date"][spikes]]
        bars = {name: column[~spikes] for name, column in bars.items()}
    if (fillers := _fillers(bars)).any():
        findings.fillers[ticker] = int(fillers.sum())
        bars = {name: column[~fillers] for name, column in bars.items()}
    for at in np.flatnonzero(after_gaps(bars["date"])):
        before, after = bars["date"][[at - 1, at]].astype("datetime64[D]")
        findings.gaps.append(Finding(ticker, f"{before} to {after}"))
    return bars


def _spikes(bars: BarArrays) -> np.ndarray:
    opens, closes, prices = bars["open"], bars["close"], np.array([bars[role] for role in PRICES])
    # At either end, the bar's own prices stand in for the missing neighbour. A collapse on the last bar is
    # kept, as a company's last day may be one.
    before, after = np.append(opens[0], closes[:-1]), np.append(opens[1:], min(opens[-1], closes[-1]))
    too_high, too_low = _SPIKE * np.maximum(before, after), np.minimum(before, after) / _SPIKE
    spikes = ((prices > too_high) | (prices < too_low)).any(axis=0) | in_excursions(closes, _SPIKE)
    return spikes & ~spikes.all()


def in_excursions(values: np.ndarray, factor: float) -> np.ndarray:
    """Whether each value lies between a jump by over `factor` and a jump back that soon follows it."""
    steps = values[1:] / values[:-1]
    inside = np.zeros(len(values), bool)
    for out, back in pairwise(np.flatnonzero((steps > factor) | (steps < 1 / factor)) + 1):
        is_undone = 1 / factor < values[back] / values[out - 1] < factor
        if is_undone and back - out <= LASTING_BARS and not inside[out - 1]:
            inside[out:back] = True
    return inside


def _fillers(bars: BarArrays) -> np.ndarray:
    last_closes = np.append(np.nan, bars["close"][:-1])
    flat = np.all([bars[role] == last_closes for role in PRICES], axis=0)
    if not flat.any():
        return flat
    # Where no volume is recorded, a flat bar stands out only among bars that mostly have a range.
    among_ranges = pd.Series(bars["high"] > bars["low"]).rolling(20, min_periods=6).mean().to_numpy() > 0.5
    return flat & ((bars["volume"] == 0) | (np.isnan(bars["volume"]) & among_ranges))
