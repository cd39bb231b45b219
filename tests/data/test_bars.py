import pytest

from stockboost.data.prices import read_prices

METATRADER = "<DATE>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\n"


def two_bars(price="1.1", volumes=(0, 0), spread=12):
    return METATRADER + "".join(
        f"2024.01.1{day}\t{price}\t{price}\t{price}\t{price}\t50\t{volume}\t{spread}\n"
        for day, volume in enumerate(volumes)
    )


@pytest.mark.parametrize(
    ("traded", "expected"), [((0, 0), [50, 50]), ((900, 0), [50, 50]), ((900, 800), [900, 800])]
)
def test_ticks_stand_in_for_a_volume_that_is_not_always_there(write, traded, expected):
    assert read_prices([write(two_bars(volumes=traded))])["volume"].tolist() == expected


@pytest.mark.parametrize(
    ("price", "written", "expected"),
    [("1.08603", 12, 0.00012), ("151.234", 12, 0.012), ("1.08603", 0.0002, 0.0002)],
)
def test_spreads_are_in_price_units(write, price, written, expected):
    assert read_prices([write(two_bars(price, spread=written))])["spread"].tolist() == [expected] * 2


def test_a_volume_that_is_no_number_is_told_of(write, caplog):
    bars = read_prices(
        [write("Date,Open,High,Low,Close,Volume\n2024-01-12,1,3,1,2,-\n2024-01-15,1,3,1,2,lots\n")]
    )
    assert bars["volume"].isna().all()
    assert "line 3: volume left empty, as 'lots' is no number" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "Date,Open,High,Low,Close,Adj Close,Volume\n2024-01-12,2,3,1,2,1.5,9\n2024-01-15,2,3,1,3,2.25,9\n",
        "2024-01-12,2,3,1,2,1.5,9\n2024-01-15,2,3,1,3,2.25,9\n",
        "2024-01-12,2,3,1,2,9,1.5\n2024-01-15,2,3,1,3,9,2.25\n",
    ],
)
def test_an_adjusted_close_stands_beside_the_close_and_survives_prices(write, cli, text):
    bars = read_prices([write(cli("prices", write(text)).stdout, "clean.csv")])
    assert bars[["close", "adjusted_close", "volume"]].to_numpy().tolist() == [[2, 1.5, 9], [3, 2.25, 9]]


def test_an_adjusted_close_below_zero_is_left_empty(write, caplog):
    bars = read_prices([write("Date,Open,High,Low,Close,Adj Close\n2024-01-12,2,3,1,2,-1.5\n")])
    assert bars["adjusted_close"].isna().all() and "line 2: adjusted close left empty" in caplog.text


def test_the_volume_of_a_coin_is_not_that_of_its_quote_currency(write):
    path = write("date,open,high,low,close,Volume USD,Volume BTC\n2024-01-12,2,3,1,2,10,5\n")
    assert read_prices([path])["volume"].tolist() == [5]
