"""GraphCL (You et al. 2020): the paper's pretext task for graphs."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.nn import Batch, SuperNetwork
from sklearn_dsgas.objectives.base import Pretext
from sklearn_dsgas.objectives.views import VIEWS, draw_view
from sklearn_dsgas.parameters import Constraints, Interval, check_names


@dataclass(kw_only=True, repr=False, eq=False)
class GraphCL(Pretext):
    """Recognise a graph's second view among those of the whole batch.

    Parameters
    ----------
    views : sequence of str, default=all
        Some of ``"drop_nodes"``, ``"drop_edges"``, ``"mask_features"`` and ``"subgraph"``.
    ratio : float, default=0.1
        The share of nodes, edges or feature rows that a view removes.
    temperature : float, default=0.2
        Divides the cosine similarities.
    """

    LEVEL = "graphs"
    REPLAYABLE = True
    DECORRELATION = 0.3

    views: Sequence[str] = VIEWS
    ratio: float = 0.1
    temperature: float = 0.2

    _parameter_constraints: ClassVar[Constraints] = {
        "views": [list, tuple],
        "ratio": [Interval(Real, 0, 1, closed="left")],
        "temperature": [Interval(Real, 0, None, closed="neither")],
    }

    def check(self) -> None:
        """Raise an error that names the first invalid parameter."""
        super().check()
        check_names(self, "views", VIEWS)

    def make_head(self, network: SuperNetwork) -> nn.Module:
        """Build the projection head."""
        width = network.readout.width
        return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))

    def losses(
        self, network: SuperNetwork, head: nn.Module, batch: Batch, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Run the task; see `Pretext.losses`."""
        z = network(draw_view(batch.twice(), self.views, self.ratio, generator))
        first, second = head(z).chunk(2, dim=1)
        return z[:, : batch.n_graphs], info_nce(first, second, self.temperature)


def info_nce(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """Return the losses, of shape (n, k), for two views of shape (k, n, width)."""
    similarity = F.normalize(first, dim=-1) @ F.normalize(second, dim=-1).mT / temperature
    return -similarity.log_softmax(-1).diagonal(dim1=1, dim2=2).T
