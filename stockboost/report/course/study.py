"""The report of `study`. Its tables, charts and figures have names, by which the discussion asks for them."""

import numpy as np
import pandas as pd

from stockboost.arrays import Bools, Floats
from stockboost.course.basket import BASKET, TUNED_UNTIL
from stockboost.course.choosing import FEW_STUMPS, Overrides, lead_over
from stockboost.course.fitting import BoostingOptions
from stockboost.course.model import hits, inputs_of, stumps_of
from stockboost.course.selection import DaySelection
from stockboost.course.study import FEATURE_SETS, HALVED, LITERAL, LONGEST, USUAL, Outcome, Study
from stockboost.evaluation.intervals import Z_95, wilson_interval
from stockboost.messages import counted
from stockboost.report.course.charts import Curve, curves_chart, stocks_by_year_chart, years_charts
from stockboost.report.course.model import (
    FEATURE_NAMES,
    NOT_A_FORECAST,
    largest,
    largest_first,
    option_name,
    rule,
)
from stockboost.report.document import Chart, Report, Section, Table

_SCORES = {"training year": ".1%", "unseen": ".1%"}


def study_report(study: Study, selection: DaySelection) -> Report:
    found, said = tables(study), figures(study)
    verdict = [
        f"learn gets {said['training']} of its training days right, and {said['unseen']} of "
        f"{said['unseen days']} unseen days (95% interval {said['interval']}).",
        f"With single stocks only, it gets {said['stocks unseen']} of the unseen days. Answering up when the "
        f"stocks rose on average gets {said['mean rule']}, and the training majority {said['majority']}.",
        NOT_A_FORECAST,
    ]
    train, test = study.folds[0]
    method = (
        f"Unseen days: learn on {len(train)} days, answer the next {len(test)}, and move on; "
        f"{counted(len(study.folds), 'window')} cover {study.unseen_days.period}. "
        f"The training year is {study.year.days.period}."
    )
    sections: list[Section] = [method, *charts(study).values(), *found.values()]
    data = {name: [dict(zip(t.columns, row, strict=True)) for row in t.rows] for name, t in found.items()}
    sources = selection.described(study.history)
    return Report("Options for stumps", verdict, sections, data, found["options"], sources)


def figures(study: Study) -> dict[str, str]:
    learned, year = study.learned(), study.year.choices["all"]
    unseen, tickers = learned.unseen_hits, study.history.tickers
    low, high = wilson_interval(unseen.mean(), len(unseen))
    shares = {
        "training": learned.training,
        "unseen": unseen.mean(),
        "few unseen": study.unseen[USUAL["all"]][FEW_STUMPS - 1].mean(),
        "stocks unseen": study.learned("stocks").unseen_hits.mean(),
        "mean rule": study.mean_return_hits.mean(),
        "majority": study.majority_hits.mean(),
        "mean estimate": np.mean([window.choices["all"].unseen_hits.mean() for window, _ in study.windows]),
        "year training": hits(year.model, year.days).mean(),
        "year estimate": year.unseen_hits.mean(),
    }
    basket = inputs_of(study.year.runs[USUAL["all"]]).weights([BASKET])[0]
    return {name: f"{share:.1%}" for name, share in shares.items()} | {
        "interval": f"{low:.1%} to {high:.1%}",
        "unseen days": f"{len(unseen):,}",
        "year stumps": f"{len(stumps_of(year.model)):,}",
        "year holdings": largest(tickers, basket, 6),
    }


def tables(study: Study) -> dict[str, Table]:
    return {
        "options": _options(study),
        "best stump": _best_stump(study),
        "small sets": _small_sets(study),
        "more stumps": _more_stumps(study),
        "update rules": _update_rules(study),
        "differences": _differences(study),
        "stocks": _stocks(study),
        "persistence": _persistence(study),
    }


def charts(study: Study) -> dict[str, Chart]:
    panels = {
        FEATURE_NAMES[features]: {
            "training year": Curve.of_every_size(study.year.training[options]),
            "unseen days": Curve.of_every_size(study.unseen[options].mean(axis=1)),
        }
        for features, options in USUAL.items()
    }
    drawn = {"stumps": curves_chart(panels)}
    if len(study.stocks_by_year) > 1:
        accuracy = {year: stocks.accuracy for year, stocks in study.stocks_by_year.items()}
        drawn["stocks"] = stocks_by_year_chart(study.history.tickers, accuracy)
    rivals = {
        "learn": study.learned().unseen_hits,
        "learn --features stocks": study.learned("stocks").unseen_hits,
        "mean return above 0": study.mean_return_hits,
    }
    for chart in years_charts(study.unseen_days, rivals, "On the unseen days."):
        drawn["years"] = chart
    return drawn


def command(options: BoostingOptions, rounds: int) -> str:
    """The `learn` that fits these stumps."""
    words = ["learn", f"--rounds {rounds}"]
    if options.features != "all":
        words.append(f"--features {options.features}")
    if options.update != "halved":
        words.append(f"--update {options.update}")
    if options != Overrides(options.features, update=options.update).options()[0]:
        words.append(f"--learning-rate {options.learning_rate:g}")
    return " ".join(words)


def _options(study: Study) -> Table:
    outcomes = {
        "the training majority": Outcome(np.nan, np.nan, study.majority_hits),
        "mean return above 0": Outcome(np.nan, np.nan, study.mean_return_hits),
        **{option_name(options): study.fully_fitted(options) for options in reversed(Overrides().options())},
        "learn --features stocks": study.learned("stocks"),
        "learn": study.learned(),
    }
    periods = {"unseen": np.ones(len(study.unseen_days), bool), **_halves(study)}
    return Table(
        "Each option, boosted until it fits its training days",
        ["options", "stumps", "training", *periods],
        [
            (name, stumps, training, *(right[period].mean() for period in periods.values()))
            for name, (stumps, training, right) in outcomes.items()
        ],
        {"stumps": ".0f", **dict.fromkeys(["training", *periods], ".1%")},
        note="Stumps and training accuracy are means over the windows.",
    )


