"""What the models in saved_models embed. Their stored rows depend on every detail here."""

import networkx as nx
import numpy as np
import torch
from torch_geometric.data import Data, HeteroData

from sklearn_dsgas import Graphs, Nodes

SMILES = ["CCO", "c1ccccc1O", "[Na+].[Cl-]", "CC(=O)N", "C#N", "C[C@H](N)C(=O)O", "FC=CCl", "C1CC1"]


def wheel(n):
    """Return a graph with every kind of attribute."""
    graph = nx.wheel_graph(n)
    for i in graph:
        graph.nodes[i].update(feature="abc"[i % 3], x=[i / 2, n])
    for u, v in graph.edges:
        graph.edges[u, v].update(weight=1 + u + v, label=(u + v) % 2)
    return graph


def weighted(n):
    graph = nx.circulant_graph(n, [1, 3])
    for i in graph:
        graph.nodes[i].update(mass=1000.0 + i * n, place=[i % 3, i % 2], kind="xy"[i % 2])
    nx.set_edge_attributes(graph, {(u, v): 250.0 * (1 + u * v % 7) for u, v in graph.edges}, "km")
    return graph


def words(n):
    """Return a ring whose nodes have wide, sparse counts."""
    ring = np.arange(n)
    x = np.where((ring[:, None] * 7 + np.arange(300)) % 23, 0, 1 + ring[:, None] % 3)
    edges = np.array([np.r_[ring, (ring + 1) % n], np.r_[(ring + 1) % n, ring]])
    return Data(x=torch.tensor(x).float(), edge_index=torch.tensor(edges))


def wheels():
    return [wheel(n) for n in range(3, 12)]


def named():
    graphs = [weighted(n) for n in range(7, 15)]
    return Graphs.from_networkx(graphs, node_attributes=["mass", "place", "kind"], weight="km")


def typed():
    data, papers = HeteroData(), torch.arange(24)
    data["paper"].x = torch.stack([papers % 3, papers % 5], dim=1) / 2
    data["paper", "by", "author"].edge_index = torch.stack([papers, papers % 6])
    data["paper", "cites", "paper"].edge_index = torch.stack([papers, (papers + 5) % 24])
    return Nodes(data, node_type="paper")


INPUTS = {
    "graphs-wide": wheels,
    "graphs-searched": wheels,
    "graphs-autognn": wheels,
    "graphs-pas": wheels,
    "graphs-classifier": wheels,
    "graphs-regressor": wheels,
    "graphs-smiles": lambda: Graphs.from_smiles(SMILES),
    "graphs-weighted": named,
    "graphs-featureless": lambda: [nx.barbell_graph(n, n % 4) for n in (3, 4, 5, 6, 140)],
    "nodes-wide": lambda: wheel(9),
    "nodes-classifier": lambda: wheel(9),
    "nodes-featureless": lambda: nx.lollipop_graph(5, 4),
    "nodes-sparse": lambda: words(12),
    "nodes-gasso": lambda: words(12),
    "nodes-position": lambda: nx.ring_of_cliques(4, 6),
    "nodes-typed": typed,
}
