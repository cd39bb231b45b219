import numpy as np
import pandas as pd
import pytest
from sklearn import discriminant_analysis, ensemble, neighbors, tree
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from stockboost import estimators
from stockboost.errors import StockboostError
from stockboost.estimators import PCA, AdaBoostClassifier, DecisionTreeClassifier, LogisticRegression

IRIS = load_iris(as_frame=True)
FLOWERS, SPECIES = IRIS.data, pd.Series(IRIS.target_names[IRIS.target], name="species")
NAMES = [name for name in estimators.__all__ if name != "load"]


def answers(estimator, features):
    return estimator.transform(features) if isinstance(estimator, PCA) else estimator.predict(features)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("features", [FLOWERS, FLOWERS.to_numpy()], ids=["frame", "array"])
def test_saved_and_loaded_estimators_answer_alike(name, features, tmp_path):
    fitted = getattr(estimators, name)().fit(features, IRIS.target * 1.5 if "Regressor" in name else SPECIES)
    fitted.save(tmp_path / "model.json")
    loaded = estimators.load(tmp_path / "model.json")
    assert type(loaded) is type(fitted)
    assert loaded.get_params() == fitted.get_params()
    assert np.array_equal(answers(loaded, features), answers(fitted, features))


def test_a_loaded_estimator_refits_to_the_same_model(tmp_path):
    boosted = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=7).fit(FLOWERS, SPECIES)
    boosted.save(tmp_path / "model.json")
    again = clone(estimators.load(tmp_path / "model.json")).fit(FLOWERS, SPECIES)
    assert again.estimator_weights_.tolist() == boosted.estimator_weights_.tolist()


def test_models_pass_between_the_library_and_the_command_line(cli):
    table = FLOWERS.assign(size=np.where(FLOWERS.iloc[:, 0] > 6, "big", "small"), species=SPECIES)
    table.to_csv("iris.csv", index=False)
    cli(
        "fit",
        "iris.csv",
        "--target",
        "species",
        "--learner",
        "logistic",
        "--reduce",
        "pca",
        "--model",
        "a.json",
    )
    cli("predict", "iris.csv", "--model", "a.json", "--output", "a.csv")
    assert (estimators.load("a.json").predict(table) == pd.read_csv("a.csv")["prediction"]).all()

    fitted = DecisionTreeClassifier(max_depth=2).fit(FLOWERS, SPECIES)
    fitted.save("b.json")
    cli("predict", "iris.csv", "--model", "b.json", "--output", "b.csv")
    assert (fitted.predict(FLOWERS) == pd.read_csv("b.csv")["prediction"]).all()


def test_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(PCA(), AdaBoostClassifier(DecisionTreeClassifier(), n_estimators=10))
    grid = {"pca__n_components": np.array([1, 3]), "adaboostclassifier__estimator__max_depth": [1, 2]}
    search = GridSearchCV(pipeline, grid).fit(FLOWERS, SPECIES)
    assert search.best_score_ > 0.92
    assert len(set(search.cv_results_["mean_test_score"])) > 1


def test_columns_are_matched_by_name():
    fitted = LogisticRegression().fit(FLOWERS, SPECIES)
    assert (fitted.predict(FLOWERS.iloc[:, ::-1].assign(extra="x")) == fitted.predict(FLOWERS)).all()
    with pytest.raises(StockboostError, match="sepal length"):
        fitted.predict(FLOWERS.iloc[:, 1:])


def test_scikit_learns_own_tree_can_be_boosted_but_nothing_is_ignored_silently():
    ours = AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=1), n_estimators=3).fit(FLOWERS, SPECIES)
    peer = ensemble.AdaBoostClassifier(n_estimators=3, random_state=0).fit(FLOWERS, SPECIES)
    assert list(ours.staged_score(FLOWERS, SPECIES)) == pytest.approx(
        list(peer.staged_score(FLOWERS, SPECIES))
    )
    with pytest.raises(StockboostError, match="ccp_alpha"):
        AdaBoostClassifier(tree.DecisionTreeClassifier(ccp_alpha=0.1)).fit(FLOWERS, SPECIES)
    with pytest.raises(StockboostError, match="KNeighborsClassifier"):
        AdaBoostClassifier(neighbors.KNeighborsClassifier()).fit(FLOWERS, SPECIES)


def test_two_class_lda_has_scikit_learns_coefficients():
    target = SPECIES == "virginica"
    ours = estimators.LinearDiscriminantAnalysis().fit(FLOWERS, target)
    peer = discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr").fit(FLOWERS, target)
    assert ours.coef_ == pytest.approx(peer.coef_)
    assert ours.intercept_ == pytest.approx(peer.intercept_)


def test_all_components_invert():
    fitted = PCA().fit(FLOWERS)
    assert fitted.inverse_transform(fitted.transform(FLOWERS)) == pytest.approx(FLOWERS.to_numpy())
