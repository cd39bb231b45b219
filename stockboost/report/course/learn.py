"""The report of `learn`, on one screen: the verdict, the first stumps, the stocks, and what was tried."""

from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

from stockboost.course.choosing import CLEAR_LEAD, FEW_STUMPS, Choice, lead_over
from stockboost.course.days import DIRECTIONS
from stockboost.course.fitting import MOST_STUMPS, BoostingOptions
from stockboost.course.model import hits, hits_by_size, inputs_of, stumps_of, vote_shares
from stockboost.course.selection import DaySelection
from stockboost.course.trace import trace
from stockboost.evaluation.intervals import Z_95, wilson_interval
from stockboost.evaluation.metrics import majority
from stockboost.messages import counted
from stockboost.report.charts import short
from stockboost.report.course.charts import Curve, curves_chart, margins_chart, shares_chart
from stockboost.report.course.model import (
    FEATURE_NAMES,
    NOT_A_FORECAST,
    SHARES_TITLE,
    baskets_table,
    by_net_share,
    option_name,
    shares_note,
    shares_table,
    stumps_table,
)
from stockboost.report.course.trace import trace_data, trace_sections
from stockboost.report.course.trace_charts import bound_chart, threshold_chart, weights_chart
from stockboost.report.document import Listing, Report, Section, Table
from stockboost.report.text import wrap

_STUMPS_PRINTED, _STOCKS_PRINTED, _STOCKS_A_COLUMN = 10, 30, 10
_STOPPED_AT_LIMIT = (
    f"Boosting stopped at {MOST_STUMPS} stumps, with training days still wrong. --rounds sets the number."
)


def learn_report(
    choice: Choice, selection: DaySelection, saved_to: Path | None, *, with_trace: bool
) -> Report:
    model, days, unseen = choice.model, choice.days, choice.unseen_hits
    by_size = hits_by_size(model, days)
    right, accuracy = by_size[-1], by_size.mean(axis=1)
    commoner, commoner_share = majority(days.went_up.astype(int))
    low, high = wilson_interval(unseen.mean(), len(unseen))
    rules = "one-threshold rule, a stump," if len(accuracy) == 1 else "one-threshold rules, or stumps,"
    verdict = [
        f"Learned {len(accuracy):,} {rules} from {counted(len(days.tickers), 'stock')}, {days.period}.",
        f"Training days: {right.mean():.1%} right, {right.sum():,} of {len(days):,}. "
        f"Always answering {DIRECTIONS[commoner]} gets {commoner_share:.1%}.",
        f"Unseen days: about {unseen.mean():.1%} (95% interval {low:.1%} to {high:.1%}). "
        f"The earlier days' majority gets {choice.majority_hits.mean():.1%}.",
        NOT_A_FORECAST,
    ]

    stumps, traced = stumps_table(model, accuracy), cache(lambda: trace(choice))
    curves = {
        "training days": Curve.of_every_size(accuracy),
        "unseen days (validation)": Curve.of_every_size(choice.validation_curve),
    }
    first_stumps, other_stumps = _split(stumps)
    sections: list[Section] = [
        _terms(choice),
        first_stumps,
        threshold_chart(choice, traced),
        weights_chart(choice, traced),
        bound_chart(choice, traced, 1 - accuracy),
        margins_chart(model, days),
        curves_chart({"": curves}),
        _shares(choice),
        shares_chart(model),
        *([replace(baskets_table(model), page_only=True)] if inputs_of(model).baskets else []),
        _options_table(choice),
        *_cost_of_fitting(choice),
        *([_STOPPED_AT_LIMIT] if _stopped_at_limit(choice) else []),
        *other_stumps,
        *(trace_sections(choice, traced(), accuracy) if with_trace else []),
        _closing(saved_to),
    ]
    data = {
        "model": saved_to and str(saved_to),
        "accuracy": right.mean(),
        "majority": commoner_share,
        "unseen": {"accuracy": unseen.mean(), "interval": [low, high], "days": len(unseen)},
        "options": _options_data(choice.chosen.options),
        "tried": [
            _options_data(options)
            | {
                "stumps": len(stumps_of(tried)),
                "training": hits(tried, days).mean(),
                "validation": later.mean(),
            }
            for (options, _, tried), later in zip(choice.candidates, choice.validation, strict=True)
        ],
        "stumps": [
            dict(zip(["number", "rule", "error", "weight", "accuracy"], r, strict=True)) for r in stumps.rows
        ],
        "shares": [
            dict(zip(["stock", "share", "own_stumps", "through_basket", "net"], row, strict=True))
            for row in shares_table(model).rows
        ],
        **({"trace": trace_data(choice, traced())} if with_trace else {}),
    }
    return Report("Stumps learned", verdict, sections, data, stumps, selection.described(days))


