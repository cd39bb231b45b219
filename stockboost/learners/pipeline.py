"""Fitting a recipe to a table: preprocessing, an optional projection, the learner, then its calibration."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.learners.base import Examples
from stockboost.learners.calibration import Calibration, HeldOut, fit_calibration, is_improvement
from stockboost.learners.holdout import holdouts
from stockboost.learners.interface import Fitted
from stockboost.learners.model import Model
from stockboost.learners.projection import Projection
from stockboost.learners.recipe import Recipe, plain_settings
from stockboost.learners.record import TrainingRecord
from stockboost.learners.registry import projector_named
from stockboost.tables.dataset import AUTOMATIC, Dataset, Roles
from stockboost.tables.preprocessing import Preprocessing, fit_preprocessing

if TYPE_CHECKING:
    import pandas as pd

MIN_CALIBRATION_ROWS = 20
#: Calibration has few parameters, so this many held-out rows outside the commonest class are enough.
_ENOUGH_MINORITY_ROWS = 300
#: The most held-out rows times classes that calibration reads.
_MAX_CELLS = 200_000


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
    recipe.check_classes(len(dataset.classes))
    dataset = dataset.without_absent_classes()
    preprocessing, examples = _encode(dataset, recipe)
    projection, learner = _fit_stages(examples, recipe, seed, jobs)
    training = TrainingRecord(
        **dataset.summary(),
        learner=recipe.kind,
        settings=recipe.recorded_settings(),
        reduce=recipe.reduce,
        reduce_settings=plain_settings(recipe.reduce_settings),
        seed=seed,
        balance=recipe.balance,
    )
    model = Model(preprocessing, projection, learner, dataset.target_name, dataset.classes, training=training)
    if learner is None or not dataset.classes:
        return model
    needed = recipe.balance or recipe.settings.needs_calibration(examples)
    if needed if recipe.calibrate is None else recipe.calibrate:
        model = _calibrated(model, examples, recipe, seed, jobs)
    if recipe.threshold is not None or not (recipe.balance and model.calibration):
        return replace(model, threshold=recipe.threshold)
    shares = _class_shares(examples)
    if len(shares) == 2:
        return replace(model, threshold=float(shares[1]))
    return replace(model, class_weights=tuple((1 / shares).tolist()))


def _encode(dataset: Dataset, recipe: Recipe) -> tuple[Preprocessing, Examples]:
    first = recipe.first_stage
    scale = first.wants_scaling and recipe.scale is not False
    preprocessing, features = fit_preprocessing(
        dataset.frame, fill=not first.takes_missing, scale=scale, one_hot=not first.takes_categories
    )
    return preprocessing, Examples(
        features,
        dataset.target,
        len(dataset.classes),
        dataset.weights,
        categories=preprocessing.category_counts,
        groups=dataset.groups,
        times=dataset.times(),
        horizon=dataset.horizon,
    )


def _fit_stages(
    examples: Examples, recipe: Recipe, seed: int, jobs: int | None
) -> tuple[Projection | None, Fitted | None]:
    projection = learner = None
    if recipe.balance:
        examples = _balanced(examples)
    if recipe.reduce:
        projection = projector_named(recipe.reduce).fit(examples, recipe.reduce_settings)
        examples = replace(
            examples, features=projection.transform_for_training(examples.features), categories=None
        )
    if recipe.kind:
        learner = recipe.learner.fit(examples, recipe.settings, seed=seed, jobs=jobs)
    return projection, learner


def _class_shares(examples: Examples) -> Floats:
    totals = np.bincount(examples.target, examples.row_weights(), examples.n_classes)
    return totals / totals.sum()


def _balanced(examples: Examples) -> Examples:
    """With weights that have the same sum as before, and the same sum in every class."""
    shares = _class_shares(examples)
    weights = examples.row_weights() / (np.count_nonzero(shares) * shares[examples.target])
    return replace(examples, weights=weights)


def _calibrated(model: Model, examples: Examples, recipe: Recipe, seed: int, jobs: int | None) -> Model:
    shares = _class_shares(examples)
    if (held_out := _held_out_probabilities(model.predictor, examples, recipe, seed, jobs)) is None:
        return replace(model, calibration=Calibration.to_class_shares(shares)) if recipe.balance else model
    calibration = fit_calibration(held_out, shares, examples.horizon)
    return replace(
        model,
        calibration=calibration if recipe.balance or is_improvement(calibration, held_out) else None,
        training=replace(model.training, calibration_rows=len(held_out.target)),
    )


def _held_out_probabilities(
    learner: Fitted, examples: Examples, recipe: Recipe, seed: int, jobs: int | None
) -> HeldOut | None:
    """Out of bag if that is honest, or else from new fits. None if there are too few rows."""
    if len(examples.target) < MIN_CALIBRATION_ROWS:
        return None
    # The members that lack a row have still seen its group and later dates, and a projection has seen it.
    # A heavy row is drawn by nearly every member, so too few would judge it.
    plain = all(by_row is None for by_row in (examples.times, examples.groups, examples.weights))
    parts: list[tuple[Ints, Floats]]
    if (
        plain
        and not (recipe.reduce or recipe.balance)
        and (probabilities := learner.out_of_bag(examples, jobs)) is not None
    ):
        rows = np.flatnonzero(~np.isnan(probabilities[:, 0]))
        parts = [(rows, probabilities[rows])] if len(rows) else []
    else:
        parts = list(_refits(examples, recipe, seed, jobs))
    if not parts:
        return None
    rows, probabilities = map(np.concatenate, zip(*parts, strict=True))
    sample = np.random.default_rng(seed).permutation(len(rows))[: _MAX_CELLS // examples.n_classes]
    return HeldOut(probabilities[sample], examples.target[rows[sample]], examples.row_weights()[rows[sample]])


def _refits(examples: Examples, recipe: Recipe, seed: int, jobs: int | None) -> Iterator[tuple[Ints, Floats]]:
    """Held-out rows and their probabilities, one fold after another until there are enough."""
    count, fraction = (5, 0.2) if examples.times is None else (1, 0.3)
    class_counts = np.zeros(examples.n_classes)
    for train, held_out in holdouts(examples, count, fraction, seed):
        try:
            projection, learner = _fit_stages(examples.take(train), recipe, seed, jobs)
        except StockboostError:  # the fold may hold one class, or only constant columns
            continue
        assert learner is not None
        features = examples.features[held_out]
        probabilities = learner.answer(projection.transform(features) if projection else features, jobs)[1]
        assert probabilities is not None
        yield held_out, probabilities
        class_counts += np.bincount(examples.target[held_out], minlength=examples.n_classes)
        if class_counts.sum() - class_counts.max() >= _ENOUGH_MINORITY_ROWS:
            return
