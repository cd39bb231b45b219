"""TA-Lib's functions as indicators. This is the only module that imports TA-Lib.

TA-Lib does not say what an output is measured in. Each function is therefore run on a fixed sample of
generated bars: with larger prices, with larger volumes and from a later start. The user's bars play no part
in that, so a column means the same on every file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import talib
from talib.abstract import Function  # type: ignore[attr-defined]

from stockboost.arrays import Floats
from stockboost.errors import StockboostError
from stockboost.trading.indicators import require_bars
from stockboost.trading.units import Origin, Output, Unit

TALIB_NAMES = [name.lower() for name in talib.get_functions()]

_PRICES = ("price", "open", "high", "low", "close")
_SAMPLE_BARS, _LATER_START, _COMPARED = 4000, 500, 200


@dataclass(frozen=True)
class TalibIndicator:
    #: As the user typed it, and as TA-Lib spells it.
    name: str
    function_name: str

    @property
    def defaults(self) -> dict[str, Any]:
        return dict(Function(self.function_name).parameters)

    @property
    def reads(self) -> tuple[str, ...]:
        return _series_read(self.function_name)

    def outputs(self, parameters: Mapping[str, Any]) -> list[Output]:
        if unknown := set(self.reads).difference(_PRICES, ["volume"]):
            raise StockboostError(f"{self.name} needs a series of {unknown.pop()}, which bars do not have.")
        function = Function(self.function_name, **parameters)
        call = f"{self.function_name}({', '.join(f'{key}={value:g}' for key, value in parameters.items())})"
        if not all(abs(value) < 2**31 for value in parameters.values()) or function.lookback < 0:
            raise StockboostError(f"TA-Lib refuses {call}: a parameter is out of its range.")
        names, reads = (
            function.output_names,
            ", ".join("p" if name == "price" else name for name in self.reads),
        )
        return [
            Output(self._column(name), f"output {name} of TA-Lib's {call} on {reads}", unit)
            if len(names) > 1
            else Output(self.name, f"TA-Lib's {call} on {reads}", unit)
            for name, unit in zip(names, _units(self.function_name), strict=True)
        ]

    def compute(self, series: Mapping[str, np.ndarray], parameters: Mapping[str, Any]) -> Sequence[Floats]:
        return _run(self.function_name, series, parameters)

    def _column(self, output: str) -> str:
        """`macd`, `macd_signal` and `macd_hist`, from TA-Lib's `macd`, `macdsignal` and `macdhist`."""
        return f"{self.name}_{output.removeprefix(self.function_name.lower())}".removesuffix("_")


@cache
def _series_read(function_name: str) -> tuple[str, ...]:
    """A function of one series takes the applied price."""
    inputs = Function(function_name).input_names
    names = ["price" if key == "price" else names for key, names in inputs.items()]
    return tuple(np.hstack(names).tolist())


def _run(function_name: str, series: Mapping[str, np.ndarray], parameters: Mapping[str, Any]) -> list[Floats]:
    function = Function(function_name, **parameters)
    if "price" in function.input_names:
        function.input_names = {**function.input_names, "price": "price"}
    require_bars(function_name, function.lookback + 1, series["price"])
    results = function.run({name: series[name] for name in _series_read(function_name)})
    outputs = np.array(results, float, ndmin=2)
    outputs[:, : function.lookback] = np.nan  # TA-Lib pads its whole-number outputs with zeros
    outputs[np.isinf(outputs)] = np.nan
    return list(outputs)


@cache
def _units(function_name: str) -> list[Unit]:
    """The unit of each output. It is the same whatever the parameters, so the defaults serve."""
    sample = _sample()
    variants = [
        sample,
        sample | {name: 2 * sample[name] for name in _PRICES},
        sample | {"volume": 2 * sample["volume"]},
        {name: values[_LATER_START:] for name, values in sample.items()},
    ]
    runs = [[values[-_COMPARED:] for values in _run(function_name, bars, {})] for bars in variants]
    units = []
    for values, dearer, busier, later in zip(*runs, strict=True):
        unit = Unit(_power(values, dearer), _power(values, busier))
        if unit == Unit(price_power=1) and np.allclose(values, sample["price"][-_COMPARED:], rtol=0.5):
            units.append(replace(unit, is_price=True))
        else:
            units.append(replace(unit, origin=_origin(values, later)))
    return units


def _power(values: Floats, doubled: Floats) -> int:
    """0 too where no power fits, as for a logarithm or an angle: such values are left as they are."""
    return next((power for power in (0, 1, 2, -1, -2) if _same(doubled, values * 2.0**power)), 0)


def _origin(values: Floats, from_later: Floats) -> Origin:
    if _same(values, from_later):
        return "none"
    if _same(values, from_later + _LATER_START):
        return "bar"
    if _same(np.diff(values), np.diff(from_later)):
        return "sum"
    return "product" if _same(values * from_later[0], from_later * values[0]) else "none"


def _same(these: Floats, those: Floats) -> bool:
    size = np.abs(np.nan_to_num(these)).max()
    return np.allclose(these, those, rtol=0, atol=1e-6 * size, equal_nan=True)


@cache
def _sample() -> dict[str, Floats]:
    """Bars that swing around a price of 100."""
    random = np.random.default_rng(0)
    swings = 8 * np.sin(np.arange(_SAMPLE_BARS) / 15)
    paths = 100 + swings + random.normal(size=(4, _SAMPLE_BARS))
    prices = [paths[-1], paths[0], paths.max(axis=0), paths.min(axis=0), paths[-1]]
    return dict(zip(_PRICES, prices, strict=True)) | {"volume": random.uniform(500, 1500, _SAMPLE_BARS)}
