"""Where the assignment's model is kept, and how it is replaced without losing an earlier one."""

import shutil
from pathlib import Path

from stockboost.course.model import check_is_of_days
from stockboost.course.training import check_record
from stockboost.errors import StockboostError, notices
from stockboost.files import bundled, write_atomically
from stockboost.inputs import Baskets
from stockboost.learners.model import Model
from stockboost.learners.record import SourceFile
from stockboost.modelfile import model_to_json

BEST = "models/best.json"


def save_keeping_old(model: Model, path: Path) -> None:
    """Write the model. A different file that is there already is kept beside it."""
    text = model_to_json(model)
    if path.is_file():
        _keep_if_different(path, text)
    write_atomically(path, text)


def find_model(path: Path | None) -> Path:
    """`path`, else what `learn` saved under this folder, else the bundled model."""
    if path:
        return path
    if Path(BEST).exists():
        notices.info(f"Using {BEST}.")
        return Path(BEST)
    notices.info(f"Using the bundled model, since there is no {BEST} here.")
    return bundled(BEST)


def check_made_by_learn(model: Model, name: object) -> None:
    if not isinstance(model.inputs, Baskets):
        raise StockboostError(
            f"{name} was not made by `learn`. Use it with `stockboost predict`, or give another --model."
        )
    try:
        check_is_of_days(model)
        check_record(model.training)
    except StockboostError as error:
        raise StockboostError(
            f"{name} is damaged. {error} Restore it from a copy, or run learn again."
        ) from None


def _keep_if_different(path: Path, text: str) -> None:
    """The copy is named by its content, so that no run overwrites an earlier one's."""
    try:
        if path.read_bytes() != text.encode():
            kept = path.with_stem(f"{path.stem}-{SourceFile.of(path).sha256:.8}")
            shutil.copy(path, kept)
            notices.info(f"{path} held a different model, which is kept as {kept}.")
    except OSError as error:
        raise StockboostError(
            f"Cannot keep a copy of {path}: {error.strerror}. It was not replaced."
        ) from error
