from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import bar_options, options
from stockboost.cli.feature_options import barrier_options, feature_options
from stockboost.cli.output import emit_frame
from stockboost.cli.reading import reading_options
from stockboost.files import refuse_overwriting


@click.command(cls=options.GroupedCommand)
@click.argument("path", metavar="BARS", type=options.INPUT_FILE)
@options.output
@feature_options
@barrier_options
@options.option_group("Bars", *bar_options.TICKER, *bar_options.BARS)
@options.option_group("Reading files", reading_options)
def features(path: Path, output: Path | None, **keywords: Any) -> None:
    """Turn price bars into indicators and a label, as CSV.

    The table goes straight into fit, evaluate and tune, which split it in time order and leave a gap as
    long as the label looks ahead. A distance D is in price units (0.5), percent (2%), pips (50pips) or
    average true ranges (2atr).

    \b
    Example:
      stockboost features eurusd-h1.csv --timeframe 4h --horizon 6 -o table.csv
      stockboost evaluate table.csv --target direction_next_6 --learner forest
      stockboost features KO.csv --indicators rsi:14,macd,atr --with SPY.csv --label return
    """
    refuse_overwriting([path, keywords["features"], *keywords["with_"]], [output])
    emit_frame(stockboost.features(path, **keywords), output)
