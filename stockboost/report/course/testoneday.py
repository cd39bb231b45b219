"""The report of `testoneday`: up or down, and on request how each stump voted."""

from stockboost.course.days import DIRECTIONS
from stockboost.course.model import adaboost_of, features_of, margins, stumps_of
from stockboost.course.selection import OneDay
from stockboost.learners.model import Model
from stockboost.messages import counted
from stockboost.report.course.model import rule
from stockboost.report.document import Report, Table


def day_report(model: Model, day: OneDay, *, explain: bool) -> Report:
    margin = float(margins(model, day.returns)[0])
    answer = {"predicted": DIRECTIONS[margin > 0], "margin": margin, "date": day.date}
    voters = counted(len(stumps_of(model)), "stump")
    verdict = f"{answer['predicted']:4}  (margin {abs(margin):.1%} of the vote of {voters}, {day.date})"
    if not explain:
        return Report("One day", [verdict], [], answer, Table("", list(answer), [list(answer.values())]))
    votes = _votes(model, day)
    stumps = [dict(zip(["number", *votes.columns[1:]], row, strict=True)) for row in votes.rows]
    return Report("One day", [verdict], [votes], {**answer, "stumps": stumps}, votes)


def _votes(model: Model, day: OneDay) -> Table:
    features, weights = features_of(model, day.returns), adaboost_of(model).votes
    rows, tally = [], 0.0
    for number, (stump, weight) in enumerate(zip(stumps_of(model), weights, strict=True), start=1):
        says = DIRECTIONS[stump.predict(features)[0]]
        vote = weight if says == "up" else -weight
        tally += vote
        value = None if stump.is_constant else features[0, stump.feature]
        rows.append((number, rule(model, stump), value, says, vote, tally))
    return Table(
        "Each stump's vote",
        ["#", "rule", "value", "says", "vote", "tally"],
        rows,
        {"value": "+.3%", "vote": "+.3f", "tally": "+.3f"},
        note=f"A last tally above zero means up. The margin is its share of all {sum(weights):.3f}.",
    )
