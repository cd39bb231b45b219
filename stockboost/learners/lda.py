"""Linear discriminant analysis: a classifier, and the projection that best pulls the classes apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError
from stockboost.jsonio.fields import Field
from stockboost.learners.base import (
    Examples,
    as_shares,
    check_threshold,
    checked_features,
    finite,
    most_likely,
    softmax,
)
from stockboost.learners.description import Components, Part, Threshold
from stockboost.learners.formulas import Formula, LinearSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names, Settings
from stockboost.learners.pca import ComponentRule, check_component_rule, components_to_keep
from stockboost.learners.projection import Projection
from stockboost.learners.registry import Projector
from stockboost.learners.solvers.scatter import (
    NEGLIGIBLE_VARIANCE,
    Axes,
    axes_of_covariance,
    axes_of_rows,
    gram,
    near_origin,
    refuse_gaps,
    row_blocks,
    weighted_rows,
    with_fixed_signs,
)
from stockboost.tables.preprocessing import varies

#: In standard units, a direction with less variance than this is a copy or a sum of other columns.
_REDUNDANT = 1e-8
#: A column's variance within the classes is taken to be at least this fraction of that between them.
_MIN_WITHIN = 1e-6


@dataclass(frozen=True, eq=False)
class Lda(Fitted):
    kind = "lda"

    axes: Projection
    coefficients: Floats  #: (classes, features), on features less the mean
    intercepts: Floats
    threshold: float = 0.5

    @property
    def n_classes(self) -> int:
        return len(self.intercepts)

    def projection(self) -> Projection:
        return self.axes

    def scores(self, features: Floats) -> Floats:
        """(classes, rows) log-probabilities, up to a constant for each row."""
        features = checked_features(features, len(self.axes.mean))
        return finite(self.coefficients @ (features - self.axes.mean).T + self.intercepts[:, np.newaxis])

    def probabilities(self, features: Floats) -> Floats:
        return softmax(self.scores(features))

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        probabilities = self.probabilities(features)
        return Answers(most_likely(probabilities, self.threshold), probabilities)

    def summary(self) -> str:
        return "An LDA"

    def describe(self) -> Iterator[Part]:
        yield Components(self.axes)
        yield Threshold(self.threshold)

    def formula(self) -> Formula:
        slopes, intercepts = self.coefficients, self.intercepts - self.coefficients @ self.axes.mean
        if self.n_classes == 2:
            slopes, intercepts = np.diff(slopes, axis=0), np.diff(intercepts)
        return LinearSum(slopes, intercepts, "log-odds")

    def to_json(self, names: Names) -> dict[str, Any]:
        scorer = {
            "coefficients": self.coefficients,
            "intercepts": self.intercepts,
            "threshold": self.threshold,
        }
        return self.axes.to_json() | scorer

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        classes, width = len(names.classes), len(names.features)
        return cls(
            Projection.from_json(field, width),
            field["coefficients"].floats((classes, width)),
            field["intercepts"].floats((classes,)),
            field["threshold"].number(0, 1),
        )


@dataclass(frozen=True)
class LdaSettings(Settings):
    readable = True

    n_components: ComponentRule = None
    #: How far correlations are pulled towards none, from 0 to 1. "auto" estimates it. By default it is
    #: estimated only when there are too few rows to measure every direction, and otherwise 0.
    shrinkage: float | Literal["auto"] | None = None
    threshold: float = 0.5

    def __post_init__(self) -> None:
        check_component_rule(self.n_components)
        check_number("threshold", self.threshold, 0, 1)
        if isinstance(self.shrinkage, str):
            check_choice("shrinkage, as a rule,", self.shrinkage, ["auto"])
        elif self.shrinkage is not None:
            check_number("shrinkage", self.shrinkage, 0, 1)

    def needs_calibration(self, examples: Examples) -> bool:
        """Its probabilities assume normal classes of one covariance."""
        return True


def fit_lda(
    examples: Examples, settings: LdaSettings = LdaSettings(), *, seed: int = 0, jobs: int | None = None
) -> Lda:
    examples = examples.learnable().of_classes("LDA")
    check_threshold(settings.threshold, examples.n_classes)
    features, offset = near_origin(examples.features)
    shares = as_shares(examples.row_weights())
    priors, means = _class_means(features, examples.target, shares, examples.n_classes)
    mean = priors @ means
    classes_seen = int(np.count_nonzero(priors))
    degrees = max(len(features) - classes_seen, 1)

    inverse_std, within = _within_classes(examples, features, priors, means, offset)
    centres = (means - mean) * inverse_std * (priors > 0)[:, np.newaxis]
    shrinkage = _shrinkage(settings, within, int(np.count_nonzero(inverse_std)), degrees)
    solved = _times_inverse_covariance(centres, within, shrinkage)
    intercepts = np.log(priors.clip(1e-300)) - (centres * solved).sum(axis=1) / 2

    # The projection lies in the span of the solved centres, so a classes × classes problem finds it.
    roots = np.sqrt(priors)[:, np.newaxis]
    between = axes_of_covariance((roots * centres) @ (roots * solved).T)
    most = min(classes_seen - 1, features.shape[1])
    variances = between.variances[:most]
    variances = variances * (variances > variances[0] * NEGLIGIBLE_VARIANCE)
    kept = components_to_keep(settings.n_components, variances, most)
    lengths = np.sqrt(np.where(variances > 0, variances, np.inf))[:kept, np.newaxis]
    components = between.directions[:kept] @ (roots * solved) * inverse_std / lengths
    return Lda(
        Projection("lda", mean + offset, with_fixed_signs(components), variances),
        solved * inverse_std,
        intercepts,
        settings.threshold,
    )


def _class_means(features: Floats, target: Ints, shares: Floats, n_classes: int) -> tuple[Floats, Floats]:
    """Each class's share of the weight, and its (classes, features) mean: 0 if it has no rows."""
    priors = np.bincount(target, shares, n_classes).astype(float)
    classes = np.arange(n_classes)[:, np.newaxis]
    sums = np.zeros((n_classes, features.shape[1]))
    for rows in row_blocks(len(features), n_classes):
        sums += (target[rows] == classes) * shares[rows] @ features[rows]
    refuse_gaps(sums)
    return priors, sums / np.where(priors > 0, priors, 1)[:, np.newaxis]


