"""The stumps in a model file: with their baskets, and with a record of the days that they learned from."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from stockboost.course.days import DIRECTIONS
from stockboost.course.ensemble import Ensemble
from stockboost.course.features import return_of
from stockboost.course.source import Source
from stockboost.course.training import Training, read_training, record_training
from stockboost.errors import StockboostError, notices
from stockboost.files import bundled, write_atomically
from stockboost.inputs import Baskets
from stockboost.jsonio.fields import CorruptModelError, Field
from stockboost.learners.adaboost import AdaBoost
from stockboost.learners.model import Model
from stockboost.learners.record import SourceFile
from stockboost.learners.stump import Stump
from stockboost.modelfile import load_model, model_to_json

if TYPE_CHECKING:
    from stockboost.course.choosing import Choice

BEST = "models/best.json"


def save_choice(choice: Choice, source: Source, path: Path) -> None:
    """Write the chosen stumps to `path`, keeping any different file that is there."""
    ensemble = choice.ensemble
    stocks = set(map(return_of, ensemble.tickers))
    baskets = {
        name: dict(zip(ensemble.tickers, weights.tolist(), strict=True))
        for name, weights in zip(ensemble.names, ensemble.weights, strict=True)
        if name not in stocks
    }
    model = Model.over_columns(
        AdaBoost(ensemble.stumps, ensemble.votes, ensemble.errors, len(DIRECTIONS)),
        ensemble.names,
        "index",
        DIRECTIONS,
        training=record_training(choice, source),
        inputs=Baskets(ensemble.tickers, baskets, source.reading),
    )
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


def load_stumps(path: Path) -> tuple[Ensemble, Training]:
    model = load_model(path)
    if not isinstance(model.inputs, Baskets):
        raise StockboostError(
            f"{path} was not made by `learn`. Use it with `stockboost predict`, or give another --model."
        )
    try:
        return ensemble_of(model), read_training(model.training, model.inputs)
    except CorruptModelError as error:
        raise StockboostError(
            f"{path} is damaged: {error}. Restore it from a copy, or run learn again."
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


def ensemble_of(model: Model) -> Ensemble:
    learner, inputs = model.learner, Field(vars(model.inputs), "inputs")
    is_boosted_stumps = isinstance(learner, AdaBoost) and isinstance(learner.members[0], Stump)
    if not is_boosted_stumps or model.classes != DIRECTIONS or model.projection:
        raise CorruptModelError("it must hold boosted stumps that answer down or up")
    learner, tickers = cast(AdaBoost, learner), cast(Baskets, model.inputs).tickers
    stocks = {return_of(ticker): ticker for ticker in tickers}

    def weights_of(name: str) -> list[float]:
        if name in stocks:
            return [float(ticker == stocks[name]) for ticker in tickers]
        return [inputs["baskets"][name][ticker].number(-1e6, 1e6) for ticker in tickers]

    weights = np.array([weights_of(name) for name in model.feature_names])
    stumps = cast(tuple[Stump, ...], learner.members)
    return Ensemble(tickers, model.feature_names, weights, stumps, learner.votes, learner.errors)
