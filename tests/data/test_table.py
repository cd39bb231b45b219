import numpy as np
import pandas as pd
import pytest

from stockboost.data.options import ReadOptions
from stockboost.data.table import read_table
from stockboost.errors import StockboostError

CLEAN = "name,size,born,won\nAda,1.5,2024-01-13,1\nBob,,2024-02-01,0\nCy,1200.25,2024-03-01,1\n"
HEADER, *ROWS = CLEAN.splitlines()
BODY = "\n".join(ROWS) + "\n"
LONG = "x,y\n" + "".join(f"{number}.5,{number}\n" for number in range(100))

SPELLINGS = {
    "European spreadsheet": "name;size;born;won\nAda;1,5;13.01.2024;1\n"
    "Bob;;01.02.2024;0\nCy;1.200,25;01.03.2024;1\n",
    "American spreadsheet": "name,size,born,won\nAda,$1.50,1/13/24,1.0\n"
    'Bob,#N/A,2/1/24,0.0\nCy,"$1,200.25",3/1/24,1.0\n',
    "title and group names": f"My report,,,\n,,,\nWho,,When,\n{CLEAN}",
    "units": f"{HEADER}\n,cm,day,\n{BODY}",
    "totals": f"{CLEAN}Total,1201.75,,2\n",
    "empty rows and a remark": f"{HEADER}\n\n{BODY},,,\nSource: a guess\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "all in quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
}


def values(path, **options):
    return read_table(path, ReadOptions(**options)).to_dict("list")


def test_types_and_line_numbers(write):
    expected = pd.DataFrame(
        {
            "name": ["Ada", "Bob", "Cy"],
            "size": [1.5, np.nan, 1200.25],
            "born": np.array(["2024-01-13", "2024-02-01", "2024-03-01"], dtype="datetime64[us]"),
            "won": [1, 0, 1],
        },
        index=[2, 3, 4],
    )
    pd.testing.assert_frame_equal(read_table(write(CLEAN)), expected)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_same_table_however_it_is_saved(write, spelling):
    saved, clean = (read_table(write(text)).reset_index(drop=True) for text in (SPELLINGS[spelling], CLEAN))
    pd.testing.assert_frame_equal(saved, clean)


@pytest.mark.parametrize(
    ("spelling", "notice"),
    [
        ("units", "line 2: left out"),
        ("totals", "line 5: left out"),
        ("empty rows and a remark", "line 7: left out"),
    ],
)
def test_rows_that_are_left_out_are_told_of(write, caplog, spelling, notice):
    read_table(write(SPELLINGS[spelling]))
    assert notice in caplog.text


def test_line_numbers_count_empty_lines_and_cells_of_several_lines(write, caplog):
    assert read_table(write('Title\n\na,b\n"two\nlines",1\n\nx,2\n')).index.tolist() == [4, 7]
    assert "line 4: a quoted cell runs on" in caplog.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1\n2\n", {"x": [1, 2]}),
        ("x\nTotal\n", {"x": ["Total"]}),
        (
            "car,doors\na,more\nb,2\nc,4\nd,more\ne,2\n",
            {"car": [*"abcde"], "doors": ["more", "2", "4", "more", "2"]},
        ),
        ("sky,play\nsun,yes\nrain,no\n", {"sky": ["sun", "rain"], "play": ["yes", "no"]}),
        ("5.1,a\n4.9,b\n", {"column_1": [5.1, 4.9], "column_2": ["a", "b"]}),
        ("0,1,2\n5.5,3,4\n", {"0": [5.5], "1": [3], "2": [4]}),
        ("0,1\n5,3\n", {"column_1": [0, 5], "column_2": [1, 3]}),
        ("0,1,2,3,4\n0,1,1,0,4\n", {"0": [0], "1": [1], "2": [1], "3": [0], "4": [4]}),
        ("2019,2020\n2017,2021\n", {"column_1": [2019, 2017], "column_2": [2020, 2021]}),
        ('"x" "y"\n"1" 5.5 7\n"2" 4 8\n', {"column_1": [1, 2], "x": [5.5, 4], "y": [7, 8]}),
        ("tags,n\na;b,1\nc;d,2\n", {"tags": ["a;b", "c;d"], "n": [1, 2]}),
        ("Acme, Inc.\nBath, UK\nx;k\n1,5;a\n2,5;b\n", {"x": [1.5, 2.5], "k": ["a", "b"]}),
        ("# made by me\n# x y\n1.5 2\n3 4\n", {"x": [1.5, 3], "y": [2, 4]}),
        ("sky play\nsun yes\nrain no\n", {"sky": ["sun", "rain"], "play": ["yes", "no"]}),
        ("1.5\t2\n3\t\t4\n", {"column_1": [1.5, 3], "column_2": [2, 4]}),
        ("| x | k |\n|---|:---:|\n| 1 | a |\n", {"x": [1], "k": ["a"]}),
        ("a,b\na,b\nc,d\n", {"column_1": ["a", "a", "c"], "column_2": ["b", "b", "d"]}),
        ("built,n\n1960-64,1\n2010-11,2\n", {"built": ["1960-64", "2010-11"], "n": [1, 2]}),
        ("x\n1 234\n2 345\n", {"x": [1234, 2345]}),
        ("city\nNew York\nSan Jose\n", {"city": ["New York", "San Jose"]}),
        ("land,2019,2020\nPeru,5,6\n", {"land": ["Peru"], "2019": [5], "2020": [6]}),
        (
            "land,1/22/20,1/23/20\nPeru,5,6\nCuba,7,8\n",
            {"land": ["Peru", "Cuba"], "1/22/20": [5, 7], "1/23/20": [6, 8]},
        ),
        (",a,a,a_3\n0,5,6,7\n", {"column_1": [0], "a": [5], "a_3_3": [6], "a_3": [7]}),
        ("tags,n\na;b,1\nc,2\nd|e,3\n", {"tags": ["a;b", "c", "d|e"], "n": [1, 2, 3]}),
    ],
)
def test_headers(write, text, expected):
    assert values(write(text)) == expected


