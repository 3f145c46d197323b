"""Work on a real cluster of two worker processes gives the local result."""

import os
import signal
from contextlib import contextmanager

import joblib
import numpy as np
import pytest
from support.prediction_logs import arguments, options, prediction_log, statements

from riskcert import CertifiedClassifier, audit
from riskcert.classes import FiniteClass, rademacher

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

# Under pytest-xdist with --dist loadgroup, the group keeps the tests on one cluster.
pytestmark = [pytest.mark.xdist_group("cluster"), pytest.mark.usefixtures("remembered_bounds")]

LOG = prediction_log()
HOST = "127.0.0.1"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host=HOST,
        dashboard_address=f"{HOST}:0",
        worker_dashboard_address=f"{HOST}:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path_factory.mktemp("dask"),
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@contextmanager
def tasks_in_workers(client):
    """Give a list that, once the block ends, holds the name of each task that a worker ran."""
    names = []
    with distributed.get_task_stream(client) as stream:
        yield names
    names += [str(task["key"]) for task in stream.data if task["status"] == "OK"]


def test_the_cluster_listens_on_this_machine_only(client):
    workers = client.run(os.getpid).values()
    assert len({os.getpid(), *workers}) == 3
    hosts = {
        connection.laddr.ip
        for pid in (os.getpid(), *workers)
        for connection in psutil.Process(pid).net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert hosts == {HOST}


@pytest.mark.parametrize(
    ("given", "grouped", "partitions"),
    [("labels", False, 1), ("labels", True, 3), ("scores", False, 11)],
)
def test_any_partitioning_gives_the_local_certificate(client, given, grouped, partitions):
    frame = dd.from_pandas(LOG, npartitions=partitions)
    with tasks_in_workers(client) as names:
        certificate = audit(**arguments(frame, given, grouped))
    assert certificate == audit(**arguments(LOG, given, grouped))
    assert sum("count_partition" in name for name in names) >= partitions


def test_columns_of_a_filtered_parquet_folder_line_up(client, tmp_path):
    dd.from_pandas(LOG, npartitions=6).to_parquet(tmp_path, write_index=False)
    frame = dd.read_parquet(tmp_path)
    found = audit(**arguments(frame[frame.kind > 8], "labels", grouped=False))
    assert found == audit(**arguments(LOG[LOG.kind > 8], "labels", grouped=False))


@pytest.mark.parametrize("shuffle", ["disk", "p2p"])
def test_columns_of_a_join_line_up(client, shuffle):
    log = LOG.reset_index(names="item")
    labels, answers = (dd.from_pandas(log[["item", name]], npartitions=4) for name in ("y", "fair"))
    # The disk shuffle is for one process, where it has no fixed order of rows.
    with dask.config.set(scheduler="threads" if shuffle == "disk" else client):
        joined = labels.merge(answers, on="item", shuffle_method=shuffle, broadcast=False)
        assert audit(joined.y, joined.fair) == audit(LOG.y, LOG.fair)


def test_a_long_table_with_an_empty_partition(client):
    long = LOG.reset_index(names="item").melt(["item", "y"], ["good", "poor"])
    frame = dd.from_pandas(long, npartitions=4)
    frame = frame[frame["item"] >= 300]
    found = audit(frame.y, frame.value, models=frame.variable, items=frame["item"])
    assert found == audit(LOG.y[300:], LOG[["good", "poor"]][300:])


def test_inputs_that_do_not_line_up_are_refused(client):
    frame = dd.from_pandas(LOG, npartitions=2)
    reordered = frame.good.map_partitions(lambda part: part[::-1])
    for predictions in (LOG.good, frame.good.repartition(npartitions=3), reordered):
        with pytest.raises(ValueError, match="from one Dask frame"):
            audit(frame.y, predictions)


def test_the_command_counts_in_the_workers(client, cli):
    LOG.to_parquet("log", partition_cols=["kind"])
    command = ["audit", "log", *options("labels", grouped=False), "--json"]
    with tasks_in_workers(client) as names:
        remote = cli(*command, "--scheduler", client.scheduler.address)
    assert remote.json == cli(*command).json
    assert sum("count_batch" in name for name in names) == LOG.kind.nunique()


def test_a_bad_value_in_a_worker_is_one_message(client, cli):
    LOG.assign(loss=np.where(LOG.index == 4, 2, 0)).to_csv("log.csv", index=False)
    result = cli("audit", "log.csv", "--loss", "loss", "--scheduler", client.scheduler.address)
    assert result.status == 2
    assert "'2' at data row 5" in result.err


def test_the_default_learner_tunes_in_the_workers(client):
    X = np.random.default_rng(0).normal(size=(80, 3))
    y = X[:, 0] + X[:, 1] > 0
    local = CertifiedClassifier().fit(X, y)
    with tasks_in_workers(client) as names, joblib.parallel_config(backend="dask"):
        remote = CertifiedClassifier(n_jobs=2).fit(X, y)
    assert names
    assert statements(remote.certificate_.to_dict()) == statements(local.certificate_.to_dict())
    assert np.array_equal(remote.predict_proba(X), local.predict_proba(X))


def test_rademacher_signs_are_drawn_in_the_workers(client):
    hypotheses = FiniteClass(np.random.default_rng(0).random((50, 200)) < 0.5)
    with tasks_in_workers(client) as names, joblib.parallel_config(backend="dask"):
        remote = rademacher(hypotheses, draws=256, n_jobs=2)
    assert names
    assert remote.estimate == rademacher(hypotheses, draws=256).estimate


def test_losing_a_worker_midway_changes_nothing(client, tmp_path):
    workers, record, tester = set(client.run(os.getpid).values()), tmp_path / "lost", os.getpid()

    def end_own_worker_once(part):
        if os.getpid() != tester and 400 in part.index and not record.exists():
            record.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    frame = dd.from_pandas(LOG, npartitions=8)
    frame = frame.map_partitions(end_own_worker_once, meta=frame._meta)
    assert audit(**arguments(frame, "scores", False)) == audit(**arguments(LOG, "scores", False))
    assert int(record.read_text()) in workers
