"""What to fit: a learner, perhaps after a projection, with the settings of each."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

import numpy as np

from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError, notices
from stockboost.learners.external import ExternalSettings, learner_for
from stockboost.learners.interface import Learner, Settings
from stockboost.learners.registry import learner_named, learner_names, projector_named
from stockboost.messages import some
from stockboost.tables.dataset import AUTOMATIC, Dataset, Roles, check_column_name, make_dataset
from stockboost.tables.frames import TableError, columns_named, is_text

if TYPE_CHECKING:
    import pandas as pd

PREDICTS_NOTHING = "pca predicts nothing. Put it before a learner, as in --reduce pca --learner tree."

#: Settings that every classifier takes, and that the recipe holds.
_OF_EVERY_CLASSIFIER = ("threshold", "calibrate")
_WORDS = {"none": None, "true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Recipe:
    """Settings left as None are the defaults."""

    #: None for a projection alone.
    kind: str | None
    settings: Any = None
    reduce: str | None = None
    reduce_settings: Any = None
    #: Standardise the features? By default, if the first stage wants it. Never for trees and stumps.
    scale: bool | None = None
    #: Of two classes, the probability that the second must exceed.
    threshold: float | None = None
    #: Check the probabilities on held-out rows, and correct them? By default, if the learner needs it.
    calibrate: bool | None = None
    #: Train and decide as if every class were equally common. Probabilities still refer to the real shares.
    balance: bool = False
    #: The entry of a learner that is not in the registry, such as a scikit-learn estimator.
    unregistered: Learner | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0, 1)
        check_choice("calibrate", self.calibrate, [None, True, False])
        if self.settings is None:
            object.__setattr__(self, "settings", self.learner.settings() if self.kind else Settings())
        if self.reduce_settings is None:
            defaults = projector_named(self.reduce).settings() if self.reduce else Settings()
            object.__setattr__(self, "reduce_settings", defaults)

    @classmethod
    def parse(
        cls, kind: Any, settings: Mapping[str, Any], reduce: str | None = None, scale: bool | None = None
    ) -> Recipe:
        """From a user's words. `--learner pca` asks for that projection alone.

        From Python, `kind` may also be a scikit-learn estimator.
        """
        reduce = reduce and reduce.lower()
        if not isinstance(kind, str):
            name, entry = type(kind).__name__, learner_for(kind)
            return cls(name, ExternalSettings(kind), reduce, scale=scale, unregistered=entry).varied(settings)
        kind = kind.lower()
        if kind != "pca":
            return cls(kind, reduce=reduce, scale=scale).varied(settings)
        if reduce:
            raise StockboostError("pca is a projection itself. Leave out --reduce, or name a learner.")
        return cls(None, reduce=kind, scale=scale).varied(settings)

    @property
    def learner(self) -> Learner:
        """The registry's entry, or a refusal if the recipe is only a projection."""
        if self.kind is None:
            raise StockboostError(PREDICTS_NOTHING)
        return self.unregistered or learner_named(self.kind)

    @property
    def first_stage(self) -> Settings:
        """The settings of whatever sees the features first."""
        return self.reduce_settings if self.reduce else self.settings

    def varied(self, changes: Mapping[str, Any]) -> Recipe:
        """With these settings changed. The projection takes `reduce.KEY`, and the keys that only it has.

        Keys may be in any letter case, with hyphens for underscores. Values may be text, as typed.
        """
        projection_only = _keys(self.reduce_settings).keys() - _keys(self.settings).keys()
        of_recipe, of_learner, of_projection = {}, {}, {}
        for typed, value in changes.items():
            key = typed.strip().lower().replace("-", "_")
            if self.kind and key in _OF_EVERY_CLASSIFIER:
                of_recipe[key] = _parsed(value)
            elif self.reduce and (key.startswith("reduce.") or key in projection_only or not self.kind):
                of_projection[key.removeprefix("reduce.")] = value
            else:
                of_learner[key] = value
        return replace(
            self,
            settings=_changed(self.kind, self.settings, of_learner),
            reduce_settings=_changed(self.reduce, self.reduce_settings, of_projection),
            **of_recipe,
        )

    def recorded_settings(self) -> dict[str, Any]:
        """The learner's settings as JSON values, with the threshold and `calibrate` if they are given."""
        given = {key: value for key in _OF_EVERY_CLASSIFIER if (value := getattr(self, key)) is not None}
        return plain_settings(self.settings) | given

    def dataset(self, frame: pd.DataFrame, target: str | None, roles: Roles = AUTOMATIC) -> Dataset:
        """The table as these stages need it, or a refusal if they cannot learn its target."""
        check_column_name("target", target)
        needs_classes = self._stage_that_needs_classes()
        supervised = bool(self.kind or needs_classes)
        if supervised and target is None:
            raise TableError(f"Name the column to predict with --target: {some(frame.columns, 30)}.")
        if target is None and not roles.use:
            roles = _without_text(frame, roles)
        if self.kind and not self.learner.classifies and roles.task is None:
            assert target is not None
            if is_text(frame[columns_named(frame, [target])[0]].dtype):
                raise TableError(
                    f"{self.kind} predicts a quantity, but column {target!r} holds text. For classes, use "
                    "--learner logistic; --task regress names a cell that is no number."
                )
            roles = replace(roles, task="regress")
        dataset = make_dataset(frame, target, roles, prefer_classes=bool(needs_classes))
        if supervised and len(dataset.classes) == 1:
            raise TableError(
                f"Column {target!r} holds only one class, {some(dataset.classes)}. Learning needs two."
            )
        if needs_classes and not dataset.classes:
            regressors = ", ".join(name for name in learner_names() if learner_named(name).regresses)
            raise TableError(
                f"{needs_classes} needs classes, but column {target!r} holds a quantity. Use one of "
                f"{regressors} to predict it, or --task classify to take its values for classes."
            )
        self.check_classes(len(dataset.classes))
        return dataset

    def check_classes(self, n_classes: int) -> None:
        """Refuse what does not apply to a target with this many classes, or with 0 to a quantity."""
        if self.threshold is not None and n_classes != 2:
            raise TableError("A threshold applies only to a target with two classes. Leave it out.")
        if (self.balance or self.calibrate) and not n_classes:
            asked = "--balance" if self.balance else "calibrate"
            raise TableError(f"{asked} applies only to a target of classes. Leave it out.")

    def _stage_that_needs_classes(self) -> str | None:
        if self.reduce and projector_named(self.reduce).supervised:
            return self.reduce
        return self.kind if self.kind and not self.learner.regresses else None


