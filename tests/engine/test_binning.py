import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from stockboost.engine.binning import bin_columns
from tests.learners.brute_force import awkward_table


@given(st.integers(0, 10**6), st.integers(1, 1500), st.sampled_from([2, 7, 255, 4096]))
def test_bins_keep_the_order_and_know_their_ends(seed, rows, most_bins):
    features = awkward_table(seed, rows, 4, 0)[0]
    for values, (codes, count, lowest, highest) in zip(
        features.T, zip(*bin_columns(features, most_bins, jobs=1), strict=True), strict=True
    ):
        assert ((codes == 0) == np.isnan(values)).all()
        distinct = len(np.unique(values[codes > 0]))
        assert count == distinct if distinct <= most_bins else 1 < count <= most_bins
        for code in range(1, count + 1):
            inside = values[codes == code]
            assert (inside.min(), inside.max()) == (lowest[code], highest[code])
        assert (highest[1:count] < lowest[2 : count + 1]).all()


def test_a_common_value_takes_one_bin_and_leaves_the_rest_to_the_others():
    values = np.random.default_rng(0).normal(size=10_000)
    values[1000:] = 0
    bins = bin_columns(values[:, None], 100, jobs=1)
    assert bins.used[0] > 90
    assert (bins.codes[0] == bins.codes[0, -1]).sum() == 9000
