"""The call to pandas: one row a line, with plain numbers and dates converted and all else left as text."""

import io
import re
import warnings
from collections.abc import Collection
from itertools import zip_longest

import numpy as np
import pandas as pd

from stockboost.data.sources.containers import File
from stockboost.data.sources.layout import Layout
from stockboost.data.values.dates import is_iso
from stockboost.data.values.kinds import Kind
from stockboost.data.values.numbers import NO_NUMBER, PLAIN
from stockboost.errors import StockboostError

# Before 3.1, the default parser drops every digit after the 17th, leading zeros included.
_EXACT = {"float_precision": "round_trip"} if pd.__version__.split(".")[:2] < ["3", "1"] else {}
#: Categories save memory, but keep pandas from reading on several threads. They pay in a file of this size
#: whose columns of repeating words are over this share of all.
_LARGE_BYTES, _TEXT_SHARE = 2**20, 0.25


def parse_rows(file: File, layout: Layout, as_text: Collection[int]) -> pd.DataFrame:
    """Convert the columns that begin with plain numbers or dates, and read again if one does not go on so."""
    plain = PLAIN[layout.decimal or "."]
    shapes = zip_longest(*(row.shapes for row in layout.sample), [""] * layout.width, fillvalue="")
    odd_shapes = {
        at: {shape for shape in set(column) if shape and not plain.fullmatch(shape)}
        for at, column in zip(range(layout.width), shapes, strict=False)
    }
    first_row = dict(enumerate(layout.sample[0].cells))
    dates: set[int] = set()
    text: dict[int, str] = {}
    for at, odd in odd_shapes.items():
        if at not in as_text and is_iso(first_row.get(at, "")):
            dates.add(at)
        elif at in as_text or odd - NO_NUMBER:
            text[at] = "object"
    repeating = [at for at in text if _repeats_words(layout, at)]
    if len(file.content) > _LARGE_BYTES and len(repeating) > _TEXT_SHARE * layout.width:
        text |= dict.fromkeys(repeating, "category")
    worded_gaps = any(odd for at, odd in odd_shapes.items() if at not in text and at not in dates)
    while True:
        frame = _read_csv(file, layout, text, dates, worded_gaps)
        surprises = [at for at, dtype in frame.dtypes.items() if not _is_as_asked(dtype, text.get(at))]
        # Dates that pandas gave up on, such as those with two offsets, are still as they were written.
        surprises = [at for at in surprises if at not in dates or not _is_unchanged(frame[at])]
        if not surprises:
            return frame
        # Among numbers, the surprise is most often an NA, so that is tried first.
        text |= {at: "object" for at in surprises if worded_gaps or at in text or at in dates}
        dates -= text.keys()
        worded_gaps = True


def too_many_cells(name: str, line: int, width: int) -> StockboostError:
    return StockboostError(
        f"{name}, line {line}: more cells than the table's {width} columns. Put quotation marks around "
        "a value that holds the separator, or name the right one with --separator."
    )


def _repeats_words(layout: Layout, at: int) -> bool:
    cells = [row.cells[at] for row in layout.sample if at < len(row.cells)]
    return layout.kinds[at] is Kind.WORD and len(set(cells)) < 0.9 * len(cells)


def _is_as_asked(dtype: pd.api.extensions.ExtensionDtype, asked: str | None) -> bool:
    if asked == "category":  # pandas may convert categories such as 007 and TRUE
        return dtype.categories.inferred_type == "string"
    return asked == "object" or dtype.kind in "iufM"


def _is_unchanged(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.StringDtype)  # older pandas leaves a mixture of objects instead


def _read_csv(
    file: File, layout: Layout, text: dict[int, str], dates: set[int], worded_gaps: bool
) -> pd.DataFrame:
    """With `worded_gaps`, NA and the like are missing, though not in text columns.

    Gaps by column, `skiprows` and `skipinitialspace` each slow pandas down, so a clean file gets none.
    """
    columns, skipped = range(layout.widest), layout.sample[0].position
    only_header = skipped == 1 and layout.header and len(layout.header.cells) == len(columns)
    try:
        with warnings.catch_warnings(action="ignore"):  # of mixed columns, which are read again
            return pd.read_csv(
                file.path.absolute() if file.path else io.BytesIO(file.content),
                compression=None,
                sep=layout.separator,
                decimal=layout.decimal or ".",
                names=columns,
                header=0 if only_header else None,
                skiprows=None if only_header else skipped or None,
                skip_blank_lines=False,
                skipinitialspace=_has_indented_cell(file.content, layout.separator),
                dtype=text or None,
                parse_dates=sorted(dates) or False,
                keep_default_na=False,
                na_values={at: [""] if at in text else NO_NUMBER for at in columns} if worded_gaps else [""],
                **_EXACT,
            )
    except pd.errors.ParserError as error:
        raise _explained(file.name, str(error), layout.width) from error


def _has_indented_cell(content: bytes, separator: str) -> bool:
    """Whether a space follows a separator. `in` is slow to find a pair whose bytes are both common."""
    if b" " not in content:
        return False
    codes = np.frombuffer(content, np.uint8)
    return ord(separator) in codes[np.flatnonzero(codes[1:] == ord(" "))]


def _explained(name: str, complaint: str, width: int) -> StockboostError:
    if wide := re.search(r"in line (\d+), saw", complaint):
        return too_many_cells(name, int(wide[1]), width)
    if unclosed := re.search(r"inside string starting at row (\d+)", complaint):
        return StockboostError(
            f"{name}, line {int(unclosed[1]) + 1}: a quotation mark is never closed. "
            "Close it, or if the file is cut short, download it again."
        )
    return StockboostError(f"{name} is not a regular table: {complaint.strip()}")
