"""Linear regression with a ridge penalty."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from stockboost.arrays import Floats
from stockboost.checks import check_number
from stockboost.errors import StockboostError
from stockboost.jsonio.fields import Field
from stockboost.learners.base import Examples, as_shares, checked_features, finite
from stockboost.learners.description import Coefficients, Part
from stockboost.learners.formulas import Formula, LinearSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names, Settings
from stockboost.learners.solvers.scatter import gram, near_origin, refuse_gaps, weighted_rows
from stockboost.tables.preprocessing import varies

#: Added to the penalty, relative to each diagonal entry, so that duplicate columns share their coefficient.
_JITTER = 1e-12


@dataclass(frozen=True, eq=False)
class Linear(Fitted):
    kind = "linear"

    #: (features,)
    coefficients: Floats
    intercept: float

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        features = checked_features(features, len(self.coefficients))
        return Answers(finite(features @ self.coefficients + self.intercept), None)

    def summary(self) -> str:
        return "A linear regression"

    def describe(self) -> Iterator[Part]:
        yield Coefficients(self.coefficients[np.newaxis], np.array([self.intercept]))

    def formula(self) -> Formula:
        return LinearSum(self.coefficients[np.newaxis], np.array([self.intercept]), "value")

    def importances(self, n_features: int) -> Floats:
        """Meaningful when the features share a scale."""
        return as_shares(np.abs(self.coefficients))

    def to_json(self, names: Names) -> dict[str, Any]:
        return {"coefficients": self.coefficients, "intercept": self.intercept}

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        return cls(field["coefficients"].floats((len(names.features),)), field["intercept"].number())


@dataclass(frozen=True)
class LinearSettings(Settings):
    readable = True

    #: The strength of the penalty on the squared coefficients; 0 for ordinary least squares.
    alpha: float = 1.0

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0, 1e100)


@np.errstate(over="ignore", invalid="ignore")  # refuse_gaps reports it
def fit_linear(
    examples: Examples, settings: LinearSettings = LinearSettings(), *, seed: int = 0, jobs: int | None = None
) -> Linear:
    examples = examples.learnable()
    if examples.n_classes:
        raise StockboostError("Linear regression predicts a quantity. For classes, use logistic.")
    (features, offset), weights = near_origin(examples.features), examples.row_weights()
    total = weights.sum()
    means, target_mean = weights @ features / total, weights @ examples.target / total
    refuse_gaps(means)
    target = examples.target - target_mean
    if len(features) >= features.shape[1]:
        scatter = gram(features, examples.weights) - total * np.outer(means, means)
        refuse_gaps(scatter)
        varying = varies(scatter.diagonal() / total, means + offset)
        moments = (weights * target) @ features - (weights @ target) * means
        coefficients = _solve_penalised(
            scatter * np.outer(varying, varying), moments * varying, settings.alpha
        )
    else:
        centred = weighted_rows(features - means, examples.weights)
        refuse_gaps(variances := (centred**2).sum(axis=0) / total)
        centred *= varies(variances, means + offset)
        coefficients = solve_ridge(centred, target * np.sqrt(weights), settings.alpha)
    return Linear(coefficients, float(target_mean - (means + offset) @ coefficients))


def solve_ridge(features: Floats, target: Floats, alpha: float) -> Floats:
    """The coefficients `w` that minimise `|features @ w - target|² + alpha * |w|²`, with no intercept.

    To weight a row, multiply it and its target by the square root of the weight.
    """
    rows, columns = features.shape
    if rows < columns:  # the dual form solves the smaller system
        return _solve_penalised(features @ features.T, target, alpha) @ features
    return _solve_penalised(features.T @ features, target @ features, alpha)


def _solve_penalised(products: Floats, right_side: Floats, alpha: float) -> Floats:
    """Solve `(products + alpha * I) @ x = right_side`, overwriting `products`."""
    diagonal = products.diagonal() * (1 + _JITTER) + alpha
    np.fill_diagonal(products, np.where(diagonal > 0, diagonal, 1))
    return np.linalg.solve(products, right_side).astype(float)


LEARNER = Learner(LinearSettings, fit_linear, Linear, classifies=False, regresses=True)
