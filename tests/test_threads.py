import threading

import pytest

from stockboost.threads import in_parallel


@pytest.mark.parametrize("batch", [0, 1, 3, 100])
@pytest.mark.parametrize("jobs", [1, 2, None])
@pytest.mark.parametrize("count", [0, 1, 10, 101])
def test_results_come_in_the_order_of_the_items(count, jobs, batch):
    assert list(in_parallel(str, range(count), jobs, batch)) == [str(item) for item in range(count)]


def test_one_job_starts_no_thread():
    assert set(in_parallel(lambda _: threading.get_ident(), range(5), 1)) == {threading.get_ident()}


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(in_parallel(lambda item: 1 / item, [2, 1, 0], 2))
