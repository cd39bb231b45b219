import numpy as np

from stockboost.course.features import patched
from tests.course.markets import market


def test_each_missed_day_has_a_patch_that_picks_it_out_from_every_day_that_went_the_other_way():
    days = market(stocks=30)
    offer = patched(days)
    values = days.returns @ offer.weights.T
    missed = np.flatnonzero((values[:, 0] > 0) != days.went_up)
    assert len(missed) > 10
    assert offer.names == ["basket", *(f"patch {date}" for date in days.dates[missed])]
    for patch, day in enumerate(missed, start=1):
        (cut,) = [cut for feature, cut in offer.cuts if feature == patch]
        with_the_day = (values[:, patch] > cut) == days.went_up[day]
        assert with_the_day[day]
        assert (days.went_up[with_the_day] == days.went_up[day]).all()


def test_a_day_that_cannot_stand_out_is_cut_on_both_sides():
    offer = patched(market(stocks=3))
    assert np.bincount([feature for feature, _ in offer.cuts])[1:].max() == 2


def test_years_of_misses_get_no_patches():
    assert patched(market(days=2000)).names == ["basket"]
