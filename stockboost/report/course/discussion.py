"""Keeping an essay's numbers equal to the study's.

The essay is Markdown. It marks a place as `<!--name-->text<!--/-->`, with the name of one of the study's
figures or tables, and shows a chart as `![...](folder/study-name.svg)`. The rest is its author's.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from stockboost.course.study import Study
from stockboost.errors import StockboostError, notices
from stockboost.files import write_atomically
from stockboost.report.charts import to_svg
from stockboost.report.course.study import charts, figures, tables
from stockboost.report.document import Table

T = TypeVar("T")

PLACE = re.compile(r"<!--([\w ]+)-->.*?<!--/-->", re.DOTALL)
CHART = re.compile(r"\]\(((?:[\w-]+/)*study-(\w+)\.svg)\)")


def refresh_essay(path: Path, study: Study) -> None:
    try:
        essay = path.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise StockboostError(f"{path} is not UTF-8 text. Give --refresh a Markdown file.") from None
    if not PLACE.search(essay):
        raise StockboostError(f"{path} marks no place for a figure. Mark one as <!--unseen-->...<!--/-->.")
    write_atomically(path, with_figures(essay, study))
    drawn = charts(study)
    for file, name in CHART.findall(essay):
        write_atomically(path.parent / file, to_svg(_named(drawn, name)))
    notices.info(f"Refreshed {path} and its charts.")


def with_figures(essay: str, study: Study) -> str:
    texts = figures(study) | {name: f"\n\n{_markdown(table)}\n\n" for name, table in tables(study).items()}
    return PLACE.sub(lambda place: f"<!--{place[1]}-->{_named(texts, place[1])}<!--/-->", essay)


def _markdown(table: Table) -> str:
    rule = ["---:" if numeric else "---" for numeric in table.numeric_columns()]
    return "\n".join(f"| {' | '.join(row)} |" for row in [table.columns, rule, *table.cells()])


def _named(known: Mapping[str, T], name: str) -> T:
    if name not in known:
        raise StockboostError(f"The essay asks for {name!r}, but the study has only: {', '.join(known)}.")
    return known[name]
