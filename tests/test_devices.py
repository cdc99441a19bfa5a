"""Every estimator on a second device, against the CPU; and on a real GPU, where there is one."""

import gc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.base import clone
from skorch.callbacks import GradientNormClipping

from sklearn_dsgas import (
    DSGASClassifier,
    DSGASNodeTransformer,
    DSGASRegressor,
    DSGASTransformer,
    GraphCL,
    Graphs,
    Nodes,
    Pretext,
    Trials,
    devices,
    load,
    paper_settings,
    save,
)
from sklearn_dsgas.levels import GraphStore
from sklearn_dsgas.training import LoopOptions
from sklearn_dsgas.training.step import StaticStep
from tests.helpers import QUICK, communities, random_graphs
from tests.saved_inputs import wheels
from tests.second_device import DEVICE, second_device

TINY = QUICK | {"n_layers": 1, "max_epochs": 1}
GRAPHS, (GRAPH, CLASSES) = Graphs(wheels()), communities()
MANY = Graphs(random_graphs(40, 0))
WORDS = Nodes(GRAPH, sparse.random_array((90, 200), density=0.1, rng=0))
CASES = {
    "graphs": (DSGASTransformer(**TINY), GRAPHS),
    "default budget": (DSGASTransformer(k=2, n_layers=1, factor_size=8, random_state=0), MANY),
    "paper": (DSGASTransformer(**paper_settings() | TINY, cuda_graphs=True), GRAPHS),
    "gumbel": (
        DSGASTransformer(**TINY, search="gumbel", space="autognn", learning_rate=0.01),
        GRAPHS,
    ),
    "pas": (DSGASTransformer(**TINY, search="darts", space="pas"), GRAPHS),
    "gasso": (DSGASNodeTransformer(**TINY, search="gasso"), WORDS),
    "trials": (DSGASTransformer(**TINY, search=Trials(sampler="random", n_trials=2)), GRAPHS),
    "nodes": (DSGASNodeTransformer(**TINY), Nodes(GRAPH)),
    "sparse nodes": (DSGASNodeTransformer(**paper_settings("nodes") | TINY), WORDS),
    "graph classifier": (
        DSGASClassifier(DSGASTransformer(**TINY), max_epochs=1, random_state=0),
        GRAPHS,
    ),
    "regressor": (DSGASRegressor(DSGASTransformer(**TINY), max_epochs=1, random_state=0), GRAPHS),
    "node classifier": (
        DSGASClassifier(DSGASNodeTransformer(**TINY), max_epochs=1, random_state=0),
        Nodes(GRAPH),
    ),
}


def on(device, model):
    name = "transformer__device" if hasattr(model, "predict") else "device"
    return clone(model).set_params(**{name: device})


def outputs(model, X):
    if hasattr(model, "predict") and isinstance(X, Graphs):
        return np.r_[getattr(model, "decision_function", model.predict)(X), *model.explain(X)]
    if hasattr(model, "predict"):
        return getattr(model, "predict_proba", model.predict)(X)
    return np.c_[model.transform(X), model.factor_proba(X), np.full(len(X), model.score(X))]


@pytest.mark.parametrize("case", CASES)
def test_a_second_device_gives_what_the_cpu_gives(case, tmp_path, monkeypatch):
    # So that the trained networks have a share in the outputs, and are rounded alike on both.
    monkeypatch.setattr("sklearn_dsgas.models.selection.choose", lambda table, usual: usual)
    monkeypatch.setattr("sklearn_dsgas.models.selection.DOUBT", -np.inf)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    model, X = CASES[case]
    y = np.arange(len(X)) % 2
    expected = outputs(on("cpu", model).fit(X, y), X)
    with second_device() as operations:
        fitted = on(DEVICE, model).fit(X, y)
        save(fitted, tmp_path / "model")
        in_fit, n_generators = operations.count, len(operations.generators)
        results = [outputs(fitted, X), outputs(load(tmp_path / "model"), X)]
    assert operations.count > in_fit > 100
    assert len(operations.generators) == n_generators  # A GPU's would draw other numbers.
    for result in (*results, outputs(load(tmp_path / "model", device="cpu"), X)):
        np.testing.assert_allclose(result, expected, atol=0.02)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda z, generator: torch.ones(z.shape[1]), "two devices"),
        (lambda z, generator: torch.rand(1, generator=generator).to(z.device), "generator"),
        (lambda z, generator: z.detach().numpy(), "numpy"),
    ],
)
def test_the_second_device_catches_what_is_misplaced(make, message):
    class Careless(Pretext):
        def losses(self, network, head, batch, generator):
            z = network(batch)
            return z, (z[..., 0] * torch.as_tensor(make(z, generator)).flatten()[: z.shape[1]]).T

    model = DSGASTransformer(**TINY, pretext=Careless())
    model.fit(GRAPHS)
    with second_device(), pytest.raises((RuntimeError, TypeError), match=message):
        model.set_params(device=DEVICE).fit(GRAPHS)


