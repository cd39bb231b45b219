"""The report of `study`. Its tables, charts and figures have names, by which the discussion asks for them."""

from dataclasses import replace

import numpy as np

from stockboost.arrays import Bools
from stockboost.course.baskets import SETTLED_UNTIL
from stockboost.course.choosing import Wishes, lead_over
from stockboost.course.days import DIRECTIONS
from stockboost.course.ensemble import Options
from stockboost.course.source import Source
from stockboost.course.study import HALVED, LITERAL, LONGEST, SMALL_SIZES, USUAL, Result, Study
from stockboost.evaluation.intervals import Z_95, wilson_interval
from stockboost.evaluation.metrics import confusion_matrix
from stockboost.messages import counted
from stockboost.report.charts import confusion_chart
from stockboost.report.course.charts import Curve, curves_chart, influence_chart, years_chart
from stockboost.report.course.learn import FAMILY_NAMES, NOT_A_FORECAST, option_name
from stockboost.report.course.stumps import basket_tables, holdings, sentence, stumps_table
from stockboost.report.document import Chart, Report, Section, Table

_KINDS = {"single stocks": False, "baskets": True}


def study_report(study: Study, source: Source) -> Report:
    found, drawn, said = tables(study), charts(study), figures(study)
    year = study.year.choice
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
        f"The training year is {year.days.period}."
    )
    sections: list[Section] = [
        method,
        *drawn.values(),
        *found.values(),
        stumps_table(year.ensemble, year.days, page_only=True),
        *basket_tables(year.ensemble, page_only=True),
    ]
    data = {name: [dict(zip(t.columns, row, strict=True)) for row in t.rows] for name, t in found.items()}
    return Report(
        "Options for stumps", verdict, sections, data, found["options"], source.described(study.history)
    )


def figures(study: Study) -> dict[str, str]:
    learned, year = study.learned(), study.year.choice
    unseen = learned.unseen_hits
    low, high = wilson_interval(unseen.mean(), len(unseen))
    shares = {
        "training": learned.training,
        "unseen": unseen.mean(),
        "stocks unseen": study.learned(stocks_only=True).unseen_hits.mean(),
        "mean rule": study.mean_return_hits.mean(),
        "majority": study.majority_hits.mean(),
        "mean estimate": np.mean([window.choice.unseen_hits.mean() for window, _ in study.windows]),
        "year training": year.chosen.training_accuracy,
        "year estimate": year.unseen_hits.mean(),
    }
    return {name: f"{share:.1%}" for name, share in shares.items()} | {
        "interval": f"{low:.1%} to {high:.1%}",
        "unseen days": f"{len(unseen):,}",
        "year stumps": f"{len(year.ensemble):,}",
        "year holdings": holdings(year.days.tickers, year.ensemble.weights[0], 6),
    }


def tables(study: Study) -> dict[str, Table]:
    return {
        "options": _options(study),
        "best stump": _best_stump(study),
        "small sets": _small_sets(study),
        "more stumps": _more_stumps(study),
        "update rules": _update_rules(study),
        "differences": _differences(study),
    }


def charts(study: Study) -> dict[str, Chart]:
    days, unseen = study.unseen_days, study.learned().unseen_hits
    panels = {
        FAMILY_NAMES[family]: {
            "training year": Curve.from_none_on(study.year.training[options]),
            "unseen days": Curve.from_none_on(study.unseen_curve(options).mean(axis=1)),
        }
        for family, options in USUAL.items()
    }
    years = {
        "learn": unseen,
        "learn --features stocks": study.learned(stocks_only=True).unseen_hits,
        "mean return above 0": study.mean_return_hits,
    }
    confusion = confusion_matrix(days.went_up.astype(int), (days.went_up == unseen).astype(int), 2)
    return {
        "stumps": curves_chart(panels),
        "influence": influence_chart(study.year.choice.ensemble),
        "confusion": replace(confusion_chart(DIRECTIONS, confusion), note="On the unseen days."),
        "years": years_chart(days, years, "On the unseen days."),
    }


def _options(study: Study) -> Table:
    results = {
        "the training majority": Result(np.nan, np.nan, study.majority_hits),
        "mean return above 0": Result(np.nan, np.nan, study.mean_return_hits),
        **{option_name(options): study.fully_fitted(options) for options in reversed(Wishes().options())},
        "learn --features stocks": study.learned(stocks_only=True),
        "learn": study.learned(),
    }
    periods = {"unseen": np.ones(len(study.unseen_days), bool), **_halves(study)}
    return Table(
        "Each option, boosted until it fits its training days",
        ["options", "stumps", "training", *periods],
        [
            (name, stumps, training, *(hits[period].mean() for period in periods.values()))
            for name, (stumps, training, hits) in results.items()
        ],
        {"stumps": ".0f", **dict.fromkeys(["training", *periods], ".1%")},
        note="Stumps and training accuracy are means over the windows.",
    )


