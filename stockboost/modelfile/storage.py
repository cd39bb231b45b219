"""The model file as a whole: its limits, its version and its checksum."""

import json
import os
import zlib
from pathlib import Path
from typing import Any

from stockboost.errors import StockboostError
from stockboost.files import write_atomically
from stockboost.jsonio.fields import CorruptModelError, Field
from stockboost.jsonio.layout import lay_out
from stockboost.learners.model import Model
from stockboost.modelfile.document import read_model, write_model
from stockboost.modelfile.migrations import migrate

FORMAT = "stockboost-model"
VERSION = 2

MAX_BYTES = 2**32
#: Parsed JSON takes up to thirty times its size in memory, so its items are counted first.
MAX_VALUES = 5_000_000
MAX_CONTAINERS = 1_000_000
MAX_DEPTH = 20

_END, _CHECKSUM_KEY = "\n}", ',\n  "checksum": '


def model_to_json(model: Model) -> str:
    body = lay_out({"format": FORMAT, "version": VERSION, **write_model(model)}).removesuffix(_END)
    return f'{body}{_CHECKSUM_KEY}"{_checksum(body.encode())}"{_END}\n'


def save_model(model: Model, path: str | Path) -> None:
    """Write the model. If that fails midway, whatever was at `path` is still there."""
    text = model_to_json(model)
    if excess := _excess(text):
        raise StockboostError(f"Cannot write {path}: the model has {excess}. Use fewer or smaller trees.")
    write_atomically(Path(path), text)


def load_model(path: str | Path) -> Model:
    """Read a model, or refuse the file by name if any part of it is not as it must be."""
    try:
        content = _read(Path(path))
        document = _parse(content, path)
        model = read_model(Field(migrate(document, document["version"])))
    except CorruptModelError as error:
        raise StockboostError(
            f"{path} is damaged: {error}. Restore it from a copy, or train the model again."
        ) from None
    if "checksum" in document and not _checksum_holds(content, document):
        raise StockboostError(
            f"{path} was edited or damaged after it was saved: its checksum does not match. Restore it from "
            'a copy or, to keep a deliberate edit, delete its "checksum" entry.'
        )
    return model


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            start = file.peek(1).lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
            if not start.startswith(b"{"):
                raise _not_a_model(path)
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise StockboostError(f"{path} is too large for a model: it has over {MAX_BYTES:,} bytes.")
            return file.read()
    except OSError as error:
        raise StockboostError(f"Cannot read {path}: {error.strerror}.") from error


def _parse(content: bytes, path: str | Path) -> dict[str, Any]:
    if excess := _excess(content):
        raise StockboostError(f"{path} is too large for a model: it has {excess}.")
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise CorruptModelError(f"its JSON breaks off or goes wrong at line {error.lineno}") from None
    except RecursionError:
        raise CorruptModelError(f"it is nested more than {MAX_DEPTH} deep") from None
    except ValueError:
        raise CorruptModelError(
            "it holds bytes that are not text, or a number of thousands of digits"
        ) from None
    if document.get("format") != FORMAT:
        raise _not_a_model(path)
    version = Field(document)["version"].whole(1)
    if version > VERSION:
        raise StockboostError(
            f"{path} is a model of format version {version}, but this stockboost reads up to version "
            f"{VERSION}. Upgrade stockboost, or train the model again."
        )
    Field(document).check_plain(MAX_DEPTH)
    return document


def _not_a_model(path: str | Path) -> StockboostError:
    return StockboostError(
        f"{path} is not a stockboost model. `stockboost fit` and `stockboost learn` make them."
    )


def _excess(content: str | bytes) -> str | None:
    def count(marks: str) -> int:
        return sum(content.count(m) if isinstance(content, str) else content.count(m.encode()) for m in marks)

    if len(content) > MAX_BYTES:
        return f"over {MAX_BYTES:,} bytes"
    if count(",") > MAX_VALUES:
        return f"over {MAX_VALUES:,} JSON values"
    if count("[{") > MAX_CONTAINERS:
        return f"over {MAX_CONTAINERS:,} lists and objects"
    return None


def _checksum(body: bytes | memoryview) -> str:
    return f"crc32:{zlib.crc32(body):08x}"


def _checksum_holds(content: bytes, document: dict[str, Any]) -> bool:
    end = content.rfind(_CHECKSUM_KEY.encode())
    if list(document)[-1] == "checksum" and document["checksum"] == _checksum(memoryview(content)[:end]):
        return True
    # New line endings or indentation, as git and editors make, change no meaning.
    body = lay_out({key: value for key, value in document.items() if key != "checksum"})
    return document["checksum"] == _checksum(body.removesuffix(_END).encode())
