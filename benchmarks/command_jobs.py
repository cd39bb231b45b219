"""The commands as whole processes beside scripts that do the same, the readers, and `tune`."""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.harness import THREADS, Job, Race, Trial
from benchmarks.tables import Generated

ROOT = Path(__file__).resolve().parents[1]
STOCKBOOST = ["-m", "stockboost"]
COURSE_SCRIPT = [str(ROOT / "benchmarks/peers/course_script.py")]
TABLE_SCRIPT = [str(ROOT / "benchmarks/peers/table_script.py")]
#: What both contestants do besides the command's plain job.
STEPS = {
    "fit": ", with an unseen score and importances",
    "evaluate": ", 5 folds and importances",
    "predict": "",
}


def running(*commands: Sequence[str], table: Generated | None = None, cold: bool = False) -> Trial:
    """Time the last command in a new folder, after the others have run there."""
    folder = tempfile.TemporaryDirectory()
    if table:  # elsewhere, since a command's peak memory starts from that of the process that launches it
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_csv, table, Path(folder.name, "table.csv")).result()
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def run(command: Sequence[str]) -> resource.struct_rusage:
        cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder.name)} if cold else {}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(
            [sys.executable, *command], cwd=folder.name, env=environment | cache, **quiet
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
        return usage

    for command in commands[:-1]:
        run(command)
    return Trial(partial(run, commands[-1]), in_child=True)


def write_csv(table: Generated, path: Path) -> None:
    as_frame(table).to_csv(path, index=False, float_format="%.6g")


def as_frame(table: Generated):
    import pandas as pd

    data = table.load()
    return pd.DataFrame(data.features).add_prefix("x").assign(y=data.target)


def course_command(command: list[str], target: float) -> Job:
    def contestant(program: list[str]):
        return partial(running, [*program, "learn"], [*program, *command])

    race = Race({"script": contestant(COURSE_SCRIPT)}, target)
    return Job(f"`{command[0]}`", contestant(STOCKBOOST), [race])


def table_command(command: str, kind: str, table: Generated) -> Job:
    learner = ["--target", "y", "--learner", kind]
    options = {"fit": [*learner, "--model", "m.json"], "predict": ["--model", "m.json"], "evaluate": learner}
    steps = ["fit", "predict"] if command == "predict" else [command]
    ours = partial(
        running, *([*STOCKBOOST, step, "table.csv", *options[step]] for step in steps), table=table
    )
    peer = partial(running, *([*TABLE_SCRIPT, step, "table.csv", kind] for step in steps), table=table)
    name = "boost, stopping early" if kind == "boost" else kind
    races = [Race({"script": peer}, 2)]
    if command == "fit":
        bare = partial(running, [*TABLE_SCRIPT, "fit_only", "table.csv", kind], table=table)
        races.append(Race({"script that only fits": bare}, 1))
    return Job(f"`{command}` {name}{STEPS[command]}, {table}", ours, races)


def comparison(table: Generated) -> Job:
    ours = partial(running, [*STOCKBOOST, "compare", "table.csv", "--target", "y"], table=table)
    peer = partial(running, [*TABLE_SCRIPT, "compare", "table.csv", "all"], table=table)
    return Job(f"`compare`, 12 models on 5 folds, {table}", ours, [Race({"script": peer}, 3)])


def first_run(title: str, *command: str, table: Generated | None = None) -> Job:
    ours = partial(running, [*STOCKBOOST, *command], table=table, cold=True)
    return Job(f"First {title}, compiling", ours, [])


def reading(copies: int, ours: bool) -> Trial:
    """The S&P file, each further copy of it a dozen years earlier."""
    import pandas as pd

    from stockboost.data.prices import read_prices

    folder, lines = tempfile.TemporaryDirectory(), (ROOT / "data/sp500.txt").read_text().splitlines(True)
    with Path(folder.name, "prices.txt").open("w") as file:
        for copy in reversed(range(copies)):
            file.writelines(f"{int(line[:4]) - 12 * copy}{line[4:]}" for line in lines)

    def run() -> object:
        path = Path(folder.name, "prices.txt")
        return read_prices([path]) if ours else pd.read_csv(path, header=None, parse_dates=[0])

    return Trial(run)


GRID = {"n_estimators": [10, 25, 50, 100, 200], "learning_rate": [0.1, 0.5, 1.0]}


def our_tuning(table: Generated) -> Trial:
    from stockboost import tune

    frame = as_frame(table)

    def run() -> float:
        winner = tune(frame, "y", learner="adaboost", grid=GRID, jobs=THREADS).model
        return winner.score.value

    return Trial(run, float)


def peer_tuning(table: Generated) -> Trial:
    """The same steps: five folds on three quarters of the rows, a score on the rest, and a final fit."""
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.model_selection import GridSearchCV, train_test_split

    features, target = table.load()[:2]

    def run() -> float:
        choosing, held_out, answers, held_answers = train_test_split(features, target, random_state=0)
        result = GridSearchCV(AdaBoostClassifier(), GRID, n_jobs=THREADS).fit(choosing, answers)
        AdaBoostClassifier(**result.best_params_).fit(features, target)
        return result.score(held_out, held_answers)

    return Trial(run, float)


def tuning(table: Generated) -> Job:
    race = Race({"GridSearchCV": partial(peer_tuning, table)}, 50)
    return Job(f"Tuning AdaBoost, 15 settings on 5 folds, {table}", partial(our_tuning, table), [race])


SMALL, MEDIUM, LARGE = Generated(1000, 20), Generated(20_000, 30), Generated(100_000, 30)
#: On the large table, scikit-learn's AdaBoost and forest would take minutes.
LARGEST = {"boost": LARGE, "adaboost": MEDIUM, "forest": MEDIUM, "logistic": LARGE}

JOBS = [
    tuning(SMALL),
    comparison(Generated(5000, 20)),
    course_command(["learn"], 1),
    course_command(["testtraining"], 2),
    course_command(["testoneday", str(ROOT / "data/days/2012-09-10.txt")], 3),
    *(
        table_command(command, kind, table)
        for kind, largest in LARGEST.items()
        for table, commands in ((SMALL, ["fit", "evaluate"]), (largest, ["fit", "predict", "evaluate"]))
        for command in commands
    ),
    *(
        Job(
            f"Reading prices, {5.4 * copies:.0f} MB",
            partial(reading, copies, True),
            [Race({"bare read_csv": partial(reading, copies, False)}, 0.67)],
        )
        for copies in (1, 10)
    ),
    first_run("`learn`", "learn"),
    first_run("`fit`", "fit", "table.csv", "--target=y", "--model=m.json", table=SMALL),
]
