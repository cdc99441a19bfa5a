"""Agree with the neighbours, in as many independent directions as there are columns."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn import Batch, SuperNetwork
from sklearn_dsgas.parameters import Interval
from sklearn_dsgas.pretext.base import Pretext


@dataclass(kw_only=True, repr=False, eq=False)
class Neighbours(Pretext):
    """Bring each node's embedding close to the mean of its neighbours'.

    This is the loss of CCA-SSG (Zhang et al. 2021) with the neighbours as the second view,
    so it takes one pass.

    Parameters
    ----------
    decorrelation : float, default=1.0
        The weight of the squared correlations between a factor's columns.
    """

    decorrelation: float = 0.1

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "decorrelation": [Interval(Real, 0, None, closed="neither")],
    }

    def losses(
        self, network: SuperNetwork, head: nn.Module, batch: Batch, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Run the task; see `Pretext.losses`."""
        z = network(batch)
        around = batch.adjacency.multiply(batch.weight, z) * batch.inverse_degree
        correlations = (z.mT @ z / z.shape[1]).triu(1).square().sum((1, 2)) * 2 / z.shape[2]
        return z, self.decorrelation * correlations - (z * around).mean(-1).T
