from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import course_options, options
from stockboost.cli.output import emit
from stockboost.cli.reading import reading_options


@click.command(cls=options.GroupedCommand)
@click.option("--trace", is_flag=True, help="Also print each round: its stumps, its arithmetic, its weights.")
@click.option(
    "--model",
    type=options.OUTPUT_FILE,
    default="models/best.json",
    show_default=True,
    help="Where to save the stumps. A different model that is there already is kept beside it.",
)
@options.output_format
@options.html
@options.option_group(
    "Boosting",
    click.option(
        "--features",
        type=click.Choice(["all", "stocks"]),
        default="all",
        show_default=True,
        help="Offer the stumps each stock and the basket, a weighted sum of them; or single stocks only.",
    ),
    click.option(
        "--rounds",
        type=click.IntRange(1, 10_000),
        metavar="N",
        help="Stumps to learn.  [default: until every training day is right]",
    ),
    click.option(
        "--learning-rate",
        type=click.FloatRange(0.001, 1),
        metavar="X",
        help="Scales each vote.  [default: 0.5; 1 with the literal update]",
    ),
    click.option(
        "--update",
        type=click.Choice(["halved", "literal"]),
        default="halved",
        show_default=True,
        help="Multiply weights by exp(-zyh/2), as AdaBoost does, or by the handout's exp(-zyh).",
    ),
)
@options.option_group(
    "Days",
    course_options.day_options("the bundled training year", "the bundled NASDAQ Composite"),
    course_options.tickers,
)
@options.option_group("Reading the files", reading_options)
def learn(model: Path, output_format: str, html: Path | None, **keywords: Any) -> None:
    """Learn stumps that tell from a day's stocks whether the index rose.

    Boosts stumps until every training day is right, prints the first of them with an estimate for unseen
    days, and saves them all. The defaults give way only to options that do clearly better on later days.

    \b
    Examples:
      stockboost learn
      stockboost learn --features stocks --rounds 3 --trace --model three.json
      stockboost learn --prices prices/ --index ixic.csv --tickers dow-2024
    """
    course_options.refuse_overwriting_prices(keywords, [model, html])
    emit(stockboost.learn(model=model, **keywords).report, output_format, html)
