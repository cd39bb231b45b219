import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from stockboost import estimators

# scikit-learn excuses the same check in its own forests and AdaBoost: a bootstrap or a near tie
# makes a weight of 2 differ from a repeated row.
REPEATS = {
    f"check_sample_weight_equivalence_on_{form}_data": "weights are not the same as repeated rows"
    for form in ("dense", "sparse")
}


def small(name):
    estimator = getattr(estimators, name)()
    return estimator.set_params(n_estimators=10) if "n_estimators" in estimator.get_params() else estimator


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [small(name) for name in estimators.__all__ if name != "load"],
    expected_failed_checks=lambda estimator: REPEATS if hasattr(estimator, "n_estimators") else {},
)
def test_scikit_learn_check(estimator, check):
    check(estimator)
