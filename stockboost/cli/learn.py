from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from stockboost.cli import course_options, options
from stockboost.cli.output import emit
from stockboost.cli.reading import bundled_reading_options

if TYPE_CHECKING:
    from stockboost.data.options import ReadOptions


@click.command()
@course_options.day_options("the bundled training year", "the bundled NASDAQ Composite")
@course_options.tickers
@click.option(
    "--features",
    type=click.Choice(["stocks", "all"]),
    default="all",
    show_default=True,
    help="Let a stump look at single stocks only, or at baskets of stocks too.",
)
@click.option(
    "--rounds", type=click.IntRange(1, 10_000), metavar="N", help="Stumps to learn.  [default: chosen]"
)
@click.option(
    "--learning-rate",
    type=click.FloatRange(0.001, 10),
    metavar="X",
    help="Scales each vote.  [default: chosen]",
)
@click.option(
    "--update",
    type=click.Choice(["halved", "literal"]),
    default="halved",
    show_default=True,
    help="Multiply weights by exp(-zyh/2), as AdaBoost does, or by the handout's exp(-zyh).",
)
@click.option(
    "--model",
    "model_path",
    type=options.OUTPUT_FILE,
    default="models/best.json",
    show_default=True,
    help="Where to save the stumps. A different model that is there already is kept beside it.",
)
@options.output_format
@options.html
@bundled_reading_options
def learn(
    prices: tuple[Path, ...],
    index: Path | None,
    first: datetime | None,
    last: datetime | None,
    tickers: str,
    features: str,
    rounds: int | None,
    learning_rate: float | None,
    update: Literal["halved", "literal"],
    model_path: Path,
    output_format: str,
    html: Path | None,
    reading: "ReadOptions",
) -> None:
    """Learn stumps that tell from a day's stocks whether the index rose.

    Chooses the features, learning rate and number of stumps by validation in time order, prints the stumps
    with an estimate for unseen days, and saves them.

    \b
    Examples:
      stockboost learn
      stockboost learn --features stocks --rounds 10 --model ten.json
      stockboost learn --prices prices/ --index ixic.csv --tickers dow-2024
    """
    from stockboost.course.choosing import Wishes, choose
    from stockboost.course.saving import save_choice
    from stockboost.course.source import Source, read_days
    from stockboost.data.tickers import resolve_tickers
    from stockboost.files import refuse_overwriting
    from stockboost.report.course.learn import learn_report

    source = Source(tickers=resolve_tickers(tickers)).given(prices, index, first, last, reading)
    refuse_overwriting(source.files, [model_path, html])
    choice = choose(read_days(source), Wishes(features == "stocks", rounds, learning_rate, update))
    save_choice(choice, source, model_path)
    emit(learn_report(choice, source, model_path), output_format, html)
