"""Invented numbers in the layouts of other programs and vendors."""

import os

import numpy as np
import pandas as pd
import pytest

import stockboost as sb
from stockboost import StockboostError
from stockboost.data.tickers import ticker_in_file_name

TIMES = pd.to_datetime(["2024-01-15 12:00", "2024-01-15 13:00", "2024-01-15 14:00"])
BAR = "10.5,12.5,9.5,11.5"
PRICE_FILES = {
    "a zone that starts with Am": ("date,o,h,l,c,v", "{time:%Y%m%d %H:%M:%S} America/New_York,{bar},70"),
    "Interactive Brokers in UTC": ("date,o,h,l,c,v", "{time:%Y%m%d-%H:%M:%S},{bar},70"),
    "SAS": ("date,o,h,l,c,v", "{time:%d%b%Y:%H:%M:%S},{bar},70"),
    "Polygon": ("v,o,h,l,c,t,n", "70,{bar},{unix}000,3"),
    "Coinbase": ("start,open,high,low,close,volume", "{unix},{bar},70"),
    "Kraken with an average price": ("", "{unix},{bar},11.1,70.0,3"),
    "a pair quoted in bitcoin": ("date,o,h,l,c,Volume BTC,Volume ETH", "{time},{bar},805,70"),
    "NSE": ("TIMESTAMP,OPEN,HIGH,LOW,CLOSE,TOTTRDQTY", "{time},{bar},70"),
    "times under any name": ("Datum,Uhrzeit,o,h,l,c,v", "{time:%d.%m.%Y,%H:%M},{bar},70"),
    "whole hours": ("date,time,o,h,l,c,v", "{time:%Y-%m-%d,%H},{bar},70"),
    "days beside Unix times": ("date,time,o,h,l,c,v", "{time:%Y-%m-%d},{unix},{bar},70"),
    "days beside whole times": ("date,time,o,h,l,c,v", "{time:%Y-%m-%d},{time},{bar},70"),
    "days beside timestamps": ("date,timestamp,o,h,l,c,v", "{time:%Y-%m-%d},{time},{bar},70"),
    "row numbers and no header": ("", "{time:%H},{time},{bar},70"),
    "R's row names": ("Open\tHigh\tLow\tClose\tVolume", "{time}\t10.5\t12.5\t9.5\t11.5\t70"),
}


def price_file(write, header, row):
    rows = [row.format(time=time, unix=int(time.timestamp()), bar=BAR) for time in TIMES]
    return write("\n".join([header, *rows]).lstrip() + "\n")


@pytest.mark.parametrize("layout", PRICE_FILES)
def test_price_files(write, layout):
    bars = sb.read_prices(price_file(write, *PRICE_FILES[layout]))
    assert bars["date"].tolist() == TIMES.tolist()
    assert (
        bars[["open", "high", "low", "close", "volume"]].to_numpy().tolist()
        == [[10.5, 12.5, 9.5, 11.5, 70]] * 3
    )


@pytest.mark.parametrize(("name", "cell"), [("Volume MA", 70), ("volume", -1)])
def test_what_is_no_volume(write, name, cell):
    bars = sb.read_prices(price_file(write, f"time,o,h,l,c,{name}", f"{{time}},{{bar}},{cell}"))
    assert bars["volume"].isna().all()


def test_no_order_is_advised_that_makes_a_time_the_high(write):
    rows = [f"2024011{day},900,{day}.0,{day}.9,{day - 1}.9,{day}.8,70\n" for day in range(3, 9)]
    with pytest.raises(StockboostError, match="mislabelled") as refusal:
        sb.read_prices(write("".join(rows)))
    assert "They fit" not in str(refusal.value)


def test_two_offsets_in_one_file_stay_as_written(write):
    stamps = ["2024-03-08 09:30:00-05:00", "2024-03-08 10:30:00-05:00", "2024-03-11 09:30:00-04:00"]
    bars = sb.read_prices(write("date,o,h,l,c\n" + "".join(f"{stamp},{BAR}\n" for stamp in stamps)))
    assert bars["date"].astype(str).tolist() == [stamp[:19] for stamp in stamps]
    assert (bars["utc_offset"] / pd.Timedelta(hours=1)).tolist() == [-5, -5, -4]