@np.errstate(over="ignore", invalid="ignore")  # refuse_gaps reports it
def _within_classes(
    examples: Examples, features: Floats, priors: Floats, means: Floats, offset: Floats
) -> tuple[Floats, Axes]:
    """The factor that standardises each column (0 for a constant one), and the within-class axes."""
    total, mean = examples.row_weights().sum(), priors @ means
    tall = len(features) >= features.shape[1]
    between = priors @ (means - mean) ** 2
    if tall:
        covariance = gram(features, examples.weights) / total - (priors * means.T) @ means
        within = covariance.diagonal().clip(0)
    else:
        residuals = weighted_rows(features - means[examples.target], examples.weights)
        within = (residuals**2).sum(axis=0) / total
    refuse_gaps(within)
    varying = varies(within + between, mean + offset)
    if not varying.any():
        raise StockboostError("Every feature is constant, so LDA cannot tell the classes apart.")
    within = np.maximum(within, _MIN_WITHIN * between)
    inverse_std = varying / np.sqrt(np.where(varying, within, 1))
    if tall:
        np.fill_diagonal(covariance, within)
        return inverse_std, axes_of_covariance(covariance * np.outer(inverse_std, inverse_std))
    return inverse_std, axes_of_rows(residuals * inverse_std, total)


def _shrinkage(settings: LdaSettings, within: Axes, columns: int, degrees: int) -> float:
    if settings.shrinkage is None and degrees > columns:
        return 0.0
    if settings.shrinkage is not None and not isinstance(settings.shrinkage, str):
        return settings.shrinkage
    # Oracle approximating shrinkage, which needs only the variances along the axes.
    trace, squares = within.variances.sum(), (within.variances**2).sum()
    unevenness = (degrees + 1) * (squares - trace**2 / columns)
    return min((squares + trace**2) / unevenness, 1.0) if unevenness > 0 else 1.0


def _times_inverse_covariance(centres: Floats, within: Axes, shrinkage: float) -> Floats:
    """`centres` times the inverse of the shrunk covariance.

    Zero within-class variance is replaced by a small positive number. If the classes differ in such a
    direction, it decides the answer; if they do not, as with duplicate columns, it adds nothing.
    """
    floor = max(shrinkage, _REDUNDANT)
    along = centres @ within.directions.T
    variances = np.maximum((1 - shrinkage) * within.variances + shrinkage, floor)
    solved = along / variances @ within.directions
    if len(within.directions) < centres.shape[1] or not within.directions.any(axis=1).all():
        solved += (centres - along @ within.directions) / floor
    return solved


LEARNER = Learner(LdaSettings, fit_lda, Lda)
PROJECTOR = Projector(
    LdaSettings, lambda examples, settings: fit_lda(examples, settings).axes, supervised=True
)
