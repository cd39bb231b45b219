"""The options that `features` and `backtest` share: which bars, which indicators, which label."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from stockboost.cli import options

if TYPE_CHECKING:
    import pandas as pd

    from stockboost.data.options import ReadOptions
    from stockboost.inputs.features import FeatureSettings
    from stockboost.trading.bars import BarSettings
    from stockboost.trading.instrument import Instrument
    from stockboost.trading.labels import Labelling

Command = TypeVar("Command", bound=Callable[..., None])


def _numbers(*kinds: type) -> Callable[[click.Context, click.Parameter, str | None], tuple[Any, ...]]:
    """Read up to one number of each kind, between commas."""

    def parse(_context: click.Context, option: click.Parameter, text: str | None) -> tuple[Any, ...]:
        parts = text.split(",") if text else []
        try:
            return tuple(kind(part) for kind, part in zip(kinds[: len(parts)], parts, strict=True))
        except ValueError:
            raise click.BadParameter(f"{text!r} is not of the form {option.metavar}.") from None

    return parse


OPTIONS = [
    click.option("--ticker", metavar="NAME", help="The instrument to take from a file of many."),
    options.first_date,
    options.last_date,
    click.option("--timeframe", metavar="LENGTH", help="Join the bars into longer ones, such as 4h or 1d."),
    click.option(
        "--stock-split",
        "splits",
        multiple=True,
        metavar="DATE=RATIO",
        help="State a split, as 2012-08-13=2; =1 marks a real move.  [default: found in the bars]",
    ),
    click.option(
        "--pip",
        type=float,
        metavar="SIZE",
        help="A pip in price units.  [default: 0.0001; 0.01 for yen]",
    ),
    click.option(
        "--indicators",
        metavar="NAMES",
        help="Some of ama, adx, adx_wilder, bands, dema, returns.  [default: all]",
    ),
    click.option(
        "--ama",
        metavar="N,FAST,SLOW",
        callback=_numbers(int, int, int),
        help="Periods of the adaptive average.  [default: 9,2,30]",
    ),
    click.option("--adx", type=int, metavar="N", help="Period of MetaTrader's ADX.  [default: 14]"),
    click.option("--adx-wilder", type=int, metavar="N", help="Period of Wilder's ADX.  [default: 14]"),
    click.option(
        "--bands",
        metavar="N,DEVIATIONS",
        callback=_numbers(int, float),
        help="Of the Bollinger Bands.  [default: 20,2]",
    ),
    click.option("--dema", type=int, metavar="N", help="Period of the double average.  [default: 14]"),
    click.option("--lags", type=int, metavar="N", help="How many past returns to give.  [default: 5]"),
    click.option(
        "--price",
        type=click.Choice(["close", "open"], case_sensitive=False),
        help="The applied price of averages, bands and returns.  [default: close]",
    ),
    click.option(
        "--levels",
        is_flag=True,
        default=None,
        help="Give averages and bands as prices, not relative to the price.",
    ),
    click.option(
        "--horizon", type=int, default=1, metavar="N", help="Bars ahead that the label looks.  [default: 1]"
    ),
    click.option("--dead-zone", metavar="D", help="Label buy, sell or hold; a move of up to D is a hold."),
]


def stacked(decorators: list[Callable[[Any], Any]]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


@dataclass(frozen=True)
class BarOptions:
    """As typed. Distances mean something only once the bars are read."""

    ticker: str | None
    first: datetime | None
    last: datetime | None
    timeframe: str | None
    splits: tuple[str, ...]
    pip: float | None
    indicators: str | None
    ama: tuple[int, ...]
    adx: int | None
    adx_wilder: int | None
    bands: tuple[float, ...]
    dema: int | None
    lags: int | None
    price: str | None
    levels: bool | None
    horizon: int
    dead_zone: str | None

    @classmethod
    def taken_from(cls, typed: dict[str, Any]) -> BarOptions:
        return cls(**{field.name: typed.pop(field.name) for field in fields(cls)})

    def bar_settings(self) -> BarSettings:
        from stockboost.trading.bars import BarSettings
        from stockboost.trading.splits import parse_splits
        from stockboost.trading.timeframes import parse_timeframe

        timeframe = parse_timeframe(self.timeframe) if self.timeframe else None
        return BarSettings(timeframe, parse_splits(self.splits), self.pip)

    def read(self, path: Path, reading: ReadOptions) -> tuple[pd.DataFrame, Instrument, slice]:
        """All the bars, so that indicators warm up before `--from`; the instrument; the bars asked for."""
        from stockboost.data.prices import read_bars
        from stockboost.trading.bars import bars_between, prepare_bars

        settings = self.bar_settings()
        bars, instrument = prepare_bars(read_bars(path, reading, ticker=self.ticker), settings)
        return bars, instrument, bars_between(bars, self.first, self.last)

    def changed_features(self) -> dict[str, Any]:
        names = self.indicators and self.indicators.lower().replace("-", "_").replace(",", " ").split()
        typed = {
            "indicators": names,
            "price": self.price,
            "levels": self.levels or None,
            **dict(zip(["ama_period", "ama_fast", "ama_slow"], self.ama, strict=False)),
            "adx_period": self.adx,
            "adx_wilder_period": self.adx_wilder,
            **dict(zip(["bands_period", "bands_deviations"], self.bands, strict=False)),
            "dema_period": self.dema,
            "lags": self.lags,
        }
        return {key: value for key, value in typed.items() if value is not None}

    def feature_settings(self) -> FeatureSettings:
        from stockboost.inputs.features import FeatureSettings

        return FeatureSettings(**self.changed_features())

    def labelling(self, instrument: Instrument) -> Labelling:
        from stockboost.trading.distances import parse_distance
        from stockboost.trading.labels import Labelling

        zone = parse_distance("--dead-zone", self.dead_zone, instrument) if self.dead_zone else None
        return Labelling(self.horizon, zone)
