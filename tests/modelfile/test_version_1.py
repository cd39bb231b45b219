"""Models saved in format version 1 must load, and answer the same, in every later release.

The files in version_1/ are never written again.
"""

import io
from pathlib import Path

import pandas as pd
import pytest

from stockboost.files import bundled

FOLDER = Path(__file__).parent / "version_1"
OF_TABLES = sorted({path.stem for path in FOLDER.glob("*.json")} - {"assignment", "strategy"})


@pytest.mark.parametrize("name", OF_TABLES)
def test_a_saved_model_answers_as_it_did(cli, name):
    answers = cli("predict", FOLDER / "rows.csv", "--model", FOLDER / f"{name}.json").stdout
    expected = pd.read_csv(FOLDER / f"{name}.expected.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(answers)), expected, check_dtype=False, rtol=1e-9, atol=1e-12
    )


def test_the_assignments_model_answers_as_it_did(cli):
    days = sorted(bundled("data/days").iterdir())
    answers = [cli("testoneday", day, "--model", FOLDER / "assignment.json").stdout for day in days]
    assert "".join(answers) == (FOLDER / "assignment.expected.txt").read_text()
    assert "253 of 253" in cli("testtraining", "--model", FOLDER / "assignment.json").stdout


def test_a_strategy_answers_as_it_did(cli):
    answer = cli("predict", bundled("data/dow30-history.txt.gz"), "--model", FOLDER / "strategy.json").stdout
    expected = pd.read_csv(FOLDER / "strategy.expected.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(answer))[expected.columns], expected, rtol=1e-9)


def test_a_percent_sign_still_changes_no_number_for_a_version_1_model(cli):
    rows = pd.read_csv(FOLDER / "rows.csv")
    rows.assign(sugar=rows["sugar"].map("{}%".format, na_action="ignore")).to_csv("percents.csv", index=False)
    plain, with_signs = (
        cli("predict", table, "--model", FOLDER / "logistic.json").stdout
        for table in (FOLDER / "rows.csv", "percents.csv")
    )
    assert plain == with_signs
