"""Working with joblib, Optuna, skorch and pandas."""

import joblib
import networkx as nx
import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.base import clone
from skorch.callbacks import BatchScoring, EpochScoring, Freezer, ProgressBar, Unfreezer

from sklearn_dsgas import (
    DSGASTransformer,
    GraphCL,
    Graphs,
    LaGraph,
    Neighbours,
    Nodes,
    Patterns,
    SearchSpace,
    Trials,
)
from tests.helpers import QUICK, assert_same_rows, graph_model, node_model


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_joblibs_multiprocessing_backend(graphs, n_jobs, monkeypatch):
    model = graph_model(search=Trials(n_trials=2))
    rows = model.fit_transform(graphs)
    monkeypatch.setattr("sklearn_dsgas.levels.graphs.CHUNK_GRAPHS", 7)
    with joblib.parallel_config("multiprocessing", n_jobs=n_jobs):
        assert_same_rows(model.fit_transform(graphs), rows)


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
@pytest.mark.parametrize("kind", ["grid", "brute force"])
def test_a_sampler_that_has_tried_everything_ends_the_search(graphs, kind):
    options = ["gcn", "gin", "mlp"]
    grid = optuna.samplers.GridSampler({"aggregation_1[0]": options})
    sampler = grid if kind == "grid" else optuna.samplers.BruteForceSampler()
    model = graph_model(k=1, n_layers=1, space=SearchSpace(aggregations=options), search=sampler)
    assert sorted(model.fit(graphs).trials_["param_aggregation_1[0]"]) == options


def test_a_scorer_gets_the_ids_and_the_labels(graphs):
    seen, y = [], np.arange(40) * 10

    def with_labels(model, X, y):
        return seen.append((X.ids.tolist(), y.tolist())) or 0

    def without(model, X):
        return seen.append(X.ids.tolist()) or 0

    for make, X in ((graph_model, Graphs(graphs)), (node_model, Nodes(nx.path_graph(40)))):
        for scoring in (with_labels, without):
            make(search=Trials(n_trials=1, scoring=scoring)).fit(X[37:], y[37:])
    labelled = [37, 38, 39], [370, 380, 390]
    assert seen == [labelled, [37, 38, 39], labelled, list(range(40))]


def test_pandas_output_is_indexed_by_id():
    edges = pd.DataFrame({"graph": list("qpp"), "source": list("cab"), "target": "z"})
    model = graph_model().set_output(transform="pandas")
    assert model.fit_transform(Graphs.from_tables(edges)).index.tolist() == ["p", "q"]
    assert model.transform(iter([nx.path_graph(2)] * 2)).index.tolist() == [0, 1]
    model, graph = node_model().set_output(transform="pandas"), nx.path_graph("cab")
    assert model.fit_transform(graph).index.tolist() == list("cab")
    frame = model.transform(Nodes(graph)[[2, 0]])
    assert (frame.index.tolist(), frame.columns[0]) == (list("bc"), "factor0_0")


def test_skorchs_freezer_holds(graphs):
    def changed(*callbacks):
        start = graph_model(search="darts").fit(graphs).to_module().state_dict()
        model = DSGASTransformer(**QUICK, search="darts", callbacks=callbacks).fit(graphs)
        return {n for n, p in model.to_module().named_parameters() if not p.equal(start[n])}

    everything = changed()
    assert changed(Freezer("*stages.0*")) == {n for n in everything if "stages.0" not in n}
    assert changed(Freezer("*logits*")) == {n for n in everything if "logits" not in n}
    assert changed(Freezer("*"), Unfreezer("*", at=2)) == everything


def test_skorchs_progress_bar_counts_the_batches(graphs, capsys):
    DSGASTransformer(**QUICK, batch_size=16, callbacks=[ProgressBar()]).fit(graphs)
    assert "0/3" in capsys.readouterr().err


@pytest.mark.parametrize("kind", [EpochScoring, BatchScoring])
def test_skorchs_scoring_is_refused_by_name(graphs, kind):
    with pytest.raises(TypeError, match=f"{kind.__name__} needs"):
        DSGASTransformer(**QUICK, callbacks=[("score", kind("accuracy"))]).fit(graphs)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        *((graph_model(pretext=task()), "is a task for nodes") for task in (LaGraph, Neighbours)),
        *((node_model(pretext=task()), "is a task for graphs") for task in (GraphCL, Patterns)),
        (graph_model(space=SearchSpace(poolings=["sort"])), "poolings would have no effect"),
        (
            node_model(readout="searched", space=SearchSpace(mergings=["max"])),
            "mergings would have no",
        ),
    ],
)
def test_a_setting_that_cannot_take_effect_is_refused(model, message):
    graph = nx.path_graph(4)
    with pytest.raises(ValueError, match=message):
        clone(model).fit([graph] if isinstance(model, DSGASTransformer) else graph)
