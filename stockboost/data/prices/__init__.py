"""Price files of any vendor, folders of them, and frames, as one frame of bars."""

from stockboost.data.prices.reading import (
    COLUMNS,
    PricesLike,
    ignored_columns,
    price_files,
    read_bars,
    read_prices,
)

__all__ = ["COLUMNS", "PricesLike", "ignored_columns", "price_files", "read_bars", "read_prices"]
