from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import bar_options, options
from stockboost.cli.feature_options import feature_options
from stockboost.cli.learner_options import learner_options
from stockboost.cli.output import emit
from stockboost.cli.reading import reading_options, text_option
from stockboost.files import refuse_overwriting

_INPUTS, _OUTPUTS = ("signals", "positions", "features"), ("model", "trades", "equity")


@click.command(cls=options.GroupedCommand)
@click.argument("prices", metavar="BARS...", nargs=-1, required=True, type=options.INPUT_PATH)
@options.option_group(
    "What to trade",
    learner_options,
    click.option(
        "--signals", type=options.INPUT_FILE, help="Your own date,signal: 1 buys, -1 sells, 0 does nothing."
    ),
    click.option(
        "--positions", type=options.INPUT_FILE, help="Your own date,position: 1 long, -1 short, 0 flat."
    ),
    click.option(
        "--model",
        type=options.OUTPUT_FILE,
        help="With --learner, save the strategy. Alone, test a saved one on the bars after its training.",
    ),
    *bar_options.TICKER,
    click.option(
        "--tickers",
        metavar="LIST|all",
        help="Test each of these instruments, and correct luck for their number.",
    ),
)
@options.option_group(
    "Exits",
    click.option("--stop-loss", metavar="D", help="From the fill. A range, as 10:100:10pips, is tuned."),
    click.option("--take-profit", metavar="D", help="From the fill. A range, as 1:5:0.5%, is tuned."),
    click.option(
        "--max-bars", type=int, metavar="N", help="Close any trade at the open N bars after its entry."
    ),
    click.option("--long-only", is_flag=True, help="A signal to sell only closes a long position."),
    click.option("--hold", is_flag=True, help="Ignore opposite signals until another exit."),
    click.option(
        "--tune-share",
        type=float,
        metavar="SHARE",
        help="The earlier part of the period that tunes a range.  [default: 0.5]",
    ),
)
@options.option_group(
    "Output",
    options.html,
    click.option("--trades", type=options.OUTPUT_FILE, help="Also write the trades as CSV."),
    click.option(
        "--equity",
        type=options.OUTPUT_FILE,
        help="Also write each bar's equity, position and probability as CSV.",
    ),
    options.output_format,
)
@options.option_group(
    "Costs and account",
    *bar_options.COSTS,
    click.option(
        "--lots",
        "--lot-size",
        type=float,
        metavar="N",
        help="Size of each trade.  [default: the whole equity, unleveraged]",
    ),
    click.option(
        "--contract-size",
        type=float,
        metavar="UNITS",
        help="Units in a lot.  [default: 100000 for a currency pair, 100 for gold, 5000 for silver, else 1]",
    ),
    click.option(
        "--leverage",
        type=float,
        metavar="N",
        help="Sets the margin that --lots needs.  [default: 100 for a pair, else 1]",
    ),
)
@options.option_group("Bars", *bar_options.BARS)
@options.option_group(
    "Training",
    click.option(
        "--confidence", type=float, metavar="P", help="Trade only predictions this probable, such as 0.55."
    ),
    *bar_options.WALK,
)
@feature_options
@options.option_group("Reading files", reading_options, text_option)
@options.option_group(
    "Options",
    options.seed,
    options.jobs,
    click.option(
        "--scheduler", metavar="ADDRESS", help="Run the backtests of --tickers on this Dask cluster."
    ),
)
def backtest(prices: tuple[Path, ...], output_format: str, html: Path | None, **keywords: Any) -> None:
    """Trade a learner's signals, or your own, after costs.

    The learner is retrained as time passes, and only its predictions for unseen bars are traded. --from is
    the first day traded; earlier bars still teach. A distance D is in price units (0.5), percent (2%), pips
    (50pips) or average true ranges (2atr).

    \b
    Example:
      stockboost backtest eurusd-h1.csv --learner forest --stop-loss 30pips --take-profit 60pips
      stockboost backtest prices.csv --ticker KO --positions mine.csv --html out.html
      stockboost backtest prices/ --tickers all --learner logistic
    """
    refuse_overwriting(
        [*prices, *keywords["with_"], *(keywords[name] for name in _INPUTS)],
        [html, *(keywords[name] for name in _OUTPUTS)],
    )
    emit(stockboost.backtest(prices, **keywords).report, output_format, html)
