"""A strategy's model with all that it takes to turn fresh bars into the latest signal."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from stockboost.data.options import DEFAULTS, ReadOptions
from stockboost.data.prices import read_bars, read_prices
from stockboost.errors import StockboostError, notices
from stockboost.evaluation.record import with_record
from stockboost.inputs import Indicators
from stockboost.learners.model import Model
from stockboost.modelfile import save_model
from stockboost.tables.frames import TableError, naming_file
from stockboost.trading.bars import BarSettings, date_texts, prepare_bars
from stockboost.trading.features import feature_table
from stockboost.trading.forecasts import Strategy, fit_latest, signals_of
from stockboost.trading.instrument import Instrument
from stockboost.trading.labels import SIGNALS
from stockboost.trading.timeframes import bar_seconds, timeframe_name


def save_strategy(
    strategy: Strategy,
    bars: pd.DataFrame,
    instrument: Instrument,
    settings: BarSettings,
    source: Path,
    path: Path,
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> None:
    """Fit the strategy on all of `bars`, which `settings` made from the file `source`, and save it."""
    model = with_record(fit_latest(bars, strategy, seed=seed, jobs=jobs), [source], None)
    seconds = settings.timeframe or bar_seconds(bars)
    inputs = Indicators(
        instrument.name, seconds, strategy.features, dict(settings.splits), strategy.confidence
    )
    save_model(replace(model, inputs=inputs), path)


def latest_signal(model: Model, bars_path: Path, reading: ReadOptions = DEFAULTS) -> pd.DataFrame:
    """One row: the date of the latest bar, the signal at its close, and the probabilities behind it."""
    inputs = model.inputs
    if not isinstance(inputs, Indicators) or not model.classes or not SIGNALS.keys() >= set(model.classes):
        raise StockboostError("This model's classes are not trading signals. Save it again with backtest.")
    features, ticker, seconds = inputs.features, inputs.ticker, inputs.bar_seconds
    splits, confidence = inputs.splits, inputs.confidence

    traded = read_prices([bars_path], reading)
    if traded["ticker"].nunique() > 1:
        traded = read_bars(bars_path, reading, ticker=ticker)
    days = set(traded["date"].dt.date) if splits and traded["ticker"].iloc[0] == ticker else set()
    with naming_file(bars_path):
        settings = BarSettings(
            _timeframe(traded, seconds), {day: splits[day] for day in days & splits.keys()}
        )
        bars, instrument = prepare_bars(traded, settings)
        latest = feature_table(bars, features, None).iloc[-1:]
        [signal], [predicted], [probabilities] = signals_of(model, latest, confidence)
    if instrument.name != ticker:
        notices.info(f"The model learnt from {ticker}; these bars go by the name {instrument.name}.")
    answer = {"date": date_texts(bars, [-1])[0], "signal": signal, "prediction": model.classes[predicted]}
    shares = {
        f"probability_{label}": share for label, share in zip(model.classes, probabilities, strict=True)
    }
    return pd.DataFrame([answer | shares])


def _timeframe(traded: pd.DataFrame, seconds: int) -> int | None:
    """What to join these bars into so that they are as long as the model's."""
    own, day = bar_seconds(traded), 86_400
    if own == 0 or abs(own - seconds) <= seconds // 10:  # months differ in length
        return None
    if seconds > day or seconds % own:
        raise TableError(
            f"These bars are {timeframe_name(own)} long, but the model learnt from bars of "
            f"{timeframe_name(seconds)}. Give bars of that length."
        )
    return seconds
