"""Every indicator that `--indicators` can name: ours, and then TA-Lib's.

To add one, write its function in indicators.py and its entry in `OURS`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np

from stockboost.arrays import Floats
from stockboost.checks import check_number
from stockboost.errors import StockboostError
from stockboost.inputs.features import MAX_LAGS
from stockboost.messages import did_you_mean, quoted
from stockboost.trading import indicators
from stockboost.trading.units import PRICE_LEVEL, UNITLESS, Output, Unit

if TYPE_CHECKING:
    from stockboost.trading.talib_indicators import TalibIndicator

MAX_PERIOD = 5000
#: Reaches a function of TA-Lib's whose name one of ours has taken: `talib_adx`.
TALIB_PREFIX = "talib_"

_LIMITS = {"lags": (1, MAX_LAGS), "deviations": (0, 100)}
_EMA = "EMA starts at its first value and steps 2/({period}+1) of the way to each later one"
_DX = "DX = 100 * |+DI - -DI| / (+DI + -DI), or 0"
_DM = "+DM is the rise of the high if that is positive and above the fall of the low, else 0; -DM mirrors it"


@dataclass(frozen=True)
class Indicator:
    """One of ours. Its function takes the series that it `reads`, and then parameters with defaults."""

    function: Callable[..., Floats | Sequence[Floats]]
    #: Of `price` (the applied price), `open`, `high`, `low`, `close`, `volume` and `date`.
    reads: tuple[str, ...]
    #: The formula of each column, with the parameters in braces; or a function of the parameters giving that.
    formulas: Mapping[str, str] | Callable[..., Mapping[str, str]]
    unit: Unit = UNITLESS

    @property
    def defaults(self) -> dict[str, Any]:
        parameters = list(signature(self.function).parameters.values())[len(self.reads) :]
        return {parameter.name: parameter.default for parameter in parameters}

    def outputs(self, parameters: Mapping[str, Any]) -> list[Output]:
        for key, value in parameters.items():
            least, most = _LIMITS.get(key, (1, MAX_PERIOD))
            check_number(f"The {key} of {self.function.__name__}", value, least, most)
        formulas = self.formulas(**parameters) if callable(self.formulas) else self.formulas
        return [Output(name, formula.format(**parameters), self.unit) for name, formula in formulas.items()]

    def compute(self, series: Mapping[str, np.ndarray], parameters: Mapping[str, Any]) -> Sequence[Floats]:
        values = self.function(*(series[name] for name in self.reads), **parameters)
        return [values] if isinstance(values, np.ndarray) else values


OURS = {
    "ama": Indicator(
        indicators.ama,
        ("price",),
        {
            "ama": "A += (ER * (2/({fast}+1) - 2/({slow}+1)) + 2/({slow}+1))^2 * (p - A), from A = p at bar "
            "{period}; ER = |p[0] - p[{period}]| / the sum of the last {period} absolute steps of p, or 0"
        },
        PRICE_LEVEL,
    ),
    "adx": Indicator(
        indicators.adx,
        ("high", "low", "close"),
        {"adx": f"EMA(DX); {_DX}; +DI = EMA(+DM / the true range); {_DM}; {_EMA}"},
    ),
    "adx_wilder": Indicator(
        indicators.adx_wilder,
        ("high", "low"),
        {"adx_wilder": f"W(DX); {_DX}; +DI = W(+DM); {_DM}; W starts at 0 and steps 1/{{period}} of the way"},
    ),
    "bands": Indicator(
        indicators.bollinger,
        ("price",),
        {
            "bands_lower": "the mean of the last {period} p, less {deviations:g} population deviations",
            "bands_middle": "the mean of the last {period} p",
            "bands_upper": "the mean of the last {period} p, plus {deviations:g} population deviations",
        },
        PRICE_LEVEL,
    ),
    "dema": Indicator(
        indicators.dema, ("price",), {"dema": f"2 * EMA(p) - EMA(EMA(p)); {_EMA}"}, PRICE_LEVEL
    ),
    "returns": Indicator(
        indicators.lagged_returns,
        ("price",),
        lambda lags: {f"return_{lag}": f"p[{lag - 1}] / p[{lag}] - 1" for lag in range(1, lags + 1)},
    ),
    "volume": Indicator(
        indicators.relative_volume,
        ("volume",),
        {"volume_vs_mean": "the volume / the mean of the last {period} volumes - 1"},
    ),
    "hour": Indicator(indicators.hour, ("date",), {"hour": "the hour of the bar's date, 0 to 23"}),
    "weekday": Indicator(indicators.weekday, ("date",), {"weekday": "the bar's weekday, 0 for Monday"}),
}


@dataclass(frozen=True)
class ChosenIndicator:
    """An indicator with a value for each of its parameters."""

    name: str
    indicator: Indicator | TalibIndicator
    parameters: dict[str, Any]
    outputs: list[Output]

    def compute(self, series: Mapping[str, np.ndarray]) -> Sequence[Floats]:
        """An array for each output."""
        return self.indicator.compute(series, self.parameters)


@cache
def choose_indicator(typed: str) -> ChosenIndicator:
    """From a name and its first parameters, as in `macd:12:26`."""
    name, *values = typed.split(":")
    indicator = OURS.get(name) or _from_talib(name)
    parameters = indicator.defaults
    usage = ":".join([name, *parameters])
    try:
        for key, text in zip(list(parameters)[: len(values)], values, strict=True):
            parameters[key] = type(parameters[key])(text)
    except ValueError:
        example = ":".join([name, *(f"{value:g}" for value in indicator.defaults.values())])
        raise StockboostError(
            f"The indicator {quoted(typed)} is not of the form {usage}, as {example} is."
        ) from None
    return ChosenIndicator(name, indicator, parameters, indicator.outputs(parameters))


def _from_talib(name: str) -> TalibIndicator:
    ours = f"Stockboost's own are {', '.join(OURS)}."
    if not find_spec("talib"):
        raise StockboostError(
            f"The indicator {quoted(name)} needs the extra `talib`: pip install TA-Lib. {ours}"
        )
    from stockboost.trading.talib_indicators import TALIB_NAMES, TalibIndicator

    if name.removeprefix(TALIB_PREFIX) not in TALIB_NAMES:
        guess = did_you_mean(name, [*OURS, *TALIB_NAMES])
        raise StockboostError(
            f"There is no indicator {quoted(name)}.{guess} {ours} TA-Lib's go by its names."
        )
    return TalibIndicator(name, name.removeprefix(TALIB_PREFIX).upper())
