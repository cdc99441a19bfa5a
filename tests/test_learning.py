"""Each training step learns what it should. All of these fail if the optimiser does nothing."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from sklearn_dsgas import (
    DARTS,
    DSGAS,
    GraphCL,
    Gumbel,
    LaGraph,
    Neighbours,
    Nodes,
    Patterns,
    Pretext,
)
from sklearn_dsgas.datasets import make_factor_graphs
from sklearn_dsgas.levels import NodeLevel
from sklearn_dsgas.nn import GraphOutput, Model, Seeded
from sklearn_dsgas.search.gradient import Run
from sklearn_dsgas.training import Schedule, train
from tests.helpers import communities, generator, make_network, make_store, whole

GRAPHS = make_store(make_factor_graphs(48, random_state=0).data, structural=True)


def node_store():
    settings = {"enriched": True, "n_factors": 3, "max_epochs": 1, "batch_size": 90}
    nodes, rng = Nodes(communities()[0]), np.random.default_rng(0)
    store = NodeLevel().prepare(nodes, rng=rng, device=torch.device("cpu"), **settings).store
    store.dtype = torch.float64
    return store


def make_run(store, pretext, readout, **space):
    network = make_network(whole(store), readout=readout, d=8, **space)
    with Seeded(generator()):
        model, head = (
            Model(network, GraphOutput(network)).double(),
            pretext.make_head(network).double(),
        )
    return Run(model, pretext, head, 0.02, generator())


def loss_before_and_after(run, phase, store, n_steps=25):
    """Train one phase alone; both losses are of the same samples and the same random draws."""

    def loss():
        run.generator.manual_seed(1)
        return np.mean(
            [phase.loss(replace(whole(store), generator=run.generator)).item() for _ in range(3)]
        )

    before, module = loss(), nn.ModuleList([run.model, run.head])
    train(module, [phase], store, Schedule(store.sizes, 100, n_steps, 0, run.generator))
    return before, loss()


@pytest.mark.parametrize(
    ("pretext", "readout"),
    [
        (GraphCL(), "searched"),
        (Patterns(), "searched"),
        (Patterns(), "wide"),
        (LaGraph(), "shared_nodes"),
        (Neighbours(), "nodes"),
    ],
    ids=repr,
)
def test_the_weights_learn_each_task(pretext, readout):
    store = GRAPHS if pretext.LEVEL == "graphs" else node_store()
    run = make_run(store, pretext, readout)
    before, after = loss_before_and_after(run, DSGAS(decorrelation=0).phases(run)[0], store)
    assert after < 0.95 * before


def test_the_contrast_draws_the_architectures_apart():
    run = make_run(GRAPHS, GraphCL(), "searched")
    for logits in run.model.network.logits.values():
        logits.data *= 0.1
    phase = DSGAS(learning_rate=0.1, batch_share=1.0).phases(run)[1]
    before, after = loss_before_and_after(run, phase, GRAPHS)
    assert after < 0.7 * before


class Imitate(Pretext):
    """Give the embeddings in `target`."""

    def losses(self, network, head, batch, generator):
        z = network(batch)
        return z, (z - self.target[:, batch.index]).square().mean(-1).T


@pytest.mark.parametrize("kind", [DARTS, Gumbel])
def test_the_mixtures_find_a_planted_architecture(kind):
    run, planted = make_run(GRAPHS, Imitate(), "searched"), ["gin", "mlp", "sage"]
    network = run.model.network
    network.choose(network.heaviest() | {"aggregation_2": planted})
    run.pretext.target = network(whole(GRAPHS)).detach()
    network.logits["aggregation_2"].data.zero_()
    phase = kind(learning_rate=0.1, batch_share=1.0, routing=False).phases(run)[1]
    loss_before_and_after(run, phase, GRAPHS, n_steps=40)
    assert network.heaviest()["aggregation_2"] == planted


class FavourBySize(Pretext):
    """Factor 0 has the lowest loss on small graphs, factor 2 on large ones."""

    def losses(self, network, head, batch, generator):
        third = batch.graph_size.argsort().argsort() * 3 // batch.n_graphs
        return network(batch), 1 - nn.functional.one_hot(third).double()


def test_routing_sends_each_graph_to_the_factor_that_suits_it():
    run, batch = make_run(GRAPHS, FavourBySize(), "searched"), whole(GRAPHS)

    def hits():
        z, losses = run.pretext.losses(run.model.network, None, batch, None)
        return (run.model.proba(z, batch).argmax(1) == losses.argmin(1)).double().mean()

    assert hits() < 0.6
    loss_before_and_after(run, DSGAS().phases(run)[0], GRAPHS)
    assert hits() > 0.75