def plain_settings(settings: Settings) -> dict[str, Any]:
    """As JSON values."""
    return {key: _plain(value) for key, value in vars(settings).items()}


def _plain(value: Any) -> Any:
    return value if isinstance(value, str | int | float | None) and value != math.inf else repr(value)


def _keys(settings: Settings) -> dict[str, str]:
    """Each setting's name, by its lower-case spelling."""
    return {field.name.lower(): field.name for field in fields(settings)}


def _changed(stage: str | None, settings: Settings, changes: Mapping[str, Any]) -> Settings:
    known = _keys(settings)
    for key in changes:
        if key not in known:
            names = known | {name: name for name in _OF_EVERY_CLASSIFIER if name != key}
            guess = "".join(f" Did you mean {names[near]}?" for near in get_close_matches(key, names, 1))
            listed = ", ".join(known.values()) or "none"
            raise StockboostError(f"{stage} has no setting {key!r}.{guess} Its settings: {listed}.")
    return replace(settings, **{known[key]: _parsed(value) for key, value in changes.items()})


def _parsed(value: Any) -> Any:
    if not isinstance(value, str):
        return value.item() if isinstance(value, np.generic) else value
    text = value.strip().lower()
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return _WORDS.get(text, text)


def _without_text(frame: pd.DataFrame, roles: Roles) -> Roles:
    """In a table given to PCA with no target, text is likely the label, which must not shape the axes."""
    texts = [name for name, dtype in frame.dtypes.items() if is_text(dtype)]
    if texts:
        notices.info(
            f"PCA leaves out text: {some(texts)}. --target colours its chart by one; --use takes it in."
        )
    return replace(roles, drop=(*roles.drop, *texts))
