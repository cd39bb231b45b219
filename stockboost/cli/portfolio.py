from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import bar_options, options
from stockboost.cli.feature_options import barrier_options, feature_options
from stockboost.cli.learner_options import learner_options
from stockboost.cli.output import emit
from stockboost.cli.reading import reading_options
from stockboost.files import refuse_overwriting


@click.command(cls=options.GroupedCommand)
@click.argument("prices", nargs=-1, required=True, type=options.INPUT_PATH)
@options.option_group(
    "What to hold",
    click.option("--weights", type=options.INPUT_FILE, help="Trade this file of date,ticker,weight."),
    learner_options,
    click.option("--tickers", metavar="LIST", help="Take only these: KO,PG or dow-2013.  [default: all]"),
    click.option("--top", type=int, metavar="N", help="Hold the best N equally.  [default: the best fifth]"),
    click.option("--bottom", type=int, metavar="N", help="Sell the worst N short, with half the equity."),
    click.option(
        "--rebalance", metavar="EVERY", help="Such as 1d, 2w, 1m (a month), 1q, or 10 (bars).  [default: 1w]"
    ),
)
@options.option_group(
    "Output",
    options.output_format,
    options.html,
    click.option("--equity", type=options.OUTPUT_FILE, help="Also write the equity at each close as CSV."),
    click.option("--trades", type=options.OUTPUT_FILE, help="Also write the trades as CSV."),
    click.option(
        "--holdings", type=options.OUTPUT_FILE, help="Also write the weights, as --weights reads them."
    ),
)
@options.option_group("Costs", *bar_options.COSTS)
@feature_options
@barrier_options
@options.option_group("Training", *bar_options.WALK, options.seed, options.jobs)
@options.option_group("Bars", *bar_options.BARS)
@options.option_group("Reading files", reading_options)
def portfolio(prices: tuple[Path, ...], output_format: str, html: Path | None, **keywords: Any) -> None:
    """Hold the best of many tickers, or trade your own weights.

    With --learner, one model learns from all the tickers which of them will beat the others until the next
    rebalance. It is retrained as time passes, and only its scores for unseen dates are traded. The baseline
    is all the tickers held equally.

    \b
    Example:
      stockboost portfolio data/dow30-history.txt.gz --learner logistic --top 5
      stockboost portfolio prices/ --weights weights.csv --commission 0.05% --html out.html
    """
    inputs = [*prices, keywords["weights"], keywords["features"], *keywords["with_"]]
    refuse_overwriting(inputs, [html, keywords["equity"], keywords["trades"], keywords["holdings"]])
    emit(stockboost.portfolio(prices, **keywords).report, output_format, html)
