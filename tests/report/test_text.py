import json

import numpy as np

from stockboost.report.document import Report, Table
from stockboost.report.text import as_json, as_text


def report(rows, data=None):
    table = Table("Title", ["name", "share"], rows, {"share": ".1%"})
    return Report("Report", ["The verdict."], [table], data or {}, table)


def test_the_verdict_comes_first_and_long_text_is_folded():
    lines = as_text(report([["word " * 60, 0.5], ["007", None]])).splitlines()
    assert lines[0] == "The verdict."
    assert max(map(len, lines)) <= 100
    assert lines[-1].split() == ["007", "-"]


def test_a_name_cannot_steer_the_terminal():
    assert "?[2Jname" in as_text(report([["\x1b[2Jname", 0.5]]))


def test_json_has_no_nan():
    data = {"values": np.array([1.5, np.nan]), "count": np.int64(2)}
    assert json.loads(as_json(report([], data))) == {"values": [1.5, None], "count": 2}
