"""A workbook's first table as CSV, through calamine: .xlsx, .xlsm, .xlsb, .xls and .ods."""

import csv
import io
import re
import warnings
import zipfile
from typing import Any

from stockboost.errors import StockboostError, notices
from stockboost.messages import some

_LEGACY_EXCEL = b"\xd0\xcf\x11\xe0"
_ZIP = b"PK\3\4"
#: What calamine spends on each cell of a sheet's rectangle, filled or not, with Python's copy of it.
_BYTES_PER_CELL = 40

_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
_FORMULA_CELL = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>/]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*))?'
)


def is_workbook(content: bytes) -> bool:
    if not content.startswith(_ZIP):
        return content.startswith(_LEGACY_EXCEL)
    try:
        parts = zipfile.ZipFile(io.BytesIO(content)).namelist()
    except zipfile.BadZipFile:
        return False
    return not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(parts)


def workbook_as_csv(name: str, content: bytes, allowed_bytes: int) -> bytes:
    """One line a row, so that line numbers are the sheet's row numbers."""
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    try:
        parts = _worksheet_parts(name, content, allowed_bytes)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [
            at
            for at, sheet in enumerate(book.sheets_metadata)
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about merged cells
            sheets = ((at, book.get_sheet_by_index(at)) for at in visible)
            at, sheet = next((pair for pair in sheets if _holds_table(pair[1])), (visible[0], None))
            sheet = sheet or book.get_sheet_by_index(at)
        rows = sheet.to_python(skip_empty_area=False)
    except (StockboostError, MemoryError):
        raise
    except PasswordError as error:
        raise StockboostError(f"{name} has a password. Save a copy without one.") from error
    except Exception as error:  # zipfile and calamine share no base class
        raise StockboostError(f"{name} is cut short or damaged. Download or save it again.") from error
    if len(visible) > 1:
        notices.info(f"{name}: of its {len(visible)} sheets, read {sheet.name!r}.")
    _tell_of_uncomputed_formulas(name, parts.get(f"xl/worksheets/sheet{at + 1}.xml", b""), rows)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_written, row) for row in rows)
    return text.getvalue().encode()


def _holds_table(sheet: Any) -> bool:
    """Unlike an empty sheet or a cover, a table has several rows of several cells."""
    return sum(sum(cell != "" for cell in row) > 1 for row in sheet.to_python(nrows=60)) > 1


def _as_written(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return " ".join(cell.split()) if isinstance(cell, str) else cell


def _worksheet_parts(name: str, content: bytes, allowed_bytes: int) -> dict[str, bytes]:
    """An .xlsx file's sheets as XML, checked for size before calamine allocates room for them."""
    if not content.startswith(_ZIP):
        return {}
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > allowed_bytes:
        raise StockboostError(
            f"{name} unpacks to more than {allowed_bytes // 2**20:,} MB, the limit for a workbook of "
            "its size. Save the table as CSV."
        )
    names = [part for part in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part)]
    parts = {part: archive.read(part) for part in names}
    most_cells = 8 * allowed_bytes // _BYTES_PER_CELL
    for xml in parts.values():
        # The stated size is quick to find, but it may be absent, or count cells that are only formatted.
        stated = _DIMENSION.findall(xml, 0, 2**12)
        if (not stated or _area(stated) > most_cells) and _area(_FILLED_CELL.findall(xml)) > most_cells:
            raise StockboostError(f"{name} has a cell far outside its table. Delete it, or save as CSV.")
    return parts


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    columns = map(_column_number, {letters.decode() for letters, _ in cells})
    return max(columns, default=0) * max((int(row) for _, row in cells), default=0)


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _tell_of_uncomputed_formulas(name: str, xml: bytes, rows: list[list[Any]]) -> None:
    """Programs that write formulas do not compute them. They store no value, or 0 for every one."""
    formulas = _FORMULA_CELL.findall(xml) if b"</f>" in xml else []
    all_zero = len(formulas) > 1 and all(value == b"0" for _, value in formulas)
    cells = [cell.decode() for cell, value in formulas if all_zero or not value]
    if not cells:
        return
    columns = sorted({_column_number(cell.rstrip("0123456789")) - 1 for cell in cells})
    headings = [next((row[at] for row in rows if at < len(row) and row[at] != ""), "") for at in columns]
    notices.warning(
        f"{name}: the formulas under {some([repr(heading) for heading in headings])} ({some(cells, 3)}) have "
        f"no stored values, and are read as {'0' if all_zero else 'empty'}. Open the workbook and save it."
    )
