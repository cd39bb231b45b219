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
