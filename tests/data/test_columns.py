import pandas as pd
import pytest

from stockboost.data.options import ReadOptions
from stockboost.data.table import read_table
from stockboost.errors import StockboostError

MEASURES = [f"{number}.5" for number in range(100)]


@pytest.fixture
def column(write):
    def read(*cells, name="x", **options):
        path = write("\n".join([f"n,{name}", *(f"7,{cell}" for cell in cells)]))
        return [None if pd.isna(cell) else cell for cell in read_table(path, ReadOptions(**options))[name]]

    return read


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "?", "-", "#DIV/0!", " NaN "])
def test_gaps_among_numbers_early_or_late(column, gap):
    assert column("1.5", gap, "2") == [1.5, None, 2]
    assert column(*MEASURES, gap)[-2:] == [99.5, None]


@pytest.mark.parametrize("stray", ["about 5", "inf", "1e999", "TRUE"])
def test_a_stray_among_measurements_is_an_error_with_a_way_out(column, stray):
    with pytest.raises(StockboostError, match=r"line 102: .* in column 'x' is not a .*number.*--text 'x'"):
        column(*MEASURES, stray)
    assert column(*MEASURES, stray, text=["X"]) == [*MEASURES, stray]


def test_a_word_among_a_few_numbers_is_a_category(column, caplog):
    assert set(column(*["1", "2"] * 50, "more")) == {"1", "2", "more"}
    assert "line 102: 'more' in column 'x' is no number, so the column is read as text" in caplog.text


def test_one_stray_is_an_error_in_a_short_column_too(column):
    with pytest.raises(StockboostError, match=r"line 3: '2\.5 cm'"):
        column("1.5", "2.5 cm", "3")


def test_labels_stay_the_users_own(column):
    assert column("TRUE", "FALSE") == ["TRUE", "FALSE"]
    assert column("None", "-", "NA", "Some") == ["None", "-", None, "Some"]
    assert column("NA", "KO", name="ticker") == ["NA", "KO"]
    assert column("007", "NA", "", text=["x"]) == ["007", "NA", None]


def test_labels_that_look_alike_are_one(column, caplog):
    assert column("male", "Male ", "male", "caf\xe9", "cafe\u0301") == ["male"] * 3 + ["café"] * 2
    assert "read 'Male' as 'male'" in caplog.text
    assert column("male", "male.", "ｍａｌｅ") == ["male"] * 3
    assert column("Aa", "AA", "aa") == ["Aa", "AA", "aa"]


def test_numbers_are_dates_only_under_a_dates_name(column):
    assert column("20240112", name="Date") == column("45303", name="date") == [pd.Timestamp("2024-01-12")]
    assert column("20240112", name="id") == [20240112]
    assert column("45303", name="day") == [45303]
    assert column("3", name="date") == [3]


@pytest.mark.parametrize("stray", ["2024-02-30", "soon"])
def test_a_stray_among_dates_is_an_error(column, stray):
    with pytest.raises(StockboostError, match=f"line 4: '{stray}' in column 'x' is not a date"):
        column("2024-01-12", "2024-01-13", stray)


@pytest.mark.parametrize("labels", [["M", "F"], ["UP", "DOWN"], ["YES", "NO"], ["north", "south"]])
def test_na_among_labels_that_are_no_codes_is_missing(column, labels):
    assert column(*labels, "NA") == [*labels, None]


def test_percents_among_bare_numbers_are_refused(column):
    assert column("3%", "0", "0.5") == [0.03, 0, 0.5]
    with pytest.raises(StockboostError, match=r"line 3: '4' .* has no % sign"):
        column("3%", "4")


def test_names_that_never_repeat_keep_their_spelling(column):
    names = [f"name {number}" for number in range(200)] + ["Ada", "ADA"]
    assert column(*names, "NA", "") == [*names, None, None]
