"""One fit of gradient boosting, which grows its trees a block of rounds at a time."""

from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine import rounds
from stockboost.engine.binned_search import ROWS_PER_BLOCK, BinnedSplitSearch, Newton
from stockboost.engine.grower import (
    empty_nodes,
    grow_tree_on_threads,
    max_nodes,
    new_growth,
    root_branch,
)
from stockboost.engine.growth import Growth, NodeArrays
from stockboost.engine.splits import BinnedTable, Limits
from stockboost.threads import core_count, in_parallel

#: The smallest sum of hessians in a child, and the largest step in log-odds. Without them, Newton's method
#: overshoots without bound where a rare class has been given a tiny probability.
_MIN_HESSIAN, _MAX_LOG_ODDS_STEP = 1e-3, 10.0
#: See `Newton.category_l2`.
_CATEGORY_L2 = 10.0
#: Starting log-odds are clipped to this, so that their exponentials are finite.
_MAX_LOG_ODDS = 200


class Problem(NamedTuple):
    """The training data, which all the fits of a model share."""

    table: BinnedTable
    #: Class numbers, or values of mean 0 and variance 1.
    target: Floats
    n_classes: int
    weights: Floats  #: (rows,) with mean 1
    set_bytes: int  #: the size of a bitset of categories


class TreeRule(NamedTuple):
    """The hyperparameters of each tree."""

    limits: Limits
    learning_rate: float
    l2: float
    subsample: float
    cuts: int  #: about how many of a column's cuts each node tries


class Block(NamedTuple):
    """The trees of several consecutive rounds. `nodes.left` counts from each tree's own root."""

    nodes: NodeArrays
    sizes: Ints  #: (trees,) the number of nodes in each
    #: (rounds,) after each round, the weighted sum of the held-out rows' losses.
    losses: Floats


class Booster:
    def __init__(self, problem: Problem, rule: TreeRule, scores: Floats, train: Ints, held_out: Ints) -> None:
        """`scores` are the (outputs, rows) values or log-odds to start from."""
        n_rows, n_classes = len(problem.target), problem.n_classes
        count_bits = n_rows.bit_length()
        # Fixed-point scales that keep sums under 2**63. A sum over all rows needs `count_bits` more bits than
        # one row. Hessians give up as many again to the packed row count; residuals keep 11 for large values.
        residual_scale, hessian_scale = 2.0 ** (52 - count_bits), 2.0 ** (62 - 2 * count_bits)
        trains = np.zeros(n_rows, bool)
        trains[train] = True
        if n_classes:
            scores = np.exp(scores.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS), order="C")
        else:
            scores = np.array(scores, order="C")
        self._problem, self._limits = problem, rule.limits
        self._fit = rounds.Fit(
            problem.target,
            problem.weights,
            n_classes,
            scores,
            scores.sum(axis=0) if n_classes > 2 else np.empty(0),
            trains,
            held_out.astype(np.uint32),
            rule.subsample,
            residual_scale,
            hessian_scale,
        )
        self._newton = Newton(
            count_bits=count_bits,
            l2=rule.l2 * hessian_scale,
            min_hessian=max(_MIN_HESSIAN * hessian_scale, 1.0),
            category_l2=_CATEGORY_L2 * hessian_scale,
            step_unit=hessian_scale / residual_scale,
            max_step=_MAX_LOG_ODDS_STEP if n_classes else np.inf,
            learning_rate=rule.learning_rate,
            as_odds=n_classes > 0,
            cuts=rule.cuts,
        )

    def loss(self) -> float:
        """The weighted sum of the held-out rows' losses."""
        return rounds.end_round(self._fit)

    def grow(self, columns: Ints, seeds: Ints) -> Block:
        """Run one round for each seed on this thread. `columns` (trees, width) is what each tree may use."""
        growth, search = self._workspace(columns, n_trees=len(columns))
        roots, losses = np.empty(len(columns), np.int64), np.empty(len(seeds))
        used = rounds.boost_rounds(self._fit, growth, search, columns, seeds, roots, losses)
        nodes = NodeArrays._make([array[:used].copy() for array in growth.nodes])
        sizes = np.diff(roots, append=used)
        nodes.left[:] -= roots.repeat(sizes) * (nodes.feature >= 0)
        return Block(nodes, sizes, losses)

    def grow_on_threads(self, columns: Ints, seeds: Ints, jobs: int | None) -> Block:
        """The same trees as `grow` gives, with all threads working on each."""
        fit, (growth, search) = self._fit, self._workspace(columns, n_trees=1)
        trees: list[NodeArrays] = []
        losses = []
        for seed in seeds.tolist():
            for output, scores in enumerate(fit.scores):
                n_members = rounds.draw_rows(fit, seed, growth.rows)
                search = search._replace(scores=scores, columns=columns[len(trees)])
                self._fill_root(search, output, growth.rows[:n_members], jobs)
                root = root_branch(search, n_members, len(growth.rows), seed + output)
                trees.append(grow_tree_on_threads(growth, root, columns.shape[1], jobs))
            losses.append(rounds.end_round(fit))
        nodes = NodeArrays._make(map(np.concatenate, zip(*trees, strict=True)))
        return Block(nodes, np.array([len(tree.feature) for tree in trees]), np.array(losses))

    def _fill_root(self, search: BinnedSplitSearch, output: int, members: Ints, jobs: int | None) -> None:
        """Compute gradients and the root's histogram, a slice of rows per thread. `members` is sorted."""
        parts = core_count(jobs)
        row_edges = np.linspace(0, len(search.pairs), parts + 1).astype(int).tolist()
        member_edges = members.searchsorted(np.array(row_edges, members.dtype))

        def fill_part(part: int) -> BinnedSplitSearch:
            part_search = search.for_branch(0, 0, positions=1)
            rounds.fill_pairs(self._fit, part_search, output, row_edges[part], row_edges[part + 1])
            part_members = members[member_edges[part] : member_edges[part + 1]]
            rounds.fill_root(self._problem.table, part_search, part_members)
            return part_search

        filled = list(in_parallel(fill_part, range(parts), jobs))
        search.histograms[0] = sum(part_search.histograms[0] for part_search in filled)
        search.totals[0] = sum(part_search.totals[0] for part_search in filled)

    def _workspace(self, columns: Ints, n_trees: int) -> tuple[Growth, BinnedSplitSearch]:
        table, n_rows = self._problem.table, len(self._problem.target)
        nodes = empty_nodes(n_trees * max_nodes(n_rows, self._limits), 1, self._problem.set_bytes)
        growth = new_growth(table, self._limits, nodes, *np.empty((2, n_rows), np.uint32))
        # An odd width keeps the first bins of different columns out of the same cache sets.
        positions, width = len(growth.stack), (int(table.used.max()) + 1) | 1
        return growth, BinnedSplitSearch(
            self._newton,
            pairs=np.empty((n_rows, 2), np.int64),
            scores=self._fit.scores[0],
            columns=columns[0],
            histograms=np.empty((positions, columns.shape[1], width, 2), np.int64),
            totals=np.empty((positions, 2), np.int64),
            block_pairs=np.empty((ROWS_PER_BLOCK, 2), np.int64),
            ranked=np.empty((width, 2), np.int64),
        )
