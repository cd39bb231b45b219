"""Which features a strategy computes from price bars."""

from dataclasses import dataclass

from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError

INDICATORS = ("ama", "adx", "adx_wilder", "bands", "dema", "returns")
MAX_PERIOD = 5000
MAX_LAGS = 200


@dataclass(frozen=True)
class FeatureSettings:
    """Plain values, so that a model can store them."""

    indicators: tuple[str, ...] = INDICATORS
    price: str = "close"
    #: Give averages and bands as prices, not relative to the price.
    levels: bool = False
    ama_period: int = 9
    ama_fast: int = 2
    ama_slow: int = 30
    adx_period: int = 14
    adx_wilder_period: int = 14
    bands_period: int = 20
    bands_deviations: float = 2.0
    dema_period: int = 14
    lags: int = 5

    def __post_init__(self) -> None:
        if not self.indicators:
            raise StockboostError(f"Choose at least one indicator from {', '.join(INDICATORS)}.")
        for name in self.indicators:
            check_choice("An indicator", name, INDICATORS)
        check_choice("The applied price", self.price, ["close", "open"])
        check_choice("levels", self.levels, [True, False])
        for key, value in vars(self).items():
            if key.endswith(("_period", "_fast", "_slow")):
                check_number(f"The {key.replace('_', ' ')}", value, 1, MAX_PERIOD, whole=True)
        check_number("The bands' deviations", self.bands_deviations, 0, 100)
        check_number("--lags", self.lags, 1, MAX_LAGS, whole=True)
