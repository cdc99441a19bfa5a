"""The node aggregation operations (appendix D.1).

Each operation ends in linear maps. It hands these over unapplied, as terms, so that
`MixedLayer` can fold the mixture into the weights and merge terms with the same input.
"""

import inspect
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.features import project
from sklearn_dsgas.nn.linear import linear
from sklearn_dsgas.nn.tall import product


class Term(NamedTuple):
    """The summand ``x @ weight.T + bias``, with `x` of shape (k, n_nodes, d)."""

    x: Tensor
    weight: Tensor
    bias: Tensor | None = None


class Messages:
    """Node states, and the sums over neighbours that operations share.

    Parameters
    ----------
    states : Tensor of shape (k, n_nodes, d)
        The states of all nodes that send messages.
    batch : Batch
    gate : Tensor of shape (n_edges,), optional
        What the edge features make of each message.
    """

    def __init__(self, states: Tensor, batch: Batch, gate: Tensor | None = None) -> None:
        self.states, self.batch, self.gate = states, batch, gate
        self.own = states if states.shape[1] == batch.n_nodes else states[:, batch.rows]

    def weighted(self, weight: Tensor) -> Tensor:
        """Sum the incoming states with the given weight on each edge."""
        weight = weight if self.gate is None else weight * self.gate
        return self.batch.adjacency.multiply(weight, self.states)

    @cached_property
    def summed(self) -> Tensor:
        """The sum over neighbours, :math:`A H`."""
        return self.weighted(self.batch.weight)


class GCN(nn.Module):
    """:math:`D^{-1/2} (A + I) D^{-1/2} H W + b`."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.out = nn.Linear(d, d)

    def forward(self, messages: Messages) -> list[Term]:
        """Return the operation's terms."""
        return [_term(messages.weighted(messages.batch.symmetric_weight), self.out)]


class GAT(nn.Module):
    r""":math:`\sum_j \mathrm{softmax}_j(\mathrm{LeakyReLU}(a^T [W h_j, W h_i])) W h_j + b`."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.out = nn.Linear(d, d)
        self.attention = nn.Parameter(torch.randn(2, d) / d**0.5)

    def forward(self, messages: Messages) -> list[Term]:
        """Return the operation's terms."""
        h, batch = messages.states, messages.batch
        maps = (self.attention @ self.out.weight).expand(len(h), -1, -1)
        # `product` cuts up the gradient for a GPU; on the CPU its layout could round otherwise.
        ends = (maps @ h.mT if h.is_cpu else product(h, maps.mT).mT).unbind(1)
        scores = ends[0].gather(1, batch.source.expand(len(h), -1))
        scores = scores + ends[1][:, batch.rows].gather(1, batch.target.expand(len(h), -1))
        weight = batch.adjacency.softmax(F.leaky_relu(scores, 0.2), batch.looped_weight)
        return [_term(messages.weighted(weight), self.out)]


class MLP(nn.Module):
    r""":math:`\mathrm{ReLU}(H W_1 + b_1) W_2 + b_2`, which sees no neighbours."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.hidden, self.out = nn.Linear(d, d), nn.Linear(d, d)

    def forward(self, messages: Messages) -> list[Term]:
        """Return the operation's terms."""
        x, coarse = self._input(messages), messages.batch.coarse
        hidden = linear([x], [self.hidden.weight], self.hidden.bias, coarse)
        return [_term(hidden.relu_(), self.out)]

    def _input(self, messages: Messages) -> Tensor:
        return messages.own


class GIN(MLP):
    r""":math:`\mathrm{MLP}(H + A H)`."""

    def _input(self, messages: Messages) -> Tensor:
        return messages.own + messages.summed


class GINE(MLP):
    r""":math:`\mathrm{MLP}(h_i + \sum_j \mathrm{ReLU}(h_j + e_{ji} W))` (Hu et al. 2020).

    The loop at each node brings :math:`h_i`, which is never negative.
    """

    def __init__(self, d: int, edge_width: int) -> None:
        super().__init__(d)
        self.edges = nn.Parameter(torch.randn(1, edge_width, d) * 0.5)

    def _input(self, messages: Messages) -> Tensor:
        batch = messages.batch
        to_edges, to_nodes = batch.incidence
        sent = to_edges.multiply(torch.ones_like(batch.weight), messages.states)
        if isinstance(edges := batch.edge_inputs, Tensor):
            sent = sent.baddbmm((edges * (1 - batch.loop[:, None]))[None], self.edges)
        elif edges is not None:
            sent = sent.addcmul(project(edges, self.edges), 1 - batch.loop[:, None])
        else:
            sent = sent.clone()
        return to_nodes.multiply(batch.looped_weight, sent.relu_())


class GraphConv(nn.Module):
    """:math:`H W_1 + A H W_2 + b`."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.root, self.out = nn.Linear(d, d, bias=False), nn.Linear(d, d)

    def forward(self, messages: Messages) -> list[Term]:
        """Return the operation's terms."""
        return [_term(messages.own, self.root), _term(self._neighbours(messages), self.out)]

    def _neighbours(self, messages: Messages) -> Tensor:
        return messages.summed


class SAGE(GraphConv):
    """:math:`H W_1 + D^{-1} A H W_2 + b`."""

    def _neighbours(self, messages: Messages) -> Tensor:
        return messages.summed * messages.batch.inverse_degree


class UserLayer(nn.Module):
    """A PyG layer, run once on all factors as if they were further graphs."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer
        self.takes_weights = "edge_weight" in inspect.signature(layer.forward).parameters

    def forward(self, messages: Messages) -> list[Term]:
        """Return the layer's output as one term."""
        batch, (k, n, d) = messages.batch, messages.states.shape
        weight = batch.weight.expand(k, -1)
        factor, live = weight.nonzero(as_tuple=True)
        edges = torch.stack([batch.source[live], batch.target[live] + (batch.rows.start or 0)])
        edges += n * factor
        weights = {"edge_weight": weight[factor, live]} if self.takes_weights else {}
        out = self.layer(messages.states.reshape(k * n, d), edges, **weights)
        if out.shape != (k * n, d):
            raise ValueError(
                f"The layer {self.layer} must return {d} columns for each node, "
                f"got shape {tuple(out.shape)} for {k * n} nodes."
            )
        return [
            Term(out.view(k, n, d)[:, batch.rows], torch.eye(d, dtype=out.dtype, device=out.device))
        ]


def _term(x: Tensor, layer: nn.Linear) -> Term:
    return Term(x, layer.weight, layer.bias)


AGGREGATIONS = {
    "gcn": GCN,
    "gat": GAT,
    "gin": GIN,
    "graphconv": GraphConv,
    "sage": SAGE,
    "mlp": MLP,
}
