"""The kernels of a round of gradient boosting: draw rows, take gradients, grow a tree for each output."""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats, Ints
from stockboost.engine.binned_search import HESSIAN, RESIDUAL, BinnedSplitSearch, fill_histogram
from stockboost.engine.compiler import kernel, signed, unsigned
from stockboost.engine.growth import Growth, grow, set_branch
from stockboost.engine.sampling import scramble
from stockboost.engine.splits import BinnedTable

#: Odds are kept within this factor of 1, so that no number of rounds overflows them.
_MAX_ODDS = 1e100
#: A row budget that `grow` never reaches.
_UNLIMITED_ROWS = 2**62


class Fit(NamedTuple):
    """The training data and the current predictions of one boosting fit."""

    target: Floats  #: (rows,)
    weights: Floats  #: (rows,)
    n_classes: int  #: 0 in regression
    #: (outputs, rows) predicted values, or each class's odds. Two classes have one output, for the second.
    scores: Floats
    #: (rows,) for more than two classes, the sum of their odds when the round began.
    total_odds: Floats
    trains: Bools  #: (rows,) whether each row is in the training set
    held_out: Ints  #: the indices of the validation rows
    subsample: float
    #: The fixed-point scales: weighted residuals and hessians are multiplied by these and stored as integers.
    residual_scale: float
    hessian_scale: float


@kernel
def boost_rounds(
    fit: Fit,
    growth: Growth,
    search: BinnedSplitSearch,
    columns: Ints,
    seeds: Ints,
    roots: Ints,
    losses: Floats,
) -> int:
    """Run one round for each of `seeds` (rounds,), and return the number of nodes made.

    `columns` (trees, width) is the columns that each tree may use. The outputs are `roots` (trees,), each
    tree's first node, and `losses` (rounds,), the held-out loss after each round.
    """
    tree, next_node, n_rows = 0, 0, len(growth.rows)
    for at in range(len(seeds)):
        for output in range(len(fit.scores)):
            n_members = draw_rows(fit, seeds[at], growth.rows)
            tree_search = BinnedSplitSearch(
                newton=search.newton,
                pairs=search.pairs,
                scores=fit.scores[output],
                columns=columns[tree],
                histograms=search.histograms,
                totals=search.totals,
                block_pairs=search.block_pairs,
                ranked=search.ranked,
            )
            fill_pairs(fit, tree_search, output, signed(0), n_rows)
            fill_root(growth.table, tree_search, growth.rows[:n_members])
            set_branch(
                growth.stack[0],
                next_node,
                signed(0),
                n_members,
                n_members,
                n_rows,
                signed(0),
                seeds[at] + output,
            )
            roots[tree], tree = next_node, tree + 1
            _, next_node = grow(growth, None, tree_search, signed(1), next_node + 1, signed(_UNLIMITED_ROWS))
        losses[at] = end_round(fit)
    return next_node


@kernel
def draw_rows(fit: Fit, seed: int, rows: Ints) -> int:
    """Fill `rows` with a subsample of the training rows, then all the other rows. Return the sample's size.

    The sample ascends from the front and the others from the back. If 0, 2 and 3 are drawn: [0 2 3 | 5 4 1].
    """
    trains, cutoff, last = fit.trains, signed(fit.subsample * 2**31), unsigned(len(rows) - 1)
    n_members = unsigned(0)
    for row in range(unsigned(len(rows))):
        rows[n_members] = rows[last - (row - n_members)] = row  # branchless: write both ends, advance one
        drawn = fit.subsample == 1 or scramble(seed + signed(row)) & (2**31 - 1) < cutoff
        n_members += unsigned(trains[row] & drawn)
    return signed(n_members)


@kernel
def fill_pairs(fit: Fit, search: BinnedSplitSearch, output: int, start: int, stop: int) -> None:
    """Set `search.pairs[start:stop]` to the rows' residuals and hessians, for squared error or log loss."""
    target, weights, scores, total_odds = fit.target, fit.weights, search.scores, fit.total_odds
    pairs, label = search.pairs, 1 if fit.n_classes == 2 else output
    for row in range(unsigned(start), unsigned(stop)):
        if fit.n_classes:
            probability = scores[row] / (1 + scores[row] if fit.n_classes == 2 else total_odds[row])
            residual, hessian = (target[row] == label) - probability, probability * (1 - probability)
        else:
            residual, hessian = target[row] - scores[row], 1.0
        pairs[row, RESIDUAL] = signed(residual * weights[row] * fit.residual_scale)
        scaled_hessian = signed(hessian * weights[row] * fit.hessian_scale + 0.5)
        pairs[row, HESSIAN] = (scaled_hessian << search.newton.count_bits) + 1  # a row count of 1


@kernel
def fill_root(table: BinnedTable, search: BinnedSplitSearch, members: Ints) -> None:
    """Build the root's histogram. Unlike `fill_histogram`, this can be called from Python."""
    fill_histogram(table, search, members, signed(0))


@kernel
def end_round(fit: Fit) -> float:
    """Clip the odds and recompute `total_odds`. Return the weighted sum of the held-out rows' losses."""
    target, scores, total_odds = fit.target, fit.scores, fit.total_odds
    if fit.n_classes:
        for output in range(len(scores)):
            for row in range(len(target)):
                scores[output, row] = min(max(scores[output, row], 1 / _MAX_ODDS), _MAX_ODDS)
            for row in range(len(total_odds)):
                total_odds[row] = scores[output, row] + (total_odds[row] if output else 0.0)
    total = 0.0
    for row in fit.held_out:
        if fit.n_classes > 2:
            loss = np.log(total_odds[row] / scores[int(target[row]), row])
        elif fit.n_classes:
            loss = np.log((1 + scores[0, row]) / (scores[0, row] if target[row] else 1.0))
        else:
            loss = (target[row] - scores[0, row]) ** 2
        total += fit.weights[row] * loss
    return total
