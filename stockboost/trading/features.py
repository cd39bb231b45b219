"""Bars as a table to learn from: indicators of the past, and a label from the future."""

import pandas as pd

from stockboost.arrays import Floats
from stockboost.inputs.features import INDICATORS, FeatureSettings
from stockboost.trading import indicators
from stockboost.trading.labels import Labelling

_PRICE_LIKE = ("ama", "bands", "dema")


def feature_table(bars: pd.DataFrame, settings: FeatureSettings, labelling: Labelling | None) -> pd.DataFrame:
    """One row a bar: its date, the indicators as known at its close and, if wanted, its label."""
    prices, columns, shortages = bars[settings.price].to_numpy(), {"date": bars["date"]}, []
    for indicator in (name for name in INDICATORS if name in settings.indicators):
        try:
            computed = _columns_of(indicator, bars, settings)
        except indicators.TooFewBars as shortage:
            shortages.append(shortage)
            continue
        if indicator not in _PRICE_LIKE:
            columns |= computed
        elif settings.levels:
            columns |= {name: values / bars["scale"].to_numpy() for name, values in computed.items()}
        else:
            columns |= {f"{name}_vs_price": values / prices - 1 for name, values in computed.items()}
    if shortages:
        raise max(shortages, key=lambda shortage: shortage.needed)
    if labelling:
        columns[labelling.name] = labelling.labels(bars)
    return pd.DataFrame(columns)


def warm_up(features: pd.DataFrame) -> int:
    """How many bars pass before every indicator has a value."""
    return int(features.isna().any(axis="columns").sum())


def _columns_of(indicator: str, bars: pd.DataFrame, settings: FeatureSettings) -> dict[str, Floats]:
    prices, highs, lows, closes = (bars[role].to_numpy() for role in (settings.price, "high", "low", "close"))
    match indicator:
        case "ama":
            return {"ama": indicators.ama(prices, settings.ama_period, settings.ama_fast, settings.ama_slow)}
        case "adx":
            return {"adx": indicators.adx(highs, lows, closes, settings.adx_period)}
        case "adx_wilder":
            return {"adx_wilder": indicators.adx_wilder(highs, lows, settings.adx_wilder_period)}
        case "bands":
            bands = indicators.bollinger(prices, settings.bands_period, settings.bands_deviations)
            return {f"bands_{name}": band for name, band in bands._asdict().items()}
        case "dema":
            return {"dema": indicators.dema(prices, settings.dema_period)}
        case _:
            returns = indicators.lagged_returns(prices, settings.lags)
            return {f"return_{lag}": values for lag, values in enumerate(returns, start=1)}
