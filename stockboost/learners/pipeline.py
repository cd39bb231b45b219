"""A learner over a table's named columns: preprocessing, an optional projection, then the learner itself."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from stockboost.arrays import Floats
from stockboost.data.messages import some
from stockboost.errors import StockboostError, notices
from stockboost.learners.adaboost import AdaBoost
from stockboost.learners.base import Examples
from stockboost.learners.cells import Label, TableError, is_text
from stockboost.learners.dataset import AUTOMATIC, Dataset, Roles, make_dataset
from stockboost.learners.forest import Forest
from stockboost.learners.lda import Lda
from stockboost.learners.logistic import Logistic
from stockboost.learners.pca import Pca
from stockboost.learners.preprocessing import Preprocessing, fit_preprocessing
from stockboost.learners.registry import learner_named, parse_settings
from stockboost.learners.stump import Stump
from stockboost.learners.tree import Tree

if TYPE_CHECKING:
    import pandas as pd

Projection = Lda | Pca
Fitted = Stump | Tree | Forest | AdaBoost | Logistic | Projection

#: Class numbers or values, and the probabilities of the classes if there are any.
Answers = tuple[np.ndarray, Floats | None]

PCA_PREDICTS_NOTHING = "pca predicts nothing. Put it before a learner, as in --reduce pca --learner tree."


@dataclass(frozen=True)
class Recipe:
    """What to fit. Settings left as None are the learner's defaults."""

    kind: str
    settings: Any = None
    reduce: str | None = None
    reduce_settings: Any = None
    #: Standardise the features? By default, if the first stage wants it. Never for trees and stumps.
    scale: bool | None = None

    def __post_init__(self) -> None:
        if self.settings is None:
            object.__setattr__(self, "settings", learner_named(self.kind).settings())
        if self.reduce and self.reduce_settings is None:
            object.__setattr__(self, "reduce_settings", learner_named(self.reduce).settings())

    @classmethod
    def parse(
        cls, kind: str, texts: Mapping[str, str], reduce: str | None = None, scale: bool | None = None
    ) -> Recipe:
        return cls(kind, reduce=reduce, scale=scale).varied(texts)

    def varied(self, texts: Mapping[str, str]) -> Recipe:
        """With these typed settings changed. The projection takes `reduce.KEY`, and keys only it has."""
        ours, theirs = _as_texts(self.settings), _as_texts(self.reduce_settings) if self.reduce else {}
        projection_only = theirs.keys() - ours.keys()
        for typed, text in texts.items():
            key = typed.lower().replace("-", "_")
            for_projection = self.reduce and (key.startswith("reduce.") or key in projection_only)
            (theirs if for_projection else ours)[key.removeprefix("reduce.") if self.reduce else key] = text
        reduce_settings = self.reduce and parse_settings(self.reduce, theirs)
        return replace(self, settings=parse_settings(self.kind, ours), reduce_settings=reduce_settings)

    def dataset(self, frame: pd.DataFrame, target: str | None, roles: Roles = AUTOMATIC) -> Dataset:
        """The table as these stages need it, or a refusal if they cannot learn its target."""
        stages = [kind for kind in (self.reduce, self.kind) if kind and kind != "pca"]
        if stages and target is None:
            raise TableError(f"Name the column to predict with --target: {some(frame.columns, 30)}.")
        if not stages and target is None and not roles.use:
            roles = _without_text(frame, roles)
        classifiers = [kind for kind in stages if not learner_named(kind).regresses]
        dataset = make_dataset(frame, target, roles, prefer_classes=bool(classifiers))
        if stages and len(dataset.classes) == 1:
            raise TableError(
                f"Column {target!r} holds only one class, {some(dataset.classes)}. Learning needs two."
            )
        if classifiers and not dataset.classes:
            raise TableError(
                f"{classifiers[0]} needs classes, but column {target!r} holds a quantity. Use tree, forest "
                "or adaboost to predict it, or --task classify to take its values for classes."
            )
        return dataset

    def as_options(self) -> dict[str, Any]:
        """The recipe as plain JSON values."""
        options = {"learner": self.kind, "settings": _plain_settings(self.settings)}
        if self.reduce:
            options |= {"reduce": self.reduce, "reduce_settings": _plain_settings(self.reduce_settings)}
        return options


def _without_text(frame: pd.DataFrame, roles: Roles) -> Roles:
    """In a table given to PCA with no target, text is likely the label, which must not shape the axes."""
    texts = [name for name, dtype in frame.dtypes.items() if is_text(dtype)]
    if texts:
        notices.info(
            f"PCA leaves out text: {some(texts)}. --target colours its chart by one; --use takes it in."
        )
    return replace(roles, drop=(*roles.drop, *texts))


def _as_texts(settings: Any) -> dict[str, str]:
    return {key.lower(): str(value) for key, value in vars(settings).items()}


def _plain_settings(settings: Any) -> dict[str, Any]:
    return {key: "inf" if value == math.inf else value for key, value in asdict(settings).items()}


