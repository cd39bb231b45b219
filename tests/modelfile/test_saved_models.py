"""A model saved in any released format version loads, and answers the same, in every later release.

The files in version_N/ are never written again.
"""

import io
from pathlib import Path

import pandas as pd
import pytest

from stockboost.files import bundled
from stockboost.learners.registry import BUILT_IN
from stockboost.modelfile import load_model, model_to_json
from stockboost.modelfile.storage import VERSION

FOLDERS = [Path(__file__).parent / f"version_{version}" for version in range(1, VERSION + 1)]
MODELS = sorted(path for folder in FOLDERS for path in folder.glob("*.json"))
OF_TABLES = [path for path in MODELS if path.stem not in ("assignment", "strategy")]


def short(path):
    return f"{path.parent.name}-{path.stem}"


def test_the_present_version_has_a_model_of_every_kind():
    assert {load_model(path).kind for path in FOLDERS[-1].glob("*.json")} == {*BUILT_IN, "pca"}


@pytest.mark.parametrize("model", OF_TABLES, ids=short)
def test_a_tables_model_answers_as_it_did(cli, model):
    answers = cli("predict", model.with_name("rows.csv"), "--model", model).stdout
    expected = pd.read_csv(model.with_suffix(".expected.csv"))
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(answers)), expected, check_dtype=False, rtol=1e-9, atol=1e-12
    )


@pytest.mark.parametrize("model", MODELS, ids=short)
def test_it_can_be_saved_again_in_the_present_version(model, tmp_path):
    text = model_to_json(load_model(model))
    (tmp_path / "again.json").write_text(text, encoding="utf-8")
    assert model_to_json(load_model(tmp_path / "again.json")) == text


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_assignments_model_answers_as_it_did(cli, folder):
    days = sorted(bundled("data/days").iterdir())
    answers = [cli("testoneday", day, "--model", folder / "assignment.json").stdout for day in days]
    assert "".join(answers) == (folder / "assignment.expected.txt").read_text()
    assert "253 of 253" in cli("testtraining", "--model", folder / "assignment.json").stdout


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_strategy_answers_as_it_did(cli, folder):
    answer = cli("predict", bundled("data/dow30-history.txt.gz"), "--model", folder / "strategy.json").stdout
    expected = pd.read_csv(folder / "strategy.expected.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(answer))[expected.columns], expected, rtol=1e-9)


def test_a_percent_sign_still_changes_no_number_for_a_version_1_model(cli):
    rows = pd.read_csv(FOLDERS[0] / "rows.csv")
    rows.assign(sugar=rows["sugar"].map("{}%".format, na_action="ignore")).to_csv("percents.csv", index=False)
    plain, with_signs = (
        cli("predict", table, "--model", FOLDERS[0] / "logistic.json").stdout
        for table in (FOLDERS[0] / "rows.csv", "percents.csv")
    )
    assert plain == with_signs
