import os
from pathlib import Path

import pytest

from stockboost.errors import StockboostError
from stockboost.files import refuse_overwriting, write_atomically


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "a", "old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(StockboostError, match="No space left"):
        write_atomically(tmp_path / "a", "new")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": "old"}


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_atomically(tmp_path / "link", "new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("source", "output"), [("in/a", "in/../in/a"), ("in", "in/a"), ("in/a", "link")])
def test_an_input_is_recognised_under_any_name(tmp_path, monkeypatch, source, output):
    monkeypatch.chdir(tmp_path)
    write_atomically(Path("in/a"), "precious")
    Path("link").symlink_to("in/a")
    with pytest.raises(StockboostError, match="is an input"):
        refuse_overwriting([Path(source)], [None, Path(output)])


def test_two_outputs_may_not_share_a_file(tmp_path):
    with pytest.raises(StockboostError, match="two outputs"):
        refuse_overwriting([], [tmp_path / "a", tmp_path / "a"])


def test_a_read_only_file_is_refused_before_the_work_and_after(tmp_path):
    (tmp_path / "kept").write_text("old")
    (tmp_path / "kept").chmod(0o444)
    for attempt in (lambda path: refuse_overwriting([], [path]), lambda path: write_atomically(path, "new")):
        with pytest.raises(StockboostError, match="read-only"):
            attempt(tmp_path / "kept")
    assert (tmp_path / "kept").read_text() == "old"


def test_a_destination_that_cannot_be_made_stops_a_search_before_it_starts(cli, monkeypatch):
    Path("file").write_text("x,y")
    monkeypatch.setattr("stockboost.api.tables.load_table", None)
    tune = ["tune", "file", "--target", "y", "--grid", "max_depth=1,2"]
    assert "Cannot write file/m.json" in cli(*tune, "--model", "file/m.json", fails=True).stderr
