"""Fitting a recipe to a table: preprocessing, an optional projection, then the learner."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from stockboost.learners.base import Examples
from stockboost.learners.model import Model
from stockboost.learners.recipe import Recipe, plain_settings
from stockboost.learners.record import TrainingRecord
from stockboost.learners.registry import projector_named
from stockboost.tables.dataset import AUTOMATIC, Dataset, Roles
from stockboost.tables.preprocessing import fit_preprocessing

if TYPE_CHECKING:
    import pandas as pd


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
    dataset, first = dataset.without_absent_classes(), recipe.first_stage
    scale = first.wants_scaling and recipe.scale is not False
    preprocessing, features = fit_preprocessing(
        dataset.frame, fill=not first.takes_missing, scale=scale, one_hot=not first.takes_categories
    )
    category_counts = np.array([len(known) for known in preprocessing.coded_categories])
    examples = Examples(
        features,
        dataset.target,
        len(dataset.classes),
        dataset.weights,
        categories=category_counts if category_counts.any() else None,
        groups=dataset.groups,
        times=dataset.times(),
        horizon=dataset.horizon,
    )
    projection = learner = None
    if recipe.reduce:
        projection = projector_named(recipe.reduce).fit(examples, recipe.reduce_settings)
        examples = replace(examples, features=projection.transform(features))
    if recipe.kind:
        learner = recipe.learner.fit(examples, recipe.settings, seed=seed, jobs=jobs)
    training = TrainingRecord(
        **dataset.summary(),
        learner=recipe.kind,
        settings=plain_settings(recipe.settings),
        reduce=recipe.reduce,
        reduce_settings=plain_settings(recipe.reduce_settings),
        seed=seed,
    )
    return Model(preprocessing, projection, learner, dataset.target_name, dataset.classes, training=training)
