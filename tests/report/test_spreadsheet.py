import pandas as pd
import pytest

from stockboost.report.spreadsheet import to_csv


def test_formulas_become_text_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", "-1", "-x", "@a", "+1e3"], "n": [-1.5, 0.1, None, -2, 1e-9]})
    expected = ["'=name,n", "'=1+1,-1.5", "-1,0.1", "'-x,", "'@a,-2.0", "+1e3,1e-09"]
    assert to_csv(frame).splitlines() == expected
    assert frame.iloc[0, 0] == "=1+1"


@pytest.mark.parametrize("text", ["+", "-", "--", "+/-", "@", "-5%", "+1.5", "A-", "<=50K"])
def test_what_a_spreadsheet_would_not_run_is_left_alone(text):
    assert to_csv(pd.DataFrame({"a": [text]})).splitlines()[1] == text


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("text", ["=A1", " =1+1", "\t@SUM(1)", "-1-2", "+(cmd)", "-2+3|x"])
def test_what_it_would_run_is_escaped_in_any_kind_of_column(text, dtype):
    frame = pd.DataFrame({"a": pd.Series([text, None], dtype=dtype), "b": 1})
    assert to_csv(frame).split("\n")[1:3] == [f"'{text},1", ",1"]


def test_classes_of_plus_and_minus_come_out_as_they_went_in(cli, cases):
    cli("fit", cases / "plus-minus.csv", "--target", "y", "--learner", "tree", "--model", "m.json")
    lines = cli("predict", cases / "plus-minus.csv", "--model", "m.json").stdout.splitlines()
    assert {line.split(",")[0] for line in lines[1:]} == {"+", "-"}
