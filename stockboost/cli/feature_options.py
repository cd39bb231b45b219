"""The options that `features`, `backtest` and `portfolio` share: what a learner sees and predicts."""

import click

from stockboost.cli import options

_EXTRAS = [
    click.option(
        "--features",
        type=options.INPUT_FILE,
        help="Your own columns, by date (and ticker). A row counts from its date's close.",
    ),
    click.option(
        "--with",
        "with_",
        type=options.INPUT_FILE,
        multiple=True,
        metavar="BARS",
        help="Add another instrument's returns. May be repeated.",
    ),
]

#: For `predict`, which takes everything else from the saved strategy.
extra_options = options.option_group("For a strategy that learned from more than its bars", *_EXTRAS)

_FEATURES_AND_LABEL = options.option_group(
    "Features and label",
    click.option(
        "--indicators",
        metavar="NAMES",
        help="Such as rsi:14,macd,bands: any of TA-Lib's, the default ones, volume, hour, weekday, or none.  "
        "[default: ama,adx,adx_wilder,bands,dema,returns]",
    ),
    *_EXTRAS,
    click.option(
        "--label",
        type=click.Choice(["direction", "return", "barrier"], case_sensitive=False),
        help="What the learner predicts.  [default: direction]",
    ),
    click.option("--horizon", type=int, metavar="N", help="Bars ahead that the label looks.  [default: 1]"),
    click.option("--dead-zone", metavar="D", help="Label buy, sell or hold; a move of up to D is a hold."),
)

_INDICATOR_SETTINGS = options.option_group(
    "Settings of the indicators",
    click.option("--ama", metavar="N,FAST,SLOW", help="Periods of the adaptive average.  [default: 9,2,30]"),
    click.option("--adx", type=int, metavar="N", help="Period of MetaTrader's ADX.  [default: 14]"),
    click.option("--adx-wilder", type=int, metavar="N", help="Period of Wilder's ADX.  [default: 14]"),
    click.option("--bands", metavar="N,DEVIATIONS", help="Of the Bollinger Bands.  [default: 20,2]"),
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
        help="Give the indicators' own values, not values relative to the price.",
    ),
)

#: For the commands that make no trades with a stop or a target.
barrier_options = options.option_group(
    "For --label barrier",
    click.option("--stop-loss", metavar="D", help="The lower barrier, from the next open."),
    click.option("--take-profit", metavar="D", help="The upper barrier."),
    click.option("--max-bars", type=int, metavar="N", help="The time limit."),
)


def feature_options(command: options.Command) -> options.Command:
    return options.with_options(command, _FEATURES_AND_LABEL, _INDICATOR_SETTINGS)
