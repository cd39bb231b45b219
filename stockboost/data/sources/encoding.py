"""From bytes to UTF-8 text, or to a refusal that names the format."""

import codecs
import json
import re

from stockboost.data.sources.containers import File
from stockboost.errors import NoTableError, StockboostError

_OTHER_FORMATS = {
    "a web page or XML": rb"\s*<(?i:!doctype|html|\?xml|table)",
    "JSON": rb'\s*(\{\s*"|\[\s*[\[{])',
    "a PDF document": rb"%PDF",
    "a Weka ARFF file": rb"(\s|%[^\n]*\n)*+@(?i:relation)\s",
    "a LIBSVM file": rb"[-+\d.]+ \d+:[-\d.e]+ \d+:[-\d.e]+ \d+:",
    "an Arrow (Feather) file": rb"ARROW1",
    "an SQLite database": rb"SQLite format 3",
    "an SPSS file": rb"\$FL[23]",
    "a Stata file": rb"<stata_dta>",
    "an HDF5 file": rb"\x89HDF",
    "a NumPy array": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
}
_LONE_RETURN = re.compile(rb"\r(?!\n)")


def as_utf8(file: File, encoding: str | None, fallback: str | None = None) -> File:
    """The same file as UTF-8 text whose lines end in a line feed. `fallback` is tried if it is no Unicode."""
    content = file.content
    _refuse_other_formats(file.name, content)
    if encoding or not content.isascii() or b"\0" in content[:4]:
        content = _decode(file, encoding, fallback).encode(errors="replace")
        _refuse_other_formats(file.name, content)
    if (nul := content.find(b"\0")) >= 0:
        raise _not_text(file, line=content.count(b"\n", 0, nul) + 1)
    if b"\r" in content and _LONE_RETURN.search(content):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return file if content == file.content else File(file.name, content)


def _refuse_other_formats(name: str, content: bytes) -> None:
    for format_name, signature in _OTHER_FORMATS.items():
        if re.match(signature, content[: 2**16]):
            raise NoTableError(
                f"{name} is {format_name}, which is not read. Export the data as CSV, a workbook or Parquet; "
                "if a download failed, the file may say why."
            )


def _decode(file: File, encoding: str | None, fallback: str | None) -> str:
    # Byte-order marks tell UTF-8, -16 and -32 apart. Legacy encodings can only be guessed, so they are asked.
    marked = json.detect_encoding(file.content)
    try:
        return file.content.decode(encoding if encoding and marked == "utf-8" else marked)
    except LookupError as error:
        raise StockboostError(f"--encoding {encoding} is unknown. Try cp1252, cp1251 or gbk.") from error
    except UnicodeDecodeError as error:
        if fallback and not encoding:
            return _decode(file, fallback, None)
        if marked == "utf-8" and b"\0" in file.content:
            raise _not_text(file, line=1) from error
        line = file.content.count(b"\n", 0, error.start) + 1
        raise StockboostError(
            f"{file.name}, line {line}: this is not {codecs.lookup(encoding or marked).name} text. Name "
            "the file's encoding, such as --encoding cp1252 (Western Windows), or save it as CSV UTF-8."
        ) from error


def _not_text(file: File, line: int) -> StockboostError:
    if line > 1:
        return StockboostError(f"{file.name}, line {line}: binary data. Download or save the file again.")
    return NoTableError(f"{file.name} is a binary file, not a table. Save it as CSV, a workbook or Parquet.")
