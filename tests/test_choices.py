"""The data choose the architecture, and what is printed is what runs."""

import math
from itertools import product

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric.data import Batch, Data

from sklearn_dsgas import DSGASNodeTransformer, DSGASTransformer, SearchSpace
from sklearn_dsgas.datasets import make_block_graphs, make_factor_nodes
from sklearn_dsgas.search.evidence import Choice, cover, decide, share_out
from sklearn_dsgas.search.ties import Ties
from tests.helpers import make_network, make_store, random_graphs, whole
from tests.oracle import PlainNetwork


def ring(n, x, steps=(1,)):
    edges = np.array(nx.circulant_graph(n, steps).to_directed().edges).T
    return Data(x=torch.tensor(x).float().view(n, -1), edge_index=torch.tensor(edges))


def by_level(rng, cause):
    n = int(rng.integers(15, 60))
    return ring(n, rng.normal(3 * cause, 1, (n, 6)))


def by_size(rng, cause):
    n = int(12 + 60 * cause)
    return ring(n, rng.normal(size=n))


def by_likeness(rng, cause):
    return ring(40, (rng.random(40) < 0.1 + 0.8 * cause).cumsum() % 2)


def chosen(make, **settings):
    """Return the choices of the factor that follows the planted cause."""
    rng = np.random.default_rng(0)
    causes = rng.random(200)
    graphs = [make(rng, cause) for cause in causes]
    model = DSGASTransformer(max_epochs=0, random_state=0, **settings).fit(graphs)
    own = abs((causes - 0.5) @ model.factor_scores(graphs)).argmax()
    return {slot: row[own] for slot, row in model.architecture_.choices.items()}


def test_another_cause_gets_another_input_depth_and_pooling():
    level, size, likeness = map(chosen, (by_level, by_size, by_likeness))
    assert (level["input"], level["pooling"]) == ("attributes", "mean")
    assert size["input"] in ("range", "local")
    assert chosen(by_size, features="raw")["pooling"] == "sum"
    assert likeness["input"] == "attributes"
    assert {size[f"aggregation_{i}"] for i in (1, 2, 3)} == {"mlp"}
    assert likeness["aggregation_1"] != "mlp"


def test_each_factor_of_nodes_gets_the_input_that_it_needs():
    nodes, causes = make_factor_nodes(random_state=0, return_X_y=True)
    model = DSGASNodeTransformer(max_epochs=0, random_state=0).fit(nodes)
    trait, place, _ = abs((causes - 0.5).T @ model.factor_scores(nodes)).argmax(1)
    inputs = model.architecture_.choices["input"]
    assert inputs[trait] == "own"
    assert inputs[place] in ("near", "far")


def test_clear_choices_hold_on_other_graphs_and_another_seed():
    first, second = (
        DSGASTransformer(max_epochs=0, random_state=seed)
        .fit(make_block_graphs(300, random_state=seed).data)
        .architecture_
        for seed in (0, 1)
    )
    agree = [
        second.choices[slot][i] == first.choices[slot][i]
        for slot, i in product(first.choices, (0, 1))
        if not first.ties[slot][i]
    ]
    assert len(agree) >= 3
    assert np.mean(agree) >= 0.7


def test_where_the_data_cannot_tell_the_table_says_so_and_the_cheapest_wins():
    model = DSGASTransformer(k=2, max_epochs=0, random_state=0).fit([nx.cycle_graph(6)] * 20)
    lines = [line.split() for line in str(model.architecture_).splitlines()]
    assert ["aggregation_1", "mlp", "(tie)", "mlp", "(tie)"] in lines
    assert model.architecture_.ties["pooling"] == (True, True)


def test_what_is_printed_is_what_runs(graphs):
    model = DSGASTransformer(hidden_size=4, random_state=0).fit(graphs)
    for slot, chosen in model.architecture_.choices.items():
        one_hot = [[option == own for option in model.options_[slot]] for own in chosen]
        np.testing.assert_array_equal(model.mixture_[slot], one_hot)
    network = model.to_module().model.network.double()
    assert network.blueprint.poolings == model.architecture_.choices["pooling"]
    assert network.blueprint.counts == model.architecture_.choices["counts"]
    batch, plain = whole(make_store(graphs, structural=True)), Batch.from_data_list(graphs)
    expected = PlainNetwork(network).eval()(batch.inputs, plain.edge_index, plain.batch, 40)
    assert_close(network(batch)[..., :16], expected[..., :16], rtol=0, atol=1e-4)


def test_a_space_narrows_the_choices(graphs):
    space = SearchSpace(aggregations=["gcn"], poolings=["max"], counts=["pairs"])
    choices = DSGASTransformer(max_epochs=0, space=space).fit(graphs).architecture_.choices
    assert {*choices["aggregation_2"], *choices["pooling"], *choices["counts"]} == {
        "gcn",
        "max",
        "pairs",
    }


def test_a_tie_goes_to_the_first_option_that_is_close():
    assert decide("abc", np.array([0.0, 0.95, 1.0]), 0.1) == ("b", pytest.approx(0.5), ("c",))
    assert decide("abc", np.array([0.0, 0.7, 1.0]), 0.1) == ("c", pytest.approx(3), ())


@given(seed=st.integers(0, 10**6), k=st.integers(1, 5))
def test_sharing_out_finds_the_best_even_split(seed, k):
    scores = np.random.default_rng(seed).random((k, 2))
    even = [own for own in product((0, 1), repeat=k) if abs(2 * sum(own) - k) <= 1]
    best = max(even, key=lambda own: scores[range(k), own].sum())
    assert [choice.option for choice in share_out("ab", scores, 1.0)] == ["ab"[i] for i in best]


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=5), st.integers(0, 10**6))
def test_every_group_reaches_a_factor(taken, seed):
    rng = np.random.default_rng(seed)
    losses = {option: rng.random(len(taken)) for option in (*"abc", "all")}
    covering = cover([Choice(option, 2.0) for option in taken], "abc", losses)
    options = {choice.option for choice in covering}
    assert "all" in options or options == set("abc")
    changed = [new for new, old in zip(covering, taken, strict=True) if new.option != old]
    assert len(changed) <= 3 - len(set(taken))
    assert all(choice.clarity == math.inf for choice in changed)


def test_a_tie_goes_to_a_group_that_no_factor_has():
    losses = {"a": np.zeros(2), "b": np.ones(2), "all": np.zeros(2)}
    assert cover([Choice("a", 3.0), Choice("a", 0.5, ("b",))], "ab", losses)[1] == Choice("b", 0.5)


def test_the_contrast_wins_a_tie_only_where_the_held_out_loss_falls():
    network = make_network(whole(make_store(random_graphs(8, 0))), k=2, readout="wide")
    choices = {slot: [Choice("mlp", 0.5, ("gin",))] * 2 for slot in network.slots}
    network.choose({slot: ["mlp"] * 2 for slot in choices})
    ties = Ties(network, choices)
    ties.logits["aggregation_2"].data[:, network.slots["aggregation_2"].index("gin")] = 1

    def losses():
        chosen = network.heaviest()
        is_gin = torch.tensor([option == "gin" for option in chosen["aggregation_2"]])
        return 1 + is_gin * torch.tensor([-0.1, 0.1])

    ties.settle(network, choices, losses)
    assert network.heaviest() == {"aggregation_1": ["mlp", "mlp"], "aggregation_2": ["gin", "mlp"]}
