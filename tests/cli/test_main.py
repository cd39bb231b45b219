"""The command as a real process."""

import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from stockboost import __version__
from stockboost.files import bundled

COMMAND = [sys.executable, "-m", "stockboost"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=True, **options)


def test_version():
    assert __version__ in run("--version").stdout


def test_help_imports_nothing_heavy():
    imports = run("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    modules = {line.rsplit("|")[-1].strip() for line in imports.splitlines()}
    assert "click" in modules
    assert not modules & {"numpy", "pandas", "numba", "matplotlib", "sklearn"}


def test_shell_completion():
    asking = {"_STOCKBOOST_COMPLETE": "bash_complete", "COMP_WORDS": "stockboost test", "COMP_CWORD": "1"}
    assert run(env=os.environ | asking).stdout.split() == ["plain,testtraining", "plain,testoneday"]


@posix_only
def test_a_closed_pipe_is_quiet():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "prices", bundled("data/sp500.txt")], **pipes) as process:
        assert process.stdout.readline().startswith(b"date,")
        process.stdout.close()
        assert b"pipe" not in process.stderr.read().lower()


@posix_only
def test_ctrl_c_leaves_no_file_and_no_traceback(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 9))).add_prefix("x")
    table.assign(id=range(5000)).to_csv(tmp_path / "table.csv", index=False)
    fit = [
        "fit",
        "table.csv",
        "--target=x0",
        "--learner=adaboost",
        "--set=n_estimators=99999",
        "--model=m.json",
    ]
    with subprocess.Popen([*COMMAND, *fit], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert "id" in process.stderr.readline()  # the notice that comes just before the work
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert [file.name for file in tmp_path.iterdir()] == ["table.csv"]
