"""LaGraph (Xie et al. 2022): the paper's pretext task for nodes."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import ClassVar

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn import Batch, Features, SuperNetwork, project
from sklearn_dsgas.objectives.base import Pretext
from sklearn_dsgas.parameters import Constraints, Interval


@dataclass(kw_only=True, repr=False, eq=False)
class LaGraph(Pretext):
    """Reconstruct the features, and keep the embeddings of nodes whose features are masked.

    Parameters
    ----------
    ratio : float, default=0.05
        The share of nodes that are masked.
    invariance : float, default=2.0
        The weight of the root mean squared change in those nodes' embeddings.
    """

    LEVEL = "nodes"

    ratio: float = 0.05
    invariance: float = 2.0

    _parameter_constraints: ClassVar[Constraints] = {
        "ratio": [Interval(Real, 0, 1, closed="neither")],
        "invariance": [Interval(Real, 0, None, closed="left")],
    }

    def make_head(self, network: SuperNetwork) -> nn.Module:
        """Build the decoder."""
        return Decoder(network.readout.width, network.blueprint.layout.nearest.width)

    def losses(
        self, network: SuperNetwork, head: nn.Module, batch: Batch, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Run the task; see `Pretext.losses`."""
        masked = torch.empty_like(batch.present).bernoulli_(self.ratio, generator=generator)
        z = network(batch)
        changes = (z - network(replace(batch, visible=1 - masked))).square().mean(-1)
        change = (changes @ masked / masked.sum().clamp(min=1) + 1e-8).sqrt()
        return z, head(z, batch.inputs[batch.layout.nearest.name]).T + self.invariance * change


class Decoder(nn.Module):
    """A linear decoder whose error is found without its output, so sparse features stay sparse."""

    def __init__(self, d: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(width, d) / (width * d) ** 0.5)

    def forward(self, z: Tensor, x: Features) -> Tensor:
        """Return the squared errors, of shape (k, n), in units of the mean squared row of `x`."""
        squared = x.square() if isinstance(x, Tensor) else x._replace(values=x.values.square())
        lengths = project(squared, z.new_ones(1, len(self.weight), 1))[..., 0]
        unit = lengths.mean() + 1e-12
        overlap = project(x, self.weight[None]) / unit.sqrt()
        return ((z @ (self.weight.T @ self.weight) - 2 * overlap) * z).sum(-1) + lengths / unit