@pytest.mark.parametrize("error", [RuntimeError("no kernel image"), TypeError("no float64")])
def test_a_device_that_cannot_compute_is_found_first(error, monkeypatch):
    def ones(*size, device, **kwargs):
        raise error

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)
    assert devices.resolve_device("auto").type == "cpu"
    with pytest.raises(ValueError, match=f"Can't use device='mps': {error}"):
        DSGASTransformer(device="mps").fit(GRAPHS)


def test_a_pass_on_a_device_is_bounded_by_the_networks_width(monkeypatch):
    model, sizes, batch = DSGASTransformer(**TINY).fit(GRAPHS), [], GraphStore.batch
    monkeypatch.setattr("sklearn_dsgas.levels.graphs.GPU_PASS", 100 * 2 * 8)
    monkeypatch.setattr(
        GraphStore, "batch", lambda s, i: sizes.append(s.sizes[i].sum()) or batch(s, i)
    )
    with second_device():
        model.set_params(device=DEVICE).transform(GRAPHS)
    assert max(sizes) <= 100 < sum(sizes)


@pytest.mark.parametrize(
    ("settings", "width", "expected"),
    [
        ({"pretext": "graphcl"}, 3, {"train", "search"}),
        ({"pretext": "patterns"}, 3, {"search"}),
        ({}, 300, set()),
    ],
)
def test_only_steps_that_can_be_captured_are(settings, width, expected, monkeypatch):
    seen, call = set(), StaticStep.__call__
    monkeypatch.setattr(StaticStep, "__call__", lambda s, i: seen.add(s.phase.name) or call(s, i))
    graphs = [g.update({"x": (g.x > 1).float()}) for g in random_graphs(8, 0, width=width)]
    DSGASTransformer(**TINY, **settings, cuda_graphs=True).fit(graphs)
    assert seen == expected


def test_a_subclass_of_a_task_is_not_captured_unasked(graphs, monkeypatch):
    class Mine(GraphCL):
        pass

    seen, call = set(), StaticStep.__call__
    monkeypatch.setattr(StaticStep, "__call__", lambda s, i: seen.add(s.phase.name) or call(s, i))
    DSGASTransformer(**TINY, pretext=Mine(), cuda_graphs=True).fit(graphs)
    assert seen == {"search"}


def test_steps_are_replayed_unasked_only_where_it_is_safe_and_pays():
    auto, cuda = LoopOptions(static=DSGASTransformer().cuda_graphs), torch.device("cuda")
    assert auto.is_static(cuda, 100)
    assert not auto.is_static(cuda, 12)
    assert not auto.is_static(devices.CPU, 100)
    assert not replace(auto, callbacks=[GradientNormClipping(1)]).is_static(cuda, 100)
    with ThreadPoolExecutor(1) as pool:
        assert not pool.submit(auto.is_static, cuda, 100).result()


def test_a_model_set_to_cuda_embeds_on_a_machine_without(fitted, graphs, monkeypatch):
    rows = fitted.transform(graphs)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(fitted, "device", "cuda")
    np.testing.assert_allclose(fitted.transform(graphs), rows, atol=1e-3)


@pytest.mark.gpu
@pytest.mark.parametrize("case", CASES)
def test_a_model_from_the_gpu_gives_the_same_on_the_cpu(case, tmp_path):
    model, X = CASES[case]
    save(fitted := on("cuda", model).fit(X, np.arange(len(X)) % 2), tmp_path / "model")
    on_cpu = load(tmp_path / "model", device="cpu")
    np.testing.assert_allclose(outputs(on_cpu, X), outputs(fitted, X), atol=2e-3)


@pytest.fixture
def repeatable(monkeypatch):
    """A GPU adds in any order, so that two equal trainings drift apart by a tenth."""
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.mark.gpu
@pytest.mark.usefixtures("repeatable")
@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"search": "darts"},
        {"search": "gumbel"},
        {"search": "gumbel", "space": "autognn"},
        {"search": "darts", "space": "pas"},
    ],
    ids=str,
)
def test_replayed_steps_train_as_eager_ones(graphs, variant, monkeypatch):
    def losses():
        settings = paper_settings() | QUICK | {"max_epochs": 20, "learning_rate": 0.01} | variant
        model = DSGASTransformer(**settings, device="cuda").fit(graphs)
        return np.array([[row["train_loss"], row["search_loss"]] for row in model.history_])

    replays, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda g: replays.append(0) or replay(g))
    replayed = losses()
    monkeypatch.setattr(
        StaticStep,
        "__call__",
        lambda s, index: s.update(
            s.store.gather(torch.as_tensor(index, device="cuda"), s.store.shape(index).padded())
        ),
    )
    assert len(replays) >= 12
    assert replayed[-3:, 0].mean() < 0.9 * replayed[0, 0]
    np.testing.assert_allclose(replayed, losses(), atol=1e-3)


@pytest.mark.gpu
@pytest.mark.parametrize("cuda_graphs", [False, True])
def test_repeated_fits_leak_no_gpu_memory(graphs, cuda_graphs):
    held = []
    for _ in range(4):
        DSGASTransformer(**QUICK, device="cuda", cuda_graphs=cuda_graphs).fit(graphs)
        gc.collect()
        held.append(torch.cuda.memory_allocated())
    assert held[-1] <= held[1]
