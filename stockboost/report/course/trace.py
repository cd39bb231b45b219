"""`learn --trace`: each round of boosting, with its arithmetic written out."""

from typing import Any

from stockboost.arrays import Floats
from stockboost.course.choosing import Choice
from stockboost.course.days import DIRECTIONS, Days
from stockboost.course.trace import TracedRound
from stockboost.messages import counted
from stockboost.report.course.model import largest_first, rule
from stockboost.report.document import Listing, Section

_HEAVIEST = 3


def trace_sections(choice: Choice, rounds: list[TracedRound], accuracy: Floats) -> list[Section]:
    exponent = "-z·y·h" if choice.chosen.options.update == "literal" else "-z·y·h/2"
    introduction = (
        f"The rounds follow. At first each day weighs 1/{len(choice.days)}. A round takes the stump with the "
        "least weighted error e, and gives it a vote of weight z; the runners-up are the best stumps on "
        f"other features. Then each day's weight is multiplied by exp({exponent}), where y·h is +1 if the "
        "stump got the day right and -1 if not, and the weights are scaled to sum to 1 again."
    )
    listings = [
        Listing(f"Round {number}", _lines(choice, done, right))
        for number, (done, right) in enumerate(zip(rounds, accuracy, strict=True), start=1)
    ]
    return [introduction, *listings]


def trace_data(choice: Choice, rounds: list[TracedRound]) -> list[dict[str, Any]]:
    return [
        {
            "round": number,
            "rule": rule(choice.model, done.stump),
            "error": done.error,
            "weight": done.vote,
            "runners_up": [{"rule": rule(choice.model, s), "error": error} for s, error in done.runners_up],
            "days_wrong": done.wrong.sum(),
            "heaviest_days": [
                {"date": str(choice.days.dates[day]), "weight": done.next_weights[day]}
                for day in largest_first(done.next_weights)[:_HEAVIEST]
            ],
        }
        for number, done in enumerate(rounds, start=1)
    ]


def _lines(choice: Choice, done: TracedRound, accuracy: float) -> list[str]:
    rate, wrong = choice.chosen.options.learning_rate, done.wrong
    steps = [
        ("winner", f"e = {done.error:.4f}  {rule(choice.model, done.stump)}"),
        *(("runner-up", f"e = {error:.4f}  {rule(choice.model, s)}") for s, error in done.runners_up),
    ]
    if wrong.any():
        steps.append(
            ("vote", f"z = {rate:g} × log((1 - {done.error:.4f}) / {done.error:.4f}) = {done.vote:.4f}")
        )
    else:
        steps.append(("vote", f"z = {done.vote:.4f}, the most there is, since no day is wrong"))
    if done.next_weights is not done.weights:
        factors = done.next_weights / done.weights
        changes = (
            f"{counted(wrong.sum(), 'wrong day')} × {factors[wrong].min():.4f}, "
            f"{counted((~wrong).sum(), 'right day')} × {factors[~wrong].min():.4f}, scaling included"
        )
        steps += [("weights", changes), ("heaviest", _heaviest(choice.days, done.next_weights))]
    steps.append(("so far", f"{accuracy:.1%} of the training days right"))
    return [f"  {label:<10} {text}" for label, text in steps]


def _heaviest(days: Days, weights: Floats) -> str:
    return ", ".join(
        f"{days.dates[day]} ({DIRECTIONS[int(days.went_up[day])]}) {weights[day]:.2%}"
        for day in largest_first(weights)[:_HEAVIEST]
    )
