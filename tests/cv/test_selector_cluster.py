"""Searches on joblib's backends, and on a real Dask cluster whose workers die."""

import logging
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

from sklearn_aucmlp import ROCModelSelector

cloudpickle = pytest.importorskip("cloudpickle")
dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import it

X, y = make_classification(300, 6, flip_y=0.2, random_state=0)
GRID = {"var_smoothing": [1e-9, 0.1, 1.0, 10.0]}


class Saboteur(GaussianNB):
    """Records its process, and may kill it part-way through the search."""

    def __init__(self, var_smoothing=1e-9, folder=None, deaths=0):
        super().__init__(var_smoothing=var_smoothing)
        self.folder = folder
        self.deaths = deaths

    def fit(self, X, y):
        Path(self.folder, f"process {os.getpid()}").touch()
        if self.var_smoothing == 1 and len(y) < 300:  # never in the refit
            for death in range(self.deaths):
                try:
                    Path(self.folder, f"death {death}").touch(exist_ok=False)
                except FileExistsError:
                    continue
                os.kill(os.getpid(), 9)
        return super().fit(X, y)


@pytest.fixture(scope="module")
def client():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # None would still take port 8787
            silence_logs=logging.CRITICAL,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def fit_on_cluster(selector, client):
    def fit():
        with joblib.parallel_config(backend="dask", client=client):
            return selector.fit(X, y)

    client.wait_for_workers(2)
    # In a thread, so that a hang is reported as a failure.
    return ThreadPoolExecutor(1).submit(fit).result(timeout=120)


def assert_serial_result(selector):
    serial = ROCModelSelector(GaussianNB(), GRID).fit(X, y)
    found, expected = (
        pd.DataFrame(s.cv_results_).filter(like="test") for s in (selector, serial)
    )
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert selector.best_index_ == serial.best_index_
    assert selector.threshold_ == serial.threshold_


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_local_backends_give_the_serial_result(backend):
    with joblib.parallel_config(backend=backend):
        assert_serial_result(ROCModelSelector(GaussianNB(), GRID, n_jobs=2).fit(X, y))


def test_cluster_gives_the_serial_result(client, tmp_path):
    selector = ROCModelSelector(Saboteur(folder=tmp_path), GRID)
    assert_serial_result(fit_on_cluster(selector, client))
    assert len(list(tmp_path.glob("process*"))) == 3  # two workers, and the refit


def test_cluster_fills_the_memory(client, tmp_path):
    selector = ROCModelSelector(GaussianNB(), GRID, memory=tmp_path)
    times = fit_on_cluster(selector, client).cv_results_["mean_fit_time"].tolist()
    assert selector.fit(X, y).cv_results_["mean_fit_time"].tolist() == times


class OneThread(GaussianNB):
    def fit(self, X, y):
        assert [joblib.effective_n_jobs(n) for n in (None, 3)] == [1, 3]
        return super().fit(X, y)


def test_a_candidate_does_not_take_the_threads_of_the_cluster(client):
    assert fit_on_cluster(ROCModelSelector(OneThread(), cv=2), client).best_score_ > 0


def test_search_survives_a_killed_worker(client, tmp_path):
    selector = ROCModelSelector(Saboteur(folder=tmp_path, deaths=1), GRID)
    assert_serial_result(fit_on_cluster(selector, client))
    assert (tmp_path / "death 0").exists()


def test_fit_that_kills_every_worker_fails_clearly(client, tmp_path):
    selector = ROCModelSelector(Saboteur(folder=tmp_path, deaths=1000), GRID)
    with pytest.raises(RuntimeError, match=r"could not finish a fit.*KilledWorker"):
        fit_on_cluster(selector, client)
    assert not hasattr(selector, "cv_results_")
