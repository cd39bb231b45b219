"""How trees split a categorical column.

A column with few categories is *split by sets*: each node sorts the categories by their mean target and sends
a prefix of them left. With many categories of few rows each, that search would overfit. Such a column is
*target encoded* instead: each category is replaced by its shrunken mean target, and split like a number.
Training rows get out-of-fold means, so that none sees its own target.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.jsonio.fields import Field
from stockboost.learners.base import checked_features
from stockboost.learners.interface import Names


@dataclass(frozen=True, eq=False)
class Categories:
    """Which of a fit's features are categorical, and how each is split."""

    #: (features,) how many categories each has, or 0 for numbers.
    counts: Ints
    #: By target-encoded feature, the number that each category stands for.
    encodings: Mapping[int, Floats] = field(default_factory=dict)

    @cached_property
    def split_by_sets(self) -> Bools:
        """(features,) whether each is categorical and not target encoded."""
        return (self.counts > 0) & ~np.isin(np.arange(len(self.counts)), list(self.encodings))

    @cached_property
    def set_bytes(self) -> int:
        """The bytes in a bitset of categories, for the largest feature that is split by sets."""
        return (int(self.counts[self.split_by_sets].max(initial=0)) + 7) // 8

    def encode(self, features: Floats) -> Floats:
        """The features as the trees compare them. An unknown category becomes NaN."""
        features = checked_features(features, len(self.counts))
        if not self.encodings:
            return features
        encoded = np.array(features, float, order="C")
        for feature, numbers in self.encodings.items():
            codes = encoded[:, feature]
            known = (codes >= 0) & (codes < len(numbers))
            codes[known], codes[~known] = numbers[codes[known].astype(np.intp)], np.nan
        return encoded

    def to_json(self, names: Names) -> dict[str, Any]:
        by_name = {names.features[feature]: numbers for feature, numbers in self.encodings.items()}
        return {"category_encodings": by_name} if by_name else {}

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        counts, encodings = np.array([len(known) for known in names.categories], np.int64), {}
        if by_name := field.optional("category_encodings"):
            for name in by_name.mapping():
                feature = Field(name, by_name.place).look_up(names.feature_numbers)
                encodings[feature] = by_name[name].floats((int(counts[feature]),))
        return cls(counts, encodings)
