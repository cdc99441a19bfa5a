"""A training step of a chosen architecture beside stock PyG layers. Run it on an idle machine."""

from functools import partial
from unittest.mock import patch

import numpy as np
import torch
from common import arguments, print_table, seconds
from hand_written import mlp
from supervised import NODES, load
from torch import nn
from torch.nn import functional as F
from torch_geometric import nn as pyg
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

from sklearn_dsgas import DSGASRegressor, Graphs
from sklearn_dsgas.graphs.matrices import dense
from sklearn_dsgas.spaces import SupervisedSpace

CASES = {
    "Lipophilicity, 4 GIN of 96": ("Lipophilicity", "gin", 4, 96, "0.0", "own"),
    "Lipophilicity, 4 GINE of 96": ("Lipophilicity", "gine", 4, 96, "0.0", "own"),
    "minesweeper, 12 SAGE of 32": ("minesweeper", "sage", 12, 32, "0.2", "shared"),
    "Photo, 2 SAGE of 64": ("Photo", "sage", 2, 64, "0.4", "own"),
}
N_EPOCHS = {True: 12, False: 3}


class Stock(nn.Module):
    def __init__(self, example, pools, operation, depth, d, dropout, weights):
        super().__init__()
        make = {
            "gin": lambda: pyg.GINConv(mlp(d, d, d)),
            "gine": lambda: pyg.GINEConv(mlp(d, d, d), edge_dim=example.edge_attr.shape[1]),
            "sage": lambda: pyg.SAGEConv(d, d),
        }[operation]
        layers = [make()] * depth if weights == "shared" else [make() for _ in range(depth)]
        self.first, self.layers = nn.Linear(example.x.shape[1], d), nn.ModuleList(layers)
        self.norms = nn.ModuleList(nn.BatchNorm1d(d) for _ in range(depth + 1))
        self.head = (
            nn.Sequential(nn.BatchNorm1d(3 * d), mlp(3 * d, d, 1)) if pools else nn.Linear(d, 1)
        )
        self.pools, self.has_bonds, self.dropout = pools, operation == "gine", float(dropout)

    def forward(self, batch):
        edges = (batch.edge_index, batch.edge_attr)[: 1 + self.has_bonds]
        h = F.dropout(self.norms[0](self.first(batch.x)).relu(), self.dropout)
        for layer, norm in zip(self.layers, self.norms[1:], strict=True):
            h = h + F.dropout(norm(layer(h, *edges)).relu(), self.dropout)
        poolings = pyg.global_add_pool, pyg.global_mean_pool, pyg.global_max_pool
        return self.head(torch.cat([p(h, batch.batch) for p in poolings], 1) if self.pools else h)


def with_features(encoder, graphs):
    """Return PyG graphs with all features that our network is given."""
    encoded = encoder.transform(graphs.packed)
    x = torch.tensor(np.hstack([*map(dense, encoded.inputs.values())])).split([*graphs.n_nodes])
    data = [Data(own, graph.edge_index) for own, graph in zip(x, graphs.to_pyg(), strict=True)]
    if encoded.edge_inputs is not None:
        bonds = torch.tensor(dense(encoded.edge_inputs)).split([*graphs.n_edges])
        data = [graph.update({"edge_attr": own}) for graph, own in zip(data, bonds, strict=True)]
    return data


def stock_step(data, pools, choices):
    model, loader = Stock(data[0], pools, *choices), DataLoader(data, 64, shuffle=True)
    optimiser, batches = torch.optim.AdamW(model.parameters()), loader if pools else data

    def epoch():
        for batch in batches:
            optimiser.zero_grad()
            model(batch).square().mean().backward()
            optimiser.step()

    return np.median([seconds(epoch) for _ in range(N_EPOCHS[not pools])]) / len(batches)


def our_step(X, y, architecture, n_epochs):
    """Return the seconds of an epoch over its steps, without the pass over the validation part."""
    model = DSGASRegressor(search=architecture, max_epochs=n_epochs, random_state=0)
    with patch("sklearn_dsgas.search.LabelledProblem.valid_loss", return_value=0.0):
        model.set_params(transformer__max_epochs=0).fit(X, y, validation=np.arange(8))
    return np.median([row["dur"] / row["train_batch_count"] for row in model.history_]), model


def compare(name, *choices):
    (X, y), pools = load(name), name not in NODES
    X, y = X[:1928], y[:1928].astype(float)
    space = SupervisedSpace(inputs=(), has_edge_features=pools, pools=pools)
    keys = "aggregation", "n_layers", "hidden_size", "dropout", "weights"
    architecture = space.architecture(
        {**space.starts()[0], **dict(zip(keys, choices, strict=True))}
    )
    run = partial(our_step, X, y, architecture, N_EPOCHS[not pools])
    ours, model = run()
    with patch("torch.cpu.get_capabilities", return_value={}):
        exact = run()[0]
    data = with_features(model.transformer_.model_.encoder, X if pools else Graphs(X.whole))
    stock = stock_step(data, pools, choices)
    times = {"Ours": ours, "Ours without bfloat16": exact}
    ratios = {key: f"{1000 * own:.1f} ({stock / own:.1f}x)" for key, own in times.items()}
    return {"Stock": f"{1000 * stock:.1f}", **ratios}


if __name__ == "__main__":
    arguments(__doc__)
    print_table("Milliseconds", {title: compare(*case) for title, case in CASES.items()})
