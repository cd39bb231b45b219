"""Frames go in as they are."""

import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import stockboost as sb
from stockboost import StockboostError
from stockboost.data.prices import ignored_columns, read_bars

DAYS = [pd.Timestamp("2024-01-12"), None, pd.Timestamp("2024-01-15")]


@pytest.mark.parametrize(
    ("cells", "dtype", "expected"),
    [
        ([1, None, 3], "Int64", [1, None, 3]),
        ([1, None, 3], "int64[pyarrow]", [1, None, 3]),
        ([1.5, None, 3], "Sparse[float]", [1.5, None, 3]),
        ([1.5, "?", "2"], object, [1.5, None, 2]),
        ([Decimal("1.5"), pd.NA, Decimal(2)], object, [1.5, None, 2]),
        (["1.5", " ", "2"], "string", [1.5, None, 2]),
        (["007", None, "12"], "string[pyarrow]", ["007", None, "12"]),
        ([1, "two", 3.0], object, ["1", "two", "3"]),
        ([[1], None, {"a": 1}], object, ["[1]", None, "{'a': 1}"]),
        (["NA", "", "male"], object, ["NA", None, "male"]),
        ([3, None, 1], "category", [3, None, 1]),
        ([pd.Interval(0, 1), None], "category", ["(0, 1]", None]),
        ([True, None, False], object, [True, None, False]),
        ([True, None, False], "bool[pyarrow]", [True, None, False]),
        ([None, None], object, [None, None]),
        (["1h", None], "timedelta64[ns]", [3600, None]),
        (["2024-01-12", None, "2024-01-15"], object, DAYS),
        ([date(2024, 1, 12), None, date(2024, 1, 15)], object, DAYS),
        ([date(2024, 1, 12), None, date(2024, 1, 15)], "date32[pyarrow]", DAYS),
        (DAYS, "datetime64[ns, Asia/Tokyo]", DAYS),
        (DAYS, "period[D]", DAYS),
    ],
)
def test_every_type_of_column(cells, dtype, expected):
    if "pyarrow" in str(dtype):
        pytest.importorskip("pyarrow")
    frame = pd.DataFrame({7: pd.Series(cells, dtype=dtype)})
    before = frame.copy()
    assert [None if pd.isna(cell) else cell for cell in sb.read_table(frame)["7"]] == expected
    pd.testing.assert_frame_equal(frame, before)


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    sex = random.choice(["female", "male"], 60)
    return pd.DataFrame(
        {
            "sex": pd.Categorical(sex),
            "town": pd.array(random.choice(["Bath", "York", None], 60), "string"),
            "age": pd.array(random.choice([20, 30, None], 60), "Int64"),
            "member": pd.array(random.choice([True, False, None], 60), "boolean"),
            "won": sex == "female",
        }
    )


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(60) // 2, name="sex"),
        pd.date_range("2024", periods=60, tz="Europe/Paris", name="date")[::-1],
        pd.MultiIndex.from_product([pd.date_range("2024", periods=30), ["KO", "T"]]),
    ],
    ids=["repeating", "dates", "levels"],
)
def test_predictions_keep_the_index_and_the_frame_is_untouched(people, index):
    frame = people.set_axis(index)
    before = frame.copy()
    predicted = sb.fit(frame, "won", learner="logistic").predict(frame)
    pd.testing.assert_index_equal(predicted.index, frame.index)
    assert predicted["prediction"].tolist() == frame["won"].tolist()
    pd.testing.assert_frame_equal(frame, before)


def test_an_index_of_dates_orders_the_rows_and_no_other_is_learned_from(people):
    dated = sb.fit(people.set_axis(pd.date_range("2024", periods=60)), "won", learner="logistic").model
    assert dated.training.date_column == "date"
    named = people.set_axis(pd.Index(np.arange(60) % 3, name="shelf"))
    model = sb.fit(named, "won", learner="logistic")
    assert "shelf" not in model.model.preprocessing.columns
    assert model.predict(named, keep="shelf")["shelf"].tolist() == named.index.tolist()


def test_a_frame_its_file_and_polars_get_the_same_answers(people, write):
    polars = pytest.importorskip("polars")
    model, path = sb.fit(people, "won", learner="logistic"), write(people.to_csv(index=False))
    for table in path, polars.read_csv(path), pd.read_csv(path):
        assert model.predict(table).to_numpy().tolist() == model.predict(people).to_numpy().tolist()


@pytest.mark.parametrize(
    ("table", "message"), [(None, "must be a frame"), (pd.DataFrame({"x": []}), "no rows")]
)
def test_what_is_no_table(table, message):
    with pytest.raises(StockboostError, match=message):
        sb.read_table(table)


@pytest.fixture
def history():
    """As yfinance gives it."""
    columns = {"Open": 2.0, "High": 3.0, "Low": 1.0, "Close": [2.5, 2.25], "Adj Close": 2.0, "Volume": 5}
    return pd.DataFrame(columns, pd.date_range("2024-01-11", periods=2, tz="Asia/Tokyo", name="Date"))


def test_bars_under_an_index_of_dates(history):
    bars = sb.read_prices(history.assign(Dividends=0.0, Mood=1))
    assert bars.iloc[0].tolist() == [pd.Timestamp("2024-01-11"), "PRICES", 2, 3, 1, 2.5, 5, 2]
    assert ignored_columns(bars) == ignored_columns(sb.read_prices(bars)) == ("Mood",)
    assert set(read_bars(history.rename(columns=str.upper), ticker="KO")["ticker"]) == {"KO"}


@pytest.mark.parametrize("tickers", [["LOW", "C"], ["BRK-B", "^N225"], ["OPEN"]])
@pytest.mark.parametrize("tickers_first", [False, True])
def test_tickers_side_by_side(history, tickers, tickers_first):
    frame = pd.concat({ticker: history * (at + 1) for at, ticker in enumerate(tickers)}, axis=1)
    bars = sb.read_prices(frame if tickers_first else frame.swaplevel(axis=1))
    for at, ticker in enumerate(tickers):
        first = bars[bars["ticker"] == ticker].iloc[0, 2:].tolist()
        assert first == [(at + 1) * value for value in (2, 3, 1, 2.5, 5, 2)]


def test_closes_of_a_series_or_of_many_tickers(history):
    assert read_bars(history["Close"].rename(None), closes_only=True)["close"].tolist() == [2.5, 2.25]
    wide = pd.DataFrame({"KO": history["Close"], "T": history["High"]})
    assert read_bars(wide, ticker="T", closes_only=True)["close"].tolist() == [3, 3]


def test_parquet_reads_as_its_frame_does(history, people, tmp_path):
    pytest.importorskip("pyarrow")
    history.to_parquet(tmp_path / "KO.parquet")
    pd.testing.assert_frame_equal(sb.read_prices(tmp_path), read_bars(history, ticker="KO"))
    people.to_parquet(path := tmp_path / "people.parquet")
    pd.testing.assert_frame_equal(sb.read_table(path).reset_index(drop=True), sb.read_table(people))
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(StockboostError, match="cut short"):
        sb.read_table(path)


def test_parquet_names_its_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(StockboostError, match="extra `parquet`: pip install pyarrow"):
        sb.read_table(write(b"PAR1\x15\0", "t.parquet"))
