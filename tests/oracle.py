"""The super-network on stock PyG layers, one factor and one operation at a time.

It shares its parameters with the fused network, so gradients of both land in the same
place. The speed benchmark uses it as the baseline.
"""

import torch
from torch import nn
from torch.func import functional_call
from torch.nn import functional as F
from torch_geometric import nn as pyg

from sklearn_dsgas.nn.factor_layer import FactorLayer
from sklearn_dsgas.nn.readout import LastLayer, SearchedReadout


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


def plain_factor_layer(layer, k, h, edges, alpha):
    """Mix stock layers that are given factor k's weights."""
    d, outputs = h.shape[1], []
    root, neighbours, eye = layer.root[k].T, layer.neighbours[k].T, torch.eye(d).to(h)
    for name, scale in zip(layer.options, layer.scales.values, strict=True):
        sent = neighbours * scale
        if name == "gat":
            source, target = layer.attention[k].T[:, None, None]
            weights = {"lin.weight": eye, "att_src": source, "att_dst": target}
            out = functional_call(pyg.GATConv(d, d, bias=False), weights, (h, edges)) @ sent.T
        elif name in ("gin", "mlp"):
            out = pyg.GINConv(nn.Identity())(h, edges) @ sent.T if name == "gin" else h @ root.T
        else:
            kind, weights = {
                "gcn": (pyg.GCNConv, {"lin.weight": sent}),
                "graphconv": (pyg.GraphConv, {"lin_rel.weight": sent, "lin_root.weight": root}),
                "sage": (pyg.SAGEConv, {"lin_l.weight": sent, "lin_r.weight": root}),
            }[name]
            out = functional_call(kind(d, d, bias=False), weights, (h, edges))
        outputs.append(out)
    return sum(share * out for share, out in zip(alpha, outputs, strict=True))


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
        for stage in (stage for stage in fused.stages if not isinstance(stage, FactorLayer)):
            operations = map(
                PlainOperation,
                self.slots[stage.slot],
                stage.layer.operations.values(),
                strict=True,
            )
            self.parts[stage.slot] = nn.ModuleList(operations)
        if isinstance(fused.readout, SearchedReadout):
            for slot, own in fused.readout.poolings.items():
                self.parts[slot] = nn.ModuleList(
                    map(PlainPooling, self.slots[slot], own.values(), strict=True)
                )

    def forward(self, inputs, edges, graph, n_graphs, temperature=1.0, dropout=0.0):
        fused, factors = self.fused, []
        shared = None if fused.blueprint.readout.has_own_inputs else self.start(inputs, 0, {})
        for k in range(fused.k):
            alpha = {s: (logits[k] / temperature).softmax(0) for s, logits in fused.logits.items()}
            states = [self.start(inputs, k, alpha) if shared is None else shared]
            for stage in fused.stages:
                if isinstance(stage, FactorLayer):
                    h = plain_factor_layer(stage, k, states[-1], edges, alpha[stage.slot])
                else:
                    outputs = [operation(states[-1], edges) for operation in self.parts[stage.slot]]
                    h = mix(outputs, alpha[stage.slot], stage.layer.scales)
                h = self.normalise(h, stage.norm, k)
                states.append(F.dropout(h.relu(), dropout))
            if isinstance(fused.readout, LastLayer):
                z = states[-1]
            else:
                read = self.searched if "merging" in self.slots else self.wide
                z = read(states, graph, n_graphs, alpha, k)
            factors.append(self.normalise(z, fused.standardise, k))
        return torch.stack(factors)

    def start(self, inputs, k, alpha):
        fused = self.fused.input
        *own, everything = alpha.get("input", [0] * len(inputs) + [1])
        shares = [share + everything / len(inputs) for share in own]
        if "mixed" in fused.maps:
            mixed = torch.zeros_like(max(inputs.values(), key=torch.numel))
            for share, x in zip(shares, inputs.values(), strict=True):
                mixed[:, : x.shape[1]] += share * x
            inputs = {"mixed": mixed}
            shares = [1]
        parts = zip(fused.maps.items(), shares, fused.scales.values, strict=True)
        h = fused.bias[k] + sum(inputs[n] @ (w[k] * a**0.5 * s) for (n, w), a, s in parts)
        return self.normalise(h, fused.norm, k).relu() if fused.norm else h

    def searched(self, states, graph, n_graphs, alpha, k):
        readout, layers = self.fused.readout, []
        for i, h in enumerate(states[1:], 1):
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

    def wide(self, states, graph, n_graphs, alpha, k):
        """Pool every layer. Counts are tested apart, and are zeros here."""
        pools = {
            "mean": pyg.global_mean_pool,
            "sum": pyg.global_add_pool,
            "max": pyg.global_max_pool,
        }
        names = self.fused.blueprint.poolings[k : k + 1] or pools
        pooled = torch.cat([pools[n](h.relu(), graph, n_graphs) for h in states for n in names], 1)
        return F.pad((pooled + 0.01).sqrt() - 0.1, (0, self.fused.readout.width - pooled.shape[1]))

    def normalise(self, h, norm, k):
        if isinstance(norm, nn.LayerNorm):
            return F.layer_norm(h, h.shape[1:], norm.weight, norm.bias)
        frozen = (None, None) if self.training else (norm.mean[k, 0], norm.variance[k, 0])
        return F.batch_norm(h, *frozen, norm.gain, norm.shift, self.training, eps=norm.eps)


def mix(outputs, alpha, scales):
    return sum(share * out for share, out in zip(alpha * scales.values, outputs, strict=True))


class PlainPredictor(nn.Module):
    """A `Predictor` with one option in each slot, all poolings and no dropout."""

    def __init__(self, predictor):
        super().__init__()
        self.fused, self.network, self.operations = predictor, predictor.network, nn.ModuleList()
        for layer in self.network.layers:
            [name], [fused] = self.network.slots[layer.slot], layer.layer.operations.values()
            if name == "gine":
                self.operations.append(plain := pyg.GINEConv(nn.Identity()))
                plain.nn = nn.Sequential(fused.hidden, nn.ReLU(), fused.out)
            else:
                self.operations.append(PlainOperation(name, fused))

    @staticmethod
    def arguments(batch):
        real = batch.loop == 0
        edge_attr = None if batch.edge_inputs is None else batch.edge_inputs[real]
        edges = torch.stack([batch.source[real], batch.target[real]])
        return batch.inputs, edges, edge_attr, batch.graph

    def forward(self, inputs, edges, edge_attr, graph):
        first = self.network.input
        gains = first.scales.values / len(first.maps) ** 0.5
        pairs = zip(first.maps.items(), gains, strict=True)
        h = first.activation.norm(sum(inputs[name] @ (w[0] * g) for (name, w), g in pairs)).relu()
        for layer, operation in zip(self.network.layers, self.operations, strict=True):
            is_gine = isinstance(operation, pyg.GINEConv)
            bonds = (
                [edge_attr @ next(layer.layer.operations.children()).edges[0]] if is_gine else []
            )
            x = layer.activation.norm(operation(h, edges, *bonds) * layer.layer.scales.values)
            h = h + x.relu() if layer.is_residual else x.relu()
        poolings = (pyg.global_add_pool, pyg.global_mean_pool, pyg.global_max_pool)
        named = dict(zip(("sum", "mean", "max"), poolings, strict=True))
        z = torch.cat([named[name](h, graph) for name in self.network.readout.poolings], dim=1)
        z = F.batch_norm(z, None, None, training=True, eps=self.network.standardise.eps)
        return self.fused.last(self.fused.hidden(z))
