"""The report on a comparison of learners: the winner, the score to quote for it, then the ranking."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from stockboost.evaluation.comparison import Comparison, Standing
from stockboost.evaluation.scores import METRICS
from stockboost.report.charts import BLUE, GREY
from stockboost.report.document import Chart, Report, Table
from stockboost.report.tables.evaluation import score_data
from stockboost.report.tables.verdict import score_format, score_sentences, score_text, warning_sentences

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def comparison_report(comparison: Comparison, source: str) -> Report:
    winner, score, readable = comparison.winner, comparison.score, _readable_rival(comparison)
    ranking = _ranking(comparison)
    return Report(
        f"Learners compared on {source}",
        [
            f"Best of {len(comparison.standings)}: {winner.name} ({winner.options}).",
            *score_sentences(score, comparison.split.caveat),
            *_readable_sentences(comparison, readable),
            *warning_sentences(comparison.leaks),
        ],
        [ranking, _chart(comparison)],
        {
            "best": winner.name,
            "readable": readable and readable.entrant.name,
            **score_data(score, comparison.split.caveat),
            "learners": standing_records(comparison),
            "leaks": comparison.leaks,
            "failures": comparison.failures,
        },
        ranking,
        [source],
    )


def standing_records(comparison: Comparison) -> list[dict[str, Any]]:
    return [
        {
            "learner": entrant.name,
            "score": score.value,
            "low": score.low,
            "high": score.high,
            "clearly_worse": clearly_worse,
            "readable": entrant.readable,
            "seconds": seconds,
            "options": entrant.options,
        }
        for entrant, score, clearly_worse, seconds in comparison.standings
    ]


def _readable_rival(comparison: Comparison) -> Standing | None:
    """The best readable model that these rows cannot tell from the winner."""
    return next((s for s in comparison.standings if s.entrant.readable and not s.clearly_worse), None)


def _readable_sentences(comparison: Comparison, rival: Standing | None) -> list[str]:
    if rival is None or rival.score.value is None:
        return ["Every readable model is clearly worse."]
    if rival is comparison.standings[0]:
        return ["The best model is also a readable one."]
    return [
        f"A readable model is as good, within noise: {rival.entrant.name} scores "
        f"{score_text(rival.score.metric, rival.score.value)} ({rival.entrant.options})."
    ]


def _ranking(comparison: Comparison) -> Table:
    metric, rows = comparison.score.metric, []
    for rank, (entrant, score, clearly_worse, seconds) in enumerate(comparison.standings, 1):
        gap = "best" if rank == 1 else "more than noise" if clearly_worse else "within noise"
        rows.append((rank, entrant.name, score.value, score.low, score.high, gap, seconds))
    note = (
        "Low and high bound a 95% interval, and seconds are for one fold. The best of many scores flatters, "
        "so quote the one above the table: there, each row is predicted by the learner that won on other "
        "rows."
    )
    formats = dict.fromkeys([metric, "low", "high"], score_format(metric)) | {"seconds": ".3f"}
    columns = ["rank", "learner", metric, "low", "high", "gap to the best", "seconds"]
    return Table("Ranking", columns, rows, formats, note)


def _chart(comparison: Comparison) -> Chart:
    standings, overall = comparison.standings, comparison.score

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for line, (_, score, clearly_worse, _) in enumerate(standings):
            colour = GREY if clearly_worse else BLUE
            if score.low is not None and score.high is not None:
                axes.hlines(line, score.low, score.high, color=colour)
            axes.scatter([score.value or 0], [line], color=colour, s=24)
        if overall.baseline is not None:
            axes.axvline(overall.baseline, color=GREY, linestyle=":")
        axes.set_yticks(range(len(standings)), [standing.entrant.name for standing in standings])
        axes.set(xlabel=METRICS[overall.metric].title, ylim=(len(standings) - 0.4, -0.6))
        axes.grid(axis="x")

    note = "Those in blue are within noise of the best. The dotted line is the baseline."
    return Chart("Scores and their 95% intervals", draw, note, height=0.9 + 0.24 * len(standings))
