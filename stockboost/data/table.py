"""Any table as a tidy frame: numbers as numbers, dates as dates, the rest as text."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import pandas as pd

from stockboost.data.cells import read_cells
from stockboost.data.columns import as_written, typed
from stockboost.data.layout import Layout, find_layout
from stockboost.data.names import renamed
from stockboost.data.options import DEFAULTS, ReadOptions
from stockboost.data.sources import Source, as_utf8, unpack
from stockboost.errors import StockboostError, notices
from stockboost.messages import lines

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|итого|合计):?", re.IGNORECASE)


def read_table(path: Path, options: ReadOptions = DEFAULTS) -> pd.DataFrame:
    """The table in a CSV, compressed or .xlsx file. The frame's index holds the rows' line numbers."""
    source = as_utf8(_only_source(Path(path)), options.encoding)
    layout = _with_numbered_header(find_layout(source, options))
    given = renamed(source.name, layout.names, options.columns)
    names = _distinct(given)
    _tell_of_heading(source.name, layout, given)

    kept_as_text = {name.casefold() for name in options.text or ()}
    as_text = {at for at, name in enumerate(names) if name.casefold() in kept_as_text}
    cells = read_cells(source, layout, as_text)
    if cells.short:
        raise StockboostError(
            f"{source.name}, {lines(cells.short)}: fewer cells than the table's {layout.width} columns. "
            "An empty cell needs its separator too."
        )
    frame = _without_total(source.name, cells.frame).set_axis(names, axis="columns")
    columns = {
        name: as_written(column) if at in as_text else typed(source.name, column, layout.decimal, options)
        for at, (name, column) in enumerate(frame.items())
        if given[at] or column.count()  # a separator at the end of every line makes no column
    }
    return pd.DataFrame(columns, frame.index, copy=False)


def _only_source(path: Path) -> Source:
    first, *others = islice(unpack(path), 2)
    if others:
        raise StockboostError(f"{path} holds several files. Unpack it, and name the one with the table.")
    return first


def _with_numbered_header(layout: Layout) -> Layout:
    """A first row such as 0,1,2 or Country,2019,2020,2021 looks like data, but names the columns."""
    first, *rest = layout.sample
    numbers = [int(cell) for cell in first.cells if cell.isdecimal() and len(cell) < 5]
    counts_up = all(later == earlier + 1 for earlier, later in pairwise(numbers))
    if not layout.header and rest and counts_up and len(numbers) >= max(2, layout.width - 2):
        return replace(layout, above=[*layout.above, first], header=first, sample=rest)
    return layout


def _distinct(names: list[str]) -> list[str]:
    """A column without a name, or with an earlier one's, is known by its position."""
    everyone, distinct = Counter(names), dict[str, None]()
    for position, given in enumerate(names, start=1):
        name = given
        while not name or name in distinct or (name != given and everyone[name]):
            name = f"{name or 'column'}_{position}"
        distinct[name] = None
    return list(distinct)


def _tell_of_heading(file: str, layout: Layout, names: list[str]) -> None:
    if skipped := [row.line for row in layout.above if row is not layout.header]:
        notices.info(f"{file}, {lines(skipped)}: left out as a title or units.")
    if not any(names):
        notices.info(f"{file} has no header, so its columns are column_1 and so on. --columns names them.")


def _without_total(file: str, frame: pd.DataFrame) -> pd.DataFrame:
    if frame.empty:
        raise StockboostError(f"{file} has no rows of data. Download or save it again.")
    first_column = frame[0]
    last = first_column.iloc[-1]
    if (
        len(frame) > 1
        and isinstance(last, str)
        and _TOTAL.fullmatch(last.strip())
        and (first_column == last).sum() == 1
    ):
        notices.info(f"{file}, line {frame.index[-1]}: left out as a row of totals.")
        return frame.iloc[:-1]
    return frame
