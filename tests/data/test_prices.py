import zipfile

import pandas as pd
import pytest

from stockboost.data.options import ReadOptions
from stockboost.data.prices import price_files, read_bars, read_prices
from stockboost.errors import StockboostError

CLEAN = """Date,Open,High,Low,Close,Volume
2024-01-12,999.5,1010.25,990,1005,1200
2024-01-15,1005,1020,1001.5,1002,3400
"""
BARS = [
    [pd.Timestamp("2024-01-12"), "ACME", 999.5, 1010.25, 990, 1005, 1200],
    [pd.Timestamp("2024-01-15"), "ACME", 1005, 1020, 1001.5, 1002, 3400],
]
HEADER, FIRST, SECOND = CLEAN.splitlines()
ROWS = f"{FIRST}\n{SECOND}\n"

SPELLINGS = {
    "clean": CLEAN,
    "newest first": f"{HEADER}\n{SECOND}\n{FIRST}\n",
    "no header": ROWS,
    "no final line end": CLEAN.strip(),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces around": CLEAN.replace(",", " , "),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": ROWS.replace(",", ";").replace(".", ","),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header only": f"{HEADER}\n{FIRST},\n{SECOND},\n",
    "empty rows": f"\n{HEADER}\n\n{FIRST}\n   \n,,,,,\n{SECOND}\n\n,,,,,\n",
    "title": f"Acme, Inc.\n# Exported: 2024-02-01\n,,,,,\n{CLEAN}",
    "title, no header": f"Acme prices\n{ROWS}",
    "units": f"{HEADER}\n,USD,USD,USD,USD,shares\n{ROWS}",
    "remark": f"```csv\n{CLEAN}Downloaded today\n```\n",
    "numbered rows": f",{HEADER}\n0,{FIRST}\n1,{SECOND}\n",
    "brackets": f"<DATE>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>\n{ROWS}",
    "numbered names": f"timestamp,1. open,2. high,3. low,4. close,5. volume\n{ROWS}",
    "names with units": f"Trade date,Open Price (USD),HIGH [$],Low price,Close*,Total volume\n{ROWS}",
    "Polish": f"Data,Otwarcie,Najwyższy,Najniższy,Zamknięcie,Wolumen\n{ROWS}",
    "Russian": f"Дата,Откр.,Макс.,Мин.,Цена,Объем\n{ROWS}",
    "Turkish": f"Tarih,Açılış,Yüksek,Düşük,Şimdi,Hac.\n{ROWS}",
    "Chinese": "日期,开盘,高,低,收盘,交易量\n" + ROWS.replace("2024-01-", "2024年1月"),
    "Korean": "날짜,시가,고가,저가,종가,거래량\n" + ROWS.replace("-", "- "),
    "German": '"Datum","Zuletzt","Eröffn.","Hoch","Tief","Vol.","+/- %"\n'
    '"15.01.2024","1.002,00","1.005,00","1.020,00","1.001,50","3,40K","-0,30%"\n'
    '"12.01.2024","1.005,00","999,50","1.010,25","990,00","1,20K","0,55%"\n',
    "dollars": 'Date,Close/Last,Volume,Open,High,Low\n01/15/2024,"$1,002.00","3,400",$1005,$1020,$1001.5\n'
    '01/12/2024,"$1,005.00","1,200",$999.50,$1010.25,$990\n',
    "aligned with spaces": CLEAN.replace(",", "   "),
    "two files end to end": f"{HEADER}\n{FIRST}\n{HEADER}\n{SECOND}\n",
    "ticker after each name": f"Date,Open_ACME,High_ACME,Low_ACME,Close_ACME,Volume_ACME\n{ROWS}",
    "a word before each name": f"date,PX_OPEN,PX_HIGH,PX_LOW,PX_CLOSE,PX_VOLUME\n{ROWS}",
    "count of trades, no header": f"{FIRST},17\n{SECOND},19\n",
    "offsets that change": CLEAN.replace("-12,", "-12 00:00:00+01:00,").replace(
        "-15,", "-15 00:00:00+00:00,"
    ),
    "one offset": CLEAN.replace("-12,", "-12 00:00:00+09:00,").replace("-15,", "-15 00:00:00+09:00,"),
    "Unix time": CLEAN.replace("Date", "time")
    .replace("2024-01-12", "1705017600")
    .replace("2024-01-15", "1705276800"),
    "grouped digits in the date": ROWS.replace("2024-01-", '"20,240,1')
    .replace("112", '112"')
    .replace("115", '115"'),
    "one ticker's heading": f"Price,Open,High,Low,Close,Volume\nTicker{',ACME' * 5}\nDate,,,,,\n{ROWS}",
}


