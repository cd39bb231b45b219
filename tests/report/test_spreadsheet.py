import pandas as pd

from stockboost.report.spreadsheet import to_csv


def test_formulas_become_text_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", "-1", "-x", "@a", "+1e3"], "n": [-1.5, 0.1, None, -2, 1e-9]})
    expected = ["'=name,n", "'=1+1,-1.5", "-1,0.1", "'-x,", "'@a,-2.0", "+1e3,1e-09"]
    assert to_csv(frame).splitlines() == expected
    assert frame.iloc[0, 0] == "=1+1"
