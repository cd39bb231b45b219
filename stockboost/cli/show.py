from pathlib import Path

import click

from stockboost.cli import options
from stockboost.cli.output import emit
from stockboost.files import refuse_overwriting


@click.command()
@click.argument("model_path", metavar="MODEL", type=options.INPUT_FILE)
@click.option(
    "--depth",
    type=click.IntRange(1),
    metavar="N",
    help="Levels of a tree to print.  [default: as many as fit 200 lines]",
)
@click.option(
    "--tree", type=click.IntRange(1), metavar="N", help="Print this tree of a forest or a boosted model."
)
@options.output_format
@options.html
def show(
    model_path: Path, depth: int | None, tree: int | None, output_format: str, html: Path | None
) -> None:
    """Explain a saved model: rules, coefficients, importances, scree.

    \b
    Example:
      stockboost show tree.json
      stockboost show forest.json --tree 1 --depth 3 --html forest.html
    """
    from stockboost.report.tables.model import saved_model_report
    from stockboost.report.tables.parts import Detail

    refuse_overwriting([model_path], [html])
    emit(saved_model_report(model_path, Detail(depth=depth, tree=tree)), output_format, html)
