"""Signals from a learner: what it sees of the bars, what it is asked, and how its answers are traded."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_number
from stockboost.errors import StockboostError
from stockboost.evaluation.explanation import column_importances
from stockboost.inputs.features import FeatureSettings
from stockboost.learners.model import Model
from stockboost.learners.recipe import Recipe
from stockboost.tables.dataset import Dataset
from stockboost.tables.frames import Label, TableError
from stockboost.trading.distances import Distance
from stockboost.trading.extras import NO_EXTRAS, Extras
from stockboost.trading.features import compute_features
from stockboost.trading.labels import SIGNALS, Labelling, label_bars
from stockboost.trading.leaks import leaks_in
from stockboost.trading.signals import Signals
from stockboost.trading.walkforward import Forecast, Schedule, fit_latest, walk_forward


@dataclass(frozen=True)
class Strategy:
    recipe: Recipe
    features: FeatureSettings = field(default_factory=FeatureSettings)
    labelling: Labelling = field(default_factory=Labelling)
    #: The least probability of the predicted class on which to trade.
    confidence: float = 0.0
    schedule: Schedule = field(default_factory=Schedule)

    def __post_init__(self) -> None:
        check_number("--confidence", self.confidence, 0, 1)
        if self.labelling.kind == "return" and self.confidence:
            raise StockboostError("A predicted return has no probability. Use --dead-zone, not --confidence.")
        if self.recipe.calibrate is None and not self.confidence:
            # Calibration costs a second fit, and no probability is being traded on.
            object.__setattr__(self, "recipe", replace(self.recipe, calibrate=False))


class TrainingBars:
    """The bars as a strategy learns from them: a row for each, from the first that has all its features."""

    def __init__(self, bars: pd.DataFrame, strategy: Strategy, extras: Extras = NO_EXTRAS) -> None:
        self.bars, self.strategy = bars, strategy
        frame, self.warm_up = compute_features(bars, strategy.features, extras)
        labels, rows = label_bars(bars, strategy.labelling), slice(self.warm_up, None)
        self.leaks = leaks_in(bars, frame, labels, strategy.features)
        # Copying joins the columns into one block, which every refit then slices at once.
        self.dataset = Dataset(
            frame[rows].copy(), labels.name, labels.target[rows], labels.classes, bars["date"][rows]
        )
        self.label_ends = np.append(bars["date"].to_numpy(), np.datetime64("NaT"))[labels.ends[rows]]

    def signals(self, start: int = 0, *, seed: int = 0, jobs: int | None = None) -> Signals:
        """Walk forward from the bar `start`, or from as soon after it as there is enough to learn from."""
        strategy, skipped = self.strategy, self.warm_up
        to_train, gap = strategy.schedule.min_train, strategy.labelling.look_ahead
        if len(self.bars) < (needed := skipped + to_train + gap + 2):
            raise TableError(
                f"Learning needs at least {needed:,} bars, and there are {len(self.bars):,}: {skipped:,} to "
                f"warm up, {to_train:,} to train on, a gap of {gap:,} and 2 to trade. Give more bars, or a "
                "lower --min-train."
            )
        forecast = walk_forward(
            self.dataset,
            self.label_ends,
            strategy.recipe,
            strategy.schedule,
            start=self.bars["date"].to_numpy()[start],
            seed=seed,
            jobs=jobs,
        )
        decision = Decision(self.dataset.classes, strategy.confidence, strategy.labelling.dead_zone)
        return replace(
            decision.signals(self.bars, forecast, strategy.features),
            start=skipped + forecast.refits[0].rows.start,
            horizon=strategy.labelling.horizon,
            source=f"predicted by {forecast.describe(strategy.recipe)}{decision.describe()}",
            leaks=self.leaks,
            refits=[
                refit._replace(rows=slice(skipped + refit.rows.start, skipped + refit.rows.stop))
                for refit in forecast.refits
            ],
        )

    def latest_model(self, *, seed: int = 0, jobs: int | None = None) -> Model:
        """The model that a refit after the last bar would give."""
        return fit_latest(
            self.dataset, self.label_ends, self.strategy.recipe, self.strategy.schedule, seed=seed, jobs=jobs
        )


@dataclass(frozen=True)
class Decision:
    """How a model's answers become signals."""

    #: Empty if it predicts the return.
    classes: tuple[Label, ...]
    confidence: float
    dead_zone: Distance | None

    def signals(self, bars: pd.DataFrame, forecast: Forecast, features: FeatureSettings) -> Signals:
        """The forecast is for the last of `bars`. A NaN gives no signal."""
        predicted, start = forecast.predicted, len(bars) - len(forecast.predicted)
        if forecast.probabilities is None:
            sides = self._sides_of_returns(bars[start:], predicted)
            name, estimates = "predicted_return", predicted
        else:
            class_sides = np.array([SIGNALS[str(label)] for label in self.classes])
            is_sure = forecast.confidences >= self.confidence
            sides = class_sides[np.nan_to_num(predicted).astype(int)] * is_sure
            name, estimates = "probability", forecast.probabilities @ (class_sides > 0)
        return Signals(
            np.pad(sides.astype(np.int8), (start, 0)),
            start,
            "forecast",
            from_outside=bool(features.own_columns or features.others),
            estimates={name: np.pad(estimates, (start, 0), constant_values=np.nan)},
            importances=column_importances(forecast.model),
        )

    def describe(self) -> str:
        return f", trading at a confidence of {self.confidence:g} or more" if self.confidence else ""

    def _sides_of_returns(self, bars: pd.DataFrame, returns: Floats) -> Ints:
        least = self.dead_zone.on(bars) / bars["close"].to_numpy() if self.dead_zone else 0
        return np.select([returns > least, returns < -least], [1, -1], 0)
