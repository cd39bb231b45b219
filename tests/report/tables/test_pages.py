import csv
import io
import re
from pathlib import Path

import pandas as pd
import pytest

from tests.generated import orchard

HOSTILE = ["<script>alert(1)</script>", "$x^$", "=1+1"]


@pytest.fixture
def hostile(cli):
    """Columns, categories and classes all go by those names."""
    frame = orchard()[["weight", "sugar", "colour", "variety"]].set_axis([*HOSTILE, "y"], axis="columns")
    for column in ("=1+1", "y"):
        frame[column] = [HOSTILE[code] for code in pd.factorize(frame[column])[0]]
    frame.to_csv("table.csv", index=False)
    return ["table.csv", "--target", "y"]


def test_a_page_shows_hostile_names_as_text_beside_every_chart(cli, hostile, browser):
    cli("evaluate", *hostile, "--learner", "tree", "--reduce", "lda", "--html", "page.html")
    page = browser("page.html")
    assert all(name in page.text for name in HOSTILE)
    assert (page.scripts, page.broken_charts, page.overflows) == (0, 0, False)
    assert page.charts == [
        "Where the mistakes fall",
        "ROC curve",
        "Precision-recall curve",
        "Reliability curve",
        "The columns that count most",
        "Scree plot",
        "The rows, projected",
        "Rows of each class",
        "Features by class",
    ]


def test_no_cell_of_any_csv_is_a_formula_and_negative_numbers_stay_numbers(cli, hostile):
    fitted = cli("fit", *hostile, "--learner", "logistic", "--model", "m.json", "--format", "csv").stdout
    predicted = cli("predict", "table.csv", "--model", "m.json", "--keep", "=1+1").stdout
    cells = [cell for row in csv.reader(io.StringIO(fitted + predicted)) for cell in row]
    assert "'=1+1" in cells
    assert not any(cell.startswith(("=", "'-")) for cell in cells)
    assert any(re.fullmatch(r"-\d\.\d+", cell) for cell in cells)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("arguments", "chart"),
    [
        ("evaluate --target price --learner tree", "Predicted against actual"),
        ("fit --target ripe --learner lda", "The rows, projected"),
        ("fit --target variety --learner stump", "Reliability curve"),
        ("fit --learner pca", "Scree plot"),
        (
            "tune --target ripe --learner tree --grid max_depth=1,2 --grid min_samples_leaf=1,5,9",
            "Score by min_",
        ),
    ],
)
def test_charts_survive_constant_and_gappy_columns(cli, arguments, chart):
    orchard().assign(flat=0.3, zero=0).to_csv("table.csv", index=False)
    cli(*arguments.split(), "table.csv", "--html", "page.html")
    assert f'<img alt="{chart}' in Path("page.html").read_text()
