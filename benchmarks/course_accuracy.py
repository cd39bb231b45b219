"""`learn` beside its peers, in the walk-forward of the discussion: python -m benchmarks.course_accuracy

Every model is refitted on each window of 250 days and answers the next 125. The peers keep their default
settings and get the stocks' returns, scaled by their training deviation. Give a number to repeat the race on
that many random sets of 20 of the 30 stocks.
"""

import sys
from dataclasses import replace

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from tabulate import tabulate

from stockboost.course.basket import TUNED_UNTIL
from stockboost.course.choosing import Overrides, choose, lead_over
from stockboost.course.model import margins
from stockboost.course.selection import HISTORY, DaySelection, read_days
from stockboost.course.study import WINDOW
from stockboost.evaluation.folds import walk_forward


def ours(overrides):
    def fit(days):
        model = choose(days, overrides).model
        return lambda returns: margins(model, returns) > 0

    return fit


def peer(model):
    def fit(days):
        scale = days.returns.std(axis=0)
        model.fit(days.returns / scale, days.went_up)
        return lambda returns: model.predict(returns / scale)

    return fit


CONTESTANTS = {
    "learn": ours(Overrides()),
    "learn --features stocks": ours(Overrides("stocks")),
    "scikit-learn AdaBoost": peer(AdaBoostClassifier(random_state=0)),
    "scikit-learn random forest": peer(RandomForestClassifier(random_state=0)),
    "scikit-learn logistic regression": peer(LogisticRegression()),
    "the same, tuned (C=0.05)": peer(LogisticRegression(C=0.05)),
    "LightGBM": peer(LGBMClassifier(verbose=-1, n_jobs=1)),
}


def walk(fit, history):
    """Mean training accuracy, and which unseen days were right."""
    training, unseen = [], []
    for train, test in walk_forward(len(history), WINDOW, WINDOW // 2, window=WINDOW):
        answer = fit(history.take(train))
        training.append(np.mean(answer(history.returns[train]) == history.went_up[train]))
        unseen.append(answer(history.returns[test]) == history.went_up[test])
    return np.mean(training), np.concatenate(unseen)


def race(contestants, history):
    """A table of the contestants, each measured against the first."""
    results = {name: walk(fit, history) for name, fit in contestants.items()}
    later = history.dates[WINDOW:] >= np.datetime64(f"{TUNED_UNTIL + 1}-01-01")
    _, first = next(iter(results.values()))
    rows = [
        (name, training, hits.mean(), hits[~later].mean(), hits[later].mean(), lead_over(hits, first))
        for name, (training, hits) in results.items()
    ]
    columns = ["", "training", "unseen", f"to {TUNED_UNTIL}", "later", "lead, standard errors"]
    return tabulate(rows, columns, floatfmt=["", ".1%", ".1%", ".1%", ".1%", "+.1f"])


def main(subsets):
    history = read_days(DaySelection((HISTORY,)))
    print(race(CONTESTANTS, history))
    for seed in range(subsets):
        kept = np.sort(np.random.default_rng(seed).choice(len(history.tickers), 20, replace=False))
        tickers = tuple(history.tickers[at] for at in kept)
        print("\n" + " ".join(tickers))
        print(race(CONTESTANTS, replace(history, tickers=tickers, returns=history.returns[:, kept])))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
