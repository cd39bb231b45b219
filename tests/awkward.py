"""Models of every kind, and rows that are hard on them: gaps, unknown categories and values on thresholds."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from stockboost.learners.calibration import Calibration
from stockboost.learners.formulas import TermSum, TreeSum, WeightedVote
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.modelfile import load_model
from tests.generated import FEATURES, KINDS, fit_kind, orchard

VERSION_1 = Path(__file__).parent / "modelfile" / "version_1"
OLD_KINDS = sorted({path.stem for path in VERSION_1.glob("*.json")} - {"assignment", "strategy"})
FEW = {"n_estimators": "40", "early_stopping": "false"}

#: Beyond `KINDS`: the target, the learner, its settings, the projection, and changes to the fitted model.
VARIANTS = {
    "boost of two classes": ("ripe", "boost", FEW, None, {}),
    "boost of three classes": ("variety", "boost", FEW, None, {}),
    "boost of a quantity": ("price", "boost", FEW, None, {}),
    "additive of two classes": ("ripe", "additive", FEW, None, {}),
    "additive of three classes": ("variety", "additive", FEW, None, {}),
    "ridge": ("price", "linear", {}, None, {}),
    "full trees with tied votes": ("ripe", "forest", {"n_estimators": "10"}, None, {"calibration": None}),
    "three-way ties": ("variety", "forest", {"n_estimators": "6"}, None, {"calibration": None}),
    "stumps of three classes": ("variety", "adaboost", {"n_estimators": "30"}, None, {}),
    "stumps on components": ("ripe", "adaboost", {"n_estimators": "10"}, "pca", {}),
    "logistic votes of three": ("variety", "adaboost", {"n_estimators": "4", "base": "logistic"}, None, {}),
    "two-class lda": ("ripe", "lda", {"threshold": "0.2"}, None, {}),
    "calibrated with a threshold": (
        "ripe",
        "forest",
        {"n_estimators": "5"},
        None,
        {"calibration": Calibration(0.7, (0.1, -0.3), 0.03), "threshold": 0.3},
    ),
    "calibrated stumps": ("ripe", "adaboost", {}, None, {"calibration": Calibration(4, (0.5, 0), 1e-3)}),
    "calibrated and balanced": (
        "variety",
        "logistic",
        {},
        None,
        {"calibration": Calibration(0.5, (0.4, 0, -0.2), 1e-9), "class_weights": (1.0, 4.0, 0.5)},
    ),
}

NAMES = [*KINDS, *VARIANTS, *(f"version 1 {name}" for name in OLD_KINDS)]


def farms(rows=900, seed=0):
    """The orchard, with a column of 12 categories and one of 300."""
    frame, random = orchard(rows, seed), np.random.default_rng(seed)
    region, farm = random.integers(12, size=rows), random.permutation(rows) % 300
    frame["region"], frame["farm"] = [f"r{at}" for at in region], [f"f{at}" for at in farm]
    frame["price"] += np.sin(region) + np.sin(farm)
    return frame


@cache
def model_named(name):
    if name in KINDS:
        return fit_kind(name)
    if name not in VARIANTS:
        return load_model(VERSION_1 / f"{name.removeprefix('version 1 ')}.json")
    target, kind, settings, reduce, changes = VARIANTS[name]
    frame = (
        farms()[[*FEATURES, "region", "farm", target]]
        if target == "price"
        else orchard(300)[[*FEATURES, target]]
    )
    return replace(fit_model(frame, target, Recipe.parse(kind, settings, reduce=reduce)), **changes)


def awkward_rows(model):
    """A quarter of the cells are missing or unknown, and many numbers lie on a threshold or next to one."""
    frame, random = farms(400, seed=1)[list(model.preprocessing.columns)], np.random.default_rng(1)
    for column in frame:
        if column in model.preprocessing.categories:
            frame.loc[random.random(len(frame)) < 0.1, column] = "unheard of"
        elif not model.projection and (cuts := _thresholds(model, column)).size:
            near = np.concatenate([cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf)])
            frame[column] = np.where(
                random.random(len(frame)) < 0.6, random.choice(near, len(frame)), frame[column]
            )
        frame.loc[random.random(len(frame)) < 0.15, column] = None
    return frame


def _thresholds(model, column):
    feature, formula, cuts = model.feature_names.index(column), model.learner.formula(), [np.empty(0)]
    for part in (
        [member.formula() for member in formula.members] if isinstance(formula, WeightedVote) else [formula]
    ):
        if isinstance(part, TermSum):
            cuts += [axis.cuts for term in part.terms for axis in term.axes if axis.feature == feature]
        if isinstance(part, TreeSum):
            cuts += [tree.threshold[tree.feature == feature] for tree in part.trees]
    cuts = np.concatenate(cuts)
    return cuts[np.abs(cuts) < 1e300]
