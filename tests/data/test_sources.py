import bz2
import gzip
import io
import lzma
import zipfile
from datetime import datetime

import openpyxl
import pytest

from stockboost.data import limits
from stockboost.data.options import ReadOptions
from stockboost.data.prices import read_prices
from stockboost.data.table import read_table
from stockboost.errors import StockboostError

TEXT = "café,n\nZoë,1\n"
TABLE = {"café": ["Zoë"], "n": [1]}


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(f"{name}.csv", text)
    return content.getvalue()


def workbook(*rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.create_sheet("Cover", 0).append(["Exported today"])
    book.save(content)
    return content.getvalue()


PACKED = {
    "t.csv.gz": gzip.compress(TEXT.encode()),
    "t.csv.bz2": bz2.compress(TEXT.encode()),
    "t.csv.xz": lzma.compress(TEXT.encode()),
    "t.ZIP": zipped(t=TEXT),
    "t.xlsx": workbook(["café", "n"], ["Zoë", 1]),
}


@pytest.mark.parametrize("name", PACKED)
def test_packed_files_read_whole_or_not_at_all(write, name):
    assert read_table(write(PACKED[name], name)).to_dict("list") == TABLE
    with pytest.raises(StockboostError, match="cut short or damaged"):
        read_table(write(PACKED[name][:-20], name))


@pytest.mark.parametrize("name", PACKED)
def test_a_file_is_known_by_its_content_whatever_its_name(write, monkeypatch, name):
    assert read_table(write(PACKED[name], "misnamed.csv")).to_dict("list") == TABLE
    assert read_table(write(TEXT, name)).to_dict("list") == TABLE
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(PACKED[name])))
    assert read_table("-").to_dict("list") == TABLE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_needs_no_option_and_outranks_one(write, encoding):
    path = write(TEXT.encode(encoding))
    assert read_table(path).to_dict("list") == TABLE
    if encoding != "utf-8":
        assert read_table(path, ReadOptions(encoding="cp1252")).to_dict("list") == TABLE


def test_a_legacy_encoding_is_asked_for(write):
    path = write(TEXT.encode("cp1252"))
    with pytest.raises(StockboostError, match=r"line 1: .*--encoding cp1252"):
        read_table(path)
    assert read_table(path, ReadOptions(encoding="cp1252")).to_dict("list") == TABLE
    with pytest.raises(StockboostError, match="--encoding klingon is unknown"):
        read_table(path, ReadOptions(encoding="klingon"))


def test_a_workbook_of_prices(write, caplog):
    rows = [["My prices"], [], ["Date", "Open", "High", "Low", "Close", "Volume"]]
    rows += [[datetime(2024, 1, 2), 1.995, 3, 1, 2], [datetime(2024, 1, 3), "?", 3, 1, 2, 5]]
    bars = read_prices([write(workbook(*rows), "KO.xlsx")])
    assert bars.iloc[:, :3].to_numpy().tolist() == [[datetime(2024, 1, 2), "KO", 1.995]]
    assert "of its 2 sheets, read 'Sheet'" in caplog.text and "line 5" in caplog.text


@pytest.mark.parametrize("read", [read_table, lambda path: read_prices([path])], ids=["table", "prices"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n,,\n", "is empty"),
        (b"Date,Open,High,Low,Close\n", "no rows of data"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "cut short or damaged"),
        (b"SQLite format 3\0", "an SQLite database"),
        (b"a,b\n1,2\n3,\0\0\0", "line 3: binary data"),
        (b"<!DOCTYPE html>\n<html>\n", "web page"),
        (b'{\n  "Note": "Too many calls"\n}', "JSON"),
    ],
    ids=range(9),
)
def test_files_of_another_kind(write, read, content, message):
    with pytest.raises(StockboostError, match=message):
        read(write(content))


def test_a_missing_file_and_an_archive_of_several_tables(write, tmp_path):
    with pytest.raises(StockboostError, match=r"Cannot read .*No such file"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(StockboostError, match="holds several files"):
        read_table(write(zipped(a=TEXT, b=TEXT), "two.zip"))


def test_a_file_past_the_size_limit_is_refused_unread(write):
    path = write("")
    with path.open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)  # sparse: it takes no room
    with pytest.raises(StockboostError, match="more than 2 GB"):
        read_table(path)


@pytest.mark.parametrize("name", ["bomb.gz", "bomb.zip", "bomb.xlsx"])
def test_a_small_file_may_not_unpack_to_a_huge_one(write, name):
    huge = b"1,1\n" * (limits.HARMLESS_BYTES // 4 + 1)
    with pytest.raises(StockboostError, match="unpacks to more than"):
        read_table(write(gzip.compress(huge, 6) if name.endswith("gz") else zipped(t=huge), name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a," * limits.MAX_COLUMNS + "b\n", "more than 20,000 columns"),
        ("a" * 2**24, "has a line of over"),
        (("1," * 999 + "1\n") * 2 + "\n" * 100_000, "most lines are empty"),
    ],
    ids=["wide", "long", "hollow"],
)
def test_limits_of_shape(write, text, message):
    with pytest.raises(StockboostError, match=message):
        read_table(write(text))


def test_limits_of_lines_and_files(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINES", 2)
    monkeypatch.setattr(limits, "MAX_FILES", 1)
    with pytest.raises(StockboostError, match="more than 2 lines"):
        read_table(write("a\n1\n2\n", "A.csv"))
    with pytest.raises(StockboostError, match="more than 1 files"):
        read_prices([write("", "B.csv").parent])


def test_a_percentage_is_the_same_from_a_workbook_and_from_its_csv(write):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in ["rate", "n"], [0.011, 1]:
        book.active.append(row)
    book.active["A2"].number_format = "0.0%"
    book.save(content)
    for path in write(content.getvalue(), "t.xlsx"), write("rate,n\n1.1%,1\n"):
        assert read_table(path)["rate"].tolist() == [0.011]


def test_a_workbooks_numbers_are_not_taken_for_thousands(write):
    path = write(workbook(["a", "b"], [1.995, "2,05"]), "t.xlsx")
    assert read_table(path, ReadOptions(decimal="comma")).iloc[0].tolist() == [1.995, 2.05]


def test_formulas_without_stored_values_are_named(write, caplog):
    read_table(write(workbook(["a", "double", "c"], [1, "=A2*2", 5], [2, "=A3*2", 6]), "t.xlsx"))
    assert "formulas under 'double' (B2, B3) have no stored values" in caplog.text


def test_a_cell_far_outside_the_table_is_refused_before_room_is_made_for_it(write):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["Z1048576"] = "a", "oops"
    book.save(content)
    with pytest.raises(StockboostError, match="far outside"):
        read_table(write(content.getvalue(), "t.xlsx"))


@pytest.mark.parametrize("name", ["bars.xls", "bars.ods"])
def test_other_kinds_of_workbook(cases, name):
    assert read_prices(cases / name).iloc[1].tolist() == [datetime(2024, 1, 15), "BARS", 2, 3.5, 1, 3, 900]
