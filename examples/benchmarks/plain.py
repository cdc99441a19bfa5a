"""The speed baseline: Algorithm 1 on the tests' oracle, which is made of stock PyG layers."""

import random
import sys
from pathlib import Path

import torch
from torch import nn
from torch.func import functional_call
from torch_geometric.loader import DataLoader
from torch_geometric.utils import dropout_edge, dropout_node

from sklearn_dsgas.objectives.contrast import contrast_loss
from sklearn_dsgas.objectives.graphcl import info_nce
from sklearn_dsgas.objectives.routing import routed_loss

sys.path.append(str(Path(__file__).parents[2]))
from tests.oracle import PlainNetwork


def with_features(transformer, graphs):
    """Return PyG graphs that carry the features which the fitted transformer would compute."""
    data, encoded = graphs.to_pyg(), transformer.model_.encoder.transform(graphs.packed)
    for name, x in encoded.inputs.items():
        x = torch.tensor(x.toarray() if hasattr(x, "toarray") else x)
        for graph, part in zip(data, x.split(graphs.n_nodes.tolist()), strict=True):
            graph[f"node_{name}"] = part
    return data


class Plain:
    """A fitted transformer's network, run one factor and one operation at a time."""

    def __init__(self, transformer, device="cpu"):
        self.model, self.device = transformer.to_module().model.to(device), device
        self.network = PlainNetwork(self.model.network).to(device)
        d = self.model.network.readout.width
        self.head = nn.Sequential(nn.Linear(d, d), nn.ReLU(), nn.Linear(d, d)).to(device)
        self.logits = [*self.model.network.logits.values()]
        self.weights = [*self.model.network.weights().values(), *self.head.parameters()]
        self.weights += self.model.router.parameters()
        self.optimiser = torch.optim.Adam(self.weights + self.logits, 1e-3)

    def arguments(self, batch):
        inputs = {name: batch[f"node_{name}"] for name in self.model.network.blueprint.layout.names}
        return inputs, batch.edge_index, batch.batch, batch.num_graphs

    def batches(self, data, shuffle=False):
        return (self.arguments(b.to(self.device)) for b in DataLoader(data, 128, shuffle))

    @torch.no_grad()
    def transform(self, data):
        self.network.eval()
        z = torch.cat([self.network(*batch) for batch in self.batches(data)], dim=1)
        return self.model.output.blocks(z, None).cpu()

    def graph_epoch(self, data):
        for batch in self.batches(data, shuffle=True):
            first, second = (self.network(*view(*batch)) for _ in range(2))
            self.step(batch, first, info_nce(self.head(first), self.head(second), 0.2))

    def node_step(self, batch, decoder):
        inputs, *rest = batch
        x = next(iter(inputs.values()))
        masked = torch.rand_like(x[:, 0]) < 0.05
        z = self.network(*batch)
        other = self.network(dict.fromkeys(inputs, x * ~masked[:, None]), *rest)
        change = (z - other)[:, masked].square().mean((1, 2)).sqrt()
        self.step(batch, z, (decoder(z) - x).square().mean(-1).T + 2 * change)

    def step(self, batch, z, losses):
        proba = self.model.router(z, self.model.network.mixture())
        self.update(routed_loss(losses, proba), self.weights)
        self.update(contrast_loss(self.network(*batch), self.augmented(batch), 0.2), self.logits)

    def update(self, loss, parameters):
        self.optimiser.zero_grad()
        loss.backward(inputs=parameters)
        self.optimiser.step()

    def augmented(self, batch):
        match random.randrange(3):
            case 0:
                return self.network(*batch, temperature=random.uniform(1 / 1.1, 1.1))
            case 1:
                return self.network(*batch, dropout=0.05)
        noisy = {
            name: p.detach()
            + torch.randn_like(p) * (torch.rand_like(p) < 0.1) * p.detach().std(correction=0)
            for name, p in self.network.named_parameters()
            if "logits" not in name
        }
        return functional_call(self.network, noisy, batch)


def view(inputs, edges, graph, n_graphs):
    """Drop nodes, drop edges or mask features."""
    match random.randrange(3):
        case 0:
            edges, _, kept = dropout_node(edges, 0.1, len(graph), relabel_nodes=True)
            return {name: x[kept] for name, x in inputs.items()}, edges, graph[kept], n_graphs
        case 1:
            return inputs, dropout_edge(edges, 0.1)[0], graph, n_graphs
    shown = torch.rand(len(graph), 1, device=graph.device) > 0.1
    return {name: x * shown for name, x in inputs.items()}, edges, graph, n_graphs
