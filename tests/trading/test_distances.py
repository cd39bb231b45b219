import pytest

from stockboost.errors import StockboostError
from stockboost.trading.distances import parse_commission, parse_distance, parse_exits
from stockboost.trading.instrument import Instrument

EURUSD, SHARE = Instrument("EURUSD", 1.1), Instrument("KO", 60)


@pytest.mark.parametrize(
    ("text", "fixed", "share"),
    [("0.005", 0.005, 0), ("2%", 0, 0.02), ("50pips", 0.005, 0), ("1 PIP", 1e-4, 0), ("1e-4", 1e-4, 0)],
)
def test_each_unit(text, fixed, share):
    distance = parse_distance("--spread", text, EURUSD)
    assert (distance.fixed, distance.share) == pytest.approx((fixed, share))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10:30:10pips", ["10 pips", "20 pips", "30 pips"]),
        ("10pips:35pips:10pips", ["10 pips", "20 pips", "30 pips"]),
        ("0.1%:0.3%:0.1%", ["0.1%", "0.2%", "0.3%"]),
        ("1,2,5", ["1", "2", "5"]),
        ("0", ["None"]),
    ],
)
def test_ranges_and_lists(text, expected):
    assert [str(distance) for distance in parse_exits("--stop-loss", text, SHARE)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "-5",
        "nan",
        "5 points",
        "1:5",
        "5:1:1",
        "1:5:0",
        "0:5:1",
        "1%:5pips:1",
        "0,5%",
        "1,5%",
        "1:1000000000:0.001",
    ],
)
def test_what_is_no_distance_is_refused_by_its_option(text):
    with pytest.raises(StockboostError, match="--stop-loss"):
        parse_exits("--stop-loss", text, SHARE)


@pytest.mark.parametrize("pair", [EURUSD, Instrument("USDJPY", 110)])
def test_pips_without_their_unit_are_caught(pair):
    with pytest.raises(StockboostError, match="write 30pips"):
        parse_exits("--stop-loss", "30", pair)


def test_commission_is_money_or_percent():
    assert (parse_commission("3.5").fixed, parse_commission("0.1%").share) == (3.5, 0.001)
    with pytest.raises(StockboostError, match="--spread"):
        parse_commission("1pips")
