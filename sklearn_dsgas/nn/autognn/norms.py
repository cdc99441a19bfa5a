"""The survey's normalisations; none mixes the statistics of two factors."""

from torch import Tensor, nn

from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.blueprint import Blueprint
from sklearn_dsgas.nn.norm import FactorNorm


class Normalisation(nn.Module):
    """One of `AutoGNNSpace.normalisations`, by name.

    PairNorm and GraphNorm are PyG's. Its DiffGroupNorm has one set of running statistics, so
    that one is built here on `FactorNorm`.
    """

    def __init__(self, name: str, blueprint: Blueprint) -> None:
        from torch_geometric.nn import GraphNorm, PairNorm

        super().__init__()
        k, d, constants = blueprint.k, blueprint.hidden_size, blueprint.constants
        self.name, self.eps, self.share = name, constants.graph_norm_eps, constants.group_share
        match name:
            case "batch":
                self.norm = FactorNorm(k, d, eps=constants.norm_eps)
            case "group":
                self.norm = FactorNorm(k, constants.n_groups * d, eps=constants.norm_eps)
                self.assign = nn.Linear(d, constants.n_groups, bias=False)
            case "pair":
                self.norm = PairNorm(eps=self.eps)
            case "graph":
                self.norm = GraphNorm(d, eps=self.eps)

    def forward(self, x: Tensor, batch: Batch, factors: slice = slice(None)) -> Tensor:
        """Normalise some factors' states, of shape (k, n_nodes, d)."""
        match self.name:
            case "none":
                return x
            case "node":
                variance = (x - x.mean(-1, keepdim=True)).square().mean(-1, keepdim=True)
                return x * (variance + self.eps).rsqrt()
            case "batch":
                return self.norm(x, batch.present, factors)
            case "group":
                groups = self.assign(x).softmax(-1)[..., None] * x[:, :, None]
                normalised = self.norm(groups.flatten(2), batch.present, factors).view_as(groups)
                return x + self.share * normalised.sum(2)
        graph, n_graphs = batch.pool_index(len(x)).flatten(), len(x) * (batch.n_graphs + 1)
        return self.norm(x.flatten(0, 1), graph, n_graphs).view_as(x)
