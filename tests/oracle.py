"""The super-network on stock PyG layers, one factor and one operation at a time.

It shares its parameters with the fused network, so gradients of both land in the same
place. The speed benchmark uses it as the baseline.
"""

import torch
from torch import nn
from torch.nn import functional as F
from torch_geometric import nn as pyg


class PlainOperation(nn.Module):
    def __init__(self, name, fused):
        super().__init__()
        self.name, d = name, fused.out.in_features
        if name in ("mlp", "gin"):
            mlp = nn.Sequential(nn.Linear(d, d), nn.ReLU(), nn.Linear(d, d))
            self.layer = pyg.GINConv(mlp) if name == "gin" else mlp
            mlp[0], mlp[2] = fused.hidden, fused.out  # Afterwards: GINConv resets its network.
        elif name == "graphconv":
            self.layer = pyg.GraphConv(d, d)
            self.layer.lin_root, self.layer.lin_rel = fused.root, fused.out
        elif name == "sage":
            self.layer = pyg.SAGEConv(d, d)
            self.layer.lin_r, self.layer.lin_l = fused.root, fused.out
        else:
            self.layer = {"gcn": pyg.GCNConv, "gat": pyg.GATConv}[name](d, d)
            self.layer.lin.weight, self.layer.bias = fused.out.weight, fused.out.bias
        if name == "gat":
            self.attention = fused.attention
            del self.layer.att_src, self.layer.att_dst

    def forward(self, h, edges, weight=None):
        if self.name == "gat":
            self.layer.att_src, self.layer.att_dst = self.attention[:, None, None]
        if self.name == "mlp":
            return self.layer(h)
        return self.layer(h, edges) if weight is None else self.layer(h, edges, weight)


class PlainPooling(nn.Module):
    def __init__(self, name, fused):
        super().__init__()
        self.out = fused.out if name == "sort" else nn.Identity()
        if name == "attention":
            self.pool = pyg.aggr.AttentionalAggregation(fused.gate)
        elif name == "sort":
            self.pool = pyg.aggr.SortAggregation(5)
        else:
            self.pool = getattr(pyg.aggr, f"{name.title()}Aggregation")()

    def forward(self, h, graph, n_graphs):
        return self.out(self.pool(h, graph, dim_size=n_graphs))


class PlainNetwork(nn.Module):
    def __init__(self, fused):
        super().__init__()
        self.fused, self.slots, self.parts = fused, fused.slots, nn.ModuleDict()
        for slot, layer in fused.layers.items():
            self.parts[slot] = nn.ModuleList(
                map(PlainOperation, self.slots[slot], layer.operations)
            )
        for slot, poolings in getattr(fused.readout, "poolings", {}).items():
            self.parts[slot] = nn.ModuleList(map(PlainPooling, self.slots[slot], poolings))

    def forward(self, inputs, edges, graph, n_graphs, temperature=1.0, dropout=0.0):
        fused = self.fused
        scales = fused.input.scales.values / len(inputs) ** 0.5
        maps = zip(fused.input.maps.items(), scales, strict=True)
        start = sum(inputs[name] @ (weight * s) for (name, weight), s in maps) + fused.input.bias
        factors = []
        for k in range(fused.k):
            alpha = {s: (logits[k] / temperature).softmax(0) for s, logits in fused.logits.items()}
            h, states = start[k % len(start)], []
            for slot, layer in fused.layers.items():
                h = mix([op(h, edges) for op in self.parts[slot]], alpha[slot], layer.scales)
                h = F.dropout(self.normalise(h, fused.norms[slot], k).relu(), dropout)
                states.append(h)
            read = self.searched if "merging" in self.slots else self.wide
            factors.append(
                self.normalise(read(states, graph, n_graphs, alpha), fused.standardise, k)
            )
        return torch.stack(factors)

    def searched(self, states, graph, n_graphs, alpha):
        readout, layers = self.fused.readout, []
        for i, h in enumerate(states, 1):
            slot = f"pooling_{i}"
            pooled = [pool(h, graph, n_graphs) for pool in self.parts[slot]]
            layers.append(mix(pooled, alpha[slot], readout.scales[slot]))
        merge = {
            "max": pyg.JumpingKnowledge("max"),
            "concat": lambda layers: readout.concat(pyg.JumpingKnowledge("cat")(layers)),
            "sum": sum,
            "mean": lambda layers: sum(layers) / len(layers),
        }
        merged = [merge[name](layers) for name in self.slots["merging"]]
        return mix(merged, alpha["merging"], readout.scales["merging"])

    def wide(self, states, graph, n_graphs, alpha):
        pools = pyg.global_mean_pool, pyg.global_add_pool
        return (torch.cat([p(h, graph, n_graphs) for h in states for p in pools], 1) + 0.01).sqrt()

    def normalise(self, h, norm, k):
        frozen = (None, None) if self.training else (norm.mean[k, 0], norm.variance[k, 0])
        return F.batch_norm(h, *frozen, norm.gain, norm.shift, self.training, eps=norm.eps)


def mix(outputs, alpha, scales):
    return sum(share * out for share, out in zip(alpha * scales.values, outputs, strict=True))
