"""The survey's normalisations; none mixes the statistics of two factors."""

from torch import Tensor, nn

from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.norm import FactorNorm

EPS = 1e-2
"""Far above the usual value, or a graph of equal nodes would have its rounding blown up."""
GROUPS, GROUP_SHARE = 4, 0.01


class Normalisation(nn.Module):
    """One of `AutoGNNSpace.normalisations`, by name.

    PairNorm and GraphNorm are PyG's. Its DiffGroupNorm has one set of running statistics, so
    that one is built here on `FactorNorm`.
    """

    def __init__(self, name: str, k: int, d: int) -> None:
        from torch_geometric.nn import GraphNorm, PairNorm

        super().__init__()
        self.name = name
        match name:
            case "batch":
                self.norm = FactorNorm(k, d)
            case "group":
                self.norm, self.assign = FactorNorm(k, GROUPS * d), nn.Linear(d, GROUPS, bias=False)
            case "pair":
                self.norm = PairNorm(eps=EPS)
            case "graph":
                self.norm = GraphNorm(d, eps=EPS)

    def forward(self, x: Tensor, batch: Batch) -> Tensor:
        """Normalise states of shape (k, n_nodes, d)."""
        match self.name:
            case "none":
                return x
            case "node":
                return x * (x.var(-1, correction=0, keepdim=True) + EPS).rsqrt()
            case "batch":
                return self.norm(x, batch.present)
            case "group":
                groups = self.assign(x).softmax(-1)[..., None] * x[:, :, None]
                normalised = self.norm(groups.flatten(2), batch.present).view_as(groups)
                return x + GROUP_SHARE * normalised.sum(2)
        graph, n_graphs = batch.pool_index(len(x)).flatten(), len(x) * (batch.n_graphs + 1)
        return self.norm(x.flatten(0, 1), graph, n_graphs).view_as(x)
