"""How much each message weighs, and how a node gathers them (the survey's table 17.1)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.nn.batch import Batch


class Propagation(nn.Module):
    r"""The weights :math:`a_{ij}` on the edges of :math:`A + I`.

    An attention's scores go through a softmax over each node's edges.
    """

    def __init__(self, name: str, d: int) -> None:
        super().__init__()
        self.name = name
        if name not in ("constant", "symmetric", "row"):
            shape = (d,) if name == "gene_linear" else (d, 2)
            self.attention = nn.Parameter(torch.randn(shape) / d**0.5)

    def forward(self, x: Tensor, batch: Batch) -> Tensor:
        """Return weights of shape (k, n_edges) or (1, n_edges), from states (k, n_nodes, d)."""
        match self.name:
            case "constant":
                return batch.looped_weight[None]
            case "symmetric":
                return batch.symmetric_weight[None]
            case "row":
                return (batch.looped_weight / (batch.degree + 1)[batch.target])[None]
        return batch.adjacency.softmax(self._scores(x, batch), batch.looped_weight)

    def _scores(self, x: Tensor, batch: Batch) -> Tensor:
        if self.name == "gene_linear":
            own = x[:, batch.rows].index_select(1, batch.target)
            return (own + x.index_select(1, batch.source)).tanh() @ self.attention
        ends = self.attention.T @ x.mT
        i = ends[..., batch.rows].gather(2, batch.target.expand(len(x), 2, -1)).unbind(1)
        j = ends.gather(2, batch.source.expand(len(x), 2, -1)).unbind(1)
        forward = i[0] + j[1]
        match self.name:
            case "gat":
                return F.leaky_relu(forward, 0.2)
            case "sym_gat":
                return F.leaky_relu(forward, 0.2) + F.leaky_relu(j[0] + i[1], 0.2)
            case "linear":
                return forward.tanh()
        return forward


class Reduction(nn.Module):
    """The sum, mean or maximum of a node's weighted messages, by name."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor, weight: Tensor, batch: Batch) -> Tensor:
        """Reduce states of shape (k, n_nodes, d) with weights of shape (k, n_edges)."""
        live = (batch.looped_weight > 0).to(x.dtype)
        if self.name == "max":
            to_edges, to_nodes = batch.incidence
            return to_nodes.maximum(live, to_edges.multiply(weight, x))
        total = batch.adjacency.multiply(weight, x)
        if self.name == "sum":
            return total
        return total / batch.adjacency.row_sum(live).clamp(min=1)[:, None]
