"""The options that the commands on price bars share: which bars, what trading costs, and when to refit."""

import click

from stockboost.cli import options

TICKER = [click.option("--ticker", metavar="NAME", help="The instrument to take from a file of many.")]

BARS = [
    options.first_date,
    options.last_date,
    click.option("--timeframe", metavar="LENGTH", help="Join the bars into longer ones, such as 4h or 1d."),
    click.option(
        "--stock-split",
        multiple=True,
        metavar="[TICKER:]DATE=RATIO",
        help="State a split, as 2012-08-13=2; =1 marks a real move, and none infers no splits.  "
        "[default: found in the bars]",
    ),
    click.option(
        "--pip", type=float, metavar="SIZE", help="A pip in price units.  [default: 0.0001; 0.01 for yen]"
    ),
]

COSTS = [
    click.option(
        "--spread", metavar="D", help="Paid once for getting in and out.  [default: the file's, else 0.02%]"
    ),
    click.option("--slippage", metavar="D", help="Worsens every fill but a take-profit's.  [default: 0]"),
    click.option(
        "--commission",
        metavar="AMOUNT",
        help="Each way: money (3.5) or percent of the value (0.1%).  [default: 0]",
    ),
    click.option("--deposit", type=float, metavar="MONEY", help="The opening balance.  [default: 10000]"),
]

WALK = [
    click.option(
        "--min-train", type=int, metavar="N", help="Bars that the first model learns from.  [default: 250]"
    ),
    click.option(
        "--window", type=int, metavar="N", help="Learn from the latest N bars only.  [default: all]"
    ),
    click.option(
        "--refit-every",
        type=int,
        metavar="N",
        help="Refit every N bars.  [default: after a year or half the window, or when"
        " the history has grown by half]",
    ),
    click.option("--folds", type=int, metavar="N", help="Refit N times at equal steps instead."),
]
