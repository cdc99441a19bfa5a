"""Time and peak memory as the input grows. Each case runs in a process of its own."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import torch
from common import arguments, print_table, seconds
from molecules import table
from sklearn.pipeline import make_pipeline
from torch_geometric.data import Data

from sklearn_dsgas import (
    DSGASNodeTransformer,
    DSGASTransformer,
    Graphs,
    Nodes,
    SmilesToGraphs,
)
from sklearn_dsgas.datasets import fetch_graphs, fetch_nodes
from sklearn_dsgas.graphs import pack, to_columns


def generated(n_graphs, n_nodes, width, degree=4):
    """Return random graphs with skewed degrees and `degree` directed edges a node."""
    rng, n_pairs = np.random.default_rng(0), degree * n_nodes // 2
    pairs = (n_nodes * rng.random((2, n_graphs, n_pairs)) ** [[[1]], [[3]]]).astype(np.int64)
    edges = np.concatenate([pairs, pairs[::-1]], axis=2).reshape(2, -1)
    x = to_columns(rng.standard_normal((n_graphs * n_nodes, width), np.float32))
    return Graphs(pack([n_nodes] * n_graphs, [2 * n_pairs] * n_graphs, edges, node_columns=x))


def one_epoch(n_graphs=500, n_nodes=20, width=8, k=4):
    graphs = generated(n_graphs, n_nodes, width)
    return partial(DSGASTransformer(k=k, max_epochs=1, random_state=0).fit_transform, graphs)


def default_fit(n_graphs):
    return partial(DSGASTransformer(random_state=0).fit, generated(n_graphs, 20, 8))


def streamed(n_graphs):
    """Embed a generator of small graphs into 48 columns, so that the output stays small."""
    graphs = generated(1000, 10, 4).to_pyg()
    model = DSGASTransformer(readout="searched", hidden_size=12, max_epochs=0).fit(graphs)
    return lambda: model.transform(graphs[i % 1000] for i in range(n_graphs))


def library(n_molecules):
    """Embed a list of SMILES into 48 columns."""
    smiles = table("ESOL")[0]
    model = make_pipeline(SmilesToGraphs(), DSGASTransformer(factor_size=12)).fit(smiles)
    return partial(model.transform, [smiles[i % len(smiles)] for i in range(n_molecules)])


def one_graph(n_nodes, width=64):
    nodes = Nodes(generated(1, n_nodes, width, degree=20))
    return partial(DSGASNodeTransformer(random_state=0).fit_transform, nodes)


def public(name):
    kind, fetch = DSGASTransformer, fetch_graphs
    kind, fetch = (DSGASNodeTransformer, fetch_nodes) if name == "Physics" else (kind, fetch)
    return partial(kind(random_state=0).fit_transform, fetch(name).data)


CASES = {
    "Graphs, from 500": [partial(one_epoch, n_graphs=n) for n in (500, 5000)],
    "Nodes a graph, from 20": [partial(one_epoch, n_nodes=n) for n in (20, 200)],
    "Features, from 100": [partial(one_epoch, width=n) for n in (100, 1000)],
    "`k`, from 2": [partial(one_epoch, k=k) for k in (2, 20)],
    "A default `fit`, from 10,000 graphs": [partial(default_fit, n) for n in (10**4, 10**5)],
    "A generator, from 100,000 graphs": [partial(streamed, n) for n in (10**5, 10**6)],
    "SMILES, from 10,000": [partial(library, n) for n in (10**4, 10**5)],
    "One graph, from 100,000 nodes": [partial(one_graph, n) for n in (10**5, 10**6)],
    "The same with no features": [partial(one_graph, n, 0) for n in (10**5, 10**6)],
    **{name: [partial(public, name)] for name in ("DD", "Physics")},
}


def peak_gigabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def measure(prepare):
    DSGASTransformer(max_epochs=1).fit([Data(x=torch.ones(1, 1))] * 2)  # Loads the libraries.
    return f"{seconds(prepare()):.3g} s, {peak_gigabytes():.2f} GB"


if __name__ == "__main__":
    rows = {}
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in arguments(__doc__, cases=CASES).cases:
            rows[name] = dict(zip(["1x", "10x"], pool.map(measure, CASES[name]), strict=False))
    print_table("Time and memory", rows)
