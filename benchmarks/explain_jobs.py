"""`model.explain` beside other TreeSHAP code, which like ours gives exact contributions.

shap explains our own trees. LightGBM and XGBoost explain their own, as many and as deep. The score is the
mean size of a contribution, which shows that the work is alike.
"""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import THREADS, Job, Race, Trial
from benchmarks.peers.shap_trees import shap_explainer
from benchmarks.tables import Generated

TABLE = Generated(20_000, 30, classes=0, flaw="missing")
TREES, DEPTH, LEARNING_RATE = 200, 6, 0.1
BOOST = {"n_estimators": TREES, "max_depth": DEPTH, "learning_rate": LEARNING_RATE, "early_stopping": False}
FOREST = {"n_estimators": 10}


def mean_size(contributions: np.ndarray) -> float:
    return float(np.abs(contributions).mean())


def our_model(learner: str, settings: dict, rows: int):
    """A fitted model, and the rows to explain. Single precision spares shap's own rounding of them."""
    from stockboost.api.models import TrainedModel
    from stockboost.learners.pipeline import fit_model
    from stockboost.learners.recipe import Recipe

    data = TABLE.load()
    frame = pd.DataFrame(data.features.astype(np.float32)).add_prefix("x").astype(float)
    model = fit_model(frame.assign(y=data.target), "y", Recipe.parse(learner, settings))
    return TrainedModel(model), frame[:rows]


def ours(learner: str, settings: dict, rows: int) -> Trial:
    model, frame = our_model(learner, settings, rows)
    return Trial(lambda: model.explain(frame), lambda table: mean_size(table.filter(like="_x").to_numpy()))


def shap_package(learner: str, settings: dict, rows: int) -> Trial:
    model, frame = our_model(learner, settings, rows)
    explainer = shap_explainer(*model.model.predictor.formula().trees_of(0))
    return Trial(lambda: explainer.shap_values(frame.to_numpy(), check_additivity=False), mean_size)


def lightgbm(rows: int) -> Trial:
    from lightgbm import LGBMRegressor

    data, size = TABLE.load(), {"n_estimators": TREES, "max_depth": DEPTH, "num_leaves": 2**DEPTH}
    model = LGBMRegressor(**size, learning_rate=LEARNING_RATE, n_jobs=THREADS, verbose=-1)
    model.fit(data.features, data.target)
    return Trial(lambda: model.predict(data.features[:rows], pred_contrib=True)[:, :-1], mean_size)


def xgboost(rows: int) -> Trial:
    from xgboost import DMatrix, train

    data = TABLE.load()
    settings = {"max_depth": DEPTH, "learning_rate": LEARNING_RATE, "nthread": THREADS}
    model = train(settings, DMatrix(data.features, data.target), TREES)
    return Trial(lambda: model.predict(DMatrix(data.features[:rows]), pred_contribs=True)[:, :-1], mean_size)


def boosted(rows: int) -> Job:
    own_trees = {"LightGBM": partial(lightgbm, rows), "XGBoost": partial(xgboost, rows)}
    return Job(
        f"Explain {rows:,} rows by {TREES} boosted trees of depth {DEPTH}",
        partial(ours, "boost", BOOST, rows),
        [Race(own_trees, 2), Race({"shap": partial(shap_package, "boost", BOOST, rows)}, 2)],
    )


JOBS = [
    boosted(2000),
    Job(
        f"Explain 200 rows by {FOREST['n_estimators']} full trees, {TABLE}",
        partial(ours, "forest", FOREST, 200),
        [Race({"shap": partial(shap_package, "forest", FOREST, 200)}, 2)],
    ),
]
