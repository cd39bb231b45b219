import json
import re
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stockboost.errors import StockboostError
from stockboost.jsonio import layout
from stockboost.jsonio.fields import Field
from stockboost.learners.adaboost import AdaBoost
from stockboost.learners.model import Model
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.learners.record import TrainingRecord
from stockboost.learners.stump import Stump
from stockboost.modelfile import load_model, model_to_json, save_model, storage
from tests.generated import KINDS, fit_kind

STUMPS = Model.over_columns(
    AdaBoost((Stump(0, -0.003, above=1, below=0, missing=1),), (1.37,), (0.203,), 2),
    ["MSFT.return"],
    "index",
    ["down", "up"],
)
HEAD = '{"format": "stockboost-model", "version": 1, "training": '
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")


def python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


@pytest.fixture
def path(tmp_path):
    save_model(STUMPS, tmp_path / "model.json")
    return tmp_path / "model.json"


def test_a_stump_is_one_readable_line(path):
    line = '{"feature": "MSFT.return", "above": -0.003, "then": "up", "else": "down", "missing": "up", '
    assert line + '"weight": 1.37, "error": 0.203}' in map(str.strip, path.read_text().splitlines())


def test_loading_stumps_imports_nothing_heavy(path):
    code = "import sys, stockboost.modelfile as files; files.load_model(sys.argv[1]); print(*sys.modules)"
    imported = set(python(code, path).stdout.split())
    assert "numpy" in imported
    assert not imported & {"numba", "matplotlib", "sklearn", "pandas", "joblib"}


@pytest.mark.parametrize("name", KINDS)
def test_packed_arrays_hold_the_same_numbers_as_lists(name, path, monkeypatch):
    listed = model_to_json(fit_kind(name))
    with monkeypatch.context() as patch:
        patch.setattr(layout, "MOST_NUMBERS_LISTED", 0)
        save_model(fit_kind(name), path)
    assert model_to_json(load_model(path)) == listed


def test_a_tree_thousands_of_levels_deep_is_no_deeper_in_the_file(path):
    frame = pd.DataFrame({"x": np.arange(3000.0), "y": np.resize(["a", "b"], 3000)})
    save_model(fit_model(frame, "y", Recipe("tree")), path)
    assert (load_model(path).predict(frame) == frame.y).all()


def test_records_of_any_plain_shape_come_back(path):
    settings = {
        "baskets": {"a": {"Ω": 0.1}},
        "rows": [[1, None], ["x", True]],
        "none": [],
        "count": np.int64(3),
    }
    save_model(replace(STUMPS, training=TrainingRecord(settings=settings)), path)
    assert load_model(path).training.settings == settings


@pytest.mark.parametrize(
    "save_again",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text)).encode(),
    ],
)
def test_line_endings_indentation_and_encoding_are_no_edit(path, save_again):
    text = model_to_json(fit_kind("lda-then-tree"))
    path.write_bytes(save_again(text))
    assert model_to_json(load_model(path)) == text


def test_an_edit_is_refused_until_it_is_owned(path):
    document = json.loads(path.read_text().replace("-0.003", "0.003"))
    path.write_text(path.read_text().replace("-0.003", "0.003"))
    with pytest.raises(StockboostError, match=r"model\.json was edited"):
        load_model(path)
    del document["checksum"]
    path.write_text(json.dumps(document))
    assert load_model(path).learner.members[0].threshold == 0.003


def test_a_file_cut_short_anywhere_is_refused_by_name(path):
    whole = path.read_bytes().rstrip()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(StockboostError, match=r"model\.json is (damaged|not a stockboost model)"):
            load_model(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "stockboost-model", "version": 3, "learner": "anything"}', "version 3.*Upgrade"),
        ('{"name": "some other program"}', "not a stockboost model"),
        ("date,close\n", "not a stockboost model"),
        ("[1, 2]", "not a stockboost model"),
        (HEAD + "[" * 50 + "]" * 50 + "}", "nested more than 20 deep"),
        (HEAD + "[" * 200_000 + "]" * 200_000 + "}", "nested more than 20 deep"),
        (HEAD + "NaN}", "not finite"),
        (HEAD + "1e999}", "not finite"),
        (HEAD + "9" * 10_000 + "}", "thousands of digits"),
        (HEAD + '"\\ud800"}', "not valid Unicode"),
    ],
    ids=lambda text: text[-20:],
)
def test_what_is_no_sound_model_is_refused_by_name(path, content, message):
    path.write_text(content)
    with pytest.raises(StockboostError, match=rf"model\.json .*{message}"):
        load_model(path)


@on_linux
def test_files_that_would_swell_in_memory_are_refused_under_a_cap(tmp_path):
    tree = json.loads(model_to_json(fit_kind("tree")))
    tree["learner"]["feature"] = {"count": 10**12, "type": "int8", "nonzero": "", "data": ""}
    contents = [HEAD + "[" + "[]," * 10**7 + "0]}", HEAD + "[" + "0.5," * 10**7 + "0]}", json.dumps(tree)]
    for number, content in enumerate(contents):
        (tmp_path / f"{number}.json").write_text(content)
    with (tmp_path / "3.json").open("w") as sparse:
        sparse.write("{")
        sparse.truncate(storage.MAX_BYTES + 1)
    code = """
import resource, sys
from stockboost.modelfile import load_model
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 150 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        load_model(path)
    except ValueError as error:
        print(error)
"""
    paths = sorted(tmp_path.iterdir())
    assert [line.split()[0] for line in python(code, *paths).stdout.splitlines()] == list(map(str, paths))


def test_a_model_too_large_to_load_is_not_saved(path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_VALUES", 100)
    with pytest.raises(StockboostError, match="Use fewer or smaller trees"):
        save_model(fit_kind("forest"), path)


RESAVE = """
import dataclasses, os, resource, signal, sys
from stockboost.modelfile import load_model, save_model
model = dataclasses.replace(load_model(sys.argv[1]), target="x" * 10_000)
%s
save_model(model, sys.argv[1])
"""


@on_linux
def test_a_full_disk_leaves_the_previous_model_whole(path):
    result = python(RESAVE % "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))", path)
    assert f"StockboostError: Cannot write {path}" in result.stderr
    assert path.read_text() == model_to_json(STUMPS)
    assert list(path.parent.iterdir()) == [path]


@on_linux
def test_a_kill_during_a_save_leaves_the_previous_model_whole(path):
    result = python(RESAVE % "os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", path)
    assert result.returncode == -signal.SIGKILL
    assert path.read_text() == model_to_json(STUMPS)


def test_the_documented_examples_mean_what_the_page_says(path):
    page = (Path(__file__).parents[2] / "docs" / "model-format.md").read_text()
    model, packed = re.findall(r"```json\n(.*?)```", page, re.DOTALL)
    path.write_text(model)
    assert load_model(path) == STUMPS
    assert Field(json.loads(packed)).ints(5, 0, 9).tolist() == [1, 0, 3, 0, 0]
