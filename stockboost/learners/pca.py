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
from stockboost.learners.scatter import (
    axes_of_covariance,
    axes_of_rows,
    near_origin,
    refuse_gaps,
    with_fixed_signs,
)
from stockboost.tables.preprocessing import varies

#: A count; a share of the variance to explain; "kaiser", for those above the mean variance; or all.
ComponentRule = int | float | Literal["kaiser"] | None


@dataclass(frozen=True)
class PcaSettings(Settings):
    n_components: ComponentRule = None

    def __post_init__(self) -> None:
        check_component_rule(self.n_components)


def check_component_rule(rule: ComponentRule) -> None:
    if isinstance(rule, str):
        check_choice("n_components, as a rule,", rule, ["kaiser"])
    elif isinstance(rule, float):
        check_number("n_components, as a share of the variance,", rule, 0, 1)
    elif rule is not None:
        check_number("n_components", rule, 1, whole=True)


def components_to_keep(rule: ComponentRule, variances: Floats, dimensions: int) -> int:
    """Apply the rule to descending variances, in a space of so many dimensions."""
    if rule is None:
        return len(variances)
    if isinstance(rule, str):  # on standardised columns the mean variance is Kaiser's 1
        return max(int((variances > variances.sum() / dimensions * (1 + 1e-12)).sum()), 1)
    if isinstance(rule, float):
        return min(int((as_shares(variances).cumsum() < rule - 1e-12).sum()) + 1, len(variances))
    if rule > len(variances):
        raise StockboostError(f"n_components is {rule}, but this data has at most {len(variances)}.")
    return int(rule)


def fit_pca(examples: Examples, settings: PcaSettings = PcaSettings()) -> Projection:
    rows, columns = examples.features.shape
    if rows < 2 or columns < 1:
        raise StockboostError("PCA needs at least two rows and one column.")
    features, offset = near_origin(examples.features)
    mean = np.ones(rows) @ features / rows
    refuse_gaps(mean)
    if rows >= columns:
        covariance = (features.T @ features - rows * np.outer(mean, mean)) / (rows - 1)
        refuse_gaps(covariance)
        live = varies(covariance.diagonal(), mean + offset)
        axes = axes_of_covariance(covariance * np.outer(live, live))
    else:
        centred = features - mean
        live = varies(centred.var(axis=0), mean + offset)
        axes = axes_of_rows(centred * live, rows - 1)
    kept = components_to_keep(settings.n_components, axes.variances, max(live.sum(), 1))
    return Projection("pca", mean + offset, with_fixed_signs(axes.directions[:kept]), axes.variances)


PROJECTOR = Projector(PcaSettings, fit_pca, supervised=False)