def _halves(study: Study) -> dict[str, Bools]:
    """The unseen days that shaped the constants and those that did not, if there are both."""
    later = study.unseen_days.dates >= np.datetime64(f"{SETTLED_UNTIL + 1}-01-01")
    halves = {f"to {SETTLED_UNTIL}": ~later, f"from {SETTLED_UNTIL + 1}": later}
    return halves if later.any() and not later.all() else {}


def _best_stump(study: Study) -> Table:
    rows = []
    for kind, baskets in _KINDS.items():
        best = study.best_set(1, baskets=baskets)
        rules = [sentence(best.ensemble, stump) for stump in best.ensemble.stumps]
        rows.append((kind, "".join(rules), best.training, best.unseen_hits.mean()))
    columns = ["features", "rule", "training year", "unseen"]
    return Table("The best single stump", columns, rows, dict.fromkeys(columns[2:], ".1%"))


def _small_sets(study: Study) -> Table:
    rows = [
        (size, option_name(best.options), best.training, best.unseen_hits.mean())
        for size in SMALL_SIZES[1:]
        for best in (study.best_set(size, baskets=baskets) for baskets in _KINDS.values())
    ]
    return Table(
        "The best few stumps, of single stocks and of baskets",
        ["stumps", "best options on the training year", "training year", "unseen"],
        rows,
        {"training year": ".1%", "unseen": ".1%"},
        note="For the unseen days, each window takes the options that do best on its own training days.",
    )


def _more_stumps(study: Study) -> Table:
    runs = {option_name(options): options for options in USUAL.values()}
    return _by_size("Accuracy by number of stumps", study, runs, (1, 10, 25, 50, 100, LONGEST))


def _update_rules(study: Study) -> Table:
    title = "The two weight updates by number of stumps, on single stocks at rate 1"
    return _by_size(
        title, study, {"halved update": HALVED, "literal update": LITERAL}, (1, 2, 3, 5, 10, 25, 50)
    )


def _by_size(title: str, study: Study, runs: dict[str, Options], sizes: tuple[int, ...]) -> Table:
    rows = []
    for name, options in runs.items():
        rows.append((name, "training", *study.year.training[options][list(sizes)]))
        rows.append((name, "unseen", *study.unseen_curve(options)[list(sizes)].mean(axis=1)))
    return Table(title, ["options", "days", *map(str, sizes)], rows, dict.fromkeys(map(str, sizes), ".1%"))


def _differences(study: Study) -> Table:
    learned, stocks = study.learned().unseen_hits, study.learned(stocks_only=True).unseen_hits
    curves = {family: study.unseen_curve(options) for family, options in USUAL.items()}
    pairs = {
        "learn over learn --features stocks": (learned, stocks),
        **{f"the same, {name}": (learned[half], stocks[half]) for name, half in _halves(study).items()},
        "learn over mean return above 0": (learned, study.mean_return_hits),
        "learn over tilted baskets that fit every day": (
            learned,
            study.fully_fitted(USUAL["tilted"]).unseen_hits,
        ),
        "learn over its first stump alone": (learned, curves["patched"][1]),
        "single stocks: 10 stumps over 1": (curves["stocks"][10], curves["stocks"][1]),
        "single stocks: 50 stumps over 10": (curves["stocks"][50], curves["stocks"][10]),
        f"single stocks: {LONGEST} stumps over 50": (curves["stocks"][LONGEST], curves["stocks"][50]),
        f"tilted baskets: {LONGEST} stumps over 10": (curves["tilted"][LONGEST], curves["tilted"][10]),
    }
    return Table(
        "Which differences on unseen days are more than noise",
        ["comparison", "points", "95% margin", "verdict"],
        [(name, *_difference(*pair)) for name, pair in pairs.items()],
        {"points": "+.1f", "95% margin": ".1f"},
        note="By the sign test, on the days where the two answers differ.",
    )


def _difference(hits: Bools, rival_hits: Bools) -> tuple[float, float, str]:
    points = 100 * (hits.mean() - rival_hits.mean())
    margin = 100 * Z_95 * np.sqrt(np.sum(hits != rival_hits)) / len(hits)
    return points, margin, "clear" if abs(lead_over(hits, rival_hits)) > Z_95 else "within noise"
