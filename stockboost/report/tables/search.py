"""The report on a search: the winner's score on rows that did not choose it, then the ranking."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stockboost.evaluation.scores import METRICS
from stockboost.evaluation.search import Search
from stockboost.report.charts import PALETTE, short
from stockboost.report.document import Chart, Report, Table
from stockboost.report.tables.evaluation import score_data
from stockboost.report.tables.parts import shortened
from stockboost.report.tables.verdict import score_format, score_sentences, warning_sentences

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LINES = 30


def search_report(search: Search, source: str) -> Report:
    best, held_out = search.best.settings, search.held_out
    spec = score_format(search.metric)
    rows = [
        (rank, *map(str, candidate.settings.values()), mean, deviation)
        for rank, (candidate, mean, deviation) in enumerate(search.ranking, 1)
    ]
    note = (
        f"Mean and deviation over {search.split.description} of the other {search.rows:,} rows. "
        "The best of many scores flatters; the hold-out's does not."
    )
    columns = ["rank", *best, search.metric, "deviation"]
    ranking = Table("Ranking", columns, rows, {search.metric: spec, "deviation": spec}, note)
    ranked = [
        {"settings": candidate.settings, "mean": mean, "deviation": deviation}
        for candidate, mean, deviation in search.ranking
    ]
    return Report(
        f"Settings of {search.best.recipe.kind} on {source}",
        [
            f"Best of {len(rows):,}: {' '.join(f'--set {key}={value}' for key, value in best.items())}",
            *score_sentences(held_out.score),
            *warning_sentences(held_out.leaks, held_out.underfit),
            *filter(None, [search.split.caveat]),
        ],
        [shortened(ranking, _MOST_LINES), _chart(search)],
        {"best": best, "held_out": score_data(held_out.score), "metric": search.metric, "ranking": ranked},
        ranking,
        [source],
    )


def _chart(search: Search) -> Chart:
    """The score along the setting with the most values, a line for each of the best choices of the others."""
    along = max(search.grid, key=lambda key: len(search.grid[key]))
    values = search.grid[along]
    numeric = all(isinstance(value, int | float) for value in values)
    steps = [str(value) for value in (sorted(values) if numeric else values)]
    lines: dict[str, dict[str, float]] = {}
    for candidate, mean, _ in search.ranking:
        others = ", ".join(f"{key}={value}" for key, value in candidate.settings.items() if key != along)
        lines.setdefault(others, {})[str(candidate.settings[along])] = mean

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for label, means in list(lines.items())[: len(PALETTE)]:
            axes.plot([means[step] for step in steps], marker="o", markersize=4, label=short(label, 48))
        stride = len(steps) // 15 + 1
        axes.set_xticks(range(0, len(steps), stride), steps[::stride])
        axes.set(xlabel=along, ylabel=f"{METRICS[search.metric].title}, mean over the folds")
        axes.grid(axis="y")
        if len(search.grid) > 1:
            figure.legend(loc="outside right upper")

    note = f"The best {len(PALETTE)} of {len(lines)} lines." if len(lines) > len(PALETTE) else ""
    return Chart(f"Score by {along}", draw, note)
