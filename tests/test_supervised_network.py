"""The network that labels train, its optimiser and its schedule, against stock versions."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close
from torch_geometric import nn as pyg

from sklearn_dsgas.nn import Blueprint, Predictor, ReadoutStyle, Seeded
from sklearn_dsgas.nn.linear import linear
from sklearn_dsgas.nn.residual import Activation
from sklearn_dsgas.spaces import Kind, LayerStyle, Slot, Slots
from sklearn_dsgas.training import Budget, Pace
from sklearn_dsgas.training.muon import MOMENTUM, RATE_RATIO, Muon
from tests.helpers import assert_same_function, generator, make_store, random_graphs, whole
from tests.oracle import PlainPredictor


def blueprint(layout, operation="gin", skip="residual", weights="own", dropout="0.0"):
    slots = [Slot(Kind.INPUT, ("all",)), *(Slot(Kind.AGGREGATION, (operation,), i) for i in (1, 2))]
    others = {Kind.DROPOUT: dropout, Kind.WEIGHTS: weights, Kind.SKIP: skip, Kind.POOLING: "all"}
    slots += [Slot(kind, (option,)) for kind, option in others.items()]
    return Blueprint(Slots(slots), 1, 6, layout, LayerStyle.RESIDUAL, ReadoutStyle.POOLED)


@pytest.mark.parametrize(
    ("operation", "skip", "weights"),
    [
        ("gine", "residual", "own"),
        ("gin", "none", "own"),
        ("sage", "residual", "shared"),
        ("gcn", "none", "shared"),
        ("gat", "residual", "own"),
    ],
)
def test_the_predictor_equals_one_on_stock_layers(operation, skip, weights):
    graphs = random_graphs(12, seed=1, directed=True)
    for graph in graphs if operation == "gine" else ():
        graph.edge_attr = graph.x[graph.edge_index[0], :2] * graph.x[graph.edge_index[1], 1:]
    batch = whole(make_store(graphs, structural=True))
    with Seeded(generator()):
        predictor = Predictor(blueprint(batch.layout, operation, skip, weights), 2).double()
    predictor.network.calibrate(batch)
    plain = PlainPredictor(predictor)
    assert any(isinstance(module, pyg.MessagePassing) for module in plain.modules())
    parameters = [p for name, p in predictor.named_parameters() if "logits" not in name]
    assert_same_function(predictor(batch), plain(*plain.arguments(batch)), parameters)
    first, second = (next(layer.layer.operations.children()) for layer in predictor.network.layers)
    assert (first is second) == (weights == "shared")


def test_dropout_keeps_the_mean_and_acts_only_in_training():
    batch = whole(make_store(random_graphs(400, seed=0)))
    x = torch.randn(1, batch.n_nodes, 6, generator=generator())
    activation = Activation(blueprint(batch.layout, dropout="0.4"))
    kept = activation(x, batch)
    dropped = activation(x, replace(batch, generator=generator()))
    assert (dropped[kept > 0] == 0).float().mean().item() == pytest.approx(0.4, abs=0.03)
    assert (dropped.mean() / kept.mean()).item() == pytest.approx(1, abs=0.05)


def test_a_coarse_product_is_close_to_the_exact_one():
    draw = partial(torch.randn, generator=generator(), requires_grad=True)
    xs, weights, bias = [draw(1, 130, 40), draw(1, 130, 30)], [draw(9, 40), draw(9, 30)], draw(9)
    direction, results = draw(1, 130, 9), []
    for coarse in (True, False):
        out = linear(xs, weights, bias, coarse)
        results.append([out, *torch.autograd.grad(out, [*xs, *weights, bias], direction)])
    assert not torch.equal(results[0][0], results[1][0])
    for ours, exact in zip(*results, strict=True):
        assert (ours - exact).norm() < 0.01 * exact.norm()


def test_muon_takes_the_steps_of_torchs_own():
    start, *grads = torch.randn(4, 2, 16, 16, generator=generator())
    ours, theirs = ([nn.Parameter(matrix.clone()) for matrix in start] for _ in range(2))
    muon, rate = Muon(ours), 0.01
    reference = torch.optim.Muon(theirs, RATE_RATIO * rate, 0.02 / (RATE_RATIO * rate), MOMENTUM)
    for step in grads:
        for matrix, grad in zip([*ours, *theirs], [*step, *step], strict=True):
            matrix.grad = grad.clone()
        muon.step(rate, decay=0.02)
        reference.step()
    assert_close(ours, theirs, atol=4e-3, rtol=0)


def test_the_rate_falls_to_zero_by_the_steps_or_by_the_clock(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 75.0)
    rates = np.array([Pace(0, np.inf).factor(step, 100) for step in range(100)])
    assert (rates.argmax(), rates.min() > 0, rates[-1] < 0.01) == (10, True, True)
    assert Pace(0, 100).factor(20, 100) == pytest.approx(rates[74:76].mean())
    assert Pace(0, 70).factor(20, 100) == 0


@given(st.integers(2, 50_000), st.integers(1, 2000))
def test_a_trial_is_a_small_part_of_a_training(n_samples, size):
    budget, sizes = Budget(64, "auto"), np.full(n_samples, size)
    full, trial = (b.schedule(sizes, 0, generator()) for b in (budget, budget.trial(sizes)))
    assert 0.1 * full.n_steps - 1 <= trial.n_steps <= 0.3 * full.n_steps + 1
    assert full.n_epochs == 1 or (full.n_epochs - 1) * sizes.sum() <= 20_000_000
