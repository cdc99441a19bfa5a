"""Work through joblib on a real Dask cluster, on loopback, against the serial results."""

import os
import signal

import joblib
import numpy as np
import pytest
from dask.sizeof import sizeof
from distributed import Client, LocalCluster
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils import Bunch

from sklearn_dsgas import DSGASTransformer, Graphs, Trials
from sklearn_dsgas.levels import graphs as graph_level
from tests.helpers import QUICK, assert_same_rows

pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **settings) as cluster, Client(cluster) as client:
        yield client


def test_a_grid_search_sends_the_graphs_once(client, graphs, monkeypatch):
    graphs, sent = Graphs(graphs), []
    search = GridSearchCV(DSGASTransformer(**QUICK), {"k": [1, 2]}, cv=2, refit=False)
    serial = clone(search).fit(graphs).cv_results_["mean_test_score"]
    with joblib.parallel_config("dask", scatter=[graphs]):
        monkeypatch.setattr(Graphs, "__getstate__", lambda g: sent.append(0) or vars(g), False)
        search.fit(graphs)
    np.testing.assert_allclose(search.cv_results_["mean_test_score"], serial, atol=1e-4)
    assert not sent


def test_transform_in_chunks(client, fitted, graphs, monkeypatch):
    rows, before = fitted.transform(graphs), executed(client)
    monkeypatch.setattr(graph_level, "CHUNK_GRAPHS", 7)
    with joblib.parallel_config("dask"):
        assert_same_rows(fitted.transform(graphs), rows)
    assert executed(client) > before


def executed(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("job", ["trials", "grid"])
def test_a_killed_worker_changes_no_result(client, graphs, tmp_path, job, monkeypatch):
    # GridSearchCV passes a Bunch that joblib would scatter to one worker, whatever the estimator.
    monkeypatch.setattr("joblib._dask.sizeof", lambda x: 0 if isinstance(x, Bunch) else sizeof(x))
    home, marker = os.getpid(), tmp_path / "killed"

    def score_or_die(model, X, y=None):
        if os.getpid() != home and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return model.score(X)

    def scores():
        model = DSGASTransformer(**QUICK)
        if job == "grid":
            search = GridSearchCV(model, {"k": [1, 2]}, cv=2, scoring=score_or_die)
            return search.fit(Graphs(graphs)).cv_results_["mean_test_score"]
        search = Trials(n_trials=6, round_size=3, scoring=score_or_die)
        return model.set_params(search=search).fit(graphs).trials_["score"]

    with joblib.parallel_config("dask"):
        parallel = scores()
    assert marker.exists()
    np.testing.assert_allclose(parallel, scores(), atol=1e-3)
