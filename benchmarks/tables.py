"""The tables that the learners are timed on, each with held-out rows."""

from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    features: np.ndarray
    target: np.ndarray
    test_features: np.ndarray
    test_target: np.ndarray


class Generated(NamedTuple):
    """Heavy-tailed columns that share one factor, as returns do, and a noisy target of up to 20 of them."""

    rows: int
    columns: int
    classes: int = 2  #: 0 for regression
    flaw: str = ""  #: "ties" or "missing"

    def __str__(self) -> str:
        kind = {0: "regression", 2: ""}.get(self.classes, f"{self.classes} classes")
        return ", ".join(filter(None, [f"{self.rows:,} × {self.columns:,}", kind, self.flaw]))

    def load(self) -> Split:
        random, rows = np.random.default_rng(0), self.rows + 5000
        features = random.standard_t(4, (rows, self.columns))
        factor = random.standard_t(4, rows)
        for column, loading in zip(features.T, random.uniform(0.3, 1, self.columns), strict=True):
            column += loading * factor
        used = min(self.columns, 20)
        scores = features[:, :used] @ random.normal(0, 1, (used, max(self.classes, 1))) / 3
        scores += np.sin(2 * features[:, :1] + np.arange(scores.shape[1])) + random.normal(size=scores.shape)
        target = scores.argmax(axis=1) if self.classes else scores[:, 0]
        if self.flaw == "ties":
            features = features.round()
        if self.flaw == "missing":
            features[random.random(features.shape) < 0.1] = np.nan
        return Split(features[: self.rows], target[: self.rows], features[self.rows :], target[self.rows :])


class Real(NamedTuple):
    """A table that ships with scikit-learn, with 30% of its rows held out."""

    name: str
    classes: int

    def __str__(self) -> str:
        return self.name.replace("_", " ")

    def load(self) -> Split:
        import sklearn.datasets

        features, target = getattr(sklearn.datasets, f"load_{self.name}")(return_X_y=True)
        test, train = np.split(np.random.default_rng(0).permutation(len(target)), [len(target) * 3 // 10])
        return Split(features[train], target[train], features[test], target[test])


CANCER, DIGITS, DIABETES = Real("breast_cancer", 2), Real("digits", 10), Real("diabetes", 0)
