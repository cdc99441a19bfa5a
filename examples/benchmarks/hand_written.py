"""The networks that a user would write on stock PyG layers: GINE for molecules, SAGE for nodes."""

import numpy as np
import torch
from molecules import parse
from torch import nn
from torch.nn import functional as F
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GINEConv, SAGEConv, global_add_pool, global_mean_pool


def molecule_graph(text):
    molecule = parse(text)
    atoms = [
        (
            a.GetAtomicNum(),
            a.GetFormalCharge() + 8,
            a.GetTotalNumHs(),
            a.GetHybridization(),
            a.GetIsAromatic(),
            a.IsInRing(),
        )
        for a in molecule.GetAtoms()
    ]
    bonds = [
        (b.GetBeginAtomIdx(), b.GetEndAtomIdx(), 2 * b.GetBondType() + b.GetIsConjugated())
        for b in molecule.GetBonds()
    ]
    bonds = torch.tensor(bonds + [(j, i, kind) for i, j, kind in bonds], dtype=int).view(-1, 3)
    x = torch.tensor(atoms) + 128 * torch.arange(6)
    return Data(x=x, edge_index=bonds[:, :2].T, edge_attr=bonds[:, 2])


class GINE(nn.Module):
    def __init__(self, n_outputs, d=96):
        super().__init__()
        self.atoms, self.bonds = nn.EmbeddingBag(6 * 128, d, mode="sum"), nn.Embedding(64, d)
        for table in (self.atoms, self.bonds):
            nn.init.normal_(table.weight, std=0.1)
        self.layers = nn.ModuleList(GINEConv(mlp(d, d, d)) for _ in range(4))
        self.norms = nn.ModuleList(nn.BatchNorm1d(d) for _ in range(4))
        self.head = mlp(2 * d, d, n_outputs)

    def forward(self, batch):
        h, bonds = self.atoms(batch.x), self.bonds(batch.edge_attr)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            h = h + norm(layer(h, batch.edge_index, bonds)).relu()
        pooled = global_mean_pool(h, batch.batch), global_add_pool(h, batch.batch) / 25
        return self.head(torch.cat(pooled, dim=1))


class SAGE(nn.Module):
    def __init__(self, width, n_classes, d=32):
        super().__init__()
        self.first, self.head = nn.Linear(width, d), nn.Linear(d, n_classes)
        self.layers = nn.ModuleList(SAGEConv(d, d) for _ in range(8))
        self.norms = nn.ModuleList(nn.LayerNorm(d) for _ in range(8))

    def forward(self, x, edges):
        h = self.first(x)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            h = h + F.dropout(layer(norm(h), edges).relu(), 0.2, self.training)
        return self.head(h)


def mlp(n_in, d, n_out):
    return nn.Sequential(nn.Linear(n_in, d), nn.ReLU(), nn.Linear(d, n_out))


def on_molecules(graphs, y, known, test, is_regression, seed):
    """Train for 40 one-cycle epochs on all known labels, and return the test outputs."""
    torch.manual_seed(seed)
    y = y.reshape(len(y), -1)
    mean, scale = (y[known].mean(), y[known].std()) if is_regression else (0, 1)
    for graph, row in zip(graphs, torch.tensor((y - mean) / scale).float(), strict=True):
        graph.y = row[None]
    model, loader = GINE(y.shape[1]), DataLoader([graphs[i] for i in known], 64, shuffle=True)
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, 40 * len(loader))
    loss = F.mse_loss if is_regression else F.binary_cross_entropy_with_logits
    for _ in range(40):
        for batch in loader:
            optimiser.zero_grad()
            loss(model(batch)[~batch.y.isnan()], batch.y[~batch.y.isnan()]).backward()
            optimiser.step()
            schedule.step()
    with torch.no_grad():
        outputs = [model.eval()(batch) for batch in DataLoader([graphs[i] for i in test], 256)]
    return torch.cat(outputs).squeeze(1).numpy() * scale + mean


def on_nodes(data, y, train, valid, test, seed):
    """Take 400 full-batch steps, and return the test probabilities of the best on validation."""
    torch.manual_seed(seed)
    y, model = torch.tensor(y), SAGE(data.x.shape[1], y.max() + 1)
    optimiser, states = torch.optim.AdamW(model.parameters(), 3e-3), []
    for step in range(1, 401):
        optimiser.zero_grad()
        F.cross_entropy(model.train()(data.x, data.edge_index)[train], y[train]).backward()
        optimiser.step()
        if step % 10 == 0:
            logits = model.eval()(data.x, data.edge_index).detach()
            states.append((F.cross_entropy(logits[valid], y[valid]).item(), logits[test]))
    return states[np.argmin([loss for loss, _ in states])][1].softmax(1).numpy()