def _terms(choice: Choice) -> str:
    basket = "The basket is a weighted sum of the returns, fitted to track the index. "
    return (
        "Up means that the index closed above its open. A stock's return is its close / open - 1. "
        + (basket if choice.chosen.options.features == "all" else "")
        + "Each stump votes with its weight, and the heavier side wins. AdaBoost adds one stump a round, "
        "then makes the days that it got wrong count for more. A stump's weighted error is the part of the "
        "days, so counted, that it gets wrong, and its weight is log((1 - error) / error) times a learning "
        "rate."
    )


def _split(stumps: Table) -> tuple[Table, list[Table]]:
    """The first stumps, and for the page any others."""
    if len(stumps.rows) <= _STUMPS_PRINTED:
        return stumps, []
    first = replace(stumps, title=f"The first {_STUMPS_PRINTED} stumps", rows=stumps.rows[:_STUMPS_PRINTED])
    others = replace(stumps, title="The other stumps", rows=stumps.rows[_STUMPS_PRINTED:], page_only=True)
    return first, [others]


def _shares(choice: Choice) -> Listing:
    """In columns of ten stocks, side by side."""
    tickers, shares = choice.days.tickers, vote_shares(choice.model)
    order = by_net_share(shares, _STOCKS_PRINTED)
    cells = [f"{short(tickers[at], 8):<8}{shares.net[at]:+7.1%}{shares.total[at]:9.1%}" for at in order]
    rows = [cells[at::_STOCKS_A_COLUMN] for at in range(min(len(cells), _STOCKS_A_COLUMN))]
    heading = [f"{'stock':<8}{'net':>7}{'share':>9}"] * len(rows[0])
    lines = [(" " * 10).join(row) for row in [heading, *rows]]
    some = f" (the {len(order)} farthest from 0)" if len(tickers) > len(order) else ""
    return Listing(SHARES_TITLE + some, [*lines, *wrap(shares_note(choice.model)).splitlines()])


def _options_table(choice: Choice) -> Table:
    """A row for each run of boosting, with a score on unseen days for each size at which it was judged."""
    rows: dict[BoostingOptions, list] = {}
    for (options, _, model), later in zip(choice.candidates, choice.validation, strict=True):
        fit = [len(stumps_of(model)), hits(model, choice.days).mean()]
        run = [FEATURE_NAMES[options.features], options.learning_rate, *fit]
        rows.setdefault(options, run).append(later.mean())
    scores = ["unseen days", f"unseen, {FEW_STUMPS} stumps"][: len(choice.candidates) // len(rows)]
    chosen = f"{option_name(choice.chosen.options)} with {counted(len(stumps_of(choice.model)), 'stump')}"
    return Table(
        "Options tried, in order of preference",
        ["features", "rate", "stumps", "training days", *scores],
        list(rows.values()),
        dict.fromkeys(["training days", *scores], ".1%"),
        note=f"The unseen days are the last {len(choice.validation_days):,}. They are answered in blocks, "
        f"each by stumps learned from earlier days only. Chose {chosen}, the first option that no other "
        f"beats clearly (by {CLEAR_LEAD} standard errors). The estimate at the top repeats that choice "
        "before each block.",
    )


def _cost_of_fitting(choice: Choice) -> list[str]:
    """Boosting until every training day is right, against stopping early, with the chosen options."""
    tried = [at for at, rival in enumerate(choice.candidates) if rival.options == choice.chosen.options]
    longest = choice.candidates[tried[0]].model
    if len(tried) == 1 or len(stumps_of(longest)) <= FEW_STUMPS:
        return []
    full, few = choice.validation[tried]
    points = 100 * (few.mean() - full.mean())
    going_on = "Fitting every day" if hits(longest, choice.days).all() else "Boosting to the end"
    change = f"{'costs' if points >= 0 else 'gains'} {abs(points):.1f} points"
    noise = ": within noise" if abs(lead_over(full, few)) <= Z_95 else ""
    return [f"{going_on} {change} on unseen days against stopping at {FEW_STUMPS} stumps{noise}."]


def _stopped_at_limit(choice: Choice) -> bool:
    at_limit = choice.chosen.limit is None and len(stumps_of(choice.model)) == MOST_STUMPS
    return at_limit and not hits(choice.model, choice.days).all()


def _closing(saved_to: Path | None) -> str:
    if saved_to is None:
        return "The stumps are not in a file yet: save(FILE) writes them."
    return f"Saved to {saved_to}. `stockboost show {saved_to}` prints the whole model."


def _options_data(options: BoostingOptions) -> dict[str, Any]:
    return {"family": options.features, **asdict(options)}
