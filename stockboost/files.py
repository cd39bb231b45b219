"""Writing files without losing any, and finding the ones that ship with the package."""

import os
from collections.abc import Iterable
from pathlib import Path

from stockboost.errors import StockboostError


def bundled(relative: str) -> Path:
    """Locate `data/...` or `models/...`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).parent
    in_wheel = package / "bundle"
    return (in_wheel if in_wheel.is_dir() else package.parent) / relative


def write_atomically(path: Path, text: str) -> None:
    """Replace `path` with `text`. After a crash or a full disk it holds the old text or the new, whole."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must be written to, not replaced
            path.write_text(text, encoding="utf-8")
        else:
            _replace(path.resolve(), text.encode())
    except OSError as error:
        raise StockboostError(f"Cannot write {path}: {error.strerror}.") from error


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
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


def refuse_overwriting(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Stop before any work if an output is an input, a file of an input folder, or another output."""
    sources = [file for path in inputs if path for file in (path.rglob("*") if path.is_dir() else [path])]
    claimed: set[Path] = set()
    for output in filter(None, outputs):
        if output.exists() and any(source.exists() and output.samefile(source) for source in sources):
            raise StockboostError(f"{output} is an input of this command. Write to another file.")
        if output.resolve() in claimed:
            raise StockboostError(f"{output} is named for two outputs. Give each its own file.")
        claimed.add(output.resolve())
