"""Principal component analysis: the directions in which the rows vary most."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from stockboost.arrays import Floats
from stockboost.checks import check_choice, check_number
from stockboost.errors import StockboostError
from stockboost.learners.base import Examples, as_shares
from stockboost.learners.interface import Settings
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
    weighted_rows,
    with_fixed_signs,
)
from stockboost.messages import counted
from stockboost.tables.preprocessing import varies

#: A count; a share of the variance to explain; "kaiser", for those above the mean variance;
#: "elbow", for those before the bend in the scree plot; or None, for all.
ComponentRule = int | float | Literal["kaiser", "elbow"] | None


@dataclass(frozen=True)
class PcaSettings(Settings):
    n_components: ComponentRule = None

    def __post_init__(self) -> None:
        check_component_rule(self.n_components)


def check_component_rule(rule: ComponentRule) -> None:
    if isinstance(rule, str):
        check_choice("n_components, as a rule,", rule, ["kaiser", "elbow"])
    elif isinstance(rule, float):
        check_number("n_components, as a share of the variance,", rule, 0, 1)
    elif rule is not None:
        check_number("n_components", rule, 1, whole=True)


def components_to_keep(rule: ComponentRule, variances: Floats, dimensions: int) -> int:
    """Apply the rule to descending variances, in a space of so many dimensions."""
    if rule is None:
        return len(variances)
    if rule == "elbow":  # the bend is the point farthest below the line from the first to the last
        scree = variances[:dimensions]
        return max(int(np.argmax(np.linspace(scree[0], scree[-1], len(scree)) - scree)), 1)
    if isinstance(rule, str):  # on standardised columns the mean variance is Kaiser's 1
        return max(int((variances > variances.sum() / dimensions * (1 + 1e-12)).sum()), 1)
    if isinstance(rule, float):
        return min(int((as_shares(variances).cumsum() < rule - 1e-12).sum()) + 1, len(variances))
    if rule > len(variances):
        raise StockboostError(f"n_components is {rule}, but this data has at most {len(variances)}.")
    return int(rule)


@np.errstate(over="ignore", invalid="ignore")  # refuse_gaps reports it
def fit_pca(examples: Examples, settings: PcaSettings = PcaSettings()) -> Projection:
    (rows, columns), weights = examples.features.shape, examples.row_weights()
    total = weights.sum()
    degrees = total - weights @ weights / total if rows else 0  # rows - 1, without weights
    if columns < 1 or degrees <= 0:
        raise StockboostError(
            "PCA needs two rows and one column at least, "
            f"not {counted(rows, 'sample')} of {counted(columns, 'feature')}."
        )
    features, offset = near_origin(examples.features)
    mean = weights @ features / total
    refuse_gaps(mean)
    if rows >= columns:
        covariance = (gram(features, examples.weights) - total * np.outer(mean, mean)) / degrees
        refuse_gaps(covariance)
        varying = varies(covariance.diagonal(), mean + offset)
        axes = _principal_axes(covariance * np.outer(varying, varying))
    else:
        centred = weighted_rows(features - mean, examples.weights)
        refuse_gaps(variances := (centred**2).sum(axis=0) / degrees)
        varying = varies(variances, mean + offset)
        axes = axes_of_rows(centred * varying, degrees)
    kept = components_to_keep(settings.n_components, axes.variances, max(varying.sum(), 1))
    components = with_fixed_signs(axes.directions[:kept] * varying)
    return Projection("pca", mean + offset, components, axes.variances)


def _principal_axes(covariance: Floats) -> Axes:
    """An axis along which the columns cancel, as duplicates or one column's 0/1 features do, is set to zero.

    It would otherwise hand rounding errors to the next stage as a feature.
    """
    variances, directions = axes_of_covariance(covariance)
    measured = ((directions @ covariance) * directions).sum(axis=1)
    uncancelled = (np.abs(directions) @ np.sqrt(covariance.diagonal())) ** 2
    real = measured > NEGLIGIBLE_VARIANCE * uncancelled
    return Axes(variances * real, directions * real[:, np.newaxis])


PROJECTOR = Projector(PcaSettings, fit_pca, supervised=False)
