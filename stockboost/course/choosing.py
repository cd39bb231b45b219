"""How `learn` chooses its options, and how it estimates the result on days that it has not seen.

The days are split in time order: train on all days before a block, test on the block, move on. Every fold
refits the basket. A year holds too few days to rank close rivals, so validation overrules the order of
preference only when the evidence is strong.

For the estimate, each block is answered by the candidate that this same rule picks from the blocks before
it. No day has a say in the choice that is scored on it.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.checks import check_choice, check_number
from stockboost.course.days import Days
from stockboost.course.fitting import BoostingOptions, Features, Update, fit_stumps, no_better_than_chance
from stockboost.course.model import first_stumps, hits, hits_by_size, stumps_of
from stockboost.errors import StockboostError
from stockboost.evaluation.folds import Fold, walk_forward
from stockboost.learners.model import Model
from stockboost.progress import progress

#: In order of preference.
LEARNING_RATES = (0.5, 1.0)
#: Besides fitting every training day, each run of boosting is tried with only this many stumps.
FEW_STUMPS = 10
#: Standard errors by which a rival must win. With seven rivals, 2 would often be reached by luck.
CLEAR_LEAD = 3
LEAST_DAYS = 10

_FOLDS = 4
_FIRST_TRAINING_SHARE = 0.4


@dataclass(frozen=True)
class Overrides:
    """What the user has fixed. The rest is chosen."""

    features: Features = "all"
    rounds: int | None = None
    learning_rate: float | None = None
    update: Update = "halved"

    def __post_init__(self) -> None:
        check_choice("features", self.features, get_args(Features))
        check_choice("update", self.update, get_args(Update))
        if self.rounds is not None:
            check_number("rounds", self.rounds, 1, 10_000, whole=True)
        if self.learning_rate is not None:
            check_number("learning_rate", self.learning_rate, 0.001, 1)

    def options(self) -> list[BoostingOptions]:
        """What is left to try, in order of preference."""
        # Half the learning rate would undo the literal rule, which the handout gives at full rate.
        rate = self.learning_rate or (1.0 if self.update == "literal" else None)
        feature_sets: list[Features] = ["all", "stocks"] if self.features == "all" else ["stocks"]
        return [
            BoostingOptions(features, float(learning_rate), self.update)
            for features in feature_sets
            for learning_rate in ([rate] if rate else LEARNING_RATES)
        ]


class CandidateModel(NamedTuple):
    options: BoostingOptions
    #: The most stumps that it may have. None is as many as fit every training day.
    limit: int | None
    model: Model


@dataclass(frozen=True)
class Choice:
    days: Days
    #: Fitted on all the days, in order of preference.
    candidates: list[CandidateModel]
    chosen: CandidateModel
    validation_days: Days
    #: (candidates, validation days): who got which day right, having learned from earlier days.
    validation: Bools
    #: The chosen options' accuracy on those days with 1, 2, 3... stumps.
    validation_curve: Floats
    #: Which of those days the choosing rule got right, and the majority of the days before them.
    unseen_hits: Bools
    majority_hits: Bools

    @property
    def model(self) -> Model:
        return self.chosen.model


def choose(days: Days, overrides: Overrides = Overrides()) -> Choice:
    """Fit every candidate on `days`, and pick one."""
    _check_learnable(days)
    if len(days.tickers) == 1:  # a basket would only be that stock under another name
        overrides = replace(overrides, features="stocks")
    candidates = _fit_candidates(days, overrides)
    first_test = math.ceil(_FIRST_TRAINING_SHARE * len(days))
    folds = walk_forward(len(days), first_test, step=math.ceil((len(days) - first_test) / _FOLDS))

    validation = np.empty((len(candidates), 0), bool)
    blocks, unseen_hits = [], []
    for fold in progress(folds, "Validating"):
        rivals, block = _fit_candidates(days.take(fold.train), overrides), days.take(fold.test)
        block_hits = np.array([hits(rival.model, block) for rival in rivals])
        unseen_hits.append(block_hits[pick(validation)])  # picked before this block counts
        validation = np.hstack([validation, block_hits])
        blocks.append((rivals, block))

    best = pick(validation)
    stumps = stumps_of(candidates[best].model)
    if all(stump.is_constant for stump in stumps):
        raise no_better_than_chance(days)
    curves = [hits_by_size(rivals[best].model, block, range(1, len(stumps) + 1)) for rivals, block in blocks]
    return Choice(
        days,
        candidates,
        candidates[best],
        validation_days=days.take(slice(first_test, None)),
        validation=validation,
        validation_curve=np.hstack(curves).mean(axis=1),
        unseen_hits=np.concatenate(unseen_hits),
        majority_hits=majority_hits(days, folds),
    )


def pick(validation: Bools) -> int:
    """The first candidate that no other clearly beats. There is one: none beats the most accurate."""
    return next(at for at, own in enumerate(validation) if lead_over(validation, own).max() < CLEAR_LEAD)


def lead_over(hits: Bools, rival_hits: Bools) -> Floats:
    """The lead in standard errors, by the sign test: only the days on which the two differ count."""
    won, lost = (hits & ~rival_hits).sum(axis=-1), (~hits & rival_hits).sum(axis=-1)
    return (won - lost) / np.sqrt(np.maximum(won + lost, 1))


def majority_hits(days: Days, folds: list[Fold]) -> Bools:
    """Which test days a model gets right that always gives the commoner answer of its training days."""
    went_up = days.went_up
    return np.concatenate([went_up[fold.test] == (went_up[fold.train].mean() > 0.5) for fold in folds])


def _fit_candidates(days: Days, overrides: Overrides) -> list[CandidateModel]:
    candidates = []
    for options in overrides.options():
        model = fit_stumps(days, options, overrides.rounds)
        candidates.append(CandidateModel(options, overrides.rounds, model))
        if overrides.rounds is None:
            candidates.append(CandidateModel(options, FEW_STUMPS, first_stumps(model, FEW_STUMPS)))
    return candidates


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
