"""A report on standard output: as tables for people, or as CSV or JSON for programs."""

import json
import math
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

from stockboost.report.document import Listing, Report, Table, printable

WIDTH = 100
_GAP = 2


def as_text(report: Report) -> str:
    blocks = ["\n".join(map(wrap, report.verdict))]
    for section in report.sections:
        match section:
            case str():
                blocks.append(wrap(section))
            case Listing(title, lines):
                blocks.append("\n".join([title, *lines]))
            case Table(page_only=False):
                blocks.append("\n".join(filter(None, [section.title, _grid(section), wrap(section.note)])))
    return printable("\n\n".join(blocks)) + "\n"


def as_csv(report: Report) -> str:
    import pandas as pd

    from stockboost.report.spreadsheet import to_csv

    return to_csv(pd.DataFrame(list(report.main_table.rows), columns=list(report.main_table.columns)))


def as_data(report: Report) -> dict[str, Any]:
    return _plain(report.data)


def as_json(report: Report) -> str:
    return json.dumps(as_data(report), indent=2, allow_nan=False) + "\n"


FORMATS: dict[str, Callable[[Report], str]] = {"table": as_text, "csv": as_csv, "json": as_json}


def wrap(paragraph: str) -> str:
    return textwrap.fill(printable(paragraph), WIDTH, break_on_hyphens=False, break_long_words=False)


def _grid(table: Table) -> str:
    """Lay the table out, folding its widest text column if it would overflow the line."""
    from tabulate import tabulate

    cells, numeric = table.cells(), table.numeric_columns()
    if not cells:
        return "(none)"
    names = [printable(name) for name in table.columns]
    widths = [max(len(name) + _GAP, *(len(row[at]) for row in cells)) for at, name in enumerate(names)]
    excess = sum(widths) + _GAP * (len(widths) - 1) - WIDTH
    widest = widths.index(max(widths))
    if excess > 0 and not numeric[widest]:
        for row in cells:
            row[widest] = textwrap.fill(row[widest], max(widths[widest] - excess, 20))
    align = ["right" if is_number else "left" for is_number in numeric]
    return tabulate(cells, names, colalign=align, disable_numparse=True)


def _plain(value: Any) -> Any:
    """Turn numpy values and dates into JSON's own, and numbers that JSON lacks into null."""
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
