"""The loop, its budget, the cache and the devices."""

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from skorch.callbacks import Callback, EarlyStopping, GradientNormClipping, LRScheduler

from sklearn_dsgas import DSGAS, DSGASTransformer, Graphs, Patterns
from sklearn_dsgas.levels import graphs as graph_level
from sklearn_dsgas.search import gradient
from sklearn_dsgas.training import LoopOptions, Schedule, schedule, train
from tests.helpers import (
    QUICK,
    assert_same_rows,
    graph_model,
    make_phases,
    make_store,
    random_graphs,
)


class Interrupt(Callback):
    def __init__(self, epoch):
        self.epoch = epoch

    def on_batch_end(self, net, **kwargs):
        if len(net.history) == self.epoch:
            raise KeyboardInterrupt


def test_verbose_shows_a_bar_and_the_default_is_silent(graphs, capsys):
    DSGASTransformer(**QUICK).fit(graphs)
    assert capsys.readouterr() == ("", "")
    DSGASTransformer(**QUICK, verbose=1).fit(graphs)
    assert "2/2" in capsys.readouterr().err


def test_early_stopping_ends_the_fit_with_a_model(graphs):
    stop = EarlyStopping("train_loss", patience=1, threshold=10)
    model = DSGASTransformer(**QUICK | {"max_epochs": 9}, callbacks=[stop]).fit(graphs)
    assert model.n_iter_ == 2


@pytest.mark.parametrize(
    "callback", [GradientNormClipping(1e-9), LRScheduler("StepLR", step_size=1)], ids=type
)
def test_skorch_callbacks_take_effect(fitted, graphs, callback):
    rows = clone(fitted).set_params(callbacks=[callback]).fit_transform(graphs)
    assert abs(rows - fitted.transform(graphs)).max() > 0.01


def test_ctrl_c_raises_and_leaves_nothing(graphs, tmp_path):
    callbacks = [EarlyStopping("train_loss"), Interrupt(2)]
    model = DSGASTransformer(**QUICK, callbacks=callbacks, memory=str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        model.fit(graphs)
    with pytest.raises(NotFittedError):
        model.transform(graphs)
    assert not list(tmp_path.rglob("output.pkl"))


def test_a_diverging_fit_says_so(graphs):
    with pytest.raises(FloatingPointError, match="lower learning_rate"):
        DSGASTransformer(**QUICK, learning_rate=1e30).fit(graphs)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_fit_works_where_gradients_are_off(fitted, graphs, mode):
    with mode():
        rows = clone(fitted).fit_transform(graphs)
    np.testing.assert_array_equal(rows, fitted.transform(graphs))


def test_an_epoch_holds_every_sample_once_in_bounded_batches():
    sizes = np.random.default_rng(0).pareto(1.0, 1000).clip(max=500).astype(int) * 1000 + 1
    batches = Schedule(sizes, 64, 1, 0, torch.Generator()).start(1)
    assert sorted(np.concatenate(batches)) == list(range(1000))
    assert max(map(len, batches)) <= 64
    assert max(sizes[index].sum() for index in batches) <= 2 * schedule.MAX_BATCH_SIZE


@pytest.mark.parametrize("search", ["darts", "dsgas"])
def test_the_auto_budget_does_not_grow_with_the_collection(monkeypatch, graphs, search):
    monkeypatch.setattr(graph_level, "AUTO_GRAPHS", 128)
    monkeypatch.setattr(graph_level.GraphLevel, "auto_steps", 6)
    monkeypatch.setattr(graph_level.GraphLevel, "short_steps", 6)
    monkeypatch.setattr(gradient, "PATIENCE", 10)
    for copies in (4, 40):
        model = DSGASTransformer(k=2, n_layers=1, search=search, random_state=0)
        model.fit(Graphs(graphs)[np.tile(np.arange(40), copies)])
        assert sum(epoch["train_batch_count"] for epoch in model.history_) == 6


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_transform_in_chunks(fitted, graphs, monkeypatch, n_jobs):
    rows = fitted.transform(graphs)
    monkeypatch.setattr(graph_level, "CHUNK_GRAPHS", 7)
    monkeypatch.setattr(graph_level, "CHUNK_SIZE", 90)
    monkeypatch.setattr(fitted, "n_jobs", n_jobs)
    assert_same_rows(fitted.transform(iter(graphs)), rows)
    assert_same_rows(fitted.transform(Graphs(graphs)), rows)
    bad = graphs[0].clone().update({"x": graphs[0].x * np.nan})
    with pytest.raises(ValueError, match="Graph 40 has NaN"):
        fitted.transform([*graphs, bad])


def searches(folder):
    return len(list(folder.rglob("output.pkl")))


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_grid_over_the_classifier_runs_one_search_a_fold(graphs, tmp_path, n_jobs):
    model = DSGASTransformer(**QUICK, memory=str(tmp_path))
    pipeline = Pipeline([("dsgas", model), ("svm", SVC())])
    grid = GridSearchCV(pipeline, {"svm__C": [0.1, 1, 10]}, cv=2, n_jobs=n_jobs, refit=False)
    grid.fit(graphs, np.arange(40) % 2)
    assert searches(tmp_path) == 2


def test_the_cache_follows_content_and_the_parameters_that_matter(graphs, tmp_path):
    model = DSGASTransformer(**QUICK | {"random_state": None}, memory=str(tmp_path))
    model.set_params(callbacks=[EarlyStopping("train_loss")])
    rows = model.fit_transform(graphs)
    copies = [graph.clone() for graph in graphs]
    np.testing.assert_array_equal(model.set_params(n_jobs=2).fit_transform(copies), rows)
    copies[3].x[0, 0] += 1
    model.fit(copies)
    model.set_params(search__temperature=1.0).fit(copies)
    assert searches(tmp_path) == 3


def test_the_static_step_trains_as_the_ordinary_one():
    def trained(static):
        store = make_store(random_graphs(20, 0))
        module, phases, generator = make_phases(store, Patterns(), "pretext")
        train(
            module,
            phases,
            store,
            Schedule(store.sizes, 8, 2, 0, generator),
            options=LoopOptions(static=static),
        )
        return dict(module.named_parameters())

    torch.testing.assert_close(trained(True), trained(False), rtol=1e-4, atol=1e-5)


def test_the_default_fit_undoes_steps_that_raise_the_held_out_loss(graphs):
    class Wreck(Callback):
        def on_batch_end(self, net, **kwargs):
            for weight in net.module_["model"].network.weights().values():
                weight.data.zero_()

    model = DSGASTransformer(k=2, n_layers=1, search=DSGAS(objective=None), random_state=0)
    wrecked = clone(model).set_params(callbacks=[Wreck()]).fit(graphs)
    assert wrecked.n_iter_ == gradient.PATIENCE
    assert_same_rows(
        wrecked.transform(graphs), model.set_params(max_epochs=0).fit_transform(graphs)
    )


def test_early_stopping_on_what_another_callback_records(graphs):
    class Record(Callback):
        def on_epoch_end(self, net, **kwargs):
            net.history.record("mine", len(net.history))

    callbacks = [Record(), EarlyStopping("mine", patience=1)]
    assert graph_model(max_epochs=5, callbacks=callbacks).fit(graphs).n_iter_ == 2
