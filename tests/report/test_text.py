import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from stockboost.report.charts import bar_chart, to_svg
from stockboost.report.document import Report, Table, number_text
from stockboost.report.page import render_page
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
    assert r"\x1b[2Jname" in as_text(report([["\x1b[2Jname", 0.5]]))


def test_json_has_no_nan():
    data = {"values": np.array([1.5, np.nan]), "count": np.int64(2)}
    assert json.loads(as_json(report([], data))) == {"values": [1.5, None], "count": 2}


def test_a_control_character_is_spelt_out_in_pages_and_charts():
    chart = bar_chart("Bars", ["\x1b[2Jname"], [1], "axis\x07")
    ElementTree.fromstring(to_svg(chart))
    page = render_page(replace(report([["\x1bcell", 0.5]]), title="\x1btitle", sections=[chart]))
    assert r"\x1btitle" in page and "\x1b" not in page


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (37650.0, "37,650"),
        (1234567.8, "1,234,568"),
        (0.00001234, "0.00001234"),
        (2.5, "2.5"),
        (-0.0, "0"),
        (100.0, "100"),
        (1e-12, "1e-12"),
        (9.99996, "10"),
    ],
)
def test_numbers_print_as_people_write_them(number, text):
    assert number_text(number) == text
