"""Bars as a table to learn from: what was known at each bar's close."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.inputs.features import FeatureSettings
from stockboost.tables.frames import TableError
from stockboost.trading.bars import as_seen_then
from stockboost.trading.catalogue import ChosenIndicator, choose_indicator
from stockboost.trading.extras import NO_EXTRAS, Extras, other_columns
from stockboost.trading.indicators import TooFewBars
from stockboost.trading.units import Output


class Features(NamedTuple):
    #: A row for each bar.
    frame: pd.DataFrame
    #: How many bars pass before every indicator has a value, and `--features` and `--with` have begun.
    warm_up: int


def compute_features(bars: pd.DataFrame, settings: FeatureSettings, extras: Extras = NO_EXTRAS) -> Features:
    columns = indicator_columns(as_seen_then(bars), settings)
    columns |= extras.other_returns(bars, settings)
    # A column that never has a value, such as the arc cosine of a price, delays nothing.
    first_rows = [int(np.isfinite(values).argmax()) for values in columns.values()]
    if not settings.own_columns:
        return Features(pd.DataFrame(columns, copy=False), max(first_rows))
    own, first_own = extras.own_features(bars, settings)
    if taken := own.columns.intersection(list(columns)).tolist():
        raise TableError(f"--features has a column {taken[0]!r}, and so have the indicators. Rename yours.")
    return Features(pd.DataFrame({**columns, **own}, copy=False), max([*first_rows, first_own]))


def indicator_columns(bars: pd.DataFrame, settings: FeatureSettings) -> dict[str, Floats]:
    series = {role: bars[role].to_numpy() for role in ("date", "open", "high", "low", "close")}
    series["price"] = series[settings.price]
    columns, shortages = {}, []
    for chosen, outputs in _named_outputs(settings):
        if "volume" in chosen.indicator.reads:
            series["volume"] = _volumes(bars, chosen.name)
        try:
            for output, values in zip(outputs, chosen.compute(series), strict=True):
                if settings.levels:
                    columns[output.name] = output.unit.as_traded(values, bars)
                else:
                    columns[output.name] = output.unit.relative(values, series)
        except TooFewBars as shortage:
            shortages.append(shortage)
    if shortages:
        raise max(shortages, key=lambda shortage: shortage.needed)
    return columns


def feature_formulas(settings: FeatureSettings) -> dict[str, str]:
    """How each column is computed. `p` is the applied price, and `p[n]` that of n bars ago."""
    formulas = {
        output.name: output.formula if settings.levels else output.unit.relative_formula(output.formula)
        for _, outputs in _named_outputs(settings)
        for output in outputs
    }
    for other in settings.others:
        for lag, name in enumerate(other_columns(other, settings), start=1):
            formulas[name] = (
                f"c[{lag - 1}] / c[{lag}] - 1; c: the closes of {other} known at this bar's close"
            )
    return formulas | dict.fromkeys(
        settings.own_columns, "the latest value in --features at this bar's close"
    )


def _named_outputs(settings: FeatureSettings) -> Iterator[tuple[ChosenIndicator, list[Output]]]:
    """The columns of an indicator that is asked for more than once carry its parameters: rsi_7, rsi_14."""
    chosen_ones = [choose_indicator(typed) for typed in settings.indicators]
    counts = Counter(chosen.name for chosen in chosen_ones)
    for chosen in chosen_ones:
        tag = "".join(f"_{value:g}" for value in chosen.parameters.values() if counts[chosen.name] > 1)
        yield (
            chosen,
            [
                output._replace(name=output.name + tag + ("" if settings.levels else output.unit.suffix))
                for output in chosen.outputs
            ],
        )


def _volumes(bars: pd.DataFrame, indicator: str) -> Floats:
    """A missing volume counts as none: a running sum would never recover from a NaN."""
    if "volume" not in bars or not (bars["volume"] > 0).any():
        raise TableError(f"The indicator {indicator} needs volumes, and these bars have none.")
    return bars["volume"].fillna(0).to_numpy(float)