def _halves(study: Study) -> dict[str, Bools]:
    """The unseen days on which the basket's constants were tuned and the others, if there are both."""
    later = study.unseen_days.dates >= np.datetime64(f"{TUNED_UNTIL + 1}-01-01")
    halves = {f"to {TUNED_UNTIL}": ~later, f"from {TUNED_UNTIL + 1}": later}
    return halves if later.any() and not later.all() else {}


def _best_stump(study: Study) -> Table:
    rows = []
    for options in USUAL.values():
        model = study.year.runs[options]
        scores = study.year.training[options][0], study.unseen[options][0].mean()
        rows.append((command(options, 1), rule(model, stumps_of(model)[0]), *scores))
    return Table("The best single stump", ["command", "rule", *_SCORES], rows, _SCORES)


def _small_sets(study: Study) -> Table:
    rows = []
    for size in (3, 5, 10):
        for features in FEATURE_SETS:
            options = study.year.best_options(features, size)
            scores = study.year.training[options][size - 1], study.best_set_hits(features, size).mean()
            rows.append((size, command(options, size), *scores))
    return Table(
        "The best few stumps, each at the learning rate that fits the training year best",
        ["stumps", "command", *_SCORES],
        rows,
        _SCORES,
        note="For the unseen days, each window takes the rate that does best on its own training days.",
    )


def _more_stumps(study: Study) -> Table:
    rows = [
        (
            size,
            command(options, size),
            study.year.training[options][size - 1],
            study.unseen[options][size - 1].mean(),
        )
        for options in USUAL.values()
        for size in (10, 25, 50, 100, LONGEST)
    ]
    return Table("Ten stumps and more", ["stumps", "command", *_SCORES], rows, _SCORES)


def _update_rules(study: Study) -> Table:
    sizes = np.array([1, 2, 3, 5, 10, 25, 50])
    rows = [
        (f"{options.update} update", days, *accuracy[sizes - 1])
        for options in (HALVED, LITERAL)
        for days, accuracy in [
            ("training", study.year.training[options]),
            ("unseen", study.unseen[options].mean(axis=1)),
        ]
    ]
    columns = list(map(str, sizes))
    title = "The two weight updates by number of stumps, on single stocks at rate 1"
    return Table(title, ["options", "days", *columns], rows, dict.fromkeys(columns, ".1%"))


def _differences(study: Study) -> Table:
    learned, stocks = study.learned().unseen_hits, study.learned("stocks").unseen_hits
    pooled, single = study.unseen[USUAL["all"]], study.unseen[USUAL["stocks"]]
    pairs = {
        "learn over mean return above 0": (learned, study.mean_return_hits),
        "learn over learn --features stocks": (learned, stocks),
        "learn over its first stump": (learned, pooled[0]),
        f"learn over its first {FEW_STUMPS} stumps": (learned, pooled[FEW_STUMPS - 1]),
        f"stocks and basket: {LONGEST} stumps over 10": (pooled[LONGEST - 1], pooled[9]),
        "single stocks: 10 stumps over 1": (single[9], single[0]),
        "single stocks: 50 stumps over 10": (single[49], single[9]),
        f"single stocks: {LONGEST} stumps over 50": (single[LONGEST - 1], single[49]),
    }
    return Table(
        "Which differences on unseen days are more than noise",
        ["comparison", "points", "95% margin", "verdict"],
        [(name, *_difference(*pair)) for name, pair in pairs.items()],
        {"points": "+.1f", "95% margin": ".1f"},
        note="By the sign test, on the days where the two answers differ.",
    )


def _difference(right: Bools, rival_right: Bools) -> tuple[float, float, str]:
    points = 100 * (right.mean() - rival_right.mean())
    margin = 100 * Z_95 * np.sqrt(np.sum(right != rival_right)) / len(right)
    return points, margin, "clear" if abs(lead_over(right, rival_right)) > Z_95 else "within noise"


def _stocks(study: Study) -> Table:
    tickers = study.history.tickers
    rows = [
        (
            year,
            largest(tickers, stocks.accuracy, 3),
            ", ".join(tickers[at] for at in largest_first(stocks.basket_weights)[:3]),
        )
        for year, stocks in study.stocks_by_year.items()
    ]
    columns = ["year", "best stumps on one stock", "largest in the basket"]
    return Table("Which stocks move with the index, year by year", columns, rows)


def _persistence(study: Study) -> Table:
    years = list(study.stocks_by_year.values())
    measures = {
        "the accuracy of its own best stump": [year.accuracy for year in years],
        "its weight in the basket": [year.basket_weights for year in years],
        "the vote of its own stumps in learn": [year.own_shares for year in years],
    }
    gaps = {"a year later": 1, "five years later": 5}
    return Table(
        "Does the order of the stocks hold? Mean rank correlation between years",
        ["stocks ranked by", *gaps],
        [
            (name, *(_rank_correlation(values, gap) for gap in gaps.values()))
            for name, values in measures.items()
        ],
        dict.fromkeys(gaps, ".2f"),
        note="1 is the same order, and 0 is no relation.",
    )


def _rank_correlation(years: list[Floats], gap: int) -> float:
    """Spearman's, between each year and the one `gap` later. NaN if there are no two such years."""
    return float(pd.Series(pd.DataFrame(years).T.corr("spearman").to_numpy().diagonal(gap)).mean())
