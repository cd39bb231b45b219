import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from stockboost.cli.main import main
from tests.browser import open_page

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `stockboost` in an empty folder. With `fails=True`, expect a clear error and no traceback."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run


@pytest.fixture
def cases():
    """Small invented files, each of a kind that is easy to get wrong."""
    return Path(__file__).parent / "cases"


@pytest.fixture
def samples():
    """Other people's files, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("the sample files are not beside this clone")
    return folder


@pytest.fixture
def browser(tmp_path):
    """Open a page in Chromium and report what it shows."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    return lambda page: open_page(chromium, Path(page), tmp_path)
