"""What the public functions return: figures for programs, and a report for people."""

from collections.abc import Callable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from stockboost.files import write_atomically
from stockboost.report.document import Report
from stockboost.report.text import as_data, as_text, wrap

FilePath = str | PathLike[str]


class Result:
    """`print` gives the command's text, and a notebook shows its page."""

    def __init__(self, make_report: Callable[[], Report]) -> None:
        self._make_report = make_report

    @cached_property
    def report(self) -> Report:
        return self._make_report()

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return as_data(self.report)

    def save_html(self, path: FilePath) -> None:
        """Write the page that `--html` writes."""
        from stockboost.report.page import render_page

        write_atomically(Path(path), render_page(self.report))

    def __str__(self) -> str:
        return as_text(self.report).removesuffix("\n")

    def __repr__(self) -> str:
        return wrap(f"<{type(self).__name__}: {self.report.verdict[0]}>")

    def _repr_html_(self) -> str:
        from stockboost.report.page import render_for_notebook

        return render_for_notebook(self.report)
