"""Saved models, and searches that resume."""

import json
import pickle
import re
from copy import copy
from dataclasses import fields
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from skorch.callbacks import EarlyStopping
from torch_geometric.nn import TAGConv

from sklearn_dsgas import (
    DSGAS,
    Architecture,
    Checkpoint,
    DSGASNodeTransformer,
    DSGASTransformer,
    GraphCL,
    SearchSpace,
    Trials,
    load,
    save,
)
from sklearn_dsgas.persistence import VERSION
from sklearn_dsgas.persistence.archive import read
from sklearn_dsgas.persistence.migration import migrate
from sklearn_dsgas.persistence.values import RECORDS
from sklearn_dsgas.training.loop import _PhasedNet
from tests.helpers import QUICK, assert_same_rows
from tests.saved_inputs import INPUTS as SAVED_INPUTS
from tests.saved_inputs import wheel, wheels

SAVED = Path(__file__).parent / "saved_models"
INPUTS = {"graphs": wheels(), "nodes": wheel(9)}


@pytest.mark.parametrize(
    "model",
    [
        DSGASTransformer(**QUICK),
        DSGASTransformer(
            **QUICK,
            readout="searched",
            search=DSGAS(routing=False),
            pretext=GraphCL(views=["subgraph"]),
            space=SearchSpace(poolings=("sort", "max")),
        ),
        DSGASTransformer(
            **QUICK | {"n_layers": np.int64(1)},
            search=Architecture({"aggregation_1": ["gin", "gat"]}),
        ).set_output(transform="pandas"),
        DSGASTransformer(**QUICK, factor_size=5),
        DSGASNodeTransformer(**QUICK),
        DSGASNodeTransformer(**QUICK, features="raw", pretext="lagraph", readout="searched"),
    ],
)
def test_a_model_comes_back_whole(model, tmp_path):
    X = INPUTS["nodes" if isinstance(model, DSGASNodeTransformer) else "graphs"]
    save(model.fit(X), tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert type(loaded.transform(X)) is type(model.transform(X))
    np.testing.assert_array_equal(loaded.transform(X), model.transform(X))
    np.testing.assert_array_equal(loaded.factor_proba(X), model.factor_proba(X))
    assert (loaded.history_, loaded.architecture_) == (model.history_, model.architecture_)
    assert str(loaded.architecture_) == str(model.architecture_)
    if model.readout == "wide":
        np.testing.assert_array_equal(loaded.factor_scores(X), model.factor_scores(X))
        assert loaded.describe_factors() == model.describe_factors()
    np.testing.assert_array_equal(clone(loaded).fit_transform(X), model.transform(X))


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.dsgas")), ids=lambda path: path.stem)
def test_every_saved_model_gives_the_rows_that_it_gave(path):
    model, X = load(path), SAVED_INPUTS[path.stem.split("-", 1)[1]]()
    method = next(
        name for name in ("transform", "predict_proba", "predict") if hasattr(model, name)
    )
    assert_same_rows(getattr(model, method)(X), np.loadtxt(path.with_suffix(".txt")))


@pytest.mark.parametrize("version", [1, 2])
def test_every_saved_classifier_explains(version):
    model = load(SAVED / f"v{version}-graphs-classifier.dsgas")
    totals = np.array([shares.sum(axis=0) for shares in model.explain(wheels())])
    assert_same_rows(totals + model.baseline_, model.decision_function(wheels()))


def test_no_default_shapes_a_saved_models_rows(tmp_path):
    def fields_in(value):
        if isinstance(value, list):
            return [found for item in value for found in fields_in(item)]
        if not isinstance(value, dict):
            return []
        own = [(tag, set(value[tag])) for tag in value.keys() & RECORDS.keys() if len(value) == 1]
        return own + fields_in(list(value.values()))

    save(DSGASNodeTransformer(**QUICK).fit(nx.path_graph(5)), tmp_path / "model")
    for path in [tmp_path / "model", *SAVED.glob("*.dsgas")]:
        header, arrays = read(path)
        migrate(header, arrays)
        assert not re.search(r"DSGAS\w|Encoder|Scaler", json.dumps(header))
        assert len(found := fields_in(header["model"])) > 8
        assert all(names >= {field.name for field in fields(RECORDS[tag])} for tag, names in found)


def test_the_file_holds_the_model_as_it_was_fitted(fitted, graphs, tmp_path):
    changed = copy(fitted).set_params(k=5, hidden_size=2, readout="wide", space="autognn")
    save(changed.set_params(search=Trials(n_trials=3, scoring=len)), tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.transform(graphs), fitted.transform(graphs))
    assert (loaded.k, loaded.search.n_trials, loaded.search.scoring) == (5, 3, None)


def test_code_is_not_stored(graphs, tmp_path):
    space, callbacks = SearchSpace(layers={"tag": TAGConv}), [EarlyStopping("train_loss")]
    model = DSGASTransformer(**QUICK, space=space, callbacks=callbacks).fit(graphs)
    save(model, tmp_path / "model")
    with pytest.raises(ValueError, match=r"load\(path, space=\.\.\.\)"):
        load(tmp_path / "model")
    loaded = load(tmp_path / "model", space=space)
    assert loaded.callbacks is None
    np.testing.assert_array_equal(loaded.transform(graphs), model.transform(graphs))
    with pytest.raises(TypeError, match="joblib"):
        save(make_pipeline(model), tmp_path / "model")


def test_damaged_foreign_and_newer_files_are_refused(fitted, tmp_path):
    path = tmp_path / "model.npz"
    save(fitted, path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    flipped = whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]
    for content in (b"", whole[: len(whole) // 2], flipped, pickle.dumps(fitted)):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a model written by"):
            load(path)
    np.savez(path, **arrays, extra=np.array([print]))
    with pytest.raises(ValueError, match="not a model written by"):
        load(path)
    header = json.loads(arrays.pop("header").tobytes()) | {"version": VERSION + 1}
    np.savez(path, **arrays, header=np.frombuffer(json.dumps(header).encode(), np.uint8))
    with pytest.raises(ValueError, match="Upgrade"):
        load(path)


def test_a_failed_save_keeps_the_old_file(fitted, tmp_path, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError

    save(fitted, tmp_path / "model")
    before = (tmp_path / "model").read_bytes()
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(OSError):  # noqa: PT011
        save(fitted, tmp_path / "model")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("random_state", [0, None])
@pytest.mark.parametrize("level", INPUTS)
def test_a_killed_search_resumes_to_the_same_model(level, random_state, tmp_path, monkeypatch):
    kind, X = DSGASTransformer if level == "graphs" else DSGASNodeTransformer, INPUTS[level]
    settings = QUICK | {"max_epochs": 4, "batch_size": 5, "random_state": random_state}
    model = kind(**settings, callbacks=[Checkpoint(tmp_path)])
    unbroken = clone(model).fit_transform(X)
    [file] = tmp_path.iterdir()
    file.unlink()
    train_step, steps = _PhasedNet.train_step, []

    def dying(net, batch):
        steps.append(len(net.history))
        if len(steps) == 6:
            raise SystemExit
        return train_step(net, batch)

    monkeypatch.setattr(_PhasedNet, "train_step", dying)
    with pytest.raises(SystemExit):
        clone(model).fit(X)
    np.testing.assert_array_equal(model.fit_transform(X), unbroken)
    assert (steps[6:], model.n_iter_) == ([3, 3, 4, 4], 4)
    model.set_params(k=3).fit(X)
    assert len(list(tmp_path.iterdir())) == 2
