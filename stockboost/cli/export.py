from pathlib import Path

import click

import stockboost
from stockboost.cli import options
from stockboost.cli.output import emit


@click.command()
@click.argument("model", type=options.INPUT_FILE)
@click.option("--output", "-o", type=options.OUTPUT_FILE, required=True, help="The ONNX file to write.")
@click.option(
    "--strings/--no-strings",
    default=None,
    help="Categories and classes as text, or as their numbers, which MetaTrader 5 needs.  "
    "[default: numbers for a strategy, else text]",
)
@options.output_format
def export(model: Path, output: Path, strings: bool | None, output_format: str) -> None:
    """Write a saved model as ONNX, to run without stockboost.

    The file holds the preprocessing, the calibration and the threshold too. Prints its inputs and outputs
    and, for a strategy, the formula of each input.

    \b
    Example:
      stockboost export model.json -o model.onnx
    """
    emit(stockboost.export(model, output, strings=strings).report, output_format)
