"""The survey's space: each part against its formula, and each option's effect."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import leaky_relu
from torch.testing import assert_close
from torch_geometric import nn as pyg

from sklearn_dsgas import Architecture, AutoGNNSpace, DSGASTransformer, Trials
from sklearn_dsgas.nn import Mixture, Seeded, SuperNetwork
from sklearn_dsgas.nn.autognn import norms
from sklearn_dsgas.nn.autognn.messages import Propagation, Reduction
from sklearn_dsgas.nn.autognn.recurrent import LayerAttention
from sklearn_dsgas.spaces.autognn import PROPAGATIONS, REDUCTIONS
from tests.helpers import (
    QUICK,
    assert_same_function,
    assert_same_rows,
    generator,
    make_blueprint,
    make_store,
    random_graphs,
    renumbered,
    whole,
)

SLOTS = AutoGNNSpace().slots(2, [])
BATCH = whole(make_store(random_graphs(6, 0, directed=True)))
X = torch.randn(2, BATCH.n_nodes, 4, dtype=torch.float64, generator=generator())


def matrix(weight):
    return X.new_zeros(BATCH.n_nodes, BATCH.n_nodes).index_put((BATCH.target, BATCH.source), weight)


@pytest.mark.parametrize("name", PROPAGATIONS)
def test_propagation_is_table_17_1(name):
    with Seeded(generator()):
        layer, x, looped = Propagation(name, 4).double(), X[0], matrix(BATCH.looped_weight)
    degree = looped.sum(1)
    if name in ("constant", "symmetric", "row"):
        divisor = {"constant": 1, "symmetric": degree.outer(degree).sqrt(), "row": degree[:, None]}
        expected = looped / divisor[name]
    else:
        if name == "gene_linear":
            scores = (x[:, None] + x).tanh() @ layer.attention
        else:
            pairs = (x @ layer.attention[:, 0])[:, None] + x @ layer.attention[:, 1]
            gat = leaky_relu(pairs, 0.2)
            scores = {"gat": gat, "sym_gat": gat + gat.T, "cos": pairs, "linear": pairs.tanh()}[
                name
            ]
        expected = scores.masked_fill(looped == 0, -torch.inf).softmax(1)
    assert_close(matrix(layer(X, BATCH)[0]), expected)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_aggregation_equals_pyg(name):
    weight = torch.rand(2, len(BATCH.source), dtype=torch.float64, generator=generator())
    expected = pyg.SimpleConv(name)(X[1], torch.stack([BATCH.source, BATCH.target]), weight[1])
    assert_close(Reduction(name)(X, weight, BATCH)[1], expected)


@pytest.mark.parametrize("name", ["batch", "pair", "group", "node", "graph"])
def test_normalisation_equals_pyg_on_each_factor_alone(name):
    with Seeded(generator()):
        ours, group = (
            norms.Normalisation(
                name, make_blueprint(BATCH.layout, 2, "wide", 4, AutoGNNSpace())
            ).double(),
            pyg.DiffGroupNorm(4, 4),
        )
    group.lin = getattr(ours, "assign", None)
    expected = {
        "batch": lambda x: pyg.BatchNorm(4).double()(x),
        "pair": lambda x: pyg.PairNorm(eps=1e-2)(x, BATCH.graph),
        "group": group.double(),
        "node": lambda x: x / (x.var(1, correction=0, keepdim=True) + 1e-2).sqrt(),
        "graph": lambda x: pyg.GraphNorm(4, 1e-2).double()(x, BATCH.graph),
    }[name]
    assert_close(ours(X, BATCH), torch.stack([expected(x) for x in X]))


@pytest.mark.parametrize("d", [3, 4])
def test_attention_over_layers_equals_pyg(d):
    with Seeded(generator()):
        ours, theirs = LayerAttention(d).double(), pyg.JumpingKnowledge("lstm", d, 1 + d % 2)
    theirs.double().load_state_dict(ours.state_dict())
    states = [X[..., :d], X[..., -d:].sin(), X[..., :d].flip(1)]
    assert_close(ours(states)[1], theirs([h[1] for h in states]))


@pytest.mark.parametrize("slot", SLOTS)
def test_every_option_has_an_effect_of_its_own(slot):
    with Seeded(generator()):
        network = SuperNetwork(make_blueprint(BATCH.layout, 1, "wide", 8, AutoGNNSpace())).double()
    batch = whole(make_store(random_graphs(10, 0)))
    batch.inputs["attributes"].mul_(100)  # Past ReLU6's ceiling.
    outputs = []
    for option in SLOTS[slot]:
        network.choose({slot: [option]})
        outputs.append(network(replace(batch, generator=generator())).flatten())
    assert torch.pdist(torch.stack(outputs)).min() > 1e-6


@pytest.mark.parametrize("seed", range(4))
def test_running_only_the_chosen_options_equals_running_all(seed):
    with Seeded(generator()):
        network = SuperNetwork(make_blueprint(BATCH.layout, 3, "wide", 4, AutoGNNSpace())).double()
    rng = np.random.default_rng(seed)
    network.choose({slot: rng.choice(options, 3).tolist() for slot, options in SLOTS.items()})
    chosen, every = (
        network(replace(BATCH, generator=generator()), mixture)
        for mixture in (network.mixture(), Mixture(network.mixture()))
    )
    assert_same_function(chosen, every, [*network.weights().values()])


@given(seed=st.integers(0, 10**6))
def test_any_design_trains_and_ignores_numbering_and_batch(graphs, seed):
    rng = np.random.default_rng(seed)
    design = Architecture(
        {slot: rng.choice(options, 2).tolist() for slot, options in SLOTS.items()}
    )
    readout = rng.choice(["wide", "searched"]).item()
    if readout == "searched":
        pools = {"pooling_1": ["sum", "max"], "pooling_2": ["attention", "mean"]}
        design = Architecture({**design.choices, **pools, "merging": ["concat", "max"]})
    model = DSGASTransformer(**QUICK | {"max_epochs": 1}, search=design, readout=readout).fit(
        graphs
    )
    moved = model.transform([renumbered(graph, seed) for graph in graphs[:5]])
    np.testing.assert_allclose(moved, model.transform(graphs)[:5], atol=5e-3)


def test_options_that_no_factor_chose_are_not_built(graphs):
    design = Architecture({slot: options[-1:] for slot, options in SLOTS.items()})
    model = DSGASTransformer(k=1, max_epochs=0, search=design).fit(graphs)
    names = " ".join(model.to_module().state_dict())
    assert "gene_linear" in names
    assert "sym_gat" not in names


def test_settings_are_searched_unless_the_estimator_pins_them(graphs):
    space = AutoGNNSpace(hidden_sizes=[3, 4], depths=[1, 2], epochs=[1, 2])
    search = Trials(sampler="random", n_trials=8)
    model = DSGASTransformer(k=1, space=space, search=search, learning_rate=0.02, random_state=0)
    trials, chosen = model.fit(graphs).trials_, model.architecture_.settings
    assert set(trials["param_learning_rate"]) == {0.02}
    assert [len(set(trials[f"param_{name}"])) for name in chosen] == [2, 2, 1, 2]
    assert model.n_iter_ == chosen["max_epochs"]
    rows = model.transform(graphs)
    assert rows.shape[1] == 3 * (chosen["n_layers"] + 1) * chosen["hidden_size"]
    again = Architecture.from_json(model.architecture_.to_json())
    assert_same_rows(
        DSGASTransformer(k=1, search=again, random_state=0).fit_transform(graphs), rows
    )


@pytest.mark.parametrize("search", ["dsgas", "darts", "gumbel"])
def test_what_cannot_be_mixed_is_refused_with_the_way_out(graphs, search):
    model = DSGASTransformer(**QUICK, space="autognn", search=search)
    with pytest.raises(ValueError, match=r"values for learning_rate, which .* 'evolution'"):
        model.fit(graphs)
    assert np.isfinite(model.set_params(space__learning_rates=[0.01]).fit_transform(graphs)).all()


def test_the_space_takes_a_layer_of_ones_own(graphs):
    space = AutoGNNSpace(aggregations=[], layers={"tag": pyg.TAGConv}, learning_rates=[0.01])
    model = DSGASTransformer(**QUICK, space=space).fit(graphs)
    assert model.architecture_.choices["aggregation_1"] == ("tag", "tag")


@pytest.mark.parametrize("bad", [{"dropouts": [1]}, {"depths": []}, {"activations": ["gelu"]}])
def test_bad_options_are_named(graphs, bad):
    with pytest.raises(ValueError, match=f"'{next(iter(bad))}' parameter of AutoGNNSpace"):
        DSGASTransformer(space=AutoGNNSpace(**bad), search="random").fit(graphs)
