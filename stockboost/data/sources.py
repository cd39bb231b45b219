"""From a path to the text in it: plain, compressed, archived or in a workbook."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from stockboost.data import limits
from stockboost.data.workbook import workbook_as_csv
from stockboost.errors import NoTableError, StockboostError

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".prn", ".xlsx", ".zip", *_DECOMPRESSORS}
_LONE_RETURN = re.compile(rb"\r(?!\n)")
# RuntimeError is how zipfile reports a password, or a method of compression that it lacks.
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class Source:
    """One file's bytes. `path` is set if they lie on disk just so, where pandas reads them fastest."""

    name: str
    content: bytes
    path: Path | None = None


def is_table_file(relative: PurePath) -> bool:
    """Whether a file in a folder or an archive is worth opening: not hidden, nor a program's leavings."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in relative.parts)
    return not hidden and relative.suffix.lower() in _TABLE_SUFFIXES


def unpack(path: Path) -> Iterator[Source]:
    """The file at `path`, decompressed, or each table file of a zip archive."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".zip":
            yield from _members(path)
        elif path.is_file() and suffix not in _DECOMPRESSORS:
            _check_size(str(path), path.stat().st_size, limits.MAX_BYTES)
            yield Source(str(path), path.read_bytes(), path)
        else:
            yield Source(str(path), _streamed(path))
    except StockboostError:
        raise
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise StockboostError(f"Cannot read {path}: {error.strerror}.") from error
        raise StockboostError(
            f"{path} is cut short, damaged or not a {suffix} file ({error}). Download or save it again."
        ) from error


def as_utf8(source: Source, encoding: str | None) -> Source:
    """The same file as UTF-8 text whose lines end in a line feed."""
    content = source.content
    if source.name.lower().endswith(".xlsx"):
        content = workbook_as_csv(source.name, content, _allowance(len(content)))
    elif encoding or not content.isascii() or b"\0" in content[:4]:
        content = _decode(source, encoding).encode(errors="replace")
    if (nul := content.find(b"\0")) >= 0:
        raise _not_text(source, line=content.count(b"\n", 0, nul) + 1)
    if b"\r" in content and _LONE_RETURN.search(content):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return source if content == source.content else Source(source.name, content)


def _decode(source: Source, encoding: str | None) -> str:
    # Byte-order marks tell UTF-8, -16 and -32 apart. Legacy encodings can only be guessed, so they are asked.
    marked = json.detect_encoding(source.content)
    try:
        return source.content.decode(encoding if encoding and marked == "utf-8" else marked)
    except LookupError as error:
        raise StockboostError(f"--encoding {encoding} is unknown. Try cp1252, cp1251 or gbk.") from error
    except UnicodeDecodeError as error:
        if marked == "utf-8" and b"\0" in source.content:
            raise _not_text(source, line=1) from error
        line = source.content.count(b"\n", 0, error.start) + 1
        raise StockboostError(
            f"{source.name}, line {line}: this is not {codecs.lookup(encoding or marked).name} text. Name "
            "the file's encoding, such as --encoding cp1252 (Western Windows), or save it as CSV UTF-8."
        ) from error


def _not_text(source: Source, line: int) -> StockboostError:
    if line > 1:
        return StockboostError(f"{source.name}, line {line}: binary data. Download or save the file again.")
    return NoTableError(
        f"{source.name} is a binary file, not a table. Save it as .csv or .xlsx; "
        "a compressed file's name must end in .gz, .bz2, .xz or .zip."
    )


def _streamed(path: Path) -> bytes:
    """Read a compressed file or a pipe, whose size shows only as it is read."""
    allowed = _allowance(path.stat().st_size) if path.is_file() else limits.MAX_BYTES
    content = io.BytesIO()
    with _DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as stream:
        while block := stream.read(2**22):
            content.write(block)
            _check_size(str(path), content.tell(), allowed)
    return content.getvalue()


def _members(path: Path) -> Iterator[Source]:
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if is_table_file(PurePath(member.filename))]
        if not members:
            raise NoTableError(f"{path} holds no .csv, .txt or .xlsx file.")
        check_file_count(path, len(members))
        _check_size(str(path), sum(member.file_size for member in members), _allowance(path.stat().st_size))
        for member in members:
            with archive.open(member) as stream:
                yield Source(f"{path}/{member.filename}", stream.read(member.file_size + 1))


def check_file_count(path: Path, count: int) -> None:
    if count > limits.MAX_FILES:
        raise StockboostError(f"{path} holds more than {limits.MAX_FILES:,} files. Name fewer.")


def _allowance(packed_size: int) -> int:
    return min(limits.MAX_BYTES, max(limits.HARMLESS_BYTES, packed_size * limits.MAX_EXPANSION))


def _check_size(name: str, size: int, allowed: int) -> None:
    if size > limits.MAX_BYTES:
        raise StockboostError(f"{name} holds more than {limits.MAX_BYTES / 2**30:g} GB, the limit. Split it.")
    if size > allowed:
        raise StockboostError(
            f"{name} unpacks to more than {limits.MAX_EXPANSION} times its size, the limit. "
            "If you trust it, unpack it first."
        )
