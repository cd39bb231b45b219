"""A saved strategy: its model with all that it takes to turn fresh bars into signals, and to trade them."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stockboost.data.options import ReadOptions
from stockboost.data.prices import PricesLike, read_bars, read_prices
from stockboost.errors import StockboostError, notices
from stockboost.inputs import Indicators
from stockboost.learners.model import Model
from stockboost.learners.record import SourceFile
from stockboost.tables.frames import TableError, naming_file
from stockboost.tables.roles import label_horizon
from stockboost.trading.backtest import Backtest
from stockboost.trading.bars import BarSettings, date_texts, prepare_bars
from stockboost.trading.distances import parse_distance
from stockboost.trading.feature_options import FeatureOptions
from stockboost.trading.features import compute_features
from stockboost.trading.forecasts import Decision, Strategy
from stockboost.trading.labels import SIGNALS
from stockboost.trading.signals import Signals
from stockboost.trading.timeframes import DAY, bar_seconds, timeframe_name
from stockboost.trading.walkforward import Forecast


def whole_strategy(
    model: Model, strategy: Strategy, test: Backtest, settings: BarSettings, sources: Sequence[Path]
) -> Model:
    """The model, with the settings of its bars and the exits that `test` traded."""
    distances, rules = (strategy.labelling.dead_zone, *test.exits), test.plan.rules
    zone, stop, target = (None if distance is None else str(distance) for distance in distances)
    inputs = Indicators(
        test.instrument.name,
        settings.timeframe or bar_seconds(test.bars),
        strategy.features,
        dict(settings.splits),
        settings.infer_splits,
        settings.pip,
        strategy.confidence,
        dead_zone=zone,
        stop_loss=stop,
        take_profit=target,
        max_bars=rules.max_bars,
        long_only=bool(rules.long_only),
        hold=not rules.reverses,
    )
    files = tuple(map(SourceFile.of, sources))
    return replace(model, inputs=inputs, training=replace(model.training, files=files))


def strategy_inputs(model: Model) -> Indicators:
    if not isinstance(model.inputs, Indicators) or not SIGNALS.keys() >= set(model.classes):
        raise StockboostError(
            "This model is not a trading strategy. Save one with backtest --learner --model."
        )
    return model.inputs


class StrategyOnBars:
    """A saved strategy beside fresh bars, which are prepared as its training bars were."""

    def __init__(
        self,
        model: Model,
        prices: PricesLike,
        reading: ReadOptions,
        extras: FeatureOptions,
        ticker: str | None = None,
        stated: BarSettings | None = None,
    ) -> None:
        """`ticker` and the splits and pip of `stated` overrule the saved ones."""
        self.model, self.inputs = model, strategy_inputs(model)
        traded = read_prices(prices, reading, tickers=[ticker] if ticker else None, traded_days=(None, None))
        if traded["ticker"].nunique() > 1:
            traded = read_bars(prices, reading, ticker=self.inputs.ticker, traded_days=(None, None))
        with naming_file(Path(prices) if isinstance(prices, str | PathLike) else None):
            self.bars, self.instrument = prepare_bars(traded, self._settings(traded, stated or BarSettings()))
            own_extras = extras.extras(reading, traded).of(self.instrument.name)
            self.features, self.warm_up = compute_features(self.bars, self.inputs.features, own_extras)
        if self.instrument.name != self.inputs.ticker:
            notices.info(
                f"The model learned from {self.inputs.ticker}; these bars are of {self.instrument.name}."
            )
        zone = self.inputs.dead_zone
        dead_zone = parse_distance("dead_zone", zone, self.instrument) if zone else None
        self.decision = Decision(model.classes, self.inputs.confidence, dead_zone)
        self.horizon = label_horizon(model.target) or 1

    def signals_after_training(self, stop: int, jobs: int | None = None) -> Signals:
        """For the bars before `stop` that come after every bar which a training label looked at."""
        last = pd.to_datetime(self.model.training.last, errors="coerce", format="ISO8601")
        if pd.isna(last):
            raise StockboostError("The model does not say when its training ended. Save it again.")
        start = max(int((self.bars["date"] <= last).sum()) + self.horizon, self.warm_up)
        if stop - start < 2:
            raise TableError(
                f"The strategy learned from bars up to {self.model.training.last}, and too few of these are "
                "later. Give later bars, or save a strategy with an earlier --to."
            )
        forecast = Forecast.of_one_model(self.model, self.features[start:stop], jobs)
        return replace(
            self.decision.signals(self.bars[:stop], forecast, self.inputs.features),
            horizon=self.horizon,
            source=f"predicted by a saved {self.model.kind} model, never refitted{self.decision.describe()}",
        )

    def latest_signal(self) -> dict[str, Any]:
        """The latest bar's date, the signal at its close, the probabilities behind it, and the exits."""
        classes, latest = self.model.classes, self.bars[-1:]
        forecast = Forecast.of_one_model(self.model, self.features[-1:])
        predicted, probabilities = forecast.predicted, forecast.probabilities
        [side] = self.decision.signals(latest, forecast, self.inputs.features).sides
        answer = {"date": date_texts(self.bars, [-1])[0], "signal": int(side), "prediction": predicted[0]}
        if probabilities is not None:
            answer["prediction"] = classes[predicted[0]]
            answer |= zip((f"probability_{label}" for label in classes), probabilities[0], strict=True)
        answer |= self.inputs.exits
        may_be_silent = self.inputs.confidence or self.inputs.dead_zone or self.inputs.hold
        if may_be_silent and not (self.inputs.stop_loss and self.inputs.take_profit):
            answer["expires_after"] = self.horizon
        for option, column in (("stop_loss", "stop_distance"), ("take_profit", "target_distance")):
            if typed := answer.get(option):
                [distance] = parse_distance(option, typed, self.instrument).on(latest) / latest["scale"]
                answer[column] = float(np.format_float_positional(distance, 8, fractional=False))
        return answer

    def _settings(self, traded: pd.DataFrame, stated: BarSettings) -> BarSettings:
        inputs = self.inputs
        days = (
            set(traded["date"].dt.date)
            if inputs.splits and traded["ticker"].iloc[0] == inputs.ticker
            else set()
        )
        return BarSettings(
            _timeframe(traded, inputs.bar_seconds),
            {day: inputs.splits[day] for day in days & inputs.splits.keys()} | dict(stated.splits),
            stated.pip or inputs.pip,
            stated.infer_splits and inputs.infer_splits,
        )


def _timeframe(traded: pd.DataFrame, seconds: int) -> int | None:
    """What to join these bars into so that they are as long as the model's."""
    own = bar_seconds(traded)
    if own == 0 or abs(own - seconds) <= seconds // 10:  # months differ in length
        return None
    if seconds > DAY or seconds % own:
        raise TableError(
            f"These bars are {timeframe_name(own)} long, but the model learned from bars of "
            f"{timeframe_name(seconds)}. Give bars of that length."
        )
    return seconds
