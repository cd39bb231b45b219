"""Models saved in format version 1 must load, and answer the same, in every later release.

The files in version_1/ are never written again. A new kind of model adds its own pair.
"""

import io
from pathlib import Path

import pandas as pd
import pytest

from tests.tables import KINDS

FOLDER = Path(__file__).parent / "version_1"


@pytest.mark.parametrize("name", [*KINDS, "forest-packed"])
def test_a_saved_model_answers_as_it_did(cli, name):
    answers = cli("predict", FOLDER / "rows.csv", "--model", FOLDER / f"{name}.json").stdout
    expected = pd.read_csv(FOLDER / f"{name}.expected.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(answers)), expected, check_dtype=False, rtol=1e-9, atol=1e-12
    )