def bars_of(*paths, options=None, **keywords):
    return read_prices(paths, options or ReadOptions(), **keywords).to_numpy().tolist()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_same_bars_however_they_are_written(write, spelling):
    assert bars_of(write(SPELLINGS[spelling]), strict=True) == BARS


def test_columns_and_types(write):
    bars = read_prices([write("Date,Open,High,Low,Close\n2024-01-12,1,3,1,2\n")])
    assert list(bars) == ["date", "ticker", "open", "high", "low", "close", "volume"]
    assert "".join(dtype.kind for dtype in bars.dtypes) == "MOfffff"
    assert bars["volume"].isna().all()


@pytest.mark.parametrize("ticker", ["NA", "TRUE", "NAN", "NULL", "INF"])
@pytest.mark.parametrize("header", ["", "date,symbol,open,high,low,close,volume\n"])
def test_tickers_stay_text(write, ticker, header):
    assert read_prices([write(f"{header}20240112,{ticker},1,3,1,2,5\n")])["ticker"].tolist() == [ticker]


def test_a_numbered_ticker_keeps_its_zeros(write):
    assert bars_of(write("date,code,open,high,low,close\n20240112,000001,1,3,1,2\n"))[0][1] == "000001"


def test_bars_come_by_date_then_ticker_and_gaps_stay_gaps(write):
    days = {"B": [15, 17], "A": [17, 16, 15]}
    text = "".join(f"202401{day},{ticker},1,3,1,2,5\n" for ticker in days for day in days[ticker])
    assert [(bar[0].day, bar[1]) for bar in bars_of(write(text))] == [
        (15, "A"),
        (15, "B"),
        (16, "A"),
        (17, "A"),
        (17, "B"),
    ]


def test_tickers_are_chosen_in_any_spelling_and_others_may_be_broken(write):
    path = write("20240112,brk-b.us,1,3,1,2,5\n20240112,KO,oops,3,1,2,5\n20240112,KO,1,3,1,2,5\n")
    assert [bar[1] for bar in bars_of(path, tickers=["BRK.B", "T"], strict=True)] == ["BRK.B"]


def test_absent_tickers_are_named_beside_those_present(write):
    with pytest.raises(StockboostError, match=r"no prices of KO, T in .*only of ACME"):
        bars_of(write(CLEAN), tickers=["KO", "T"])


def test_read_bars_wants_one_instrument(write):
    path = write("20240112,A,1,3,1,2,5\n20240112,B,2,3,1,2,5\n")
    with pytest.raises(StockboostError, match=r"holds A, B\. Choose one with --ticker"):
        read_bars(path)
    assert read_bars(path, ticker="B")["open"].tolist() == [2]


def test_a_folder_of_mixed_vendors_and_other_things(write, tmp_path, caplog):
    write(SPELLINGS["dollars"], "in/HistoricalData_KO.csv")
    write(SPELLINGS["Polish"], "in/deeper/t_us_d.CSV")
    write("These are my prices.\nThey are new.\n", "in/README.txt")
    for clutter in "chart.png", ".hidden.csv", "~$open.xlsx":
        write(b"\0\1", f"in/{clutter}")
    folder = tmp_path / "in"
    assert [file.name for file in price_files([folder, folder])] == [
        "HistoricalData_KO.csv",
        "README.txt",
        "t_us_d.CSV",
    ]
    assert [bar[1] for bar in bars_of(folder)] == ["KO", "T", "KO", "T"]
    assert "Passed over" in caplog.text and "README.txt" in caplog.text


def test_a_damaged_price_file_in_a_folder_stops_the_read_if_it_is_wanted(write):
    folder = write(CLEAN, "in/KO.csv").parent
    write(CLEAN[:-12], "in/T.csv")
    with pytest.raises(StockboostError, match=r"T\.csv, line 3"):
        bars_of(folder)
    assert len(bars_of(folder, tickers=["KO"])) == 2


def test_a_folder_without_prices(write, tmp_path):
    with pytest.raises(StockboostError, match="holds no price files"):
        bars_of(tmp_path)
    with pytest.raises(StockboostError, match=r"KO\.csv is empty"):
        bars_of(write("", "KO.csv").parent)


def test_a_zip_archive_is_a_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "bulk.zip", "w") as archive:
        archive.writestr("daily/ko.us.txt", CLEAN)
        archive.writestr("daily/t.us.txt", CLEAN)
        archive.writestr("status.txt", "Status report\nGap of 61s found\n")
        archive.writestr("__MACOSX/daily/._ko.us.txt", b"\0")
    assert [bar[1] for bar in bars_of(tmp_path / "bulk.zip", tickers=["KO", "T"])] == ["KO", "T", "KO", "T"]
