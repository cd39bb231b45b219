"""The assignment as a student would script it with pandas and scikit-learn.

python course_script.py learn | testtraining | testoneday FILE

The model is `model.joblib` in the current folder.
"""

import sys
from pathlib import Path

import joblib
import pandas as pd

DATA = Path(__file__).resolve().parents[2] / "data"
MODEL = "model.joblib"
COLUMNS = ["date", "ticker", "open", "high", "low", "close", "volume"]
DOW = (
    "AA AXP BA BAC CAT CSCO CVX DD DIS GE HD HPQ IBM INTC JNJ JPM KO MCD MMM MRK MSFT PFE PG T TRV UNH UTX "
    "VZ WMT XOM"
)


def returns(path):
    prices = pd.read_csv(path, names=COLUMNS)
    prices = prices[prices["ticker"].isin(DOW.split())]
    prices = prices.assign(move=prices["close"] / prices["open"] - 1)
    return prices.pivot(index="date", columns="ticker", values="move").dropna()


def training_year():
    features = returns(DATA / "sp500.txt")
    index = pd.read_csv(DATA / "nasdaq.csv", index_col="Date").loc[features.index]
    return features, index["Close"] > index["Open"]


def learn():
    from sklearn.ensemble import AdaBoostClassifier

    features, went_up = training_year()
    model = AdaBoostClassifier(random_state=0).fit(features, went_up)
    joblib.dump(model, MODEL)
    for stump, weight in zip(model.estimators_, model.estimator_weights_, strict=False):
        print(f"{features.columns[stump.tree_.feature[0]]} > {stump.tree_.threshold[0]:+.3%}  {weight:.3f}")


def testtraining():
    features, went_up = training_year()
    predicted = joblib.load(MODEL).predict(features)
    print(f"{(predicted == went_up).mean():.1%} right")
    print(pd.crosstab(went_up, predicted))


def testoneday(path):
    print("up" if joblib.load(MODEL).predict(returns(path))[0] else "down")


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    {"learn": learn, "testtraining": testtraining, "testoneday": testoneday}[command](*arguments)
