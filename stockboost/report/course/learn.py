"""The report of `learn`: the stumps, what was tried, and what to expect."""

from dataclasses import asdict, replace
from pathlib import Path

from stockboost.course.choosing import CLEAR_LEAD, GOOD_FIT, Choice
from stockboost.course.days import DIRECTIONS
from stockboost.course.ensemble import Options
from stockboost.course.source import Source
from stockboost.evaluation.intervals import wilson_interval
from stockboost.evaluation.metrics import confusion_matrix, majority
from stockboost.messages import counted
from stockboost.report.charts import confusion_chart
from stockboost.report.course.charts import Curve, curves_chart, influence_chart, years_chart
from stockboost.report.course.stumps import basket_tables, stumps_table
from stockboost.report.document import Chart, Report, Section, Table

FAMILY_NAMES = {"stocks": "single stocks", "tilted": "tilted baskets", "patched": "basket and patches"}
NOT_A_FORECAST = (
    "The answer is about the day whose prices are given. It is not a forecast and cannot be traded."
)


def learn_report(choice: Choice, source: Source, model_path: Path) -> Report:
    days, ensemble = choice.days, choice.ensemble
    right, unseen = ensemble.hits(days)[-1], choice.unseen_hits
    commoner, commoner_share = majority(days.went_up.astype(int))
    low, high = wilson_interval(unseen.mean(), len(unseen))
    size = counted(len(ensemble), "stump")
    verdict = [
        f"Learned {size} from {counted(len(days.tickers), 'stock')}, {days.period}.",
        f"Training days: {right.mean():.1%} right, {right.sum():,} of {len(days):,}. "
        f"Always answering {DIRECTIONS[commoner]} gets {commoner_share:.1%}.",
        f"Unseen days: about {unseen.mean():.1%} (95% interval {low:.1%} to {high:.1%}). "
        f"The earlier days' majority gets {choice.majority_hits.mean():.1%}.",
        NOT_A_FORECAST,
    ]
    stumps, tried = stumps_table(ensemble, days), options_table(choice)
    closing = (
        f"Saved {size} to {model_path}: {right.mean():.1%} on the training days, "
        f"and {low:.0%} to {high:.0%} to be expected on unseen days."
    )
    data = {
        "model": str(model_path),
        "accuracy": right.mean(),
        "majority": commoner_share,
        "unseen": {"accuracy": unseen.mean(), "interval": [low, high], "days": len(unseen)},
        "options": asdict(choice.chosen.options),
        "tried": [
            {**asdict(c.options), "stumps": c.stumps, "training": c.training_accuracy, "validation": score}
            for c, score in zip(choice.candidates, choice.validation, strict=True)
        ],
        "stumps": [
            dict(zip(["number", "rule", "error", "weight", "accuracy"], r, strict=True)) for r in stumps.rows
        ],
    }
    sections: list[Section] = [
        *_charts(choice),
        stumps,
        *basket_tables(ensemble),
        tried,
        _reason(choice),
        _method(choice),
        closing,
    ]
    return Report("Stumps learned", verdict, sections, data, stumps, source.described(days))


def option_name(options: Options) -> str:
    literal = ", literal update" * (options.update == "literal")
    return f"{FAMILY_NAMES[options.family]} at rate {options.learning_rate:g}{literal}"


def options_table(choice: Choice) -> Table:
    """A row a run of boosting; a validation score for each size at which it was judged."""
    rows: dict[Options, list] = {}
    for candidate, score in zip(choice.candidates, choice.validation, strict=True):
        options = candidate.options
        run = [
            FAMILY_NAMES[options.family],
            options.learning_rate,
            candidate.stumps,
            candidate.training_accuracy,
        ]
        rows.setdefault(options, run).append(score)
    _, *cut_short = dict.fromkeys(candidate.size for candidate in choice.candidates)
    scores = ["validation", *(f"with only {size}" for size in cut_short)]
    return Table(
        "Options tried, in order of preference",
        ["features", "rate", "stumps", "training", *scores],
        list(rows.values()),
        dict.fromkeys(["training", *scores], ".1%"),
    )


def _reason(choice: Choice) -> str:
    chosen = choice.chosen
    fitting = [candidate for candidate in choice.candidates if candidate.training_accuracy >= GOOD_FIT]
    fit = f"gets at least {GOOD_FIT:.0%} of the training days right"
    smallest = "the fewest stumps within a standard error of the best on validation"
    behind = f"{CLEAR_LEAD} standard errors behind another on validation"
    if chosen.training_accuracy >= GOOD_FIT:
        why = f"the first option that {fit} and is not {behind}"
    elif fitting:
        why = f"{smallest}, since each option that {fit} is {behind}"
    else:
        why = f"{smallest}, since no option {fit}"
    return f"Chose {option_name(chosen.options)} with {counted(chosen.stumps, 'stump')}: {why}."


def _method(choice: Choice) -> str:
    return (
        f"Validation answers the last {len(choice.validation_days):,} days in blocks, each from the days "
        "before it. For the estimate on unseen days, the features and this choice were made afresh for every "
        "block."
    )


def _charts(choice: Choice) -> list[Chart]:
    days, ensemble = choice.days, choice.ensemble
    curves = {
        "training days": Curve.from_none_on(ensemble.hits(days).mean(axis=1)),
        "unseen days (validation)": Curve.from_none_on(choice.validation_curve),
    }
    actual = choice.validation_days.went_up
    confusion = confusion_matrix(actual.astype(int), (actual == choice.unseen_hits).astype(int), 2)
    years = {"learn": choice.unseen_hits, "the earlier days' majority": choice.majority_hits}
    on_unseen = f"On the unseen days, {choice.validation_days.period}."
    return [
        curves_chart({"": curves}),
        influence_chart(ensemble),
        replace(confusion_chart(DIRECTIONS, confusion), note=on_unseen),
        years_chart(choice.validation_days, years, on_unseen),
    ]
