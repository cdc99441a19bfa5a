"""The time of every public entry point, on a small input and on one ten times as large."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import torch
from common import arguments, print_table, seconds
from molecules import table
from torch_geometric.data import HeteroData

from sklearn_dsgas import (
    DSGASClassifier,
    DSGASNodeTransformer,
    DSGASRegressor,
    DSGASTransformer,
    Graphs,
    Nodes,
    link_features,
    load,
    save,
)


def shared_calls(model, X, path):
    """Yield each call's name and function; one may need those before it to have run."""
    yield "`fit`", partial(model.fit, X)
    yield "`transform`", partial(model.transform, X)
    yield "`factor_scores`", partial(model.factor_scores, X)
    yield "`score`", partial(model.score, X)
    yield "`save`", partial(save, model, path)
    yield "`load`", partial(load, path)


def molecules(n, path):
    smiles = table("molhiv")[0][-n:]
    yield "`from_smiles`", partial(Graphs.from_smiles, smiles)
    X = Graphs.from_smiles(smiles)
    yield from shared_calls(DSGASTransformer(random_state=0), X, path)
    model, y = DSGASRegressor(max_epochs=2, random_state=0), np.log([*map(len, smiles)])
    yield "The regressor's `fit`, 2 epochs", partial(model.fit, X, y)
    yield "`predict`", partial(model.predict, X)
    yield "`predict`, one", partial(model.predict, X[:1])
    yield "`explain`", partial(model.explain, X)


def ring(n, rng):
    """Return edges to near places on a ring of nodes, with named ends, and each node's class."""
    source = np.arange(n).repeat(5)
    target = (source + rng.geometric(50 / n, len(source))) % n
    ends = {"source": source, "target": target}
    return pd.DataFrame(ends).map("node {:07}".format), np.arange(n) * 5 // n


def network(n, path, width=0):
    rng, model = np.random.default_rng(0), DSGASNodeTransformer(random_state=0)
    edges, y = ring(n, rng)
    features = rng.normal(size=(n, width)) + np.eye(5, width)[y] if width else None
    yield "`from_tables`", partial(Nodes.from_tables, edges, features=features)
    yield "`Nodes(networkx)`", partial(Nodes, nx.from_pandas_edgelist(edges), features)
    X = Nodes.from_tables(edges, features=features)
    yield from shared_calls(model, X, path)
    yield "`link_features`", partial(link_features, model, X, edges[:n], allow_edges=True)
    classifier = DSGASClassifier(model, max_epochs=2, random_state=0)
    yield "The classifier's `fit`, 2 epochs", partial(classifier.fit, X[::10], y[::10])
    yield "`predict`", partial(classifier.predict, X)
    yield "`predict`, one", lambda: classifier.predict(X.loc[["node 0000007"]])


def typed(n, path):
    data, generator = HeteroData(), torch.Generator().manual_seed(0)
    data["paper"].x = torch.randn(n, 32, generator=generator)
    for kind, count in (("author", n), ("venue", 20)):
        papers = torch.arange(n).repeat(3)
        others = (papers * count // n + torch.randint(9, papers.shape, generator=generator)) % count
        data[kind].num_nodes = count
        data["paper", "has", kind].edge_index = torch.stack([papers, others])
    yield "`Nodes(HeteroData)`", partial(Nodes, data, node_type="paper")
    X = Nodes(data, node_type="paper")
    yield from shared_calls(DSGASNodeTransformer(random_state=0), X, path)


INPUTS = {
    "molecules": (molecules, 1000),
    "nodes with features": (partial(network, width=32), 10_000),
    "nodes without": (network, 10_000),
    "typed nodes": (typed, 10_000),
}


if __name__ == "__main__":
    options, rows = arguments(__doc__, inputs=INPUTS), {}
    paths = [nx.path_graph(n) for n in range(2, 30)]
    DSGASRegressor(max_epochs=1).fit(paths, range(28))  # Warms up.
    with tempfile.TemporaryDirectory() as folder:
        for kind in options.inputs:
            calls, n = INPUTS[kind]
            small, large = (
                {name: seconds(run) for name, run in calls(size, Path(folder) / "model")}
                for size in (n, 10 * n)
            )
            for name in small:
                cell = f"{small[name]:.2g}, {large[name]:.3g}"
                rows.setdefault(name, {})[f"{n:,} {kind}"] = cell
    print_table("Seconds at 1x, 10x", rows)
    imports = {
        "Its libraries": "torch, skorch, sklearn.linear_model",
        "The package": "sklearn_dsgas",
    }
    runs = {
        k: partial(subprocess.check_call, [sys.executable, "-c", f"import {v}"])
        for k, v in imports.items()
    }
    print_table("Seconds to", {"Import": {k: f"{seconds(run, 3):.2g}" for k, run in runs.items()}})
