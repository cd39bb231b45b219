import numpy as np
import pandas as pd
import pytest
from sklearn import discriminant_analysis, ensemble, linear_model, neighbors, tree
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.datasets import load_iris, make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from stockboost import estimators
from stockboost.errors import StockboostError
from stockboost.estimators import PCA, AdaBoostClassifier, DecisionTreeClassifier, LogisticRegression
from tests.estimators.each import NAMES, answers, small

IRIS = load_iris(as_frame=True)
FLOWERS, SPECIES = IRIS.data, pd.Series(IRIS.target_names[IRIS.target], name="species")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("features", [FLOWERS, FLOWERS.to_numpy()], ids=["frame", "array"])
def test_saved_and_loaded_estimators_answer_alike(name, features, tmp_path):
    fitted = small(name)
    fitted.fit(features, IRIS.target * 1.5 if is_regressor(fitted) else SPECIES)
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
    pruned = AdaBoostClassifier(tree.DecisionTreeClassifier(ccp_alpha=0.3), n_estimators=1)
    assert pruned.fit(FLOWERS, SPECIES).score(FLOWERS, SPECIES) == pytest.approx(2 / 3)
    with pytest.raises(StockboostError, match="KNeighborsClassifier"):
        AdaBoostClassifier(neighbors.KNeighborsClassifier()).fit(FLOWERS, SPECIES)
    for wrong in (GaussianNB, PCA(), "stump"):
        with pytest.raises(StockboostError, match=r"such as GaussianNB\(\)"):
            AdaBoostClassifier(wrong).fit(FLOWERS, SPECIES)


def test_any_classifier_that_takes_weights_is_boosted_as_scikit_learn_does_but_not_saved(tmp_path):
    ours = AdaBoostClassifier(GaussianNB(), n_estimators=5).fit(FLOWERS, SPECIES)
    peer = ensemble.AdaBoostClassifier(GaussianNB(), n_estimators=5).fit(FLOWERS, SPECIES)
    assert ours.predict_proba(FLOWERS) == pytest.approx(peer.predict_proba(FLOWERS))
    assert not hasattr(ours, "feature_importances_")
    with pytest.raises(StockboostError, match="GaussianNB cannot be saved"):
        ours.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["LogisticRegression", "DecisionTreeClassifier"])
@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 7}])
def test_class_weights_combine_with_row_weights_as_in_scikit_learn(name, class_weight):
    features, target = make_classification(200, 4, weights=[0.9], flip_y=0.1, random_state=0)
    weights = np.random.default_rng(0).uniform(0.5, 1, 200) * np.where(target, 0.2, 1)
    if name == "LogisticRegression":
        ours, peer = LogisticRegression(random_state=0), linear_model.LogisticRegression(tol=1e-10)
        if class_weight == "balanced":
            pytest.importorskip("sklearn", "1.7")  # before that, it balanced the counts of rows
    else:
        ours, peer = DecisionTreeClassifier(max_depth=1), tree.DecisionTreeClassifier(max_depth=1)
    for estimator in (ours, peer):
        estimator.set_params(class_weight=class_weight).fit(features, target, weights)
    assert ours.predict_log_proba(features) == pytest.approx(peer.predict_log_proba(features), abs=1e-5)


def test_a_balanced_forest_finds_more_of_a_rare_class():
    features, target = make_classification(4000, 8, weights=[0.95], class_sep=0.7, random_state=0)

    def recall(class_weight):
        forest = estimators.RandomForestClassifier(30, class_weight=class_weight, random_state=0)
        return forest.fit(features[::2], target[::2]).predict(features[1::2])[target[1::2] == 1].mean()

    assert recall("balanced") > recall(None) + 0.05


def test_a_trees_parameters_and_importances_mean_what_scikit_learns_do():
    features, target = make_classification(200, 5, random_state=0)
    parameters = {"criterion": "log_loss", "min_samples_leaf": 0.07, "min_samples_split": 0.3, "max_depth": 2}
    ours = DecisionTreeClassifier(**parameters).fit(features, target)
    peer = tree.DecisionTreeClassifier(**parameters, random_state=0).fit(features, target)
    assert ours.predict_proba(features) == pytest.approx(peer.predict_proba(features))
    assert ours.feature_importances_ == pytest.approx(peer.feature_importances_)


def test_ridge_has_scikit_learns_coefficients():
    ours, peer = (ridge(3).fit(FLOWERS, IRIS.target) for ridge in (estimators.Ridge, linear_model.Ridge))
    assert (ours.coef_, ours.intercept_) == (pytest.approx(peer.coef_), pytest.approx(peer.intercept_))


def test_without_early_stopping_there_are_exactly_so_many_rounds():
    def boosted(rounds):
        model = estimators.GradientBoostingClassifier(rounds, early_stopping=False, random_state=0)
        return model.set_params(learning_rate=0.1).fit(FLOWERS, SPECIES)

    stages = list(boosted(7).staged_predict_proba(FLOWERS))
    assert len(stages) == boosted(7).n_estimators_ == 7
    assert stages[2] == pytest.approx(boosted(3).predict_proba(FLOWERS))
    assert not hasattr(estimators.GradientBoostingClassifier(), "staged_predict")


@pytest.mark.parametrize("name", [name for name in NAMES if is_classifier(small(name))])
def test_the_threshold_decides_and_is_saved(name, tmp_path):
    features, target = make_classification(200, 4, flip_y=0.3, random_state=0)
    features = features.round()
    fitted = small(name).set_params(threshold=0.45).fit(features, target)
    fitted.save(tmp_path / "model.json")
    loaded = estimators.load(tmp_path / "model.json")
    assert loaded.threshold == 0.45
    assert (loaded.predict(features) == (fitted.predict_proba(features)[:, 1] > 0.45)).all()
    with pytest.raises(StockboostError, match="two classes"):
        fitted.fit(FLOWERS, SPECIES)


def test_an_l1_penalty_is_refused():
    for parameters in ({"penalty": "l1"}, {"l1_ratio": 0.5}):
        with pytest.raises(StockboostError, match="must be one of"):
            LogisticRegression(**parameters).fit(FLOWERS, SPECIES)


def test_two_class_lda_has_scikit_learns_coefficients():
    target = SPECIES == "virginica"
    ours = estimators.LinearDiscriminantAnalysis().fit(FLOWERS, target)
    peer = discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr").fit(FLOWERS, target)
    assert ours.coef_ == pytest.approx(peer.coef_)
    assert ours.intercept_ == pytest.approx(peer.intercept_)


def test_all_components_invert():
    fitted = PCA(random_state=0).fit(FLOWERS)
    assert fitted.inverse_transform(fitted.transform(FLOWERS)) == pytest.approx(FLOWERS.to_numpy())


def test_one_number_weighs_every_row_as_in_scikit_learn():
    ours = estimators.Ridge().fit(FLOWERS, IRIS.target, sample_weight=0.01)
    theirs = linear_model.Ridge().fit(FLOWERS, IRIS.target, sample_weight=0.01)
    assert ours.coef_ == pytest.approx(theirs.coef_)


def test_a_column_that_marks_one_class_leaves_lda_exact_on_the_others():
    marked = FLOWERS.assign(is_setosa=SPECIES == "setosa")
    lda = estimators.LinearDiscriminantAnalysis(solver="lsqr")
    with_mark, without = (lda.fit(X, SPECIES).predict_proba(X) for X in (marked, FLOWERS))
    assert with_mark == pytest.approx(without, abs=1e-7)
