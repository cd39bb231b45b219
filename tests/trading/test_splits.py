import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import stockboost as sb
from stockboost.api.bars import BarOptions
from stockboost.data.prices import read_prices
from stockboost.errors import StockboostError
from stockboost.files import bundled
from stockboost.trading.bars import prepare_bars
from stockboost.trading.splits import parse_splits
from tests.trading.markets import PRICES, ready, spelt, wandering


def split_scales(traded, *stated):
    return prepare_bars(traded, BarOptions(stock_split=stated).settings("ACME"))[0]["scale"].to_numpy()


def test_a_quartered_price_is_a_split_and_only_later_bars_are_adjusted(caplog):
    caplog.set_level("INFO")
    assert ready(spelt(400, 404, 101, 102))["close"].tolist() == [400, 404, 404, 408]
    assert "split on 2024-01-03 (4-for-1)" in caplog.text


@pytest.mark.parametrize(("after", "ratio"), [(1005, 0.1), (66.9, 1.5), (33.1, 3)])
def test_other_ratios(after, ratio):
    assert split_scales(spelt(100, 100, after)).tolist() == [1, 1, ratio]


@pytest.mark.parametrize(
    "crash",
    [
        spelt(100, 100, 58),
        spelt(100, 100, 65),
        spelt(100, 100, 50, volume=[10, 10, 200]),
        spelt("100/101/99/100", "100/101/99/100", "50/55/42/47"),
        spelt(100, 100, "100/100/50/50"),
        spelt(1.2, 1.2, 0.8, ticker="EURCHF"),
        spelt(130, 100, 50),
        spelt(0.02, 0.02, 0.01),
    ],
    ids=[
        "no round ratio",
        "near 3-for-2",
        "heavy volume",
        "wild range",
        "within the bar",
        "a currency",
        "restless",
        "a penny stock",
    ],
)
def test_a_crash_is_kept_and_named(crash, caplog):
    assert ready(crash)["close"].equals(crash["close"])
    assert "real move: 2024-01-03" in caplog.text


@pytest.mark.parametrize("closes", [(100, 100, 50, 50, 100, 100), (100, 100, 400, 100, 100, 100)])
def test_a_jump_that_is_undone_rescales_nothing(closes):
    assert (split_scales(spelt(*closes)) == 1).all()


@pytest.mark.parametrize("bars_seen", [61, 63, 64, 65])
def test_a_learner_cannot_tell_which_apparent_splits_will_be_undone(bars_seen):
    traded = wandering(80, every="D")
    traded.loc[60:62, PRICES] /= 2
    whole, then = (sb.features(own, indicators="default,volume,atr") for own in (traded, traded[:bars_seen]))
    assert_frame_equal(whole[: bars_seen - 1], then[:-1])
    assert_frame_equal(whole.iloc[:bars_seen, :-1], then.iloc[:, :-1])
    assert ready(traded)["close"].equals(traded["close"])


def test_a_collapse_on_the_last_bar_is_kept_and_a_leap_is_not():
    assert ready(spelt(100, 100, "100/100/4/5"))["close"].tolist() == [100, 100, 5]
    assert ready(spelt(100, 100, "100/1000/100/1000"))["close"].tolist() == [100, 100]


def test_none_infers_no_split():
    assert split_scales(spelt(400, 404, 101, 102), "none").tolist() == [1, 1, 1, 1]


def test_an_adjusted_close_tells_splits_from_dividends_and_nothing_is_guessed():
    traded = spelt(100, 50, 49, 24.5, adjusted_close=[49, 49, 49, 24.5], volume=[10, 20, 20, 20])
    bars = ready(traded)
    assert bars["close"].tolist() == pytest.approx([100, 100, 100, 50])
    assert bars["dividend_factor"].tolist() == pytest.approx([1, 1, 50 / 49, 50 / 49])
    assert bars["volume"].tolist() == [10] * 4
    assert split_scales(traded, "2024-01-02=2")[1] == 2


def test_a_jump_that_the_adjusted_close_shares_is_named_only_if_it_looks_like_a_split(caplog):
    ready(spelt(100, 100, 58, adjusted_close=[100, 100, 58]))
    assert not caplog.text
    assert split_scales(spelt(400, 404, 101, 102, adjusted_close=[400, 404, 101, 102])).tolist() == [1] * 4
    assert "real move: 2024-01-03 (-75%)" in caplog.text


@pytest.mark.parametrize("misprints", [[300], [50, 50], [1]])
def test_a_misprinted_adjusted_close_rescales_nothing(misprints):
    adjusted = [100, 100, *misprints, 100]
    assert (split_scales(spelt(*[100] * len(adjusted), adjusted_close=adjusted)) == 1).all()


def test_a_few_bars_in_pounds_among_pence_are_left_out():
    assert ready(spelt(100, 101, 1.02, 1.01, 1.02, 103, 104))["close"].tolist() == [100, 101, 103, 104]


def test_a_missing_adjusted_close_loses_no_dividend():
    bars = ready(spelt(100, 100, 98, 98, adjusted_close=[np.nan, 98, np.nan, 98]))
    assert bars["close"].tolist() == pytest.approx([100, 100, 98, 100])


def test_the_user_has_the_last_word():
    assert split_scales(
        spelt(100, 50, 40), "2024-01-02=1", "acme:2024-01-03=5:4", "KO:2024-01-03=9"
    ).tolist() == [
        1,
        1,
        1.25,
    ]
    with pytest.raises(StockboostError, match="2024-02-01, which has no bar"):
        split_scales(spelt(100, 50), "2024-02-01=2")


@pytest.mark.parametrize("text", ["2024-01-02", "2024-13-02=2", "2024-01-02=0", "2024-01-02=1:0"])
def test_a_malformed_split_is_refused(text):
    with pytest.raises(StockboostError, match="--stock-split"):
        parse_splits([text])


def test_the_bundled_dow_has_its_splits_adjusted_and_its_crashes_kept():
    found = {}
    for ticker, bars in read_prices([bundled("data/dow30-history.txt.gz")]).groupby("ticker"):
        scales = split_scales(bars)
        for at in np.flatnonzero(np.diff(scales)) + 1:
            found[ticker, str(bars["date"].iloc[at].date())] = scales[at] / scales[at - 1]
    assert found["KO", "2012-08-13"] == found["HPQ", "2000-10-30"] == 2
    assert (found["GE", "2000-05-08"], found["JPM", "2000-06-12"]) == (3, 1.5)
    assert ("PG", "2000-03-07") not in found  # it opened a third lower, on 26 times its volume
    assert len(found) == 20
