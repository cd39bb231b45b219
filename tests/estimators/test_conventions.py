import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.estimators.each import NAMES, small

# scikit-learn excuses the same check in its own forests and AdaBoost: a bootstrap or a near tie
# makes a weight of 2 differ from a repeated row.
REPEATS = {
    f"check_sample_weight_equivalence_on_{form}_data": "weights are not the same as repeated rows"
    for form in ("dense", "sparse")
}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [small(name) for name in NAMES],
    expected_failed_checks=lambda estimator: REPEATS if hasattr(estimator, "n_estimators") else {},
)
def test_scikit_learn_check(estimator, check):
    check(estimator)
