"""How well scores ordered the tickers, whatever was held."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Floats
from stockboost.evaluation.intervals import Z_95

FIFTHS = 5


class RankCorrelation(NamedTuple):
    """Spearman's, of score and outcome: the mean over the rebalances, and its 95% interval."""

    value: float
    low: float
    high: float
    rebalances: int


def rank_correlation(scores: Floats, outcomes: Floats) -> RankCorrelation:
    """Both are (rebalances, tickers). Scores that are all alike have a correlation of 0."""
    these, those = (_centred_ranks(values) for values in _both_known(scores, outcomes))
    norms = np.sqrt(np.nansum(these**2, axis=1) * np.nansum(those**2, axis=1))
    by_date = pd.Series(np.nansum(these * those, axis=1) / np.where(norms > 0, norms, np.inf))
    margin = Z_95 * by_date.std() / math.sqrt(max(len(by_date), 1))
    return RankCorrelation(by_date.mean(), by_date.mean() - margin, by_date.mean() + margin, len(by_date))


def returns_by_fifth(scores: Floats, outcomes: Floats) -> list[float]:
    """The mean outcome of each fifth of the scores, lowest first. Tied tickers stay in one fifth.

    A fifth is measured against its date's mean, so the fifths are comparable even if some dates lack one.
    """
    scores, outcomes = _both_known(scores, outcomes)
    known = np.isfinite(scores)
    counts = known.sum(axis=1, keepdims=True)
    fifths = np.floor(FIFTHS * (_centred_ranks(scores) / counts + 0.5))
    means = np.nansum(outcomes, axis=1) / counts[:, 0]
    results = []
    for members in (fifths == fifth for fifth in range(FIFTHS)):
        sizes = members.sum(axis=1)
        leads = outcomes.sum(axis=1, where=members)[sizes > 0] / sizes[sizes > 0] - means[sizes > 0]
        results.append(float(leads.mean() + means.mean()) if len(leads) else math.nan)
    return results


def _both_known(scores: Floats, outcomes: Floats) -> tuple[Floats, Floats]:
    """Of the dates on which at least two tickers have both."""
    known = np.isfinite(scores) & np.isfinite(outcomes)
    dates = known.sum(axis=1) >= 2
    return np.where(known, scores, np.nan)[dates], np.where(known, outcomes, np.nan)[dates]


def _centred_ranks(values: Floats) -> Floats:
    ranks = pd.DataFrame(values).rank(axis="columns").to_numpy()
    return ranks - (np.isfinite(values).sum(axis=1, keepdims=True) + 1) / 2
