"""`fit`, `predict` and `evaluate` as a pandas and scikit-learn script.

python table_script.py COMMAND TABLE KIND, with the target in column `y`.
"""

import sys

import joblib
import pandas as pd


def learner(kind):
    if kind == "logistic":
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression()
    from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier

    return RandomForestClassifier(n_jobs=2) if kind == "forest" else AdaBoostClassifier()


def fit(features, target, kind):
    joblib.dump(learner(kind).fit(features, target), "model.joblib")


def predict(features, target, kind):
    model = joblib.load("model.joblib")
    answers = pd.DataFrame(model.predict_proba(features), columns=model.classes_)
    answers.insert(0, "prediction", model.classes_[answers.to_numpy().argmax(axis=1)])
    answers.to_csv(sys.stdout, index=False)


def evaluate(features, target, kind):
    from sklearn.metrics import classification_report
    from sklearn.model_selection import cross_val_predict

    print(classification_report(target, cross_val_predict(learner(kind), features, target)))


if __name__ == "__main__":
    command, path, kind = sys.argv[1:]
    table = pd.read_csv(path)
    {"fit": fit, "predict": predict, "evaluate": evaluate}[command](table, table.pop("y"), kind)
