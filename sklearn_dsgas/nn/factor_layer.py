"""A layer in which each factor has weights of its own, and an operation is a way to weigh edges."""

from itertools import chain

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.nn.aggregation import Messages, UserLayer
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.blueprint import Blueprint
from sklearn_dsgas.nn.layer import EdgeGate, Layer, UserLayers
from sklearn_dsgas.nn.linear import small_weights
from sklearn_dsgas.nn.mixing import Mixture, by_name
from sklearn_dsgas.nn.norm import build_norm
from sklearn_dsgas.nn.scales import Scales
from sklearn_dsgas.nn.tall import product
from sklearn_dsgas.spaces import Kind

WITH_ROOT = ("graphconv", "sage", "mlp")
"""The operations that map a node's own state apart from its neighbours'."""
BY_COST = ("mlp", "gin", "gcn", "graphconv", "sage", "gat")


class FactorLayer(Layer):
    r""":math:`H_k' = \mathrm{ReLU}(\mathrm{norm}(r_k H_k W_k + P_k H_k V_k))`.

    The operation sets :math:`r_k` to 0 or 1, and :math:`P_k` to its own weights on the edges. So a
    mixture of operations (Eq. 4) is a mixture of edge weights, and all factors together take one
    sparse product. Operations that no factor has are not run.
    """

    is_root: Tensor

    def __init__(self, blueprint: Blueprint, depth: int, user_layers: UserLayers) -> None:
        super().__init__()
        slot = blueprint.slots.one(Kind.AGGREGATION, depth)
        k, d = blueprint.k, blueprint.hidden_size
        self.slot, self.options = slot.name, slot.options
        self.root, self.neighbours = (small_weights(k, d, d, d) for _ in range(2))
        self.attention = (
            nn.Parameter(torch.randn(k, d, 2) / d**0.5) if "gat" in slot.options else None
        )
        self.own_names = [name for name in slot.options if name in blueprint.own_layers]
        self.own = by_name(self.own_names, lambda name: UserLayer(user_layers[name](d, d)))
        self.gate, self.norm = EdgeGate(blueprint.layout.edge_width), build_norm(blueprint)
        self.scales = Scales(len(slot.options))
        is_root = torch.tensor([name in WITH_ROOT for name in slot.options], dtype=torch.float32)
        self.register_buffer("is_root", is_root, persistent=False)

    def convolve(self, h: Tensor, batch: Batch, mixture: Mixture) -> Tensor:
        """Pass the messages; see `Layer.convolve`."""
        alpha, used = mixture[self.slot], mixture.used(self.slot)
        own, gate = h if h.shape[1] == batch.n_nodes else h[:, batch.rows], self.gate(batch)
        weights = ((i, self._edge_weights(self.options[i], h, batch)) for i in used)
        edges = {i: weight for i, weight in weights if weight is not None}
        layers = dict(zip(self.own_names, self.own.values(), strict=True))
        given = {
            i: layers[name](Messages(h, batch))[0].x
            for i in used
            if (name := self.options[i]) in layers
        }
        sent = ((i, batch.adjacency.multiply(weight, h)) for i, weight in edges.items())
        self.scales.match(chain(sent, given.items()), own)

        shares = (alpha * self.scales.values).T[..., None]
        out = product(own, self.root * (alpha @ self.is_root)[:, None, None])
        if edges:
            weight = torch.stack([shares[i] * weight for i, weight in edges.items()]).sum(0)
            weight = weight if gate is None else weight * gate
            product(batch.adjacency.multiply(weight, h), self.neighbours, onto=out)
        for i, x in given.items():
            product(x * shares[i, ..., None], self.neighbours, onto=out)
        return out

    def activate(self, x: Tensor, states: list[Tensor], batch: Batch, mixture: Mixture) -> Tensor:
        """Finish the layer; see `Layer.activate`."""
        return self.norm.rectify_(x, batch.present)

    def _edge_weights(self, name: str, h: Tensor, batch: Batch) -> Tensor | None:
        """Return weights of shape (n_edges,) or (k, n_edges); None if no edge is weighed."""
        match name:
            case "gcn":
                return batch.symmetric_weight
            case "gin":
                return batch.looped_weight
            case "graphconv":
                return batch.weight
            case "sage":
                return batch.mean_weight
            case "gat" if self.attention is not None:
                sent, heard = product(h, self.attention).unbind(-1)
                scores = sent.gather(1, batch.source.expand(len(h), -1))
                scores = scores + heard[:, batch.rows].gather(1, batch.target.expand(len(h), -1))
                return batch.adjacency.softmax(F.leaky_relu(scores, 0.2), batch.looped_weight)
        return None
