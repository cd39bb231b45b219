from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stockboost.cli import bar_options, options
from stockboost.cli.output import emit_frame
from stockboost.cli.reading import bundled_reading_options
from stockboost.files import refuse_overwriting

if TYPE_CHECKING:
    from stockboost.data.options import ReadOptions


@click.command()
@click.argument("path", metavar="BARS", type=options.INPUT_FILE)
@bar_options.stacked(bar_options.OPTIONS)
@bundled_reading_options
@options.output
def features(path: Path, reading: ReadOptions, output: Path | None, **typed: Any) -> None:
    """Turn price bars into indicators and a label, as CSV.

    The table goes straight into fit, evaluate and tune, which split it in time order and leave a gap as
    long as the label looks ahead. A distance D is in price units (0.5), percent (2%) or pips (50pips).

    \b
    Example:
      stockboost features eurusd-h1.csv --timeframe 4h --horizon 6 -o table.csv
      stockboost evaluate table.csv --target direction_next_6 --learner forest
    """
    from stockboost.tables.frames import naming_file
    from stockboost.trading.features import feature_table

    refuse_overwriting([path], [output])
    asked = bar_options.BarOptions(**typed)
    settings = asked.feature_settings()
    with naming_file(path):
        bars, instrument, period = asked.read(path, reading)
        table = feature_table(bars[: period.stop], settings, asked.labelling(instrument))
    emit_frame(table[period], output)
