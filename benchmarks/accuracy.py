"""Held-out scores beside scikit-learn's same algorithm, averaged over random splits and seeds."""

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import train_test_split

from benchmarks.harness import THREADS
from benchmarks.learner_jobs import OURS, Table, build, role
from benchmarks.tables import CANCER, DIABETES, DIGITS, Generated

#: Each table, and how many splits of it. The generated ones are large enough to be binned.
TABLES = {
    CANCER: 60,
    DIGITS: 30,
    DIABETES: 60,
    Generated(10_000, 12): 10,
    Generated(20_000, 20, classes=0): 10,
}


def learners(table: Table, ensembles: str, trees: str) -> dict[str, tuple[str, dict]]:
    tree, boosted = f"{trees}.DecisionTree{role(table)}", f"{ensembles}.AdaBoost{role(table)}"
    stumps = {"AdaBoost, default stumps": (boosted, {})} if table.classes else {}
    return {
        "Full tree": (tree, {}),
        "Forest": (f"{ensembles}.RandomForest{role(table)}", {}),
        "AdaBoost, depth 3": (boosted, {"estimator": (tree, {"max_depth": 3})}),
    } | stumps


def lead(table: Table, name: str, seed: int) -> float:
    features, test_features, target, test_target = train_test_split(*table.load()[:2], random_state=seed)
    ours, theirs = (
        build(*learners(table, *modules)[name]).set_params(random_state=seed).fit(features, target)
        for modules in [(OURS, OURS), ("sklearn.ensemble", "sklearn.tree")]
    )
    return 100 * (ours.score(test_features, test_target) - theirs.score(test_features, test_target))


if __name__ == "__main__":
    names = list(learners(CANCER, OURS, OURS))
    print("| Table | " + " | ".join(names) + " |\n" + "| --- " * (len(names) + 1) + "|")
    for table, splits in TABLES.items():
        cells = dict.fromkeys(names, "-")
        for name in learners(table, OURS, OURS):
            leads = Parallel(THREADS)(delayed(lead)(table, name, seed) for seed in range(splits))
            cells[name] = f"{np.mean(leads):+.2f} ± {np.std(leads, ddof=1) / splits**0.5:.2f}"
        print(f"| {table} | " + " | ".join(cells.values()) + " |", flush=True)
