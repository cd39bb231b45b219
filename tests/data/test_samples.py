"""Other people's real files, against what they are known to hold."""

import json

import numpy as np
import pandas as pd
import pytest

from stockboost.data.options import ReadOptions
from stockboost.data.prices import read_bars, read_prices
from stockboost.data.table import read_table
from stockboost.errors import StockboostError

SETTLED_BY = {
    "investing-a.csv": ("--month-first", ReadOptions(day_first=False)),
    "mislabelled-a.csv": ("--columns", ReadOptions(columns=["date", "open", "high", "low", "close"])),
    "mislabelled-b.csv": ("--columns", ReadOptions(columns=["date", "close", "open", "high", "low"])),
}


def assert_bars(bars, expected, name):
    assert len(bars) == expected["valid_bars"], name
    for bar, known in (bars.iloc[0], expected["first"]), (bars.iloc[-1], expected["last"]):
        assert bar["date"] == pd.Timestamp(known["date"]), name
        for column in "open", "high", "low", "close", "volume":
            value = np.nan if known[column] is None else known[column]
            assert bar[column] == pytest.approx(value, rel=1e-12, nan_ok=True), (name, column)


def test_every_vendor_file_reads_to_its_known_bars_or_is_refused_naming_the_option(samples, caplog):
    known = json.loads((samples / "vendor" / "expected.json").read_text())
    assert {name for name in known if "outcome" in known[name]} == set(SETTLED_BY)
    for name, expected in known.items():
        path = samples / "vendor" / name
        option, options = SETTLED_BY.get(name, (None, ReadOptions()))
        if option:
            with pytest.raises(StockboostError, match=option):
                read_prices([path])
        caplog.clear()
        bars = read_prices([path], options)
        for ticker, its_own in expected.get("by_ticker", {expected["ticker"]: expected}).items():
            assert_bars(bars[bars["ticker"] == ticker] if ticker else bars, its_own, name)
        assert all(day in caplog.text for day in expected.get("incomplete_rows", [])), name


def test_hourly_metatrader_bars_with_their_spread(samples):
    bars = read_bars(samples / "eurusd-h1.csv")
    assert len(bars) == 45_779
    assert bars.iloc[0].tolist() == [
        *(pd.Timestamp("2015-03-09 14:00"), "EURUSD"),
        *(1.08603, 1.08681, 1.0846, 1.08578, 4992, 0.0001),
    ]


def test_the_course_format(samples):
    path = samples / "sp500hst-excerpt.txt"
    plain = pd.read_csv(path, header=None).sort_values([0, 1])
    assert read_prices([path]).iloc[:, 1:].to_numpy().tolist() == plain.iloc[:, 1:].to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "separator"), [("titanic.csv", ","), ("iris.csv", ","), ("airfoil_self_noise.dat", "\t")]
)
def test_well_known_tables_read_as_pandas_reads_them(samples, name, separator):
    plain = pd.read_csv(samples / name, sep=separator).map(lambda x: x.strip() if isinstance(x, str) else x)
    plain.index += 2
    pd.testing.assert_frame_equal(read_table(samples / name), plain)
