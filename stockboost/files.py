"""Writing files without losing any, and finding the ones that ship with the package."""

import errno
import os
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stockboost.errors import StockboostError

_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2


def bundled(relative: str) -> Path:
    """Locate `data/...` or `models/...`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).parent
    in_wheel = package / "bundle"
    return (in_wheel if in_wheel.is_dir() else package.parent) / relative


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace the file. After a crash or a full disk it holds the old content or the new, whole.

    Text is written as UTF-8. A pipe, a device or an open stream such as /dev/stdout is written to instead.
    """
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with _writing(path):
        if (descriptor := _open_descriptor(path)) is not None:
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif path.exists() and not path.is_file():
            path.write_bytes(data)
        else:
            _refuse_read_only(path)
            _replace(path.resolve(), data)


def refuse_overwriting(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Stop before any work if an output cannot be written, is an input, or is named twice."""
    sources = [file for path in inputs if path for file in (path.rglob("*") if path.is_dir() else [path])]
    claimed: set[Path] = set()
    for output in filter(None, outputs):
        with _writing(output):
            if output.is_file() and any(source.exists() and output.samefile(source) for source in sources):
                raise StockboostError(f"{output} is an input of this command. Write to another file.")
            if _open_descriptor(output) is not None or output.is_char_device() or output.is_fifo():
                continue
            _refuse_read_only(output)
            _try_folder_of(output.resolve())
        if output.resolve() in claimed:
            raise StockboostError(f"{output} is named for two outputs. Give each its own file.")
        claimed.add(output.resolve())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has seen enough, as `head` has
    except OSError as error:
        raise StockboostError(f"Cannot write {path}: {error.strerror}.") from error


def _open_descriptor(path: Path) -> int | None:
    """The descriptor that `-`, /dev/stdout or /dev/fd/3 stands for. Replacing its file would erase a log."""
    if str(path) == "-":
        return _STANDARD_OUTPUT
    numbered = [int(path.name)] if path.parent.name == "fd" and path.name.isdecimal() else []
    for descriptor in [*numbered, _STANDARD_OUTPUT, _STANDARD_ERROR]:
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _refuse_read_only(path: Path) -> None:
    """Renaming over a file needs no leave from the file itself, so its owner's wish is honoured here."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return
    if stat.S_ISDIR(mode):
        raise OSError(errno.EISDIR, "It is a folder")
    if not (mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise OSError(errno.EACCES, "It is read-only")


def _try_folder_of(path: Path) -> None:
    """Folders that are missing will be made, in the nearest one that exists."""
    tempfile.TemporaryFile(dir=next(folder for folder in path.parents if folder.exists())).close()


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
