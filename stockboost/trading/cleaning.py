"""Leaving out the bars at which nobody could have traded: fillers, and prices with a slipped decimal point."""

import numpy as np
import pandas as pd

from stockboost.errors import notices
from stockboost.messages import counted, moment, some
from stockboost.trading.timeframes import after_gaps

#: A slipped decimal point gives ten times the price, less whatever the price itself moved.
_SPIKE = 8


def tradable_bars(traded: pd.DataFrame) -> pd.DataFrame:
    """Of one instrument's bars as they were read. Notices name what is left out, and long gaps."""
    ticker = traded["ticker"].iloc[0]
    if (spikes := _spikes(traded)).any():
        listed = some([moment(date) for date in traded["date"].to_numpy()[spikes]])
        notices.warning(f"{ticker}: left out, as a price is ten times off those on both sides: {listed}.")
        traded = traded[~spikes]
    if (fillers := _fillers(traded)).any():
        count = counted(int(fillers.sum()), "filler bar")
        notices.info(f"{ticker}: left out {count}, with no volume and every price at the last close.")
        traded = traded[~fillers]
    if len(gaps := np.flatnonzero(after_gaps(traded))):
        days = traded["date"].to_numpy().astype("datetime64[D]")
        listed = some([f"{days[at - 1]} to {days[at]}" for at in gaps])
        notices.warning(f"{ticker} has a gap in its dates, and a position is held across it: {listed}.")
    return traded


def _spikes(traded: pd.DataFrame) -> np.ndarray:
    prices = [traded[role].to_numpy() for role in ("open", "high", "low", "close")]
    opens, closes = prices[0], prices[-1]
    # At either end of the bars, the bar's own open stands in for the missing neighbour.
    before, after = np.append(opens[0], closes[:-1]), np.append(opens[1:], opens[-1])
    spikes = np.any([_is_far_from(price, before, after) for price in prices], axis=0)
    if "adjusted_close" in traded:
        adjusted = traded["adjusted_close"].to_numpy()
        spikes[1:-1] |= _is_far_from(adjusted[1:-1], adjusted[:-2], adjusted[2:])
    return spikes & ~spikes.all()


def _is_far_from(prices: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return (prices > _SPIKE * np.maximum(before, after)) | (prices * _SPIKE < np.minimum(before, after))


def _fillers(traded: pd.DataFrame) -> np.ndarray:
    last_closes, volumes = traded["close"].shift().to_numpy(), traded["volume"].to_numpy()
    flat = np.all(
        [traded[role].to_numpy() == last_closes for role in ("open", "high", "low", "close")], axis=0
    )
    if not flat.any():
        return flat
    # Where no volume is recorded, a flat bar stands out only among bars that mostly have a range.
    among_ranges = (traded["high"] > traded["low"]).rolling(20, min_periods=6).mean().to_numpy() > 0.5
    return flat & ((volumes == 0) | (np.isnan(volumes) & among_ranges))
