import pytest

from stockboost.data.options import ReadOptions
from stockboost.data.prices import read_prices
from stockboost.errors import StockboostError

SOUND = [f"20240112,S{number},10,12,9,11,500" for number in range(100)]
BROKEN = {
    "20240112,KO,0,12,9,11,500": "the open of 2024-01-12 is '0', not a positive number",
    "20240112,KO,10,12,9,-11,500": "the close of 2024-01-12 is '-11', not a positive number",
    "20240112,KO,10,inf,9,11,500": "the high of 2024-01-12 is 'inf', not a positive number",
    "20240112,KO,about 10,12,9,11,500": "the open of 2024-01-12 is 'about 10', not a positive number",
    "20240112,KO,x,x,x,x,500": "the open of 2024-01-12 is 'x', not a positive number",
    "20240112,KO,10,12,,11,500": "the low of 2024-01-12 is missing",
    "20240112,KO,null,null,null,null,null": "the open of 2024-01-12 is missing",
    "20240231,KO,10,12,9,11,500": "the date is '20240231', not a date",
    "20240112,KO,10,12,9,11": "the row has too few cells",
    "20240112,KO,10,9,12,11,500": "the high is below the low",
    "20240112,KO,10,12,9,1100,500": "the open or close is far beyond the high or low",
}


@pytest.mark.parametrize("row", BROKEN)
@pytest.mark.parametrize("line", [1, 2, 90])
def test_a_broken_row_is_left_out_by_name_or_if_strict_is_an_error(write, caplog, row, line):
    path = write("\n".join([*SOUND[: line - 1], row, *SOUND[line - 1 :]]))
    assert len(read_prices([path])) == len(SOUND)
    assert f"line {line} (KO): left out because {BROKEN[row]}" in caplog.text
    with pytest.raises(StockboostError) as error:
        read_prices([path], strict=True)
    assert f"line {line} (KO): {BROKEN[row]}" in str(error.value)


def test_a_file_of_broken_rows_is_an_error(write):
    with pytest.raises(StockboostError, match="line 1: the ticker of 2024-01-12 is missing"):
        read_prices([write("20240112,,10,12,9,11,500\n")])


def test_a_close_just_beyond_the_high_is_kept_and_told_of(write, caplog):
    assert len(read_prices([write("\n".join([*SOUND, "20240112,KO,10,12,9,12.01,500"]))], strict=True)) == 101
    assert "line 101: open or close just beyond the high or low" in caplog.text


@pytest.mark.parametrize("header", ["open,low,high,close", "high,open,low,close", "open,high,close,low"])
def test_mislabelled_columns_are_refused_until_named(write, header):
    path = write("\n".join([f"date,ticker,{header},volume", *SOUND]))
    with pytest.raises(StockboostError, match=r"mislabelled.*--columns"):
        read_prices([path])
    named = ReadOptions(columns=["date", "ticker", "open", "high", "low", "close"])
    assert read_prices([path], named).iloc[0, 2:].tolist() == [10, 12, 9, 11, 500]


def test_an_adjusted_close_serves_only_if_it_fits_the_other_prices(write):
    header = "date,ticker,open,high,low,adj close,volume"
    assert len(read_prices([write("\n".join([header, *SOUND]))])) == len(SOUND)
    with pytest.raises(StockboostError, match="adjusted prices do not fit"):
        read_prices([write("\n".join([header, *SOUND[:20], "20240112,KO,10,12,9,8.9,500"]))])


@pytest.mark.parametrize(
    "row", ["soon,KO,10,12,9,11,500", "20240112,KO,0,12,9,11,500", "20240112,KO,x,x,x,x,5"]
)
def test_losing_more_than_a_few_rows_is_a_refusal(write, row):
    assert len(read_prices([write("\n".join(SOUND + [row] * 5))])) == 100
    with pytest.raises(StockboostError, match=r"6 of its 106 rows.*lines 101, 102"):
        read_prices([write("\n".join(SOUND + [row] * 6))])


def test_dates_without_any_price_are_no_loss(write, caplog):
    assert len(read_prices([write("\n".join(SOUND + ["20240113,KO,null,null,null,null,null"] * 20))])) == 100
    assert "left out 20 rows" in caplog.text
