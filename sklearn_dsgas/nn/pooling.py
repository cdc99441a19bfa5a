"""The graph pooling operations (appendix D.1): (k, n_nodes, d) to (k, n_graphs, d)."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.batch import Batch


class Pooled:
    """Node states, and the pooled forms of them that need no weights."""

    def __init__(self, h: Tensor, batch: Batch) -> None:
        self.h, self.batch = h, batch

    @cached_property
    def sum(self) -> Tensor:
        """The sum over each graph's nodes."""
        return self.batch.membership.multiply(self.batch.present, self.h)

    @cached_property
    def mean(self) -> Tensor:
        """The mean over each graph's nodes."""
        return self.sum / self.batch.graph_size.clamp(min=1)[..., None]

    @cached_property
    def max(self) -> Tensor:
        """The maximum over each graph's nodes."""
        batch = self.batch
        top = batch.membership.maximum(batch.present.detach(), self.h)
        if not batch.present.requires_grad:
            return top
        # For explanations: the nodes at the top share its slope, whatever their rounding errors.
        is_top = torch.isclose(self.h, top[:, batch.graph], 1e-4, 1e-5).to(top.dtype)
        count = batch.membership.multiply(batch.present, is_top)
        return top * count / count.detach()

    def each(self, names: Sequence[str]) -> Tensor:
        """Pool each factor in its own way: ``"sum"``, ``"mean"`` or ``"max"``."""
        return torch.stack(
            [
                Pooled(self.h[i : i + 1], self.batch).max[0]
                if name == "max"
                else getattr(self, name)[i]
                for i, name in enumerate(names)
            ]
        )


class PlainPool(nn.Module):
    """Sum, mean or max pooling, by name."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def forward(self, nodes: Pooled) -> Tensor:
        """Pool the nodes."""
        return getattr(nodes, self.name)


class AttentionPool(nn.Module):
    r""":math:`\sum_i \mathrm{softmax}_i(a^T h_i) h_i`."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.gate = nn.Linear(d, 1, bias=False)

    def forward(self, nodes: Pooled) -> Tensor:
        """Pool the nodes."""
        h, members = nodes.h, nodes.batch.membership
        scores = h @ self.gate.weight[0]
        return members.multiply(members.softmax(scores, nodes.batch.present), h)


class SortPool(nn.Module):
    """A linear map of the nodes that are highest in the last channel, set side by side.

    ReLU leaves many nodes at zero there. Those are ranked by the sum of their state, so
    that only equal states tie and the order of the nodes plays no part.
    """

    def __init__(self, d: int, n_kept: int) -> None:
        super().__init__()
        self.n_kept, self.out = n_kept, nn.Linear(n_kept * d, d)

    def forward(self, nodes: Pooled) -> Tensor:
        """Pool the nodes."""
        h, batch = nodes.h, nodes.batch
        (k, _, d), state = h.shape, h.detach()
        last = state[..., -1].contiguous()
        key = torch.where(last != 0, last, state.sum(-1).mul_(-1e-20))
        rank = torch.arange(self.n_kept, device=h.device)
        chosen = nodes_at(rank, key, batch)
        top = h.reshape(-1, d).index_select(0, chosen.flatten()).view(k, -1, self.n_kept, d)
        return self.out((top * (rank < batch.graph_size[..., None])[..., None]).flatten(2))


class Set2Set(nn.Module):
    """Two rounds of attention whose query an LSTM updates (Vinyals et al. 2016), mapped to d."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.cell, self.out = nn.LSTMCell(2 * d, d), nn.Linear(2 * d, d)

    def forward(self, nodes: Pooled) -> Tensor:
        """Pool the nodes."""
        h, batch, state = nodes.h, nodes.batch, None
        found = h.new_zeros(len(h), batch.n_graphs, 2 * h.shape[2])
        for _ in range(2):
            state = self.cell(found.flatten(0, 1), state)
            query = state[0].view(len(h), batch.n_graphs, -1)
            scores = (h * query.index_select(1, batch.graph)).sum(-1)
            heard = batch.membership.multiply(batch.membership.softmax(scores, batch.present), h)
            found = torch.cat([query, heard], dim=2)
        return self.out(found)


def nodes_at(rank: Tensor, key: Tensor, batch: Batch) -> Tensor:
    """Return the nodes that have some ranks within each graph, from the highest key down.

    `key` has shape (k, n_nodes). The result has shape (k, n_graphs, n_ranks), and indexes the
    flattened `key`. A rank past a graph's size gives some other node.
    """
    k, n = key.shape
    # One integer sort ranks all graphs: the graph goes above the float's ordered bits.
    bits = key.float().view(torch.int32).long()
    order = ((batch.pool_index(k) << 32) - (bits ^ ((bits >> 31) & 0x7FFFFFFF))).flatten().argsort()
    size = batch.graph_size.long().expand(k, -1)[..., None]
    place = (size.cumsum(1) - size + rank).clamp(max=n - 1)
    return order.view(k, n).gather(1, place.flatten(1)).view_as(place)


def make_pooling(name: str, d: int, sort_nodes: int) -> nn.Module:
    """Build a pooling operation from its name."""
    if name == "sort":
        return SortPool(d, sort_nodes)
    if name == "set2set":
        return Set2Set(d)
    return AttentionPool(d) if name == "attention" else PlainPool(name)
