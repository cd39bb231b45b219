"""The report of `testtraining`: how saved stumps do on some days."""

from dataclasses import replace
from itertools import compress

from stockboost.arrays import Bools
from stockboost.course.days import DIRECTIONS, Days
from stockboost.course.model import hits_by_size, margins
from stockboost.course.selection import DaySelection
from stockboost.course.training import is_training_day
from stockboost.evaluation.intervals import wilson_interval
from stockboost.evaluation.metrics import confusion_matrix, majority
from stockboost.learners.model import Model
from stockboost.learners.record import TrainingRecord
from stockboost.messages import counted
from stockboost.report.course.charts import Curve, curves_chart, margins_chart, shares_chart, years_charts
from stockboost.report.course.model import model_sections
from stockboost.report.document import Report, Section, Table

_SIZES = (1, 3, 5, 10)
_MISSES_PRINTED = 30


def training_report(model: Model, selection: DaySelection, days: Days) -> Report:
    training, hits, day_margins = model.training, hits_by_size(model, days), margins(model, days.returns)
    right, accuracy = hits[-1], hits.mean(axis=1)
    actual, predicted = days.went_up.astype(int), (day_margins > 0).astype(int)
    confusion = confusion_matrix(actual, predicted, 2)
    commoner, commoner_share = majority(actual)
    sizes = [*(size for size in _SIZES if size < len(accuracy)), len(accuracy)]

    every_day = Table(
        "Every day",
        ["date", "predicted", "actual", "margin", "index_return"],
        [
            (str(date), DIRECTIONS[said], DIRECTIONS[was], margin, move)
            for date, said, was, margin, move in zip(
                days.dates, predicted, actual, day_margins, days.index_returns, strict=True
            )
        ],
    )
    verdict = [
        f"{right.mean():.1%} right: {right.sum():,} of {counted(len(days), 'day')}, {days.period}.",
        f"Always answering {DIRECTIONS[commoner]} gets {commoner_share:.1%}.",
        _what_it_shows(training, days, right),
    ]
    curves = {
        "these days": Curve.of_every_size(accuracy),
        "unseen days, by learn": Curve(list(training.validation), list(training.validation.values())),
    }
    sections: list[Section] = [
        curves_chart({"": curves}),
        Table(
            "Accuracy by number of stumps",
            ["stumps", "these days", "unseen days, by learn"],
            [(size, accuracy[size - 1], training.validation.get(size)) for size in sizes],
            {"these days": ".1%", "unseen days, by learn": ".1%"},
        ),
        margins_chart(model, days),
        Table(
            "Confusion matrix, in days",
            ["index went", *(f"answered {direction}" for direction in DIRECTIONS)],
            [(direction, *counts) for direction, counts in zip(DIRECTIONS, confusion, strict=True)],
        ),
        *years_charts(days, {"the stumps": right, f"always {DIRECTIONS[commoner]}": actual == commoner}),
        _missed(every_day, right),
        shares_chart(model),
        *(replace(table, page_only=True) for table in model_sections(model).values()),
    ]
    data = {
        "accuracy": right.mean(),
        "majority": commoner_share,
        "training_days": is_training_day(training, days).sum(),
        "confusion": {"classes": DIRECTIONS, "counts": confusion},
        "accuracy_by_stumps": {str(size): accuracy[size - 1] for size in sizes},
        "days": [dict(zip(every_day.columns, row, strict=True)) for row in every_day.rows],
    }
    return Report("Saved stumps, scored", verdict, sections, data, every_day, selection.described(days))


def _what_it_shows(training: TrainingRecord, days: Days, right: Bools) -> str:
    unseen = right[~is_training_day(training, days)]
    if not unseen.size:
        assert training.score and training.score.value is not None
        low, high = wilson_interval(training.score.value, training.score.rows)
        return (
            f"These are training days. On unseen days, learn estimated {training.score.value:.1%} "
            f"(95% interval {low:.1%} to {high:.1%})."
        )
    low, high = wilson_interval(unseen.mean(), len(unseen))
    interval = f"95% interval {low:.1%} to {high:.1%}"
    if unseen.size == right.size:
        return f"None of these is a training day. The accuracy has a {interval}."
    return (
        f"Training days among them: {len(right) - len(unseen):,}. "
        f"The other {len(unseen):,} are {unseen.mean():.1%} right ({interval})."
    )


def _missed(every_day: Table, right: Bools) -> Table:
    missed = list(compress(every_day.rows, ~right))
    more = len(missed) - _MISSES_PRINTED
    return Table(
        "Days missed",
        ["date", "answered", "index went", "margin", "index move"],
        missed[:_MISSES_PRINTED],
        {"margin": "+.1%", "index move": "+.2%"},
        note=f"And {more:,} more: --format csv lists every day." if more > 0 else "",
    )
