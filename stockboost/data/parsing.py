"""The call to pandas: one row a line, plain numbers and ISO dates converted, all else left as text."""

import io
import re
import warnings
from collections.abc import Collection

import pandas as pd

from stockboost.data.dates import is_iso
from stockboost.data.layout import Layout
from stockboost.data.numbers import NO_NUMBER, PLAIN
from stockboost.data.scanning import has_indented_cell
from stockboost.data.sources import Source
from stockboost.errors import StockboostError


def parse_rows(source: Source, layout: Layout, as_text: Collection[int]) -> pd.DataFrame:
    """Convert the columns that begin plainly, and read again if one of them does not go on so."""
    plain, first_row = PLAIN[layout.decimal or "."], layout.sample[0].cells[: layout.width]
    dates = {at for at, cell in enumerate(first_row) if is_iso(cell) and at not in as_text}
    odd_shapes = {
        at: {shape for shape in layout.shapes_in(at) if shape and not plain.fullmatch(shape)}
        for at in range(layout.width)
        if at not in dates
    }
    text = {at for at, odd in odd_shapes.items() if at in as_text or odd - NO_NUMBER}
    worded_gaps = any(odd for at, odd in odd_shapes.items() if at not in text)
    while True:
        frame = _read_csv(source, layout, text, dates - text, worded_gaps)
        surprises = {at for at, dtype in frame.dtypes.items() if dtype.kind not in "iufM"} - text
        if not surprises:
            return frame
        text |= surprises if worded_gaps else surprises & dates  # among numbers, it is most often an NA
        worded_gaps = True


def too_many_cells(name: str, line: int, width: int) -> StockboostError:
    return StockboostError(
        f"{name}, line {line}: more cells than the table's {width} columns. Put quotation marks around "
        "a value that holds the separator, or name the right one with --separator."
    )


def _read_csv(
    source: Source, layout: Layout, text: set[int], dates: set[int], worded_gaps: bool
) -> pd.DataFrame:
    """With `worded_gaps`, NA and the like are missing, though not in text columns.

    Gaps by column, `skiprows` and `skipinitialspace` each slow pandas down, so a clean file gets none.
    """
    columns, skipped = range(layout.widest), layout.sample[0].position
    only_header = skipped == 1 and len(layout.above) == 1 and len(layout.above[0].cells) == len(columns)
    try:
        with warnings.catch_warnings(action="ignore"):  # of mixed columns, which are read again
            return pd.read_csv(
                source.path.absolute() if source.path else io.BytesIO(source.content),
                compression=None,
                sep=layout.separator,
                decimal=layout.decimal or ".",
                names=columns,
                header=0 if only_header else None,
                skiprows=None if only_header else skipped or None,
                skip_blank_lines=False,
                skipinitialspace=has_indented_cell(source.content, layout.separator),
                dtype=dict.fromkeys(text, object) or None,
                parse_dates=sorted(dates) or False,
                keep_default_na=False,
                na_values={at: [""] if at in text else NO_NUMBER for at in columns} if worded_gaps else [""],
            )
    except pd.errors.ParserError as error:
        raise _explained(source.name, str(error), layout.width) from error


def _explained(name: str, complaint: str, width: int) -> StockboostError:
    if wide := re.search(r"in line (\d+), saw", complaint):
        return too_many_cells(name, int(wide[1]), width)
    if unclosed := re.search(r"inside string starting at row (\d+)", complaint):
        return StockboostError(
            f"{name}, line {int(unclosed[1]) + 1}: a quotation mark is never closed. "
            "Close it, or if the file is cut short, download it again."
        )
    return StockboostError(f"{name} is not a regular table: {complaint.strip()}")
