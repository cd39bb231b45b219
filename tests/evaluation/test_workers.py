"""These tests start their own Dask cluster, on the loopback interface."""

import os
import socket
import time

import pytest

from stockboost.errors import StockboostError
from stockboost.evaluation import workers
from tests.generated import orchard

distributed = pytest.importorskip("distributed")

TUNE = ["tune", "fruit.csv", "--target", "variety", "--learner", "adaboost", "--format", "json"]
TUNE += ["--grid", "n_estimators=5,20", "--grid", "learning_rate=0.1,0.2,0.3,0.5,0.7,1"]


def local_cluster(n_workers):
    return distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=n_workers,
        threads_per_worker=1,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=100,
    )


def test_a_cluster_that_loses_a_worker_midway_gives_the_same_result(cli, tmp_path):
    orchard().to_csv("fruit.csv", index=False)
    death_notice = tmp_path / "died"

    class DieOnTheFourthFit(distributed.WorkerPlugin):
        fits = 0

        def transition(self, key, start, finish, **_):
            self.fits += finish == "executing" and key.startswith("_call")
            if self.fits == 4 and not death_notice.exists():
                death_notice.touch()
                os._exit(1)

    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        client.register_plugin(DieOnTheFourthFit())
        on_cluster = cli(*TUNE, "--scheduler", cluster.scheduler_address).stdout
    assert death_notice.exists()
    assert on_cluster == cli(*TUNE).stdout


def test_a_scheduler_with_no_workers_is_named(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE_SECONDS", 1)
    with local_cluster(0) as cluster, pytest.raises(StockboostError, match="has had no workers"):
        list(workers.run_tasks(abs, 1, None, cluster.scheduler_address))


def test_losing_the_last_worker_is_an_error_after_a_wait(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE_SECONDS", 1)
    with local_cluster(1) as cluster, pytest.raises(StockboostError, match="no workers for 1 seconds"):
        results = workers.run_tasks(
            lambda number: time.sleep(min(number, 1)), 60, None, cluster.scheduler_address
        )
        next(results)
        cluster.scale(0)
        list(results)


def test_an_address_where_nothing_listens_is_named(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(StockboostError, match="No Dask scheduler answers at"):
            list(workers.run_tasks(abs, 1, None, f"tcp://127.0.0.1:{deaf.getsockname()[1]}"))


def test_without_a_scheduler_nothing_connects_anywhere(cli, monkeypatch):
    orchard().to_csv("fruit.csv", index=False)
    monkeypatch.setattr(socket, "socket", None)
    assert "ranking" in cli(*TUNE).stdout
