"""A step function of one feature, or of a pair: what any number of stumps on them add up to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints


class Axis(NamedTuple):
    """How a feature's values fall into steps. One more step, the last, takes missing values."""

    feature: int
    #: Ascending. Step `k` holds the values over cut `k - 1` and up to cut `k`. None for categories.
    cuts: Floats | None
    #: Of categories, the step of each code.
    category_steps: Ints | None = None

    @property
    def missing_step(self) -> int:
        if self.cuts is not None:
            return len(self.cuts) + 1
        assert self.category_steps is not None
        return int(self.category_steps.max()) + 1

    def steps(self, features: Floats) -> Ints:
        values = features[:, self.feature]
        if self.cuts is not None:
            return np.where(np.isnan(values), self.missing_step, self.cuts.searchsorted(values))
        assert self.category_steps is not None
        known = (values >= 0) & (values < len(self.category_steps))
        codes = np.where(known, values, 0).astype(np.intp)
        return np.where(known, self.category_steps[codes], self.missing_step)


class Term(NamedTuple):
    axes: tuple[Axis, ...]
    #: (steps, outputs), or for a pair (steps, steps, outputs)
    values: Floats
    #: The share of the training weight in each step: shaped as `values`, less the outputs.
    weights: Floats | None = None

    def at(self, features: Floats) -> Floats:
        """(rows, outputs)"""
        return self.values[tuple(axis.steps(features) for axis in self.axes)]
