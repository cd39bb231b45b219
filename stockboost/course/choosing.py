"""How `learn` chooses its options, and how it estimates the result on days that it has not seen.

The days are split in time order: train on all days before a block, test on the block, move on. Every fold
refits the baskets. A year holds too few days to rank close rivals, so validation only overrules the order of
preference when the evidence is strong.

For the estimate, each block is answered by the candidate that this same rule picks from the blocks before
it. No day has a say in the choice that is scored on it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.course.days import Days
from stockboost.course.ensemble import Ensemble, Options, Update, fit_ensemble
from stockboost.course.features import FAMILIES
from stockboost.errors import StockboostError
from stockboost.evaluation.folds import Fold, walk_forward
from stockboost.progress import progress

#: The families and their learning rates, in order of preference.
RATES = {"patched": (1.5, 1.25), "tilted": (0.5, 1.0), "stocks": (0.5, 1.0)}
#: The numbers of stumps tried. None is as many as it takes to fit every training day.
SIZES = (None, 10, 1)
#: The training accuracy that counts as fitting the days.
GOOD_FIT = 0.99
#: Standard errors by which a rival must win. With a dozen rivals, 2 would often be reached by luck.
CLEAR_LEAD = 3
LEAST_DAYS = 10

_FOLDS = 4
_FIRST_TRAINING_SHARE = 0.4


@dataclass(frozen=True)
class Wishes:
    """What the user has settled. The rest is chosen."""

    stocks_only: bool = False
    rounds: int | None = None
    learning_rate: float | None = None
    update: Update = "halved"

    def options(self) -> list[Options]:
        # Half the learning rate would undo the literal rule, which the handout gives at full rate.
        fixed = self.learning_rate or (1.0 if self.update == "literal" else None)
        return [
            Options(family, rate, self.update)
            for family in (["stocks"] if self.stocks_only else RATES)
            for rate in ([fixed] if fixed else RATES[family])
        ]


class Candidate(NamedTuple):
    options: Options
    size: int | None
    #: The whole run of boosting, of which the candidate is the first `stumps`.
    run: Ensemble
    stumps: int
    training_accuracy: float


@dataclass(frozen=True)
class Choice:
    days: Days
    candidates: list[Candidate]
    chosen: Candidate
    #: The chosen stumps, fitted on all the days.
    ensemble: Ensemble
    validation_days: Days
    #: Accuracy on those days: of each candidate, and of the chosen options at 0, 1, 2... stumps.
    validation: Floats
    validation_curve: Floats
    #: Which of those days the choosing rule got right, and the majority of the days before them.
    unseen_hits: Bools
    majority_hits: Bools


def choose(days: Days, wishes: Wishes = Wishes()) -> Choice:
    """Fit every candidate on `days`, and pick one."""
    _check_learnable(days)
    candidates = _fit_candidates(days, wishes)
    first_test = math.ceil(_FIRST_TRAINING_SHARE * len(days))
    folds = walk_forward(len(days), first_test, step=math.ceil((len(days) - first_test) / _FOLDS))

    record = np.empty((len(candidates), 0), bool)
    blocks, unseen_hits = [], []
    for fold in progress(folds, "Validating"):
        rivals, block = _fit_candidates(days.take(fold.train), wishes), days.take(fold.test)
        hits = np.array([rival.run.hits(block)[rival.stumps] for rival in rivals])
        unseen_hits.append(hits[_pick(rivals, record)])  # before the record learns of this block
        record = np.hstack([record, hits])
        blocks.append((rivals, block))

    best = _pick(candidates, record)
    chosen = candidates[best]
    if not chosen.stumps:
        raise StockboostError(
            f"No stump does better than chance from {days.period}. Use more days or stocks."
        )
    curves = [rivals[best].run.hits(block, up_to=chosen.stumps) for rivals, block in blocks]
    return Choice(
        days,
        candidates,
        chosen,
        ensemble=chosen.run.first(chosen.stumps),
        validation_days=days.take(slice(first_test, None)),
        validation=record.mean(axis=1),
        validation_curve=np.hstack(curves).mean(axis=1),
        unseen_hits=np.concatenate(unseen_hits),
        majority_hits=majority_hits(days, folds),
    )


def majority_hits(days: Days, folds: list[Fold]) -> Bools:
    """Which test days a model gets right that always gives the commoner answer of its training days."""
    went_up = days.went_up
    return np.concatenate([went_up[fold.test] == (went_up[fold.train].mean() > 0.5) for fold in folds])


def _fit_candidates(days: Days, wishes: Wishes) -> list[Candidate]:
    offers = {family: FAMILIES[family](days) for family in {options.family for options in wishes.options()}}
    candidates = []
    for options in wishes.options():
        run = fit_ensemble(days, offers[options.family], options, wishes.rounds)
        accuracy = run.hits(days).mean(axis=1)
        for size in [wishes.rounds] if wishes.rounds else SIZES:
            stumps = min(size or len(run), len(run))
            candidates.append(Candidate(options, size, run, stumps, float(accuracy[stumps])))
    return candidates


def _pick(candidates: list[Candidate], record: Bools) -> int:
    """The first candidate that fits its training days and that none clearly beats.

    Failing that, the one with the fewest stumps of those within a standard error of the best.
    `record` is (candidates, days): who got which validation day right.
    """
    for at, candidate in enumerate(candidates):
        if candidate.training_accuracy >= GOOD_FIT and lead_over(record, record[at]).max() < CLEAR_LEAD:
            return at
    best = record[record.sum(axis=1).argmax()]
    ranks = [
        (not c.stumps, lead_over(best, hits) > 1, c.stumps)
        for c, hits in zip(candidates, record, strict=True)
    ]
    return ranks.index(min(ranks))


def lead_over(hits: Bools, rival_hits: Bools) -> Floats:
    """The lead in standard errors, by the sign test: only the days on which the two differ count."""
    won, lost = (hits & ~rival_hits).sum(axis=-1), (~hits & rival_hits).sum(axis=-1)
    return (won - lost) / np.sqrt(np.maximum(won + lost, 1))


def _check_learnable(days: Days) -> None:
    if len(days) < LEAST_DAYS:
        raise StockboostError(
            f"Learning needs at least {LEAST_DAYS} days, and {days.period} has {len(days)}. "
            "Widen --from and --to, or give longer files."
        )
    if (days.went_up == days.went_up[0]).all():
        raise StockboostError(
            f"The index rose on {'every' if days.went_up[0] else 'no'} day from {days.period}, so there is "
            "only one class. Learning needs at least two: check --index, or use more days."
        )
