"""The command as a real process."""

import os
import shlex
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from stockboost import __version__
from stockboost.cli import main as cli_main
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


def shell(line, folder, **environment):
    line = line.replace("PRICES", shlex.join([*COMMAND, "prices", str(bundled("data/nasdaq.csv"))]))
    return subprocess.run(
        ["bash", "-c", line],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("line", "unbuffered"),
    [("ulimit -f 20; PRICES > out", ""), ("ulimit -f 20; PRICES > out", "1"), ("PRICES > /dev/full", "")],
)
def test_a_failed_write_is_one_message_and_an_error(tmp_path, line, unbuffered):
    result = shell(line, tmp_path, PYTHONUNBUFFERED=unbuffered)
    [message] = result.stderr.splitlines()
    assert result.returncode == 1 and message.startswith("Error: Cannot write the output")


@posix_only
def test_a_log_behind_standard_output_is_appended_to(tmp_path):
    shell("echo earlier > log; PRICES -o /dev/stdout >> log", tmp_path)
    assert (tmp_path / "log").read_text().startswith("earlier\ndate,")


@posix_only
def test_output_is_utf8_whatever_the_locale_and_the_files_name(tmp_path):
    table = tmp_path / os.fsdecode(b"caf\xe9.csv")
    table.write_text(
        "größe,y\n" + "".join(f"{n % 7}.5,{'日月'[n % 7 > 3]}\n" for n in range(40)), encoding="utf-8"
    )
    evaluate = [*COMMAND, "evaluate", table, "--target", "y", "--learner", "logistic"]
    result = subprocess.run(
        evaluate, env=os.environ | {"PYTHONIOENCODING": "cp1251"}, capture_output=True, check=True
    )
    assert "日" in result.stdout.decode()


def test_click_fetches_the_arguments_itself_so_that_it_expands_patterns_on_windows(monkeypatch):
    calls = []
    monkeypatch.setattr(cli_main, "main", lambda *given, **_: calls.append((given, sys.argv[1:])))
    monkeypatch.setattr(cli_main, "_prepare_process", lambda: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["learn", "--prices", "*.csv"])
    cli_main.run_learn()
    assert calls == [((), ["learn", "--prices", "*.csv"])]
