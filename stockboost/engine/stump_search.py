"""Kernels for stumps on binned numbers and on categories. The exact search is in `learners/stump.py`.

A stump's score is the weight that it gets right: each side of the cut, and the missing values, answer their
heaviest class. A histogram is shaped (classes, bins + 1), and its bin 0 holds the missing values.
"""

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import inline, kernel, unsigned


@kernel
def score_columns(histograms: Floats, used: Ints) -> Floats:
    """The score of each column's best stump."""
    n_columns, n_classes, width = histograms.shape
    scores, most_below, most_above = np.empty(n_columns), np.empty(width), np.empty(width)
    for column in range(n_columns):
        n_bins, most_missing = unsigned(used[column]), 0.0
        for cut in range(n_bins + unsigned(1)):
            most_below[cut] = most_above[cut] = 0.0
        for label in range(n_classes):
            most_missing = _larger(most_missing, histograms[column, label, 0])
            below = above = 0.0
            for step in range(n_bins):  # from both ends at once; a cut is numbered by the last bin below it
                low, high = step + unsigned(1), n_bins - step
                below += histograms[column, label, low]
                above += histograms[column, label, high]
                most_below[low] = _larger(most_below[low], below)
                most_above[high - unsigned(1)] = _larger(most_above[high - unsigned(1)], above)
        score = 0.0
        for cut in range(n_bins + unsigned(1)):
            score = _larger(score, most_below[cut] + most_above[cut])
        scores[column] = score + most_missing
    return scores


@kernel
def score_columns_of_two_classes(histograms: Floats, used: Ints) -> Floats:
    """`score_columns` but quicker: a side gets right (its weight + its heavier class's lead) / 2."""
    scores = np.empty(len(histograms))
    for column in range(len(histograms)):
        n_bins, weight, lead = unsigned(used[column]), 0.0, 0.0
        for at in range(unsigned(1), n_bins + unsigned(1)):
            weight += histograms[column, 1, at] + histograms[column, 0, at]
            lead += histograms[column, 1, at] - histograms[column, 0, at]
        lead_below, most = 0.0, 0.0
        for at in range(unsigned(1), n_bins + unsigned(1)):
            lead_below += histograms[column, 1, at] - histograms[column, 0, at]
            most = _larger(most, abs(lead_below) + abs(lead - lead_below))
        scores[column] = (weight + most) / 2 + _larger(histograms[column, 0, 0], histograms[column, 1, 0])
    return scores


@kernel
def best_cut(histogram: Floats, n_bins: int, score: float, tie: float) -> tuple[int, int, int, int]:
    """The first cut that reaches `score`, and the classes above it, below it and for a missing value."""
    n_classes = len(histogram)
    below, above, missing = np.zeros(n_classes), np.zeros(n_classes), np.zeros(n_classes)
    for label in range(n_classes):
        missing[label] = histogram[label, 0]
        for at in range(1, n_bins + 1):
            above[label] += histogram[label, at]
    class_missing, cut, balance = _heaviest(missing, tie), 0, 0.0
    class_above = class_below = _heaviest(above, tie) if n_bins else class_missing
    wanted = score - missing[class_missing] - tie
    while cut < n_bins - 1 and below[class_below] + above[class_above] < wanted:
        cut += 1
        for label in range(n_classes):
            below[label] += histogram[label, cut]
            above[label] -= histogram[label, cut]
        class_above, class_below = _heaviest(above, tie), _heaviest(below, tie)
    if missing[class_missing] < tie:  # none was missing: go with the side that holds more weight
        for label in range(n_classes):
            balance += above[label] - below[label]
        class_missing = class_above if balance > tie else class_below
    return cut, class_above, class_below, class_missing


@kernel
def classify_bins(codes: Ints, cut: int, above: int, below: int, missing: int, classes: Ints) -> None:
    """Fill `classes` with a stump's answer for each row's bin."""
    for row in range(len(codes)):
        side = above if codes[row] > cut else below
        classes[row] = side if codes[row] else missing


@kernel
def answer_groups(
    groups: Ints,
    classes: Ints,
    weights: Floats,
    totals: Floats,
    leave_one_out: bool,
    tie: float,
    answers: Ints,
) -> float:
    """Fill `answers` with each group's heaviest class, and return the weighted error.

    `totals` starts as (groups, classes) zeros. With `leave_one_out`, a row also counts as wrong if its
    group's class leads by no more than that row's own weight.
    """
    n_groups, n_classes = totals.shape
    for row in range(len(groups)):
        totals[groups[row], classes[row]] += weights[row]
    overall, leads, error = np.zeros(n_classes), np.empty(n_groups), 0.0
    for group in range(n_groups):
        heaviest, runner_up = _heaviest(totals[group], tie), 0.0
        for label in range(n_classes):
            overall[label] += totals[group, label]
            if label != heaviest:
                runner_up = max(runner_up, totals[group, label])
                error += totals[group, label]
        answers[group], leads[group] = heaviest, totals[group, heaviest] - runner_up
    for group in range(n_groups):
        if totals[group, answers[group]] == 0:  # a group with no rows
            answers[group] = _heaviest(overall, tie)
    for row in range(len(groups) if leave_one_out else 0):
        decides = (classes[row] == answers[groups[row]]) & (weights[row] > leads[groups[row]] - tie)
        error += weights[row] * decides
    return error


@inline
def _larger(a: float, b: float) -> float:
    """`max` without its handling of NaN, so that it compiles to one instruction."""
    return a if a > b else b


@inline
def _heaviest(weights: Floats, tie: float) -> int:
    """The class with the most weight. Weights within `tie` count as equal, and the first class wins."""
    heaviest = 0
    for label in range(1, len(weights)):
        if weights[label] > weights[heaviest] + tie:
            heaviest = label
    return heaviest
