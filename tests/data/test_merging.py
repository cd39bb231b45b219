import numpy as np
import pandas as pd
import pytest

from stockboost.data.prices import read_prices
from stockboost.errors import StockboostError

HEADER = "Date,Open,High,Low,Close\n"


def test_an_identical_row_counts_once(write, caplog):
    assert (
        len(read_prices([write(HEADER + "2024-01-12,1,3,1,2\n2024-01-15,1,3,1,2\n2024-01-12,1.0,3,1,2\n")]))
        == 2
    )
    assert "line 4: the same as an earlier row" in caplog.text


def test_conflicting_rows_are_named_across_files(write):
    paths = [
        write(HEADER + "2024-01-12,1,3,1,2\n", "KO.csv"),
        write(HEADER + "\n2024-01-12,1,3,1,3\n", "KO (1).csv"),
    ]
    message = r"KO has conflicting rows for 2024-01-12: .*KO.csv, line 2, and .*\(1\).csv, line 3, .* close"
    with pytest.raises(StockboostError, match=message):
        read_prices(paths)


def test_shuffled_rows_of_many_days_and_tickers_sort_as_pandas_sorts_them(write):
    random = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([pd.date_range("2020", periods=300), [f"T{n}" for n in range(300)]])
    frame = keys.to_frame(index=False, name=["date", "ticker"]).sample(3000, random_state=0)
    frame = frame.assign(open=2, high=3, low=1, close=2, volume=random.permutation(3000))
    bars = read_prices([write(frame.to_csv(index=False))])
    assert bars["volume"].tolist() == frame.sort_values(["date", "ticker"])["volume"].tolist()
