"""Price bars as a table to learn from."""

from typing import Any

import pandas as pd

from stockboost.api.bars import BarOptions, load_bars, price_paths
from stockboost.api.keywords import Keywords
from stockboost.data.options import ReadOptions
from stockboost.data.prices import PricesLike
from stockboost.tables.frames import naming_file
from stockboost.trading.feature_options import BarrierOptions, FeatureOptions
from stockboost.trading.features import compute_features
from stockboost.trading.labels import label_bars
from stockboost.trading.leaks import leaks_in


def features(prices: PricesLike, **options: Any) -> pd.DataFrame:
    """A row for each bar of one instrument: its date, the features known at its close, and its label.

    `options` are those of the command, such as `indicators="rsi:14,macd"`, `label="return"` and `horizon=5`.
    `--with` is `with_`, and `--from` and `--to` are `first` and `last`.
    """
    keywords = Keywords(options, BarOptions, FeatureOptions, BarrierOptions, ReadOptions)
    bar_options, feature_options = keywords[BarOptions], keywords[FeatureOptions]
    with naming_file(next(iter(price_paths(prices)), None)):
        loaded = load_bars(prices, bar_options, keywords[ReadOptions])
        period, instrument = bar_options.period(loaded.bars), loaded.instrument
        bars = loaded.bars[: period.stop]
        extras = feature_options.extras(keywords[ReadOptions], loaded.traded)
        settings = feature_options.settings(extras)
        frame = compute_features(bars, settings, extras.of(instrument.name)).frame
        labels = label_bars(bars, keywords[BarrierOptions].labelling(feature_options, instrument))
    leaks_in(bars, frame, labels, settings)
    table = pd.DataFrame({"date": bars["date"], **frame, labels.name: labels.column()})
    return table[period].reset_index(drop=True)
