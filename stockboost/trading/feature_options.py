"""The options for features and labels, as a command or a Python call gives them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from stockboost.data.dated import read_dated
from stockboost.data.options import ReadOptions
from stockboost.data.prices import read_prices
from stockboost.errors import StockboostError
from stockboost.inputs.features import DEFAULT_INDICATORS, FeatureSettings
from stockboost.learners.recipe import Recipe
from stockboost.tables.loading import TableLike
from stockboost.trading.bars import as_seen_then, prepare_bars
from stockboost.trading.catalogue import OURS, choose_indicator
from stockboost.trading.distances import Distance, parse_distance
from stockboost.trading.extras import Extras, OwnFeatures
from stockboost.trading.instrument import Instrument
from stockboost.trading.labels import Labelling

_SHORTHANDS = {"default": DEFAULT_INDICATORS, "none": ()}


@dataclass(frozen=True)
class FeatureOptions:
    indicators: str | Sequence[str] | None = None
    ama: str | int | Sequence[int] | None = None
    adx: int | None = None
    adx_wilder: int | None = None
    bands: str | int | Sequence[float] | None = None
    dema: int | None = None
    lags: int | None = None
    price: str = "close"
    levels: bool = False
    features: TableLike | None = None
    with_: TableLike | Sequence[TableLike] = ()
    label: str | None = None
    horizon: int | None = None
    dead_zone: str | float | None = None

    @property
    def paths(self) -> list[Path]:
        return [Path(table) for table in (self.features, *self._others) if isinstance(table, str | PathLike)]

    @property
    def for_learners(self) -> bool:
        """Was any option given that only a learner can use?"""
        has_extras = self.features is not None or bool(self._others)
        return has_extras or replace(self, with_=(), horizon=None) != FeatureOptions()

    def suited_to(self, recipe: Recipe) -> FeatureOptions:
        """With the label that the learner needs if none was chosen, or a refusal if it cannot learn it."""
        learner = recipe.learner
        label = (self.label or ("direction" if learner.classifies else "return")).lower()
        if label != "return" and not learner.classifies:
            raise StockboostError(f"{recipe.kind} predicts only quantities, so it needs --label return.")
        if label == "return" and (not learner.regresses or recipe.reduce == "lda"):
            raise StockboostError(
                f"{'lda' if learner.regresses else recipe.kind} needs classes, but --label return is a "
                "quantity. Use a learner such as boost, forest or linear."
            )
        return replace(self, label=label)

    def extras(self, reading: ReadOptions, bars: pd.DataFrame | None = None) -> Extras:
        """Read `--features` and `--with`. `bars` are those that they go with, as `read_prices` gave them."""
        own = None
        if self.features is not None:
            own = OwnFeatures.from_table(read_dated(self.features, reading, bars=bars))
        others = {}
        for source in self._others:
            prices = read_prices(source, reading, closes_only=True, clock_of=bars)
            for ticker, traded in prices.groupby("ticker", observed=True):
                if ticker in others:
                    raise StockboostError(f"--with has {ticker} twice. Give each instrument its own ticker.")
                flat = traded.assign(**dict.fromkeys(["open", "high", "low"], traded["close"]))
                others[str(ticker)] = as_seen_then(prepare_bars(flat)[0])[["date", "close"]]
        return Extras(own, others)

    def settings(self, extras: Extras) -> FeatureSettings:
        return FeatureSettings(
            self._indicators(),
            self.price.lower(),
            self.levels,
            own_columns=tuple(extras.own.values) if extras.own else (),
            others=tuple(extras.others),
            other_lags=FeatureSettings.other_lags if self.lags is None else self.lags,
        )

    def labelling(
        self,
        instrument: Instrument,
        stop: Distance | None = None,
        target: Distance | None = None,
        max_bars: int | None = None,
    ) -> Labelling:
        """The exits of a trade are the barriers of `--label barrier`; other labels ignore them."""
        zone = parse_distance("--dead-zone", str(self.dead_zone), instrument) if self.dead_zone else None
        kind, horizon = (self.label or "direction").lower(), self.horizon
        if kind != "barrier":
            return Labelling(1 if horizon is None else horizon, zone, kind)
        if (horizon := max_bars or horizon) is None:
            raise StockboostError("--label barrier needs --stop-loss, --take-profit and --max-bars.")
        return Labelling(horizon, zone, kind, stop, target)

    @property
    def _others(self) -> Sequence[TableLike]:
        return [self.with_] if isinstance(self.with_, str | PathLike | pd.DataFrame) else self.with_

    def _indicators(self) -> tuple[str, ...]:
        """Ours first, and each once. An option such as `--bands` sets the parameters of a bare name."""
        options = {name: getattr(self, name) for name in ("ama", "adx", "adx_wilder", "bands", "dema")}
        options["returns"] = self.lags
        chosen = {}
        for word in _words(self.indicators or "default"):
            for typed in _SHORTHANDS.get(word, [word]):
                name, colon, parameters = typed.partition(":")
                name = name.replace("-", "_")
                if not colon and options.get(name) is not None:
                    colon, parameters = ":", ":".join(_words(options[name]))
                indicator = choose_indicator(name + colon + parameters)
                chosen[":".join([name, *map(str, indicator.parameters.values())])] = name
        order = {name: place for place, name in enumerate(OURS)}
        return tuple(sorted(chosen, key=lambda typed: order.get(chosen[typed], len(order))))


@dataclass(frozen=True)
class BarrierOptions:
    """For the commands in which a trade's exits only define `--label barrier`."""

    stop_loss: str | float | None = None
    take_profit: str | float | None = None
    max_bars: int | None = None

    def labelling(self, options: FeatureOptions, instrument: Instrument) -> Labelling:
        stop, target = (
            parse_distance(option, str(typed), instrument) if typed else None
            for option, typed in (("--stop-loss", self.stop_loss), ("--take-profit", self.take_profit))
        )
        labelling = options.labelling(instrument, stop, target, self.max_bars)
        if labelling.kind != "barrier" and self != BarrierOptions():
            raise StockboostError(
                "Here --stop-loss, --take-profit and --max-bars only define --label barrier."
            )
        return labelling


def _words(listed: Any) -> list[str]:
    """From one value, a list of them, or text with commas or spaces."""
    text = ",".join(map(str, listed)) if isinstance(listed, list | tuple) else str(listed)
    return re.findall(r"[^,\s]+", text.lower())
