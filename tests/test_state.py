"""Caches, checkpoints and files are never stale or half written."""

import io
import subprocess
import sys
import urllib.request
from functools import partial

import numpy as np
import pytest
from sklearn.base import clone
from skorch.callbacks import EarlyStopping, Freezer, LRScheduler
from torch_geometric.nn import ChebConv

from sklearn_dsgas import Checkpoint, DSGASTransformer, SearchSpace, Trials, load, save
from sklearn_dsgas.datasets import fetch_nodes
from sklearn_dsgas.files import replacing
from sklearn_dsgas.fingerprint import fingerprint
from sklearn_dsgas.training.loop import _PhasedNet
from tests.helpers import QUICK, graph_model

LAYER = """
import torch
SHIFT = {shift}
def helper(x): return x.{helper}()
class Layer(torch.nn.Linear):
    def forward(self, x, edge_index): return helper(super().forward(x)).{method}() + SHIFT
"""


@pytest.mark.parametrize("change", [{"shift": 2}, {"helper": "sin"}, {"method": "cos"}])
def test_the_cache_follows_a_layers_code(change, graphs, tmp_path, monkeypatch):
    def fit(**parts):
        module = type(sys)("own_layers")
        monkeypatch.setitem(sys.modules, "own_layers", module)
        exec(LAYER.format(**{"shift": 1, "helper": "tanh", "method": "abs"} | parts), vars(module))
        space = SearchSpace(aggregations=[], layers={"own": module.Layer})
        graph_model(space=space, memory=str(tmp_path)).fit(graphs)
        return len(list(tmp_path.rglob("output.pkl")))

    assert [fit(), fit(), fit(**change)] == [1, 1, 2]


def test_lambdas_are_told_apart_by_their_code_and_their_values(graphs, tmp_path):
    def make(K):
        return lambda n_in, n_out: ChebConv(n_in, n_out, K)

    spaces = (SearchSpace(layers={"cheb": make(K)}) for K in (1, 3))
    first, second = (
        graph_model(space=s, memory=str(tmp_path)).fit_transform(graphs) for s in spaces
    )
    assert abs(first - second).max() > 0.01
    assert fingerprint(make(2)) == fingerprint(make(2))
    assert fingerprint(partial(ChebConv, K=1)) != fingerprint(partial(ChebConv, K=2))


def test_the_cache_follows_the_labels_that_a_scorer_reads(graphs, tmp_path):
    search = Trials(n_trials=1, scoring=lambda model, X, y: y.mean())
    model = graph_model(search=search, memory=str(tmp_path))
    assert [model.fit(graphs, np.full(40, i)).trials_["score"] for i in (1, 2)] == [[1], [2]]


@pytest.mark.parametrize("position", [0, 3])
def test_a_checkpoint_keeps_the_callbacks_state(graphs, tmp_path, position, monkeypatch):
    callbacks = [
        EarlyStopping("train_loss", patience=3, threshold=10, load_best=position > 0),
        LRScheduler("StepLR", step_size=2),
        Freezer("*stages.0*"),
    ]
    model = DSGASTransformer(**QUICK | {"max_epochs": 9}, callbacks=callbacks)
    expected = clone(model).fit_transform(graphs)
    callbacks.insert(position, Checkpoint(tmp_path))
    with monkeypatch.context() as patch:
        step = _PhasedNet.train_step
        patch.setattr(
            _PhasedNet, "train_step", lambda n, b: sys.exit() if len(n.history) == 2 else step(n, b)
        )
        with pytest.raises(SystemExit):
            model.fit(graphs)
    for _ in range(3):
        np.testing.assert_array_equal(model.fit_transform(graphs), expected)
        assert model.n_iter_ == 4


def flipped(content, position, bit=0):
    return content[:position] + bytes([content[position] ^ 1 << bit]) + content[position + 1 :]


def test_a_damaged_checkpoint_is_named(graphs, tmp_path):
    model = DSGASTransformer(**QUICK, callbacks=[Checkpoint(tmp_path)]).fit(graphs)
    [path] = tmp_path.iterdir()
    whole = path.read_bytes()
    for content in (b"", whole[:-30], flipped(whole, 200)):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=f"{path.name} is damaged"):
            model.fit(graphs)


def test_a_flipped_bit_in_a_model_is_named_or_harmless(graphs, tmp_path):
    model, path = graph_model(n_layers=1, hidden_size=2).fit(graphs), tmp_path / "model"
    save(model, path)
    whole, rows, rng, errors = (
        path.read_bytes(),
        model.transform(graphs[:2]),
        np.random.default_rng(0),
        [],
    )
    for position in rng.integers(len(whole), size=200):
        path.write_bytes(flipped(whole, position, rng.integers(8)))
        try:
            np.testing.assert_array_equal(load(path).transform(graphs[:2]), rows)
        except ValueError as error:
            errors.append(str(error))
    assert set(errors) == {
        f"{path} is not a model written by sklearn_dsgas.save, or it is damaged."
    }


def test_the_next_write_clears_up_after_a_killed_one(tmp_path):
    code = (
        "import os, pathlib, runpy, sys; files = runpy.run_path(sys.argv[1])\n"
        "with files['replacing'](pathlib.Path(sys.argv[2])) as p: p.write_text('half'); os._exit(1)"
    )
    path, source = tmp_path / "model[1]", sys.modules[replacing.__module__].__file__
    subprocess.run([sys.executable, "-c", code, source, path])
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(path) as first, replacing(path) as second:
        first.write_text("first")
        second.write_text("second")
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "first")]


def test_a_short_download_is_not_kept(tmp_path, monkeypatch):
    response, urls = io.BytesIO(b"1\n2\n"), []
    response.headers = {"Content-Length": "9"}
    monkeypatch.setattr(
        urllib.request, "urlopen", lambda url, timeout: urls.append(url) or response
    )
    with pytest.raises(OSError, match="ended after 4 of 9 bytes"):
        fetch_nodes("Roman-empire", data_home=tmp_path)
    assert urls[0].endswith("/roman_empire.npz")
    assert not list((tmp_path / "heterophilous").iterdir())
