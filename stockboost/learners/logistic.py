"""Logistic regression with a ridge penalty, for two classes or many."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from stockboost.arrays import Floats
from stockboost.checks import check_number
from stockboost.errors import notices
from stockboost.jsonio.fields import Field
from stockboost.learners.base import (
    Examples,
    as_shares,
    check_threshold,
    checked_features,
    finite,
    most_likely,
)
from stockboost.learners.description import Coefficients, Part, Threshold
from stockboost.learners.formulas import Formula, LinearSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names, Settings
from stockboost.learners.solvers.log_loss import class_probabilities, minimise_log_loss

_ENOUGH_ROWS_PER_FEATURE = 20


@dataclass(frozen=True, eq=False)
class Logistic(Fitted):
    kind = "logistic"

    #: (classes, features); or, for two classes, (1, features): the log-odds of the second class.
    coefficients: Floats
    intercepts: Floats
    threshold: float = 0.5
    #: The solver's iterations. Not saved.
    steps: int = 0

    @property
    def n_classes(self) -> int:
        return max(len(self.intercepts), 2)

    def scores(self, features: Floats) -> Floats:
        """(outputs, rows) log-odds."""
        features = checked_features(features, self.coefficients.shape[1])
        return finite(self.coefficients @ features.T + self.intercepts[:, np.newaxis])

    def probabilities(self, features: Floats) -> Floats:
        return class_probabilities(self.scores(features))

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        probabilities = self.probabilities(features)
        return Answers(most_likely(probabilities, self.threshold), probabilities)

    def summary(self) -> str:
        return "A logistic regression"

    def describe(self) -> Iterator[Part]:
        yield Coefficients(self.coefficients, self.intercepts)
        yield Threshold(self.threshold)

    def formula(self) -> Formula:
        return LinearSum(self.coefficients, self.intercepts, "log-odds")

    def to_json(self, names: Names) -> dict[str, Any]:
        return {"coefficients": self.coefficients, "intercepts": self.intercepts, "threshold": self.threshold}

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        outputs = 1 if len(names.classes) == 2 else len(names.classes)
        coefficients = field["coefficients"].floats((outputs, len(names.features)))
        return cls(coefficients, field["intercepts"].floats((outputs,)), field["threshold"].number(0, 1))

    def importances(self, n_features: int) -> Floats:
        """Meaningful when the features share a scale."""
        return as_shares(np.abs(self.coefficients).sum(axis=0))


@dataclass(frozen=True)
class LogisticSettings(Settings):
    readable = True

    #: The inverse of the penalty's strength; `inf` for none.
    C: float = 1.0
    #: Of two classes, the probability that the second must exceed.
    threshold: float = 0.5
    max_iter: int = 1000
    #: Stop when a step would move the log-odds by about this much.
    tol: float = 1e-4

    def __post_init__(self) -> None:
        check_number("C", self.C, 1e-12, math.inf)
        check_number("threshold", self.threshold, 0, 1)
        check_number("max_iter", self.max_iter, 1, whole=True)
        check_number("tol", self.tol, 0, 1)

    def needs_calibration(self, examples: Examples) -> bool:
        """With few independent rows per feature, it is overconfident."""
        rows, features = examples.features.shape
        return rows / max(examples.horizon, 1) < _ENOUGH_ROWS_PER_FEATURE * features


def fit_logistic(
    examples: Examples,
    settings: LogisticSettings = LogisticSettings(),
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> Logistic:
    check_threshold(settings.threshold, examples.n_classes)
    return solve_logistic(examples.learnable(), settings)


def solve_logistic(examples: Examples, settings: LogisticSettings) -> Logistic:
    """`fit_logistic` without its refusal of one class, which a boosted bootstrap sample may hold."""
    examples.of_classes("Logistic regression")
    coefficients, intercepts, steps = minimise_log_loss(
        examples, 1 / settings.C, settings.max_iter, settings.tol
    )
    if steps > settings.max_iter:
        notices.warning(
            f"Logistic regression was still improving after {settings.max_iter} steps. Raise max_iter."
        )
    return Logistic(coefficients, intercepts, settings.threshold, min(steps, settings.max_iter))


LEARNER = Learner(LogisticSettings, fit_logistic, Logistic)
