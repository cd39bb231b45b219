"""What holds of every public function and result."""

import html
import json
import logging
import subprocess
import sys

import pytest

import stockboost as sb
from stockboost.cli.main import COMMANDS
from stockboost.errors import notices
from stockboost.files import bundled
from tests.generated import FEATURES, orchard

FRUIT = orchard(200)[[*FEATURES, "ripe"]]
NASDAQ = str(bundled("data/nasdaq.csv"))


def test_every_command_is_a_documented_function():
    for command in (name for names in COMMANDS.values() for name in names):
        name = "read_prices" if command == "prices" else command
        assert name in dir(sb) and getattr(sb, name).__doc__


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, stockboost; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "numba"} & set(imported.split())


@pytest.mark.parametrize(
    ("command", "source", "options"),
    [
        ("fit", "fruit.csv", {"target": "ripe", "learner": "logistic"}),
        ("evaluate", "fruit.csv", {"target": "ripe", "learner": "tree", "folds": 3}),
        ("backtest", NASDAQ, {"learner": "lda", "stop_loss": "2atr"}),
    ],
)
def test_a_result_is_its_commands_text_json_and_page(cli, tmp_path, command, source, options):
    FRUIT.to_csv("fruit.csv", index=False)
    result = getattr(sb, command)(source, **options)
    arguments = [command, source, *(f"--{key.replace('_', '-')}={value}" for key, value in options.items())]
    assert f"{result}\n" == cli(*arguments).stdout
    assert result.to_dict() == json.loads(cli(*arguments, "--format", "json").stdout)
    result.save_html("page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8") in html.unescape(result._repr_html_())
    assert len(repr(result)) < 300


def test_a_misspelt_keyword_gets_a_suggestion():
    with pytest.raises(sb.StockboostError, match="Did you mean test_size"):
        sb.evaluate(FRUIT, "ripe", testsize=0.3)


def test_notices_are_printed_unless_the_program_handles_them(monkeypatch, capsys):
    gappy = FRUIT.assign(ripe=FRUIT["ripe"].mask(FRUIT.index < 3))
    monkeypatch.setattr(notices, "propagate", False)  # away from pytest's own handlers
    sb.evaluate(gappy, "ripe", learner="logistic")
    assert capsys.readouterr().err.count("left out: 3 of 200") == 1
    monkeypatch.setattr(notices, "handlers", [logging.NullHandler()])
    sb.evaluate(gappy, "ripe", learner="logistic")
    assert not capsys.readouterr().err
