"""From a path to the bytes in it: a plain file, standard input, a compressed file or a zip archive."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

from stockboost.data import limits
from stockboost.data.sources.workbook import is_workbook
from stockboost.errors import NoTableError, StockboostError

STANDARD_INPUT = "standard input"

# A file is known by its first bytes, since a pipe has no name and a download often has the wrong one.
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".prn", ".parquet", ".zip", ".gz", ".bz2", ".xz"}
_TABLE_SUFFIXES |= {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
# RuntimeError is how zipfile reports a password, or a method of compression that it lacks.
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class File(NamedTuple):
    name: str
    content: bytes
    #: Set if the content lies on disk unchanged, where pandas reads it fastest.
    path: Path | None = None


def is_table_file(relative: PurePath) -> bool:
    """Whether a file in a folder or an archive is worth opening: not hidden, and no program's temporary."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in relative.parts)
    return not hidden and relative.suffix.lower() in _TABLE_SUFFIXES


def unpack(path: Path) -> Iterator[File]:
    """The file at `path`, decompressed, or each table file of a zip archive. `-` is standard input."""
    name = STANDARD_INPUT if path == Path("-") else str(path)
    try:
        file = _read(name, path)
        if file.content.startswith(b"PK\3\4") and not is_workbook(file.content):
            yield from _members(file)
        else:
            yield _decompressed(file)
    except StockboostError:
        raise
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise StockboostError(f"Cannot read {name}: {error.strerror}.") from error
        raise StockboostError(
            f"{name} is cut short or damaged ({error}). Download or save it again."
        ) from error


def _read(name: str, path: Path) -> File:
    if path == Path("-"):
        if sys.stdin is None:
            raise StockboostError("Cannot read standard input: it is closed.")
        return File(name, _drained(name, sys.stdin.buffer, limits.MAX_BYTES))
    if path.is_file():
        _check_size(name, path.stat().st_size, limits.MAX_BYTES)
        return File(name, path.read_bytes(), path)
    with path.open("rb") as pipe:
        return File(name, _drained(name, pipe, limits.MAX_BYTES))


def _decompressed(file: File) -> File:
    for signature, decompressor in _DECOMPRESSORS.items():
        if re.match(signature, file.content):
            with decompressor(io.BytesIO(file.content)) as stream:
                return File(file.name, _drained(file.name, stream, size_allowed(len(file.content))))
    return file


def _drained(name: str, stream: IO[bytes], allowed: int) -> bytes:
    """All of a stream whose size shows only as it is read."""
    content = io.BytesIO()
    while block := stream.read(2**22):
        content.write(block)
        _check_size(name, content.tell(), allowed)
    return content.getvalue()


def _members(file: File) -> Iterator[File]:
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        members = [member for member in archive.infolist() if is_table_file(PurePath(member.filename))]
        if not members:
            raise NoTableError(f"{file.name} holds no CSV file, workbook or Parquet file.")
        check_file_count(file.name, len(members))
        _check_size(file.name, sum(member.file_size for member in members), size_allowed(len(file.content)))
        for member in members:
            with archive.open(member) as stream:
                yield File(f"{file.name}/{member.filename}", stream.read(member.file_size + 1))


def check_file_count(name: str, count: int) -> None:
    if count > limits.MAX_FILES:
        raise StockboostError(f"{name} holds more than {limits.MAX_FILES:,} files. Name fewer.")


def size_allowed(packed_size: int) -> int:
    return min(limits.MAX_BYTES, max(limits.HARMLESS_BYTES, packed_size * limits.MAX_EXPANSION))


def _check_size(name: str, size: int, allowed: int) -> None:
    if size > limits.MAX_BYTES:
        raise StockboostError(f"{name} holds more than {limits.MAX_BYTES / 2**30:g} GB, the limit. Split it.")
    if size > allowed:
        raise StockboostError(
            f"{name} unpacks to more than {limits.MAX_EXPANSION} times its size, the limit. "
            "If you trust it, unpack it first."
        )
