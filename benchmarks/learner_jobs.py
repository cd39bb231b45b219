"""The learners through `stockboost.estimators`, validation and binning included, beside their peers."""

from functools import partial
from importlib import import_module
from typing import Any

from benchmarks.harness import THREADS, Contestant, Job, Race, Trial
from benchmarks.tables import CANCER, DIGITS, Generated, Real

Table = Generated | Real
OURS = "stockboost.estimators"


def build(path: str, settings: dict[str, Any]) -> Any:
    module, name = path.rsplit(".", 1)
    if isinstance(settings.get("estimator"), tuple):
        settings = settings | {"estimator": build(*settings["estimator"])}
    return getattr(import_module(module), name)(**settings)


def fitting(table: Table, path: str, **settings: Any) -> Trial:
    data, model = table.load(), build(path, settings)

    def score(fitted: Any) -> float:
        if path.endswith("PCA"):
            return fitted.explained_variance_ratio_.sum()
        return fitted.score(data.test_features, data.test_target)

    return Trial(lambda: model.fit(data.features, data.target), score)


def predicting(table: Table, rows: int, path: str, **settings: Any) -> Trial:
    data = table.load()
    model = build(path, settings).fit(data.features, data.target)
    return Trial(lambda: model.predict(data.features[:rows]))


def fit(table: Table, path: str, **settings: Any) -> Contestant:
    return partial(fitting, table, path, **settings)


def role(table: Table) -> str:
    return "Classifier" if table.classes else "Regressor"


def boosted_stumps(table: Table, classic: bool = False) -> Job:
    """`classic` adds scikit-learn's AdaBoost, which is too slow for large tables."""
    lightgbm = {"num_leaves": 2, "force_col_wise": True, "verbose": -1, "n_jobs": THREADS}
    histogram = {"max_iter": 200, "max_depth": 1, "early_stopping": False}
    gradient = {
        "LightGBM": fit(table, "lightgbm.LGBMClassifier", n_estimators=200, **lightgbm),
        "XGBoost": fit(table, "xgboost.XGBClassifier", n_estimators=200, max_depth=1, n_jobs=THREADS),
        "scikit-learn histogram": fit(table, "sklearn.ensemble.HistGradientBoostingClassifier", **histogram),
    }
    adaboost = {"scikit-learn AdaBoost": fit(table, "sklearn.ensemble.AdaBoostClassifier", n_estimators=200)}
    races = [Race(gradient, 2), Race(adaboost, 100)] if classic else [Race(gradient, 2)]
    return Job(f"200 stumps, {table}", fit(table, f"{OURS}.AdaBoostClassifier", n_estimators=200), races)


def boosted_trees(table: Table) -> Job:
    def contestant(ensembles: str, trees: str) -> Contestant:
        tree = (f"{trees}.DecisionTree{role(table)}", {"max_depth": 3})
        return fit(table, f"{ensembles}.AdaBoost{role(table)}", estimator=tree, random_state=0)

    peer = contestant("sklearn.ensemble", "sklearn.tree")
    return Job(
        f"AdaBoost, 50 trees of depth 3, {table}", contestant(OURS, OURS), [Race({"scikit-learn": peer}, 10)]
    )


def shallow_tree(table: Table) -> Job:
    one_tree = {
        "n_estimators": 1,
        "max_depth": 6,
        "num_leaves": 64,
        "learning_rate": 1,
        "force_col_wise": True,
    }
    peer = fit(table, f"lightgbm.LGBM{role(table)}", verbose=-1, n_jobs=THREADS, **one_tree)
    ours = fit(table, f"{OURS}.DecisionTree{role(table)}", max_depth=6)
    return Job(f"Tree of depth 6, {table}", ours, [Race({"LightGBM": peer}, 2)])


def full_tree(table: Table) -> Job:
    name = f"DecisionTree{role(table)}"
    peer = fit(table, f"sklearn.tree.{name}", random_state=0)
    return Job(f"Full tree, {table}", fit(table, f"{OURS}.{name}"), [Race({"scikit-learn": peer}, 5)])


def forest(table: Table, rows_predicted: int = 0) -> Job:
    def contestant(module: str) -> Contestant:
        work = partial(predicting, table, rows_predicted) if rows_predicted else partial(fitting, table)
        return partial(work, f"{module}.RandomForest{role(table)}", n_jobs=THREADS, random_state=0)

    title = f"Forest, predict {rows_predicted:,} of {table}" if rows_predicted else f"Forest of 100, {table}"
    return Job(title, contestant(OURS), [Race({"intelex": contestant("sklearnex.ensemble")}, 2)])


def logistic(table: Table) -> Job:
    solvers = {
        f"scikit-learn {solver}": fit(table, "sklearn.linear_model.LogisticRegression", solver=solver)
        for solver in ("lbfgs", "newton-cg" if table.classes > 2 else "newton-cholesky")
    }
    intelex = {"intelex": fit(table, "sklearnex.linear_model.LogisticRegression")}
    ours = fit(table, f"{OURS}.LogisticRegression")
    return Job(f"Logistic regression, {table}", ours, [Race(solvers, 2), Race(intelex, 1)])


def ridge(table: Table) -> Job:
    peers = {"scikit-learn": fit(table, "sklearn.linear_model.Ridge")}
    return Job(f"Ridge, {table}", fit(table, f"{OURS}.Ridge"), [Race(peers, 1)])


def lda(table: Table) -> Job:
    peer = fit(table, "sklearn.discriminant_analysis.LinearDiscriminantAnalysis")
    return Job(
        f"LDA, {table}", fit(table, f"{OURS}.LinearDiscriminantAnalysis"), [Race({"scikit-learn": peer}, 5)]
    )


def pca(table: Table) -> Job:
    peer = fit(table, "sklearn.decomposition.PCA", n_components=5)
    return Job(f"PCA, {table}", fit(table, f"{OURS}.PCA", n_components=5), [Race({"scikit-learn": peer}, 1)])


SMALL, LARGE = Generated(1000, 20), Generated(100_000, 30)

JOBS = [
    boosted_stumps(CANCER, classic=True),
    boosted_stumps(DIGITS),
    boosted_stumps(Generated(5000, 120), classic=True),
    boosted_stumps(Generated(500, 3000)),
    boosted_stumps(Generated(10_000, 50, flaw="missing")),
    boosted_stumps(Generated(1_000_000, 10)),
    *map(boosted_trees, [DIGITS, Generated(10_000, 20, classes=0)]),
    *map(shallow_tree, [SMALL, Generated(1_000_000, 20, classes=0)]),
    *map(full_tree, [DIGITS, Generated(50_000, 20, classes=0)]),
    *map(forest, [Generated(2000, 25), LARGE, Generated(20_000, 20, classes=0)]),
    forest(Generated(20_000, 30), rows_predicted=1),
    forest(Generated(20_000, 30), rows_predicted=20_000),
    *map(logistic, [LARGE, Generated(20_000, 300), Generated(10_000, 20, classes=100)]),
    ridge(Generated(100_000, 30, classes=0)),
    lda(Generated(20_000, 300, classes=10)),
    pca(LARGE),
]
