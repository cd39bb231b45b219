"""Collecting trees that each read one or two features into one term for each feature or pair."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.jsonio.fields import LARGEST
from stockboost.learners.base import Examples, as_shares
from stockboost.learners.terms import Axis, Term
from stockboost.learners.trees.nodes import Ensemble

#: Significant digits that are kept, so that a person can read the model file.
_POINT_DIGITS, _SHARE_DIGITS, _CUT_DIGITS = 6, 4, 12


def collect_terms(trees: Ensemble, outputs: int, examples: Examples) -> tuple[list[Term], Floats]:
    """The trees as terms centred on `examples`, curves before pairs, and the constant that is left over."""
    terms, constant = [], np.zeros(outputs)
    for features, in_term in _trees_by_features(trees):
        axes, probes = [], {}
        for feature in features:
            axis, probes[feature] = _axis(trees, in_term.repeat(trees.sizes), feature, examples)
            axes.append(axis)
        values = _sum_on_grid(trees, np.flatnonzero(in_term), probes, outputs)
        if not features:  # trees that never split
            constant += values
            continue
        steps = np.ravel_multi_index([axis.steps(examples.features) for axis in axes], values.shape[:-1])
        shares = as_shares(np.bincount(steps, examples.row_weights(), values[..., 0].size).astype(float))
        mean = (shares[:, np.newaxis] * values.reshape(-1, outputs)).sum(axis=0)
        shares = _rounded(shares, _SHARE_DIGITS).reshape(values.shape[:-1])
        terms.append(Term(tuple(axes), _rounded(values - mean, _POINT_DIGITS), shares))
        constant += mean
    return terms, constant


def _trees_by_features(trees: Ensemble) -> Iterator[tuple[list[int], Bools]]:
    """Yield each set of 0, 1 or 2 features, pairs last, with a mask of the trees that use just that set."""
    feature = trees.nodes.feature
    last = np.maximum.reduceat(feature, trees.roots)
    first = np.minimum.reduceat(np.where(feature < 0, last.repeat(trees.sizes), feature), trees.roots)
    ends = set(zip(first.tolist(), last.tolist(), strict=True))
    for low, high in sorted(ends, key=lambda ends: (ends[0] != ends[1], ends)):
        yield sorted({low, high} - {-1}), (first == low) & (last == high)


def _axis(trees: Ensemble, nodes: Bools, feature: int, examples: Examples) -> tuple[Axis, Floats]:
    """The steps into which the masked `nodes` cut a feature, and its *probes*: an encoded value per step."""
    categories = trees.nodes.categories
    if categories.split_by_sets[feature]:
        codes = np.arange(categories.counts[feature])
        return Axis(feature, None, codes), np.append(codes, np.nan)
    cuts = np.unique(trees.nodes.threshold[nodes & (trees.nodes.feature == feature)])
    if feature in categories.encodings:
        numbers = categories.encodings[feature]
        _, example, steps = np.unique(cuts.searchsorted(numbers), return_index=True, return_inverse=True)
        return Axis(feature, None, steps), np.append(numbers[example], np.nan)
    cuts = cuts[cuts < LARGEST]  # that one only asks whether the value is missing
    rounded_cuts, values = _rounded(cuts, _CUT_DIGITS), np.sort(examples.features[:, feature])
    # Rounded cuts are used only if they put every training row in the same step as before.
    same_steps = (values.searchsorted(rounded_cuts, "right") == values.searchsorted(cuts, "right")).all()
    axis = Axis(feature, rounded_cuts if same_steps and (np.diff(rounded_cuts) > 0).all() else cuts)
    return axis, np.append(cuts, [LARGEST, np.nan])


def _sum_on_grid(trees: Ensemble, chosen: Ints, probes: dict[int, Floats], outputs: int) -> Floats:
    """The sum of the chosen trees at each combination of the features' probes, shaped (*steps, outputs)."""
    shape = [len(values) for values in probes.values()]
    rows = np.zeros((math.prod(shape), len(trees.nodes.categories.counts)))
    for feature, values in zip(probes, np.meshgrid(*probes.values(), indexing="ij"), strict=True):
        rows[:, feature] = values.ravel()
    sums = np.zeros((outputs, len(rows), 1))
    for output in range(outputs):
        trees.add_up(rows, chosen[chosen % outputs == output], sums[output], jobs=1)
    return sums[..., 0].T.reshape(*shape, outputs)


def _rounded(numbers: Floats, digits: int) -> Floats:
    rounded = [float(f"{number:.{digits}g}") for number in numbers.ravel().tolist()]
    return np.array(rounded).reshape(numbers.shape)