@pytest.mark.parametrize("tickers", ["AB", "BA"])
def test_the_tickers_of_one_day_are_put_in_order(write, tickers):
    rows = "".join(f"2024-01-15,{ticker},{BAR}\n" for ticker in tickers)
    assert sb.read_prices(write(f"date,ticker,o,h,l,c\n{rows}"))["ticker"].tolist() == ["A", "B"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '"x" "k"\n"Fiat 1" 1.5 7\n"Opel" 2.5 9\n',
            {"column_1": ["Fiat 1", "Opel"], "x": [1.5, 2.5], "k": [7, 9]},
        ),
        ('"x","k"\n"4",1.5,7\n"9",2.5,9\n', {"column_1": [4, 9], "x": [1.5, 2.5], "k": [7, 9]}),
        (",0,1\n0,4,1\n1,0,8\n", {"column_1": [0, 1], "0": [4, 0], "1": [1, 8]}),
        ("1850,1900,1910\n0.5,1.5,2\n", {"1850": [0.5], "1900": [1.5], "1910": [2]}),
        ("x\n1,5\n2\n3,75\n", {"x": [1.5, 2, 3.75]}),
        ("full name\nAnn Lee\nBo Diaz\n", {"full name": ["Ann Lee", "Bo Diaz"]}),
        ('k,x\n1," $1,234.00 "\n2, $(2.00)\n3, $-   \n', {"k": [1, 2, 3], "x": [1234, -2, 0]}),
        ("time;k\n18.00.00;1\n19.00.00;2\n", {"time": ["18.00.00", "19.00.00"], "k": [1, 2]}),
        ("part,k\n1234M56,1\n7000Q1,2\n", {"part": ["1234M56", "7000Q1"], "k": [1, 2]}),
    ],
)
def test_tables(write, text, expected):
    assert sb.read_table(write(text)).to_dict("list") == expected


@pytest.mark.parametrize("period", ["1998 Q2", "1998Q2", "1998-Q2", "1998 Apr", "1998M04"])
def test_a_quarter_or_a_month_is_its_first_day(write, period):
    assert sb.read_table(write(f"when,k\n{period},1\n"))["when"].tolist() == [pd.Timestamp("1998-04-01")]


def test_thousands_without_quotation_marks_are_not_taken_for_row_names(write):
    with pytest.raises(StockboostError, match="line 2: more cells"):
        sb.read_table(write("city,people\nLyon,520,000\nNice,340,000\n"))


def test_stray_quotation_marks_may_not_swallow_rows(write):
    with pytest.raises(StockboostError, match="line 2: a quotation mark opens"):
        sb.read_table(write('k\ttext\n1\t"Well\n2\tfine\n3\tso" long\n4\tbye\n'))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("x,k\n1,2\n,\n3,4\n", [2, 3, 4]),
        ("x,k\n,\n1,2\n,\n", [2, 3, 4]),
        ("x,k\n1,2\n\n3,4\n\n", [2, 4]),
        ("Title,\n,\nx,k\n1,2\n3,4\n,\nSource: a guess,\n,\n", [4, 5]),
        ("x,k\n1,2\n3,4\n,\nTotal,6\n,\n", [2, 3]),
        ('x\n1\n""\n\n2\n', [2, 3, 5]),
    ],
)
def test_a_line_of_separators_gets_a_prediction_but_an_empty_line_does_not(write, text, lines):
    model = sb.fit(
        pd.DataFrame({"x": np.arange(20.0) % 7, "y": np.arange(20) % 2}), target="y", learner="lda"
    )
    assert model.predict(write(text)).index.tolist() == lines


def test_a_parquet_file_with_damaged_notes_is_refused(write):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    notes = pyarrow.table({"x": [1, 2]}).replace_schema_metadata({"pandas": "{"})
    parquet.write_table(notes, path := write(b""))
    with pytest.raises(StockboostError, match="damaged"):
        sb.read_table(path)


def test_what_is_read_can_be_edited_and_leaves_its_source_alone(write):
    path = price_file(write, "date,open,high,low,close", "{time},{bar}")
    source = pd.read_csv(path, parse_dates=["date"])
    for read in sb.read_prices, sb.read_table:
        for frame in read(path), read(source):
            frame.iloc[0] = frame.iloc[1]
            frame.loc[frame.index[0], "close"] = 99.0
    assert source["close"].tolist() == [11.5] * 3 and source["date"].tolist() == TIMES.tolist()


def test_a_file_name_in_a_legacy_encoding_gives_a_ticker():
    assert ticker_in_file_name(os.fsdecode(b"caf\xe9.csv")) == "CAF\N{REPLACEMENT CHARACTER}"


def test_an_index_without_names_gives_dates_and_tickers(write):
    path = price_file(write, ",open,high,low,close", "{time},{bar}")
    bars = sb.read_prices(pd.concat(dict.fromkeys(["KO", "T"], pd.read_csv(path, index_col=0))))
    assert bars["ticker"].tolist() == ["KO", "T"] * 3 and bars["date"].tolist() == TIMES.repeat(2).tolist()


def test_large_numbers_out_of_order_are_no_unix_times(write):
    rows = "".join(f"{size}00000000,{BAR}\n" for size in (15, 17, 16))
    with pytest.raises(StockboostError, match="no column for date"):
        sb.read_prices(write(f"market cap,o,h,l,c\n{rows}"))
