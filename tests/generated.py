"""Small made-up tables, and one recipe for every kind of model."""

import numpy as np
import pandas as pd

from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.tables.dataset import Roles


def orchard(rows=120, seed=0):
    """Fruit with numbers, text and gaps, and three things to predict: `ripe`, `variety` and `price`."""
    random = np.random.default_rng(seed)
    weight, sugar = random.normal(150, 30, rows).round(1), random.normal(12, 2, rows).round(2)
    colour = random.choice(["green", "red", "yellow"], rows)
    ripeness = (sugar - 12) / 2 + (colour == "red") - 0.3 + random.normal(0, 0.4, rows)
    return pd.DataFrame(
        {
            "weight": np.where(random.random(rows) < 0.1, np.nan, weight),
            "sugar": sugar,
            "colour": colour,
            "organic": random.choice(["no", "yes"], rows),
            "ripe": np.where(ripeness > 0, "yes", "no"),
            "variety": np.array(["cox", "fuji", "gala"])[np.digitize(weight + 5 * sugar, [195, 225])],
            "price": (weight / 100 + sugar / 10 + random.normal(0, 0.1, rows)).round(2),
        }
    )


FEATURES = ("weight", "sugar", "colour", "organic")

#: A name, then the target and the recipe.
KINDS = {
    "boost": ("ripe", Recipe.parse("boost", {"n_estimators": "40", "learning_rate": "0.2"})),
    "boost-multiclass": ("variety", Recipe.parse("boost", {"n_estimators": "20", "learning_rate": "0.2"})),
    "boost-regression": ("price", Recipe.parse("boost", {"n_estimators": "30", "early_stopping": "no"})),
    "additive": ("ripe", Recipe.parse("additive", {"n_estimators": "100"})),
    "additive-multiclass": ("variety", Recipe.parse("additive", {"n_estimators": "60"})),
    "additive-regression": ("price", Recipe.parse("additive", {"n_estimators": "100"})),
    "stump": ("ripe", Recipe("stump")),
    "tree": ("variety", Recipe.parse("tree", {"max_depth": "3", "criterion": "entropy"})),
    "tree-regression": ("price", Recipe.parse("tree", {"max_depth": "3"})),
    "forest": ("ripe", Recipe.parse("forest", {"n_estimators": "5", "max_depth": "3", "threshold": "0.4"})),
    "forest-hard": (
        "variety",
        Recipe.parse("forest", {"n_estimators": "5", "max_depth": "3", "voting": "hard"}),
    ),
    "forest-regression": ("price", Recipe.parse("forest", {"n_estimators": "4", "max_depth": "3"})),
    "adaboost": ("ripe", Recipe.parse("adaboost", {"n_estimators": "8"})),
    "adaboost-trees": ("variety", Recipe.parse("adaboost", {"n_estimators": "4", "max_depth": "2"})),
    "adaboost-logistic": ("ripe", Recipe.parse("adaboost", {"n_estimators": "3", "base": "logistic"})),
    "adaboost-regression": ("price", Recipe.parse("adaboost", {"n_estimators": "4"})),
    "logistic": ("ripe", Recipe.parse("logistic", {"C": "inf"})),
    "logistic-multiclass": ("variety", Recipe("logistic")),
    "linear": ("price", Recipe("linear")),
    "lda": ("variety", Recipe("lda")),
    "pca": (None, Recipe.parse("pca", {"n_components": "2"})),
    "pca-then-logistic": ("ripe", Recipe.parse("logistic", {"n_components": "0.9"}, reduce="pca")),
    "lda-then-tree": ("variety", Recipe.parse("tree", {"max_depth": "2"}, reduce="lda")),
}


def fit_kind(name, frame=None, **options):
    target, recipe = KINDS[name]
    return fit_model(
        orchard() if frame is None else frame, target, recipe, roles=Roles(use=FEATURES), **options
    )


def random_walk(bars=1500, horizon=24, seed=0):
    """Moving averages of a random walk, with a label that nothing in them can foretell."""
    close = pd.Series(100 + np.random.default_rng(seed).normal(size=bars).cumsum())
    frame = pd.DataFrame({f"mean_{span}": close.rolling(span).mean() for span in (5, 20, 50)})
    frame.insert(0, "date", pd.date_range("2020-01-01", periods=bars, freq="h"))
    frame[f"direction_next_{horizon}"] = np.where(close.shift(-horizon) > close, "up", "down")
    return frame.iloc[50:-horizon].reset_index(drop=True)
