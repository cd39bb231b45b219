"""`fit`, `predict`, `evaluate` and `compare` as a pandas, scikit-learn and LightGBM script.

python table_script.py COMMAND TABLE KIND, with the target in column `y`. Each command does the steps that
stockboost's does, but for calibration. Boosting stops early, as stockboost's does, and is one fit where
stockboost averages several.
"""

import sys

import joblib
import pandas as pd

IMPORTANCE_ROWS = 2000


def learner(kind):
    if kind in ("boost", "additive"):
        from lightgbm import LGBMClassifier

        depth = 1 if kind == "additive" else -1
        return LGBMClassifier(
            n_estimators=3000, early_stopping_round=40, max_depth=depth, n_jobs=2, verbose=-1
        )
    if kind == "logistic":
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression()
    from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier

    return RandomForestClassifier(n_jobs=2) if kind == "forest" else AdaBoostClassifier()


def trained(model, features, target):
    """The model, and the rows and answers by which it stopped early, if it does."""
    from sklearn.model_selection import train_test_split

    if "early_stopping_round" not in model.get_params():
        return model.fit(features, target), None
    features, held_out, target, answers = train_test_split(features, target, test_size=0.1, random_state=0)
    return model.fit(features, target, eval_set=[(held_out, answers)]), (held_out, answers)


def fold_models(model, features, target, holdout=False):
    """Each fold's model, with its test rows and their answers."""
    from sklearn.model_selection import KFold, ShuffleSplit

    splitter = ShuffleSplit(1, test_size=0.25, random_state=0) if holdout else KFold(5)
    for train, test in splitter.split(features):
        fitted, _ = trained(model, features.iloc[train], target.iloc[train])
        yield fitted, features.iloc[test], target.iloc[test]


def report(model, unseen, answers, rows):
    """The score, and permutation importances on that many of the rows."""
    from sklearn.inspection import permutation_importance

    shuffled = permutation_importance(
        model, unseen[:rows], answers[:rows], scoring="neg_log_loss", n_repeats=1
    )
    print(model.score(unseen, answers), shuffled.importances_mean)


def evaluate(features, target, kind):
    for fold in fold_models(learner(kind), features, target):
        report(*fold, rows=min(len(features), IMPORTANCE_ROWS) // 5)


def fit(features, target, kind):
    """A small table is scored on folds, and a large one on the early-stopping rows or else a hold-out."""
    model, held_out = trained(learner(kind), features, target)
    joblib.dump(model, "model.joblib")
    if features.size <= 50_000:
        evaluate(features, target, kind)
    elif held_out:
        report(model, *held_out, rows=IMPORTANCE_ROWS)
    else:
        report(*next(fold_models(learner(kind), features, target, holdout=True)), rows=IMPORTANCE_ROWS)


def fit_only(features, target, kind):
    """The least that a user would write: no score, and LightGBM at its default of 100 trees."""
    model = learner(kind)
    if kind == "boost":
        model.set_params(n_estimators=100, early_stopping_round=None)
    joblib.dump(model.fit(features, target), "model.joblib")


def predict(features, target, kind):
    model = joblib.load("model.joblib")
    answers = pd.DataFrame(model.predict_proba(features), columns=model.classes_)
    answers.insert(0, "prediction", model.classes_[answers.to_numpy().argmax(axis=1)])
    answers.to_csv(sys.stdout, index=False)


def compare(features, target, _kind):
    """The twelve models of stockboost's `compare`."""
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.tree import DecisionTreeClassifier

    small_tree = DecisionTreeClassifier(max_depth=4)
    for model in [
        *map(learner, ["boost", "additive", "adaboost", "forest"]),
        DecisionTreeClassifier(),
        DecisionTreeClassifier(max_depth=1),
        small_tree,
        LinearDiscriminantAnalysis(),
        make_pipeline(StandardScaler(), learner("logistic")),
        make_pipeline(LinearDiscriminantAnalysis(), small_tree),
        make_pipeline(StandardScaler(), PCA(0.95), small_tree),
        make_pipeline(StandardScaler(), PCA(0.95), learner("logistic")),
    ]:
        print(model, [fitted.score(*unseen) for fitted, *unseen in fold_models(model, features, target)])


if __name__ == "__main__":
    command, path, kind = sys.argv[1:]
    table = pd.read_csv(path)
    commands = {run.__name__: run for run in (fit, fit_only, predict, evaluate, compare)}
    commands[command](table, table.pop("y"), kind)
