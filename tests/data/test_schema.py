"""A later table reads as the training table did."""

import msgspec
import numpy as np
import pandas as pd
import pytest

from stockboost.data.options import ReadOptions
from stockboost.data.schema import Schema
from stockboost.data.table import read_with_schema, settle_schema


@pytest.fixture
def later(write):
    """The values of `new`, read by the schema of `old` once that has been through JSON."""

    def read(old, new, target=None, labels=None, then=None, **options):
        _, schema = settle_schema(write(old, "old.csv"), ReadOptions(**options))
        schema = msgspec.json.decode(msgspec.json.encode(schema), type=Schema)
        new = new if isinstance(new, pd.DataFrame) else write(new, "new.csv")
        frame = read_with_schema(new, ReadOptions(**then or {}), schema, labels or {}, target=target)
        return {name: [None if pd.isna(cell) else cell for cell in cells] for name, cells in frame.items()}

    return read


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a;b\n2,05;1\n", "a;b\n1,995;1\n", 1.995),
        ("a;b\n2,05;1\n", "a;b\n1.995;1\n", 1995),
        ("a;b\n2,05;1\n", "a\n1,995\n", 1.995),
        ('a,b\n"1,200.5",1\n', 'a,b\n"1,995",1\n', 1995),
        ("a;b;c\n2,05;1.5;2.5\n", "a;b;c\n1,995;1.5;2\n", 1.995),
        ("a;b\n2,05;1\n", "a;b\n1.995;2.5\n", 1.995),
        ("a;b\n2,05;1\n", "a,b\n1.995,1\n", 1.995),
        ("a;b\n2,05;1\n", pd.DataFrame({"a": [1.995]}), 1.995),
    ],
)
def test_the_decimal_mark_holds_unless_the_new_table_shows_another(later, old, new, expected):
    assert later(old, new)["a"] == [expected]


def test_the_order_of_dates_holds_unless_they_or_the_user_show_another(later):
    old = "day,n\n13/01/2024,1\n"
    assert later(old, "day,n\n01/02/2024,1\n")["day"] == [pd.Timestamp("2024-02-01")]
    assert later(old, "day,n\n01/13/2024,1\n")["day"] == [pd.Timestamp("2024-01-13")]
    assert later(old, "day,n\n01/02/2024,1\n", then={"day_first": False})["day"] == [
        pd.Timestamp("2024-01-02")
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_encoding_holds_unless_the_file_is_unicode(later, encoding):
    text = "café,n\nZoë,1\n"
    assert later(text.encode("cp1252"), text.encode(encoding), encoding="cp1252")["café"] == ["Zoë"]


def test_a_separator_that_had_to_be_named_holds(later):
    assert later("a~b\n1~2\n", "b~a\n3~4\n", separator="~") == {"b": [3], "a": [4]}
    assert later("1~2\n", "3~4\n", separator="~") == {"column_1": [3], "column_2": [4]}


@pytest.mark.parametrize("new", ["p,u\n", "q,p,u\n", "b,a\nu,p\n", "a,b\np,u\n"])
def test_given_names_hold_for_a_file_without_a_header(later, new):
    read = later("q,p,u\nq,r,u\nq,p,v\n", new, target="y", columns="y,a,b")
    assert (read["a"], read["b"]) == (["p"], ["u"])


@pytest.mark.parametrize("new", ["B,A\n2,1\n", "y,x\n2,1\n"])
def test_names_given_in_order_follow_their_columns(later, new):
    assert later("A,B\n1,2\n", new, columns="x,y") == {"x": [1], "y": [2]}


def test_one_row_has_the_types_of_the_training_table(later):
    old = "code,size,region,\n" + "007,1.5,NA,\nA7,2.5,EU,\nB7,2.5,AS,\n"
    read = later(old, "code,size,region\n007,NA,NA\n", labels={"region": ["AS", "EU", "NA"]})
    assert read == {"code": ["007"], "size": [None], "region": ["NA"]}
    assert later(old, "code,size,region\nNA,1,NA\n")["region"] == [None]


def test_a_header_of_years_or_a_row_like_units_does_not_shift_rows(later):
    assert later("land,2019,2020\nPeru,5,6\n", "land,2019,2020\nCuba,2019,2020\n")["2019"] == [2019]
    assert later("name,age\nAda,5\n", "name,age\nAda,old\nBob,6\nCy,7\n")["age"] == ["old", 6, 7]


def test_booleans_of_a_frame_are_read_from_a_file(write):
    _, schema = settle_schema(pd.DataFrame({"x": [True, False]}), ReadOptions())
    read = read_with_schema(write("x,n\nTRUE,1\nFalse,1\n,1\n"), ReadOptions(), schema, {})
    np.testing.assert_equal(read["x"].to_numpy(), [1, 0, np.nan])


def test_a_model_that_learned_whole_percents_still_gets_them(write):
    schema = Schema(whole_percents=True)
    assert read_with_schema(write("x,n\n3%,1\n"), ReadOptions(), schema, {})["x"].tolist() == [3]


def test_labels_that_are_also_column_names_make_no_header(later):
    old = "a,b,x,n\n" + "b,a,x,n\na,b,z,p\n" * 3
    assert later(old, old, columns="a,b,c,y")["c"][:3] == ["x", "x", "z"]


@pytest.mark.parametrize("damage", [{"decimal": "x"}, {"separator": "ab"}, {"types": {"a": "blob"}}])
def test_a_damaged_schema_is_refused(damage):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(damage, Schema)
