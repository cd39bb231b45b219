"""Run the benchmarks and print Markdown tables. `python -m benchmarks forest` runs the jobs that match."""

import re
import sys
from importlib import import_module

from benchmarks.harness import Job, Race, Result, measure

SUITES = {
    "Gradient boosting": "boost_jobs",
    "Other learners": "learner_jobs",
    "Explanations": "explain_jobs",
    "Commands": "command_jobs",
    "Trading": "trading_jobs",
    "Portfolios": "market_jobs",
}
COLUMNS = [
    "Job",
    "Ours",
    "Fastest peer",
    "Its time",
    "Ratio",
    "Target",
    "MB, ours / its",
    "Score, ours / its",
]


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def score(result: Result) -> str:
    return "-" if result.score is None else f"{result.score:.3f}"


def logged(name: str, result: Result | str) -> Result | str:
    if isinstance(result, Result):
        line = f"{duration(result.seconds):>10}{result.megabytes:8.0f} MB   score {score(result)}"
    print(f"  {name:<28}{line if isinstance(result, Result) else result}", file=sys.stderr, flush=True)
    return result


def race_row(ours: Result, race: Race) -> list[str]:
    results = {name: logged(name, measure(peer)) for name, peer in race.peers.items()}
    finished = {name: result for name, result in results.items() if isinstance(result, Result)}
    if not finished:
        name, why = next(iter(results.items()))
        return [name, str(why), "-", f"{race.target:g}x", f"{ours.megabytes:.0f} / -", f"{score(ours)} / -"]
    name, peer = min(finished.items(), key=lambda entry: entry[1].seconds)
    ratio = peer.seconds / ours.seconds
    return [
        name,
        duration(peer.seconds),
        f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.2f}x" if ratio < 3 else f"{ratio:.1f}x",
        f"{race.target:g}x" + ("" if ratio >= race.target else ", **missed**"),
        f"{ours.megabytes:.0f} / {peer.megabytes:.0f}",
        f"{score(ours)} / {score(peer)}" if ours.score is not None else "-",
    ]


def job_rows(job: Job) -> list[list[str]]:
    print(job.title, file=sys.stderr, flush=True)
    ours = logged("stockboost", measure(job.ours))
    if not isinstance(ours, Result):
        raise SystemExit(f"{job.title}: stockboost gave no result ({ours})")
    alone = [["-", "-", "-", "-", f"{ours.megabytes:.0f} / -", score(ours)]]
    return [
        [job.title, duration(ours.seconds), *row] for row in [race_row(ours, r) for r in job.races] or alone
    ]


def main(pattern: str = "") -> None:
    for heading, module in SUITES.items():
        jobs = import_module(f"benchmarks.{module}").JOBS
        wanted = [job for job in jobs if re.search(pattern, f"{heading}: {job.title}", re.IGNORECASE)]
        rows = [row for job in wanted for row in job_rows(job)]
        if rows:
            lines = ["| " + " | ".join(row) + " |" for row in [COLUMNS, ["---"] * len(COLUMNS), *rows]]
            print(f"## {heading}\n", *lines, "", sep="\n", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:2])