def test_a_first_row_of_gaps_is_data(write):
    assert read_table(write(",x,y\nAda,NA,NA\nBob,1,2\nCy,3,4\n"))["column_1"].tolist() == [
        "Ada",
        "Bob",
        "Cy",
    ]


def test_options_name_columns_and_separator(write):
    assert values(write("1  5\n2  7\n"), columns=["x", "y"], separator=" ") == {"x": [1, 2], "y": [5, 7]}


def test_the_decimal_mark_holds_for_the_whole_file(write):
    assert values(write("a;b;c\n2,05;1,995;78.116\n")) == {"a": [2.05], "b": [1.995], "c": [78116]}
    path = write("a;b\n2;1,995\n")
    with pytest.raises(StockboostError, match=r"line 2.*--decimal"):
        read_table(path)
    assert values(path, decimal=",")["b"] == [1.995]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG + "1,200,5\n", "line 102: more cells"),
        ("x,y\n1,2\n1,200,5\n3,4\n5,6\n", "line 3: more cells"),
        (LONG + "7\n8,9\n", "line 102: fewer cells"),
        ("x,y\n,\n\n", "no rows of data"),
        (LONG + "7", "line 102: the file ends in the middle of a row"),
        (LONG + '"7,8\n9,9\n', "line 102: a quotation mark is never closed"),
    ],
    ids=["long", "long and early", "short", "only gaps", "cut", "open quote"],
)
def test_ragged_rows_are_named(write, text, message):
    with pytest.raises(StockboostError, match=message):
        read_table(write(text))


@pytest.mark.parametrize("last", ["Dee,,,", "Dee,NA,NA,NA", "NA,NA,NA,NA", "Total,3.5,2024-01-01,1"])
def test_a_last_row_that_may_be_data_is_kept(write, last):
    assert len(read_table(write(f"{CLEAN}{last}\n"))) == 4


def test_a_header_in_doubt_is_named_and_the_user_can_settle_it(write, caplog):
    path = write("sun,yes\nrain,no\nfog,maybe\n")
    assert len(read_table(path)) == 2 and "line 1: taken for the header" in caplog.text
    assert len(values(path, header=False)["column_1"]) == len(values(path, columns="sky,go")["sky"]) == 3
    assert values(write("7,3\n1,2\n"), header=True) == {"7": [1], "3": [2]}


def test_given_names_replace_a_header_that_is_plainly_one(write):
    assert values(write("sky,play\n" + "sun,yes\nrain,no\n" * 3), columns="a,b")["b"] == ["yes", "no"] * 3


def test_text_in_a_large_file_stays_as_written(write):
    table = read_table(write("won,code\n" + "TRUE,A7\nFALSE,A7\n" * 50 + "TRUE,007\n" * 200_000))
    assert table.iloc[-1].tolist() == ["TRUE", "007"]


def test_a_first_row_with_a_word_for_its_numbers_is_not_dropped_as_units(write):
    with pytest.raises(StockboostError, match="line 2: 'unknown'"):
        read_table(write("name,age,pay\nAda,unknown,unknown\nBob,1.5,2\nCy,2.5,3\n"))


def test_a_quoted_separator_does_not_hide_a_short_row(write):
    with pytest.raises(StockboostError, match="line 3: fewer cells"):
        read_table(write('name,a,b\nAda,1,2\n"Bob, Jr",3\nCy,5,6\nDee,7,8\n'))
