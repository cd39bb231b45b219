"""The learners and the projections by name. Each is imported when it is first used."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from stockboost.errors import StockboostError

if TYPE_CHECKING:
    from stockboost.learners.interface import Learner, Settings
    from stockboost.learners.projection import Projection

#: Each is a module of this package that defines `LEARNER`.
BUILT_IN = ("boost", "additive", "adaboost", "forest", "tree", "stump", "logistic", "lda", "linear")
DEFAULT_LEARNER = "boost"
#: Each is a module of this package that defines `PROJECTOR`.
PROJECTIONS = ("pca", "lda")

_registered: dict[str, Learner] = {}


class Projector(NamedTuple):
    settings: type[Settings]
    #: `fit(examples, settings)`
    fit: Callable[..., Projection]
    #: Whether it needs a target of classes.
    supervised: bool


def register(learner: Learner) -> None:
    """Make a learner from outside the package known to every command, by its fitted class's `kind`."""
    if learner.fitted.kind in (*BUILT_IN, *PROJECTIONS):
        raise StockboostError(f"There is a learner called {learner.fitted.kind!r} already.")
    _registered[learner.fitted.kind] = learner


def learner_names() -> tuple[str, ...]:
    return (*BUILT_IN, *_registered)


def learner_named(kind: str) -> Learner:
    if kind not in learner_names():
        raise StockboostError(
            f"There is no learner called {kind!r}. Choose from {', '.join(learner_names())}."
        )
    return _registered.get(kind) or import_module(f"stockboost.learners.{kind}").LEARNER


def projector_named(kind: str) -> Projector:
    if kind not in PROJECTIONS:
        raise StockboostError(
            f"There is no projection called {kind!r}. Choose from {', '.join(PROJECTIONS)}."
        )
    return import_module(f"stockboost.learners.{kind}").PROJECTOR
