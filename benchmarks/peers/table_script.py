"""`fit`, `predict`, `evaluate` and `compare` as a pandas, scikit-learn and LightGBM script.

python table_script.py COMMAND TABLE KIND, with the target in column `y`. `fit` only fits and saves, while
`fit_and_score` also does the rest of what stockboost's `fit` does.
"""

import sys

import joblib
import pandas as pd


def learner(kind):
    if kind == "boost":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(n_jobs=2, verbose=-1)
    if kind == "logistic":
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression()
    from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier

    return RandomForestClassifier(n_jobs=2) if kind == "forest" else AdaBoostClassifier()


def fit(features, target, kind):
    joblib.dump(learner(kind).fit(features, target), "model.joblib")


def fit_and_score(features, target, kind):
    from sklearn.inspection import permutation_importance
    from sklearn.model_selection import KFold, ShuffleSplit

    splitter = KFold(5, shuffle=True) if features.size <= 50_000 else ShuffleSplit(1, test_size=0.25)
    for train, test in splitter.split(features):
        model = learner(kind).fit(features.iloc[train], target.iloc[train])
        print(model.score(features.iloc[test], target.iloc[test]))
        rows = test[: 2000 // splitter.get_n_splits()]
        shuffled = permutation_importance(
            model, features.iloc[rows], target.iloc[rows], scoring="neg_log_loss", n_repeats=1
        )
        print(shuffled.importances_mean)
    fit(features, target, kind)


def predict(features, target, kind):
    model = joblib.load("model.joblib")
    answers = pd.DataFrame(model.predict_proba(features), columns=model.classes_)
    answers.insert(0, "prediction", model.classes_[answers.to_numpy().argmax(axis=1)])
    answers.to_csv(sys.stdout, index=False)


def evaluate(features, target, kind):
    from sklearn.metrics import classification_report
    from sklearn.model_selection import cross_val_predict

    print(classification_report(target, cross_val_predict(learner(kind), features, target)))


def compare(features, target, _kind):
    """The twelve models of stockboost's `compare`, each at its library's defaults, and not calibrated."""
    from lightgbm import LGBMClassifier
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.tree import DecisionTreeClassifier

    small_tree = DecisionTreeClassifier(max_depth=4)
    for model in [
        *map(learner, ["boost", "adaboost", "forest"]),
        LGBMClassifier(max_depth=1, n_jobs=2, verbose=-1),
        DecisionTreeClassifier(),
        DecisionTreeClassifier(max_depth=1),
        small_tree,
        LinearDiscriminantAnalysis(),
        make_pipeline(StandardScaler(), learner("logistic")),
        make_pipeline(LinearDiscriminantAnalysis(), small_tree),
        make_pipeline(StandardScaler(), PCA(0.95), small_tree),
        make_pipeline(StandardScaler(), PCA(0.95), learner("logistic")),
    ]:
        print(model, cross_val_score(model, features, target).mean())


if __name__ == "__main__":
    command, path, kind = sys.argv[1:]
    table = pd.read_csv(path)
    commands = {run.__name__: run for run in (fit, fit_and_score, predict, evaluate, compare)}
    commands[command](table, table.pop("y"), kind)
