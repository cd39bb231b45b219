from pathlib import Path
from typing import Any

import click

import stockboost
from stockboost.cli import options
from stockboost.cli.output import emit
from stockboost.files import refuse_overwriting


@click.command()
@click.argument("model", type=options.INPUT_FILE)
@click.option(
    "--depth",
    type=click.IntRange(1),
    metavar="N",
    help="Levels of a tree to print.  [default: as many as fit 200 lines]",
)
@click.option(
    "--tree", type=click.IntRange(1), metavar="N", help="Print this tree of a forest or a boosted model."
)
@click.option("--full", is_flag=True, help="Print every step, stump, category and level, however many.")
@options.output_format
@options.html
def show(model: Path, output_format: str, html: Path | None, **keywords: Any) -> None:
    """Explain a saved model: rules, curves, coefficients, importances.

    \b
    Example:
      stockboost show tree.json
      stockboost show additive.json --html curves.html
      stockboost show forest.json --tree 1 --depth 3 --html forest.html
    """
    refuse_overwriting([model], [html])
    emit(stockboost.show(model, **keywords).report, output_format, html)