@dataclass(frozen=True)
class Model:
    preprocessing: Preprocessing
    reducer: Projection | None
    learner: Fitted
    target: str | None
    #: The user's label for each class number; empty for a quantity. Of two, the second is the positive one.
    classes: tuple[Label, ...]
    #: How it was trained: files, dates, options. Plain JSON values.
    training: Mapping[str, Any] = field(default_factory=dict)
    #: How its columns come from raw prices, for the commands that make such models. Plain JSON values.
    derived: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def over_columns(
        cls,
        learner: Fitted,
        columns: Sequence[str],
        target: str | None,
        classes: Sequence[Label],
        **records: Any,
    ) -> Model:
        """Wrap a learner that was fitted on these number columns as they are."""
        return cls(Preprocessing(tuple(columns)), None, learner, target, tuple(classes), **records)

    @property
    def kind(self) -> str:
        return kind_of(self.learner)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.preprocessing.feature_names

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        """What the learner sees: the features, or the projection's components."""
        return component_names(self.reducer) if self.reducer else self.feature_names

    def inputs(self, frame: pd.DataFrame) -> Floats:
        """The learner's input for each row, shaped (rows, inputs)."""
        with np.errstate(all="ignore"):
            features = self.preprocessing.apply(frame)
        unfilled = self.preprocessing.fills is None and not takes_missing(self.reducer or self.learner)
        if unfilled and np.isnan(features).any():
            row, at = np.argwhere(np.isnan(features))[0]
            raise TableError(
                f"Line {frame.index[row]} lacks {self.feature_names[at]!r}, and this model has no rule for "
                "missing values. Fill the cell, or train the model with `stockboost fit`."
            )
        return project(self.reducer, features) if self.reducer else features

    def answers(self, inputs: Floats, jobs: int | None = None) -> Answers:
        learner = self.learner
        if isinstance(learner, Pca):
            raise StockboostError(PCA_PREDICTS_NOTHING)
        with np.errstate(all="ignore"):
            if isinstance(learner, AdaBoost | Forest):  # one pass over the members gives both
                members = learner.members if isinstance(learner, AdaBoost) else learner.trees
                predicted, probabilities = next(self.staged_answers(inputs, [len(members)], jobs))
            else:
                predicted = learner.predict(inputs)
                probabilities = learner.probabilities(inputs) if self.classes else None
        _refuse_overflow(predicted if probabilities is None else probabilities)
        return predicted, probabilities

    def staged_answers(self, inputs: Floats, sizes: Sequence[int], jobs: int | None) -> Iterator[Answers]:
        """The answers of an ensemble cut to each of the ascending sizes. Any other learner has only one."""
        if isinstance(self.learner, Forest):
            return self.learner.staged(inputs, sizes, jobs)
        if isinstance(self.learner, AdaBoost):
            return self.learner.staged(inputs, sizes)
        return iter([self.answers(inputs)] * len(sizes))

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's class, by the user's own label, or its value."""
        predicted = self.answers(self.inputs(frame))[0]
        return np.array(self.classes)[predicted] if self.classes else predicted

    def probabilities(self, frame: pd.DataFrame) -> Floats:
        """(rows, classes), in the order of `classes`."""
        probabilities = self.answers(self.inputs(frame))[1]
        if probabilities is None:
            raise StockboostError("This model predicts a quantity, so it has no class probabilities.")
        return probabilities


def kind_of(fitted: Fitted) -> str:
    return type(fitted).__name__.lower()


def component_names(projection: Projection) -> tuple[str, ...]:
    prefix = "PC" if isinstance(projection, Pca) else "LD"
    return tuple(f"{prefix}{number + 1}" for number in range(len(projection.components)))


def project(projection: Projection, features: Floats) -> Floats:
    with np.errstate(all="ignore"):
        components = projection.transform(features)
    _refuse_overflow(components)
    return components


def _refuse_overflow(results: np.ndarray) -> None:
    if not np.isfinite(results).all():
        raise TableError("Some values are too large for this model to compute with. Check their units.")


def takes_missing(fitted: Fitted) -> bool:
    return isinstance(fitted.members[0] if isinstance(fitted, AdaBoost) else fitted, Stump | Tree | Forest)


def fit_model(
    frame: pd.DataFrame,
    target: str | None,
    recipe: Recipe,
    *,
    roles: Roles = AUTOMATIC,
    seed: int = 0,
    jobs: int | None = None,
) -> Model:
    """Fit every stage on these rows, and on no others."""
    return fit_dataset(recipe.dataset(frame, target, roles), recipe, seed=seed, jobs=jobs)


def fit_dataset(dataset: Dataset, recipe: Recipe, *, seed: int = 0, jobs: int | None = None) -> Model:
    """`fit_model` for a table that is ready, as when many parts of one table are fitted."""
    dataset = dataset.without_absent_classes()
    first, settings = (
        (recipe.reduce, recipe.reduce_settings) if recipe.reduce else (recipe.kind, recipe.settings)
    )
    linear = not learner_named(first).takes_missing(settings)
    scale = learner_named(first).wants_scaling(settings) if recipe.scale is None else recipe.scale
    preprocessing, features = fit_preprocessing(dataset.frame, fill=linear, scale=linear and scale)

    def fit(kind: str, settings: Any, inputs: Floats) -> Any:
        examples = Examples(inputs, dataset.target, len(dataset.classes))
        return learner_named(kind).fit(examples, settings, seed=seed, jobs=jobs)

    reducer = fit(recipe.reduce, recipe.reduce_settings, features) if recipe.reduce else None
    learner = fit(recipe.kind, recipe.settings, reducer.transform(features) if reducer else features)
    training = {**dataset.summary(), **recipe.as_options(), "seed": seed}
    return Model(preprocessing, reducer, learner, dataset.target_name, dataset.classes, training)
