import logging

import numpy as np
import pytest

from stockboost.course.selection import DOW, DaySelection, read_days
from stockboost.errors import StockboostError
from tests.course.markets import bar

HEADER = "date,ticker,open,high,low,close,volume\n"


def selection(folder, prices, index, tickers=("A", "B"), **options):
    """Bars are (day of January 2024, ticker, move)."""
    for name, bars in {"prices.csv": prices, "index.csv": index}.items():
        (folder / name).write_text(HEADER + "".join(bar(f"2024-01-{day}", *rest) for day, *rest in bars))
    return DaySelection((folder / "prices.csv",), (folder / "index.csv",), tickers, **options)


def both(*days):
    return [(day, ticker, 0.01) for day in days for ticker in "AB"]


def index(*days):
    return [(day, "I", 0.01) for day in days]


def test_the_training_year():
    days = read_days(DaySelection())
    assert (len(days), days.period, days.tickers) == (253, "2011-09-08 to 2012-09-07", DOW)
    assert np.abs(days.returns[:, DOW.index("KO")]).max() < 0.05  # its split is no move


def test_days_are_joined_on_date_and_what_is_left_out_is_reported(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    prices = [*both(15, 17), (16, "A", 0.01), (19, "B", -0.02, 7), (19, "A", 0.03), (19, "C", 0.5)]
    days = read_days(selection(tmp_path, prices, [*index(12, 15, 16, 18), (19, "I", 0)]))
    assert list(map(str, days.dates)) == ["2024-01-15", "2024-01-19"]
    np.testing.assert_allclose(days.returns, [[0.01, 0.01], [0.03, -0.02]])
    assert days.went_up.tolist() == [True, False]
    assert caplog.messages == [
        "Left out 1 day (2024-01-16) on which a stock has no price (B).",
        "Left out 1 day (2024-01-17) that index.csv lacks.",
        "Left out 1 day (2024-01-18) that only index.csv has.",
        "The index closed at its open on 1 day (2024-01-19). A flat day counts as down.",
    ]


def test_from_and_to_are_inclusive(tmp_path):
    dates = {"first": np.datetime64("2024-01-16"), "last": np.datetime64("2024-01-17")}
    days = read_days(selection(tmp_path, both(15, 16, 17, 18), index(15, 16, 17, 18), **dates))
    assert days.period == "2024-01-16 to 2024-01-17"


@pytest.mark.parametrize(
    ("prices", "index_bars", "options", "message"),
    [
        (both(15), index(15), {"tickers": ("A", "Z")}, "no prices for Z.*--tickers"),
        (both(15), index(16), {}, "no date in common"),
        (both(15), index(15), {"first": np.datetime64("2025-01-01")}, "runs from 2024-01-15 to 2024-01-15"),
        (
            [(15, "A", 0.01), (16, "B", 0.01)],
            index(15, 16),
            {},
            "No day has prices for the index and every stock",
        ),
        (both("15 10:00", "15 11:00"), index(15), {}, "several bars for A on 2024-01-15"),
        (both(15), both(15), {}, "the index alone"),
    ],
)
def test_refusals(tmp_path, prices, index_bars, options, message):
    with pytest.raises(StockboostError, match=message):
        read_days(selection(tmp_path, prices, index_bars, **options))
