"""The files of tests/cases, each with its right value."""

import io
import re
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

import stockboost as sb
from stockboost import StockboostError
from stockboost.data.prices import read_bars


def printed(result):
    return pd.read_csv(io.StringIO(result.stdout))


def test_a_first_row_that_counts_up_is_data(cases):
    assert sb.read_table(cases / "first-row-counts-up.csv")["column_1"].tolist() == [5.1, 4.9, 6.2, 5.9]


@pytest.mark.parametrize("options", [{"columns": "a,b,c,y"}, {}, {"header": False}])
def test_a_table_of_text_without_a_header_keeps_its_first_row(cases, options):
    assert len(sb.read_table(cases / "text-only-no-header.csv", **options)) == 25


def test_a_header_of_three_lines(cases, caplog):
    table = sb.read_table(cases / "orange-three-line-header.tab")
    assert len(table) == 30 and set(table["kind"]) == {"a", "b"}
    assert "lines 2, 3: left out" in caplog.text


def test_na_among_codes_is_a_class(cases):
    assert sb.read_table(cases / "na-class.csv")["region"].value_counts().to_dict() == dict.fromkeys(
        ["NA", "EU", "AS"], 10
    )


def test_columns_aligned_with_spaces(cases):
    table = sb.read_table(cases / "space-separated.data")
    assert table.shape == (25, 4)
    assert table.iloc[0].tolist() == [0.60367, 42.51, 0, 16.95]


def test_another_format_is_refused_by_its_name(cases):
    with pytest.raises(StockboostError, match="Weka ARFF"):
        sb.read_table(cases / "weka.arff")


def test_a_long_decimal_is_exact(write):
    numbers = ["0.000000000000000012345", "0.30000000000000004", "1e-300"]
    assert sb.read_table(write("\n".join(["x", *numbers])))["x"].tolist() == list(map(float, numbers))


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("kraken-ohlcvt", 5, ["2023-01-02", 19948.9, 65.84156]),
        ("cdd-volume-named-by-coin", 4, ["2023-01-02", 99.77, 50.5]),
        ("cdd-hour-am-pm", 8, ["2023-01-02 09:00:00", 99.66, 5.5]),
        ("unix-seconds-and-ms", 6, ["2023-01-02", 99.99]),
        ("binance-klines-microseconds", 5, ["2025-02-01 00:00:00", 1988.01, 69.5101]),
        ("ib", 4, ["2023-01-03 09:30:00", 98.38, 1200]),
        ("quantmod-prefixed-names", 4, ["2023-01-02", 100.53, 1200]),
        ("barchart-latest", 4, ["2023-01-02", 98.7, 1200]),
    ],
)
def test_vendors_files(cli, cases, name, count, first):
    bars = printed(cli("prices", cases / f"{name}.csv"))
    assert len(bars) == count
    assert bars[["date", "close", "volume"]].iloc[0].dropna().tolist() == first


def test_the_hour_that_repeats_in_autumn(cases):
    bars = sb.read_prices(cases / "dst-repeated-hour.csv")
    assert bars["close"].tolist() == [100.22, 100.86, 99.83, 98.38]
    assert bars["date"].tolist() == pd.date_range("2023-11-05 04:00", periods=4, freq="h").tolist()


def test_conflicts_are_all_counted_and_can_be_settled(cli, cases):
    path = cases / "one-date-two-ways.csv"
    refusal = cli("prices", path, fails=True).stderr
    assert "2 bars conflict (2023-01-04, 2023-01-06)" in refusal and "--duplicates first" in refusal
    assert printed(cli("prices", path, "--duplicates", "first"))["volume"].tolist() == [1000] * 6
    last = printed(cli("prices", path, "--duplicates", "last"))
    assert last["volume"].tolist() == [1000, 1000, 990, 1000, 990, 1000]


def test_the_advised_order_of_columns_works(cli, cases):
    advised = re.search(r"--columns\s+(\S+)", cli("prices", cases / "coinbase.csv", fails=True).stderr)[1]
    assert advised == "date,low,high,open,close,volume"
    bars = printed(cli("prices", cases / "coinbase.csv", "--columns", advised))
    assert bars.iloc[0, 2:].tolist() == [3000, 3000.95, 2989.86, 2989.88, 12.5]


def test_closes_alone_are_no_bars_but_serve_as_closes(cases):
    with pytest.raises(StockboostError, match=r"has closes only.*--with"):
        sb.read_prices(cases / "close-only.csv")
    closes = read_bars(cases / "close-only.csv", closes_only=True)
    assert closes["close"].tolist() == [99.63, 101.57, 102.81, 102.47, 102.77]


def test_points_are_the_last_decimal_as_written(cases):
    bars = sb.read_prices(cases / "US30_H1.csv")
    assert set(bars["spread"]) == {2.0}
    pd.testing.assert_frame_equal(sb.read_prices(bars), bars)


def test_negative_prices_can_be_refused_by_name(cases):
    with pytest.raises(StockboostError, match=r"lines 4, 5.*2023-01-04, 2023-01-05"):
        read_bars(cases / "negative-oil.csv", traded_days=(None, None))


def test_negative_prices_outside_the_traded_days_are_left_out(cases, caplog):
    with pytest.raises(StockboostError, match=r"line 5 .*on 2023-01-05\."):
        read_bars(cases / "negative-oil.csv", traded_days=(date(2023, 1, 5), None))
    with pytest.raises(StockboostError, match=r"line 4 .*on 2023-01-04\."):
        read_bars(cases / "negative-oil.csv", traded_days=(None, date(2023, 1, 4)))
    read_bars(cases / "negative-oil.csv", traded_days=(date(2023, 1, 6), None))
    assert "left out" in caplog.text


def test_a_model_remembers_how_its_table_was_read(cli, cases):
    table = cases / "decimal-comma.csv"
    options = "--target y --learner logistic --decimal comma --separator semicolon --model m.json"
    cli("fit", table, *options.split())
    predicted = printed(cli("predict", table, "--model", "m.json"))["prediction"]
    assert predicted.tolist() == pd.read_csv(table, sep=";")["y"].tolist()


def test_a_model_knows_every_spelling_of_its_labels(cli, cases):
    cli("fit", cases / "label-spellings.csv", "--target", "y", "--learner", "logistic", "--model", "m.json")
    Path("new.csv").write_text("sex,x,y\n" + "male.,0,Yes\nFEMALE,0,nope.\n" * 10)
    assert (
        printed(cli("predict", "new.csv", "--model", "m.json"))["prediction"].tolist() == ["yes", "nope"] * 10
    )
    scored = cli("evaluate", "new.csv", "--model", "m.json")
    assert "100" in scored.stdout and "never met" not in scored.stderr


def test_a_row_of_missing_values_gets_an_answer(cases):
    sizes = pd.read_csv(cases / "iris-row-of-gaps.csv").dropna()
    model = sb.fit(pd.concat([sizes.assign(kind=["small", "large"])] * 10), "kind", learner="logistic")
    predicted = model.predict(cases / "iris-row-of-gaps.csv")["prediction"]
    assert len(predicted) == 3 and predicted.iloc[[0, 2]].tolist() == ["small", "large"]
