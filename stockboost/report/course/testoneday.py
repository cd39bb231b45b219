"""The report of `testoneday`: up or down, and on request how each stump voted."""

from stockboost.course.days import DIRECTIONS
from stockboost.course.ensemble import Ensemble
from stockboost.course.source import OneDay
from stockboost.messages import counted
from stockboost.report.course.stumps import sentence
from stockboost.report.document import Report, Table


def day_report(ensemble: Ensemble, day: OneDay, *, explain: bool) -> Report:
    margin = float(ensemble.margins(day.returns)[0])
    answer = {"predicted": DIRECTIONS[margin > 0], "margin": margin, "date": day.date}
    voters = counted(len(ensemble), "stump")
    verdict = f"{answer['predicted']:4}  (margin {abs(margin):.1%} of the vote of {voters}, {day.date})"
    if not explain:
        return Report("One day", [verdict], [], answer, Table("", list(answer), [list(answer.values())]))

    values, ballots = ensemble.values(day.returns)[:, 0], ensemble.ballots(day.returns)[:, 0]
    votes = Table(
        "Each stump's vote",
        ["#", "rule", "value", "says", "vote", "tally"],
        [
            (
                at + 1,
                sentence(ensemble, stump),
                values[at],
                DIRECTIONS[int(ballots[at] > 0)],
                ballots[at],
                tally,
            )
            for at, (stump, tally) in enumerate(zip(ensemble.stumps, ballots.cumsum(), strict=True))
        ],
        {"value": "+.3%", "vote": "+.3f", "tally": "+.3f"},
        note=f"A last tally above zero means up. The margin is its share of all {sum(ensemble.votes):.3f}.",
    )
    stumps = [dict(zip(["number", *votes.columns[1:]], row, strict=True)) for row in votes.rows]
    return Report("One day", [verdict], [votes], {**answer, "stumps": stumps}, votes)
