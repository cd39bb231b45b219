"""An .xlsx workbook's first table as CSV, so that the same rules read both."""

import csv
import io
import warnings
import zipfile
from typing import Any

from stockboost.data import limits
from stockboost.errors import StockboostError, notices


def workbook_as_csv(name: str, content: bytes, allowed_bytes: int) -> bytes:
    """One line a row, so that line numbers are the sheet's row numbers."""
    import openpyxl

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > allowed_bytes:
            raise _too_large(name, allowed_bytes)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs state a size that would cut the sheet short
            chosen = next(filter(_holds_table, sheets), sheets[0])
            rows = _rows(name, chosen, allowed_bytes)
    except (StockboostError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise StockboostError(f"{name} is cut short, damaged or not an .xlsx file. Save it again.") from error
    if len(sheets) > 1:
        notices.info(f"{name}: of its {len(sheets)} sheets, read {chosen.title!r}.")
    width = max(map(len, rows), default=0)
    if width * len(rows) > allowed_bytes:
        raise _too_large(name, allowed_bytes)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row + [None] * (width - len(row)) for row in rows)
    return text.getvalue().encode()


def _holds_table(sheet: Any) -> bool:
    """Unlike an empty sheet or a cover, a table has several rows of several cells."""
    top = sheet.iter_rows(max_row=60, values_only=True)
    return sum(sum(cell is not None for cell in row) > 1 for row in top) > 1


def _rows(name: str, sheet: Any, allowed_cells: int) -> list[list[object]]:
    rows: list[list[object]] = []
    cells = 0
    for row in sheet.iter_rows(values_only=True):
        cells += len(row) + 1
        if cells > allowed_cells or len(rows) > limits.MAX_SHEET_ROWS:
            raise _too_large(name, allowed_cells)
        rows.append([" ".join(cell.split()) if isinstance(cell, str) else cell for cell in row])
    return rows


def _too_large(name: str, allowed_bytes: int) -> StockboostError:
    return StockboostError(
        f"{name} unpacks to more than {allowed_bytes // 2**20:,} MB, the limit for a workbook of its size. "
        "Save the table as CSV."
    )
