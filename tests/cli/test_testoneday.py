import json
import subprocess
import sys

import pytest

from stockboost.files import bundled

DAY = bundled("data/days/2012-09-10.txt")
LINES = DAY.read_text().splitlines()


def day_file(folder, lines):
    (folder / "day.txt").write_text("\n".join(lines) + "\n")
    return "day.txt"


def test_the_answer_agrees_with_a_vote_worked_from_the_model_file(cli):
    model = json.loads(bundled("models/best.json").read_text())
    returns = {
        cells[1]: float(cells[5]) / float(cells[2]) - 1 for cells in (line.split(",") for line in LINES)
    }
    votes = []
    for stump in model["learner"]["members"]:
        if "always" in stump:
            votes.append(stump["weight"] * (1 if stump["always"] == "up" else -1))
            continue
        held = model["inputs"]["baskets"].get(stump["feature"], {stump["feature"].removesuffix(".return"): 1})
        value = sum(weight * returns[ticker] for ticker, weight in held.items())
        votes.append(
            stump["weight"] * (1 if stump["then" if value > stump["above"] else "else"] == "up" else -1)
        )

    result = json.loads(cli("testoneday", DAY, "--explain", "--format", "json").stdout)
    assert [stump["vote"] for stump in result["stumps"]] == votes
    assert result["margin"] == pytest.approx(sum(votes) / sum(map(abs, votes)))
    assert cli("testoneday", DAY).stdout.split()[0] == result["predicted"] == "down"


def test_the_explanation_follows_the_answer_and_fits_the_terminal(cli):
    lines = cli("testoneday", DAY, "--explain").stdout.splitlines()
    assert lines[0].startswith("down ")
    assert max(map(len, lines)) <= 100


def test_order_letter_case_and_other_tickers_do_not_matter(cli, tmp_path):
    lines = [*(line.lower() for line in reversed(LINES)), "20120911,ZZZ,0,0,0,0,0"]
    assert cli("testoneday", day_file(tmp_path, lines)).stdout == cli("testoneday", DAY).stdout


@pytest.mark.parametrize(
    ("first_lines", "named"),
    [
        ([], "no line for AA"),
        ([LINES[0], "20120910,AA,9.08,9.31,9.03,9.25,295990"], "AA has conflicting rows"),
        (["20120911,AA,9.08,9.31,9.03,9.05,295990"], "2012-09-10, 2012-09-11"),
        (["20120910,AA,0,9.31,9.03,9.05,295990"], "AA"),
        (["20120910,AA,9.08,9.31,9.03,-9.05,295990"], "AA"),
        (["20120910,AA,9.08,9.31,9.03,n/a,295990"], "AA"),
    ],
)
def test_a_bad_day_gets_a_message_and_no_answer(cli, tmp_path, first_lines, named):
    result = cli("testoneday", day_file(tmp_path, first_lines + LINES[1:]), fails=True)
    assert named in result.stderr
    assert not result.stdout


def test_scoring_imports_nothing_that_learns_or_draws(tmp_path):
    script = f"""
import sys
from stockboost.cli.main import main
main(["testoneday", {str(DAY)!r}], standalone_mode=False)
main(["testtraining"], standalone_mode=False)
print(sorted({{"numba", "matplotlib", "sklearn", "jinja2"}} & set(sys.modules)))
"""
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert run.stdout.splitlines()[-1] == "[]"
