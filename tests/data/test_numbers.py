import numpy as np
import pandas as pd
import pytest

from stockboost.data.values.numbers import parse_numbers
from stockboost.errors import StockboostError
from stockboost.messages import Origin


def numbers(*cells, decimal=None, scaled=False):
    return parse_numbers(Origin("f"), pd.Series(cells, dtype=object), decimal, scaled=scaled).values.tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "1234.5",
        "1,234.5",
        "1.234,5",
        "1\xa0234,5",
        "1'234.50",
        "$1,234.50",
        "R$ 1.234,50",
        "1234,5 €",
        "１２３４.５",
        "1,2345e3",
    ],
)
def test_spellings_of_one_number(cell):
    assert numbers(cell) == [1234.5]


def test_signs_lakhs_and_percent():
    assert numbers("-$2.5", "$-2.5", "(2.5)", "−2.5", "1,23,456.5", "2.5%") == [-2.5] * 4 + [123456.5, 0.025]


@pytest.mark.parametrize("cell", ["12B", "1,2,3", "(5", "about 5", "1.2.3", "12 34", "$"])
def test_what_is_no_number(cell):
    assert np.isnan(numbers(cell)).all()


def test_volumes_are_scaled_exactly():
    assert numbers("1.1K", "8.2M", "2.32B", scaled=True) == [1100, 8_200_000, 2_320_000_000]


def test_a_doubtful_comma_is_settled_by_its_column_then_its_file_else_refused():
    assert numbers("1,995", "2,05", decimal=".") == [1.995, 2.05]
    assert numbers("1,995", "0,995") == [1.995, 0.995]
    assert numbers("1,995", "1,000,000") == [1995, 1_000_000]
    assert numbers("1,995", decimal=",") == [1.995]
    assert numbers("1,995", decimal=".") == [1995]
    with pytest.raises(StockboostError, match=r"'1,995'.*--decimal"):
        numbers("2", "1,995")
