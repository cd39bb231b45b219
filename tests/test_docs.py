import re
import shlex
from pathlib import Path

import pytest

from stockboost import __version__
from tests.reference import PAGE, helps, reference

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run `make reference`"


@pytest.mark.parametrize(("name", "text"), helps().items(), ids=list(helps()))
def test_every_help_has_an_example_and_fits_the_screen(name, text):
    assert f"stockboost {name}" in text.split("Example")[1]
    assert max(map(len, text.splitlines())) <= 100


def test_the_readmes_commands_print_what_it_shows(cli):
    Path("data").symlink_to(ROOT / "data")
    sessions = "".join(blocks(README, "console")).replace("\\\n", "")
    steps = re.findall(r"^\$ stockboost (.*)\n((?:(?!\$ ).*\n)*)", sessions, re.MULTILINE)
    assert len(steps) == sessions.count("$ ") >= 5
    for arguments, shown in steps:
        printed = cli(*shlex.split(arguments)).stdout.splitlines()
        assert [line for line in shown.splitlines() if line not in [*printed, "...", ""]] == []


EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, code in enumerate(blocks(page.read_text(encoding="utf-8"), "python"), 1)
    if "print(" in code  # the others are sketches, on files of the reader's own
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_python_examples_run(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(ROOT / "data")
    exec(EXAMPLES[name], {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_changelog_names_this_release():
    assert f"## {__version__}" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
