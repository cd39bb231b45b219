"""The options that the assignment's commands share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from stockboost.cli import options
from stockboost.files import bundled, refuse_overwriting

Command = TypeVar("Command", bound=Callable[..., Any])


def day_options(prices_default: str, index_default: str) -> Callable[[Command], Command]:
    """--prices, --index, --from and --to."""
    prices = click.option(
        "--prices",
        type=options.INPUT_PATH,
        multiple=True,
        help=f"The stocks' daily prices: a file or a folder. Repeat for more.  [default: {prices_default}]",
    )
    index = click.option(
        "--index", type=options.INPUT_FILE, help=f"The index's daily prices.  [default: {index_default}]"
    )
    return lambda command: prices(index(options.first_date(options.last_date(command))))


def refuse_overwriting_prices(keywords: Mapping[str, Any], outputs: list[Path | None]) -> None:
    refuse_overwriting([*keywords["prices"], keywords["index"], bundled("data")], outputs)


tickers = click.option(
    "--tickers",
    default="dow-2013",
    show_default=True,
    metavar="LIST",
    help="The stocks to use: dow-2013, dow-2024 or a list such as AAPL,MSFT,KO.",
)
saved_model = click.option(
    "--model",
    type=options.INPUT_FILE,
    help="A model saved by learn.  [default: models/best.json, else the bundled model]",
)
