"""Which features a strategy computes from price bars."""

from dataclasses import dataclass

from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError

DEFAULT_INDICATORS = ("ama", "adx", "adx_wilder", "bands", "dema", "returns")
MAX_LAGS = 200


@dataclass(frozen=True)
class FeatureSettings:
    """Plain values, so that a model can store them."""

    #: Each is a name, perhaps followed by parameters: `adx`, `rsi:14`, `bands:20:2.5`.
    indicators: tuple[str, ...] = DEFAULT_INDICATORS
    price: str = "close"
    #: Give the indicators' own values, not values relative to the price.
    levels: bool = False
    #: The columns of `--features`.
    own_columns: tuple[str, ...] = ()
    #: The instruments of `--with`, and how many past returns of each are given.
    others: tuple[str, ...] = ()
    other_lags: int = 5

    def __post_init__(self) -> None:
        if not (self.indicators or self.own_columns or self.others):
            raise StockboostError("There is nothing to learn from. Give --indicators, --features or --with.")
        check_choice("The applied price", self.price, ["close", "open"])
        check_choice("levels", self.levels, [True, False])
        check_number("--lags", self.other_lags, 1, MAX_LAGS, whole=True)
