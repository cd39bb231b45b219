"""The figures of an equity curve, whether of one instrument or of a portfolio."""

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.engine import fills


def equity_figures(dates: np.ndarray, equity: Floats) -> dict[str, float]:
    """`equity` is at each date's close, and starts with the deposit."""
    totals = np.zeros(1, fills.EQUITY_TOTALS)
    fills.add_up_equity(np.array(equity, float), totals[0])
    return {name: values.item() for name, values in figures_from_totals(dates, totals).items()}


def figures_from_totals(dates: np.ndarray, totals: np.ndarray) -> dict[str, np.ndarray]:
    """`equity_figures` of many curves, from their `fills.EQUITY_TOTALS`."""
    first, last = np.asarray(dates)[[0, -1]]
    steps, years = len(dates) - 1, (last - first) / np.timedelta64(1, "D") / 365.25
    net = totals["last"] - totals["first"]
    with np.errstate(all="ignore"):  # a figure with nothing to divide by is NaN or infinite
        mean = totals["returns"] / steps
        deviation = np.sqrt((totals["squared_returns"] - steps * mean**2) / (steps - 1))
        return {
            "net_profit": net,
            "net_return": net / totals["first"],
            "growth_rate": np.maximum(totals["last"] / totals["first"], 0) ** (1 / years) - 1,
            "sharpe_ratio": mean / deviation * np.sqrt(steps / years),
            "max_drawdown": totals["drawdown"],
            "max_drawdown_share": totals["drawdown_share"],
            "recovery_factor": net / totals["drawdown"],
        }


def returns_by_year(dates: np.ndarray, equity: Floats) -> pd.Series:
    """Each calendar year's return, from the last close of the year before; NaN once the money is gone."""
    ends = pd.Series(np.asarray(equity)).groupby(pd.DatetimeIndex(dates).year).last()
    starts = ends.shift(fill_value=np.asarray(equity)[0])
    return ends / starts.where(starts > 0) - 1
