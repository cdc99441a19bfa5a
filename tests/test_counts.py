"""The counts of the wide readout, against networkx and dense matrices."""

from collections import Counter

import networkx as nx
import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F
from torch.testing import assert_close
from torch_geometric.data import Batch
from torch_geometric.utils import to_dense_adj

from sklearn_dsgas import SearchSpace
from sklearn_dsgas.nn import Seeded
from sklearn_dsgas.nn.counts import HEIGHT_DECAY, PairCounts, SubtreeCounts
from sklearn_dsgas.nn.hashing import refine_colours
from tests.helpers import (
    assert_same_function,
    generator,
    make_blueprint,
    make_store,
    random_graphs,
    whole,
)


def labelled_trees(n_graphs, seed):
    rng, graphs = np.random.default_rng(seed), []
    for _ in range(n_graphs):
        graph = nx.random_labeled_tree(int(rng.integers(2, 10)), seed=int(rng.integers(10**6)))
        nx.set_node_attributes(graph, {i: rng.choice(["C", "N"]) for i in graph}, "feature")
        graphs.append(graph)
    return graphs


def subtrees(graph):
    """Return, for each node, networkx's hashes of its subtrees of heights 0 to 2."""
    hashes = nx.weisfeiler_lehman_subgraph_hashes(
        graph, node_attr="feature", iterations=2, include_initial_labels=True
    )
    return [[*enumerate(hashes[node])] for node in graph]


def build(kind, batch, d):
    with Seeded(generator()):
        return kind(make_blueprint(batch.layout, 2, "wide", d, SearchSpace()), 2).double()


@given(seed=st.integers(0, 10**6))
def test_two_nodes_share_a_colour_if_networkx_says_so(seed):
    graphs = labelled_trees(6, seed)
    batch = whole(make_store(graphs))
    ours = refine_colours(batch, batch.colour, None, 2).T.flatten().tolist()
    theirs = [subtree for graph in graphs for node in subtrees(graph) for subtree in node]
    assert len(set(ours)) == len(set(theirs)) == len(set(zip(ours, theirs, strict=True)))


def test_subtree_counts_approach_the_kernel_of_the_shared_subtrees():
    graphs = labelled_trees(20, 0)
    counts = [Counter(subtree for node in subtrees(graph) for subtree in node) for graph in graphs]
    shared = [subtree for subtree, n in Counter(s for own in counts for s in own).items() if n > 1]
    roots = [[(own[s] * HEIGHT_DECAY ** s[0]) ** 0.5 for s in shared] for own in counts]
    expected = F.normalize(torch.tensor(roots).double(), dim=1)

    batch = whole(make_store(graphs))
    counter = build(SubtreeCounts, batch, d=1000)
    counter.learn(batch)
    for rows in counter(batch):
        assert_close(rows @ rows.T / rows.shape[1], expected @ expected.T, rtol=0, atol=0.03)


def test_pair_counts_equal_sums_over_powers_of_the_walk():
    graphs = random_graphs(6, 0, directed=True)
    batch, plain = whole(make_store(graphs)), Batch.from_data_list(graphs)
    counter = build(PairCounts, batch, d=4)
    incoming = to_dense_adj(plain.edge_index, max_num_nodes=plain.num_nodes)[0].T.double()
    walk, members = F.normalize(incoming, p=1), F.one_hot(plain.batch).T.double()
    a, b = (
        norm(batch.inputs["attributes"] @ weight, batch.present).relu()
        for norm, weight in zip(counter.norms, counter.maps, strict=True)
    )
    sums = [members @ (a[..., r : r + 4] * (walk.matrix_power(r + 1) @ b)) for r in range(6)]
    expected = (torch.cat(sums, dim=-1) + 0.01).sqrt() - 0.1
    assert_same_function(counter(batch), expected, list(counter.parameters()))
