"""Gradient boosting against LightGBM and XGBoost: the same trees, depth and bins, through each one's fastest
interface. The score is the held-out log loss or root mean squared error, so lower is better."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import THREADS, Job, Race, Trial
from benchmarks.tables import Generated

DEPTH, RATE, L2, LEAF_ROWS, BINS = 6, 0.1, 1.0, 20, 255
SINGLE_ROWS = 1000


class Library(NamedTuple):
    #: `fit(features, target, classes, rounds)`
    fit: Callable[..., Any]
    #: `predict(model, features)`: values, or the probabilities of the second class or of each.
    predict: Callable[[Any, np.ndarray], np.ndarray]


def stockboost() -> Library:
    from stockboost.learners.base import Examples
    from stockboost.learners.boost import BoostSettings, fit_boost

    def fit(features: np.ndarray, target: np.ndarray, classes: int, rounds: int) -> Any:
        settings = BoostSettings(
            rounds,
            RATE,
            l2_regularization=L2,
            min_samples_leaf=LEAF_ROWS,
            max_bins=BINS,
            max_depth=DEPTH,
            early_stopping=False,
        )
        return fit_boost(Examples(features, target, classes), settings, jobs=THREADS)

    def predict(model: Any, features: np.ndarray) -> np.ndarray:
        predicted, probabilities = model.answer(features, THREADS)
        return predicted if probabilities is None else probabilities

    return Library(fit, predict)


def lightgbm() -> Library:
    import lightgbm

    def fit(features: np.ndarray, target: np.ndarray, classes: int, rounds: int) -> Any:
        task = {0: {}, 2: {"objective": "binary"}}.get(
            classes, {"objective": "multiclass", "num_class": classes}
        )
        trees = {"max_depth": DEPTH, "num_leaves": 2**DEPTH, "min_data_in_leaf": LEAF_ROWS, "max_bin": BINS}
        rest = {"learning_rate": RATE, "lambda_l2": L2, "num_threads": THREADS, "verbose": -1}
        return lightgbm.train(task | trees | rest, lightgbm.Dataset(features, target), rounds)

    return Library(fit, lambda model, features: model.predict(features, num_threads=THREADS))


def xgboost() -> Library:
    import xgboost

    def fit(features: np.ndarray, target: np.ndarray, classes: int, rounds: int) -> Any:
        task = {0: {}, 2: {"objective": "binary:logistic"}}.get(
            classes, {"objective": "multi:softprob", "num_class": classes}
        )
        # It limits a leaf by its hessian, which is 1 a row for a quantity and at most a quarter for classes.
        trees = {"max_depth": DEPTH, "max_bin": BINS, "min_child_weight": 1 if classes else LEAF_ROWS}
        table = xgboost.QuantileDMatrix(features, target, max_bin=BINS, nthread=THREADS)
        return xgboost.train(task | trees | {"eta": RATE, "lambda": L2, "nthread": THREADS}, table, rounds)

    return Library(fit, lambda model, features: model.inplace_predict(features))


def loss(answers: np.ndarray, target: np.ndarray, classes: int) -> float:
    if not classes:
        return float(np.sqrt(np.mean((answers - target) ** 2)))
    probabilities = np.column_stack([1 - answers, answers]) if answers.ndim == 1 else answers
    return float(-np.log(probabilities[np.arange(len(target)), target].clip(1e-15)).mean())


def fitting(table: Generated, rounds: int, library: Callable[[], Library]) -> Trial:
    (fit, predict), (features, target, unseen, answers) = library(), table.load()
    return Trial(
        lambda: fit(features, target, table.classes, rounds),
        lambda model: loss(predict(model, unseen), answers, table.classes),
    )


def predicting(table: Generated, one_at_a_time: bool, library: Callable[[], Library]) -> Trial:
    (fit, predict), (features, target, _, _) = library(), table.load()
    model = fit(features[:20_000], target[:20_000], table.classes, 100)
    batches = np.split(features[:SINGLE_ROWS], SINGLE_ROWS) if one_at_a_time else [features]
    return Trial(lambda: [predict(model, batch) for batch in batches])


def job(title: str, trial: Callable[..., Trial], target: float) -> Job:
    peers = {"LightGBM": partial(trial, lightgbm), "XGBoost": partial(trial, xgboost)}
    return Job(title, partial(trial, stockboost), [Race(peers, target)])


#: The two largest differ only in their rows, which shows how time and memory grow.
FITS = [
    (Generated(2_000, 28), 100),
    (Generated(20_000, 28), 100),
    (Generated(20_000, 28, classes=0, flaw="missing"), 100),
    (Generated(20_000, 28, classes=5), 30),
    (Generated(200_000, 28), 30),
    (Generated(2_000_000, 28), 30),
]
BULK = Generated(200_000, 28)

JOBS = [
    *(
        job(f"Boost, {rounds} rounds, {table}", partial(fitting, table, rounds), 1.5)
        for table, rounds in FITS
    ),
    job(f"Boost, predict {BULK}", partial(predicting, BULK, False), 2),
    job(f"Boost, predict {SINGLE_ROWS:,} single rows", partial(predicting, BULK, True), 2),
]
