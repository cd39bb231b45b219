"""The folders in which numba keeps each kernel's machine code.

numba watches only a kernel's own file, and runs whatever it finds on disk. So a folder is named after all the
source that can shape the kernel, and its files are trusted only while they match their checksum.
"""

import hashlib
import inspect
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_ENGINE = Path(__file__).parent


def folder_for(function: Callable[..., Any]) -> Path | None:
    """A writable cache folder for this kernel, emptied if it fails its checksum. None if none is writable."""
    name = f"{function.__name__}-{_source_hash(Path(inspect.getfile(function)))}"
    for root in _roots():
        with suppress(OSError):
            folder = root / name
            if folder.exists() and not _is_sealed(folder):
                shutil.rmtree(folder)
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def seal(folder: Path) -> None:
    """Record the checksum of what numba has just written. If that fails, the next run compiles again."""
    with suppress(OSError):
        (folder / "checksum").write_bytes(_checksum(folder))


def _is_sealed(folder: Path) -> bool:
    return (folder / "checksum").is_file() and (folder / "checksum").read_bytes() == _checksum(folder)


def _checksum(folder: Path) -> bytes:
    return b" ".join(b"%08x" % zlib.crc32(file.read_bytes()) for file in sorted(folder.rglob("*.nb[ic]")))


def _roots() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen) / "stockboost"
    yield _ENGINE / "__pycache__"
    from platformdirs import user_cache_path

    yield user_cache_path("stockboost")


@cache
def _source_hash(module: Path) -> str:
    """Of the module's path and text, and of the whole engine, whose helpers and constants it may use."""
    sources = [module, *sorted(_ENGINE.glob("*.py"))]
    return hashlib.sha256(b"".join([bytes(module), *map(Path.read_bytes, sources)])).hexdigest()[:16]
