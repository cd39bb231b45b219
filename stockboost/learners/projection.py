"""A linear map from features to a few components, as PCA and LDA find."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from stockboost.arrays import Floats
from stockboost.jsonio.fields import Field
from stockboost.learners.base import as_shares, checked_features, finite

#: About eleven digits of a component's largest value.
_TRAINING_BITS = 36


@dataclass(frozen=True, eq=False)
class Projection:
    kind: Literal["pca", "lda"]
    mean: Floats
    #: (kept, features)
    components: Floats
    #: Along every component, kept or not. For LDA it is the variance between the classes.
    variances: Floats

    def transform(self, features: Floats) -> Floats:
        features = checked_features(features, len(self.mean))
        return finite((features - self.mean) @ self.components.T)

    def transform_for_training(self, features: Floats) -> Floats:
        """`transform`, rounded so that values which differ only by rounding error become equal.

        A tree would otherwise split between them, and that error depends on which rows are projected
        together, and by which runtime.
        """
        values = self.transform(features)
        _, exponents = np.frexp(np.abs(values).max(axis=0))
        step = np.ldexp(1.0, exponents - _TRAINING_BITS)
        return np.rint(values / step) * step

    @property
    def explained(self) -> Floats:
        """Every component's share of the variance."""
        return as_shares(self.variances)

    @property
    def component_names(self) -> tuple[str, ...]:
        prefix = {"pca": "PC", "lda": "LD"}[self.kind]
        return tuple(f"{prefix}{number + 1}" for number in range(len(self.components)))

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_json(cls, field: Field, width: int) -> Self:
        components = field["components"].floats((field["components"].count() // width, width))
        variances = field["variances"].floats((max(field["variances"].count(), len(components)),), least=0)
        return cls(
            field["kind"].choice(["pca", "lda"]), field["mean"].floats((width,)), components, variances
        )
